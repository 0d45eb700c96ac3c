"""Fit the scikit-learn baselines."""

from rocfront.study.baselines import baseline
from rocfront.study.runner.job import Job
from rocfront.study.stages.scoring import score_folds


def run(job: Job) -> None:
    score_folds(job, baseline)
