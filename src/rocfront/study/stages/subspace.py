"""Fit the pool of random-subspace discriminants on each training fold."""

from rocfront.documents import write_document
from rocfront.evolution.pool import subspace_pool
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    for fold, path in zip(job.folds, job.outputs["pools"], strict=True):
        label = job.label(fold)
        seed = derive_seed(job.settings["seed"], **label)
        X, y, *_ = numeric_fold(job, fold)
        with job.timed_fit():
            pool = subspace_pool(X, y, random_state=seed, **job.settings["subspace"])
        write_document(path, "pool", {"label": label, "pool": pool.to_dict()})
