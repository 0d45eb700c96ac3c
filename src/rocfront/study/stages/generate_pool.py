"""Fit a user's pool generator to each training fold, and store its members' scores."""

import io
import json

import numpy as np

from rocfront.files import write_file
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import read_fold
from rocfront.study.fitting import Fitted, as_frame
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    for fold, path in zip(job.folds, job.outputs["pools"], strict=True):
        rows, label = read_fold(job, fold), job.label(fold)
        train, test = as_frame(rows.train, rows), as_frame(rows.test, rows)
        seed = derive_seed(job.settings["seed"], **label)
        with job.timed_fit():
            pool = Fitted(job.settings["model"], train, rows.y, rows.groups, seed)
        # Scores are stored, not the pool, so that later jobs run none of the user's code.
        scores = {"train": pool.member_scores(train), "test": pool.member_scores(test)}
        np.savez(stream := io.BytesIO(), allow_pickle=False, label=json.dumps(label), **scores)
        write_file(path, stream.getvalue())
