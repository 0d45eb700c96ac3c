"""Test every reading of the grid, and the two other protocols, on one data set's first repeat."""

from collections.abc import Iterator
from dataclasses import replace

from rocfront.documents import Document, read_document, write_json
from rocfront.evolution.saved_scores import saved_scores
from rocfront.study.data.folds import numeric_fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import areas
from rocfront.study.readings.grid import CONTROLS, GRID
from rocfront.study.readings.pools import EVOLUTIONS, SPLIT, STORED, TEN_FOLDS
from rocfront.study.readings.trial import Trial
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    tenfold = replace(job, inputs=job.inputs | {"splits": job.inputs["ten_folds"]})
    values: list[Document] = []
    variants: list[Document] = []
    for _, entry in map(read_document, job.inputs["stored"]):
        label = entry["label"]
        # The study's pool stands in where another evolution would leave it as it is.
        same = [name for name, other in EVOLUTIONS.items() if label["method"] not in other.methods]
        values += _values(_trial(job, entry), label, [STORED, *same])
    for entry in read_document(job.input("pools"))[1]["pools"]:
        label, variant = entry["label"], entry["variant"]
        trial = _trial(tenfold if variant == TEN_FOLDS else job, entry)
        if variant == SPLIT:
            rows = entry["combine_on"]
            trial = replace(trial, train=trial.train[rows], y=trial.y[rows])
        if variant in (SPLIT, TEN_FOLDS):
            variants += [
                label | {"method": variant, "measure": measure, "value": value}
                for measure, value in areas(trial.point_sets)
            ]
        else:
            values += _values(trial, label, [variant])
    grid = {
        name: {"label": one.label, "optimistic": one.optimistic, "control": name in CONTROLS}
        for name, one in GRID.items()
    }
    write_json(job.output("readings"), {"grid": grid, "values": values, "variants": variants})


def _trial(job: Job, entry: Document) -> Trial:
    fold = entry["label"]["fold"]
    rows, truth = numeric_fold(job, fold), held_out_labels(job, fold)
    train, test = (saved_scores(entry["pool"], X) for X in (rows.train, rows.test))
    return Trial(train, rows.y, test, truth, job.settings["ibc"])


def _values(combined: Trial, label: Document, pools: list[str]) -> Iterator[Document]:
    """Yield the AUC of the pool and of its combination, under each reading of these `pools`."""
    place = {"dataset": label["dataset"], "fold": label["fold"]}
    alone = replace(combined, ibc_settings=None)
    for method, trial in [(label["method"], alone), (f"{label['method']}-IBC", combined)]:
        for name, reading in GRID.items():
            if reading.pools in pools and method in reading.methods:
                yield place | {"method": method, "reading": name, "value": reading.area(trial)}
