"""Fit a user's pool generator to each training fold, and store its members' scores."""

from rocfront.study.job import start_job

start_job(snakemake)

import json

import numpy as np

from rocfront.documents import write_json
from rocfront.study.data.folds import Folds
from rocfront.study.fitting import as_frame, fit_to_fold
from rocfront.study.job import Stopwatch

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
method = snakemake.wildcards.method
params = snakemake.params
watch = Stopwatch()

for fold, path in zip(folds, snakemake.output.pools, strict=True):
    pool = fit_to_fold(method, params.estimator, fold, params.seed, watch)
    # Scores are stored, not the pool, so that later jobs run none of the user's code.
    train = pool.member_scores(as_frame(fold.train, fold))
    test = pool.member_scores(as_frame(fold.test, fold))
    np.savez(path, label=json.dumps(fold.label(method)), train=train, test=test)

write_json(snakemake.output.seconds, watch.seconds)
