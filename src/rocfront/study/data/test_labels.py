"""The test labels. Only the stages that evaluate import this module, and a contract checks it."""

import numpy as np

from rocfront.arrays import Booleans
from rocfront.io.documents import Document
from rocfront.study.data.folds import held_out
from rocfront.study.runner.job import Job


def held_out_labels(job: Job, fold: int) -> Booleans:
    """Return the labels of a fold's test rows."""
    with np.load(job.input("data")) as data:
        return data["y"][held_out(job, fold)]


def points(fires: Booleans, y: Booleans) -> Document:
    """Count the false and true positives of each column of `fires`."""
    return {
        "fp": fires[~y].sum(axis=0).tolist(),
        "tp": fires[y].sum(axis=0).tolist(),
        "negatives": int((~y).sum()),
        "positives": int(y.sum()),
    }
