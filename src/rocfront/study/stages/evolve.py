"""Evolve a pool on each training fold, at each of the budgets in the settings."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rocfront.documents import write_document
from rocfront.evolution.algorithm import snapshots
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    paths = iter(job.outputs["pools"])
    for fold in job.folds:
        with job.timed_fit():
            _evolve(job, fold, paths)


def _evolve(job: Job, fold: int, paths: Iterator[Path]) -> None:
    X, y, *_, groups = numeric_fold(job, fold)
    # Budgets are sorted (population, generations) pairs. One run serves each population.
    for population, budgets in groupby(job.settings["budgets"], key=lambda pair: pair[0]):
        notices: list[str] = []
        label = job.label(fold) | {"population": population}
        for generations, pool in snapshots(
            X,
            y,
            at=[generations for _, generations in budgets],
            population=population,
            groups=groups,
            notify=notices.append,
            random_state=derive_seed(job.settings["seed"], **label),
            **job.settings["evolution"],
        ):
            content = {"label": label | {"generations": generations}, "pool": pool.to_dict()}
            content["label"]["bounded"] = bool(notices)
            write_document(next(paths), "pool", content)
            print(f"fold {fold}: population {population}, generation {generations}", *notices)
