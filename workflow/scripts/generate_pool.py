"""Fit a user's pool generator to each training fold, and store its members' scores."""

from rocfront.study.job import start_job

start_job(snakemake)

import json

import numpy as np

from rocfront.documents import write_json
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Folds
from rocfront.study.fitting import Fitted, as_frame
from rocfront.study.job import Stopwatch

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
watch = Stopwatch()

for fold, path in zip(folds, snakemake.output.pools, strict=True):
    label = fold.label(snakemake.wildcards.method)
    seed = derive_seed(snakemake.params.seed, **label)
    train = as_frame(fold.train, fold)
    test = as_frame(fold.test, fold)
    with watch.timing():
        pool = Fitted(snakemake.params.estimator, train, fold.y, fold.groups, seed)
    # Scores are stored, not the pool, so that later jobs run none of the user's code.
    scores = {"train": pool.member_scores(train), "test": pool.member_scores(test)}
    np.savez(path, label=json.dumps(label), **scores)

write_json(snakemake.output.seconds, watch.seconds)
