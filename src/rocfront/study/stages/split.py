"""Deal one repeat's rows into stratified folds, the same for every method."""

import numpy as np

from rocfront.errors import RocfrontError
from rocfront.io.files import write_file
from rocfront.io.spreadsheet import csv_text
from rocfront.roc import Counts, Labels
from rocfront.seeds import deal, derive_seed
from rocfront.study.job import Job


def run(job: Job) -> None:
    dataset, repeat = job.wildcards["dataset"], int(job.wildcards["repeat"])
    rng = np.random.default_rng(derive_seed(job.settings["seed"], dataset=dataset, repeat=repeat))
    with np.load(job.input("data")) as data:
        if "groups" in data:
            folds = _deal_groups(data["y"], data["groups"], job.settings["folds"], rng)
        else:
            folds = deal(data["y"], job.settings["folds"], rng)
    write_file(job.output("splits"), csv_text(["row", "fold"], enumerate(folds.tolist())))


def _deal_groups(y: Labels, groups: Counts, folds: int, rng: np.random.Generator) -> Counts:
    from sklearn.model_selection import StratifiedGroupKFold

    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=int(rng.integers(2**31)))
    dealt = np.empty(len(y), dtype=np.int64)
    for fold, (train, test) in enumerate(splitter.split(y, y, groups)):
        if len(set(y[test])) < 2 or np.bincount(y[train], minlength=2).min() < 2:
            raise RocfrontError("The groups leave a fold without both classes. Use fewer folds.")
        dealt[test] = fold
    return dealt
