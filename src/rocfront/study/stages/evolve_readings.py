"""Evolve the pools that the other readings and protocols need, on the first repeat."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import Document, write_document
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import numeric_fold
from rocfront.study.readings.pools import (
    EVOLUTIONS,
    SMALL_DATASETS,
    SPLIT,
    TEN_FOLDS,
    evolve_variant,
    first_half,
)
from rocfront.study.runner.job import Job
from rocfront.study.stages import split


def run(job: Job) -> None:
    tenfold = replace(
        job,
        settings=job.settings | {"folds": 10},
        inputs=job.inputs | {"splits": job.outputs["ten_folds"]},
        outputs={"splits": job.outputs["ten_folds"]},
        wildcards=job.wildcards | {"repeat": "0"},
    )
    split.run(tenfold)
    pools = [entry for fold in job.folds for entry in _variants(job, fold)]
    for fold in tenfold.folds if job.wildcards["dataset"] in SMALL_DATASETS else ():
        X, y, *_ = numeric_fold(tenfold, fold)
        pools.append(_entry(job, TEN_FOLDS, "GP", fold, X, y))
    write_document(job.output("pools"), "pools", {"pools": pools})


def _variants(job: Job, fold: int) -> Iterator[Document]:
    X, y, *_, groups = numeric_fold(job, fold)
    for name, (methods, options) in EVOLUTIONS.items():
        for method in methods:
            yield _entry(job, name, method, fold, X, y, **options)
    place: Document = {"dataset": job.wildcards["dataset"], "fold": fold, "method": SPLIT}
    half = first_half(y, derive_seed(job.settings["seed"], **place), groups)
    entry = _entry(job, SPLIT, "GP", fold, X[half], y[half])
    yield entry | {"combine_on": np.flatnonzero(~half).tolist()}


def _entry(
    job: Job, variant: str, method: str, fold: int, X: Floats, y: Booleans, **options: Any
) -> Document:
    settings = job.settings["evolutions"][method]
    label = replace(job, wildcards=job.wildcards | {"method": method}).label(fold)
    # The seed of the study's own pool, so that only the reading differs.
    seed = derive_seed(job.settings["seed"], population=settings["population"], **label)
    pool = evolve_variant(X, y, settings, seed, **options)
    print(f"fold {fold}: {method}, {variant}")
    return {"label": label, "variant": variant, "pool": pool.to_dict()}
