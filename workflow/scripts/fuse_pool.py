"""Fit a method's own fusion to each pool's training scores, and store its test decisions."""

from rocfront.study.job import start_job

start_job(snakemake)

import numpy as np

from rocfront.documents import write_json
from rocfront.study.data.folds import Folds
from rocfront.study.fusions import fuse
from rocfront.study.job import Stopwatch
from rocfront.study.pools import member_scores

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
method = snakemake.wildcards.method
params = snakemake.params
watch = Stopwatch()

for pool, path in zip(snakemake.input.pools, snakemake.output.fused, strict=True):
    _, fold, (train, test) = member_scores(folds, pool, "train", "test")
    fold = fold.with_columns(train, test, [str(member) for member in range(train.shape[1])])
    fused = fuse(method, params.fusion, params.choice, fold, params.seed, watch)
    np.savez_compressed(path, **fused)

write_json(snakemake.output.seconds, {"own": watch.seconds["fit"]})
