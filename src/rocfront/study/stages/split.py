"""Deal one repeat's rows into stratified folds, the same for every method."""

import numpy as np
from sklearn.model_selection import StratifiedKFold

from rocfront.io.files import write_file
from rocfront.io.spreadsheet import csv_text
from rocfront.seeds import derive_seed
from rocfront.study.job import Job


def run(job: Job) -> None:
    with np.load(job.input("data")) as data:
        y = data["y"]
    seed = derive_seed(
        job.settings["seed"], dataset=job.wildcards["dataset"], repeat=int(job.wildcards["repeat"])
    )
    splitter = StratifiedKFold(job.settings["folds"], shuffle=True, random_state=seed)
    folds = np.empty(len(y), dtype=np.int64)
    for fold, (_, test) in enumerate(splitter.split(y, y)):
        folds[test] = fold
    write_file(job.output("splits"), csv_text(["row", "fold"], enumerate(folds.tolist())))
