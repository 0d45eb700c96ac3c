"""Fit the scikit-learn baselines."""

from rocfront.study.baselines import baseline
from rocfront.study.job import Job
from rocfront.study.scoring import score_folds


def run(job: Job) -> None:
    score_folds(job, baseline)
