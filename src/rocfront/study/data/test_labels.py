"""The test labels. Only the stages that evaluate import this module, and a contract checks it."""

import numpy as np

from rocfront.arrays import Booleans
from rocfront.study.data.folds import held_out
from rocfront.study.runner.job import Job


def held_out_labels(job: Job, fold: int) -> Booleans:
    """Return the labels of a fold's test rows."""
    with np.load(job.input("data")) as data:
        return data["y"][held_out(job, fold)]
