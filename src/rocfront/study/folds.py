"""A fold's rows, as the stages that fit something see them: never with the test labels."""

import numpy as np

from rocfront.roc import Floats, Labels
from rocfront.study.job import Job


def held_out(job: Job, fold: int) -> Labels:
    """Mark the test rows of a fold."""
    job.fold = fold
    splits = np.loadtxt(job.input("splits"), delimiter=",", skiprows=1, dtype=np.int64)
    return splits[:, 1] == fold


def features(job: Job, fold: int) -> tuple[Floats, Floats]:
    """Return the features of the training rows and of the test rows."""
    test = held_out(job, fold)
    with np.load(job.input("data")) as data:
        X = data["X"]
    return X[~test], X[test]


def training(job: Job, fold: int) -> tuple[Floats, Labels]:
    """Return the features and labels of the training rows."""
    with np.load(job.input("data")) as data:
        return features(job, fold)[0], data["y"][~held_out(job, fold)]
