"""Assign one repeat's rows to stratified folds, the same for every method."""

import numpy as np

from rocfront.errors import RocfrontError
from rocfront.escaping import csv_text
from rocfront.files import write_file
from rocfront.seeds import assign_stratified_group_folds, derive_seed
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    dataset, repeat = job.wildcards["dataset"], int(job.wildcards["repeat"])
    rng = np.random.default_rng(derive_seed(job.settings["seed"], dataset=dataset, repeat=repeat))
    count = job.settings["folds"]
    with np.load(job.input("data")) as data:
        y = data["y"]
        folds = assign_stratified_group_folds(y, data.get("groups", np.arange(len(y))), count, rng)
    tested = np.array([np.bincount(folds[rows], minlength=count) for rows in (y, ~y)])
    if tested.min() < 1 or (tested.sum(axis=1) - tested.max(axis=1)).min() < 2:
        raise RocfrontError(
            "The groups leave a fold with too few rows of a class. Use fewer folds."
        )
    write_file(job.output("splits"), csv_text(["row", "fold"], enumerate(folds.tolist())))
