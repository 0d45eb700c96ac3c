"""The test labels. Only the stages that evaluate import this module, and a contract checks it."""

import numpy as np

from rocfront.io.documents import Document
from rocfront.roc import Labels
from rocfront.study.folds import held_out
from rocfront.study.job import Job


def held_out_labels(job: Job, fold: int) -> Labels:
    """Return the labels of a fold's test rows."""
    with np.load(job.input("data")) as data:
        return data["y"][held_out(job, fold)]


def points(fires: Labels, y: Labels) -> Document:
    """Count the false and true positives of each column of `fires`."""
    return {
        "fp": fires[~y].sum(axis=0).tolist(),
        "tp": fires[y].sum(axis=0).tolist(),
        "negatives": int((~y).sum()),
        "positives": int(y.sum()),
    }
