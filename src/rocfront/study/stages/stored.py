"""Reading the pools that a stage stored, and storing a combination of each."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import Document, read_document, write_document
from rocfront.evolution.saved_scores import saved_scores
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job

if TYPE_CHECKING:
    from rocfront.evolution.pool import Pool


def read_saved_pool(path: Path) -> tuple[Document, Document]:
    """Return a stored pool's place in the study, and the pool as `Pool.to_dict` gives it."""
    _, document = read_document(path)
    return document["label"], document["pool"]


def read_pool(path: Path) -> tuple[Document, "Pool"]:
    """Like `read_saved_pool`, but rebuild the pool, which imports numba."""
    from rocfront.evolution.pool import Pool

    label, saved = read_saved_pool(path)
    return label, Pool.from_dict(saved)


def member_scores(job: Job, path: Path, *sides: str) -> tuple[Document, Booleans, list[Floats]]:
    """Return a pool's label, the training labels, and the scores of "train" or "test" rows."""
    if path.suffix == ".npz":
        with np.load(path) as stored:
            label, scores = json.loads(stored["label"].item()), [stored[side] for side in sides]
        return label, numeric_fold(job, label["fold"]).y, scores
    label, pool = read_saved_pool(path)
    rows = numeric_fold(job, label["fold"])
    scored = saved_scores(pool, np.concatenate([getattr(rows, side) for side in sides]))
    return label, rows.y, np.split(scored, [len(getattr(rows, side)) for side in sides[:-1]])


def read_ensembles(path: Path) -> list[Document]:
    """Return the `label` and the chain forest (`ensemble`) of each pool of one job, in order."""
    return read_document(path)[1]["ensembles"]


def combine_pools(job: Job, method: str, combine: Callable[[Floats, Booleans], Document]) -> None:
    """Combine each input pool on its training fold, as the method of that name.

    They share one file, because Snakemake hashes every input once for each output.
    """
    ensembles = []
    for path in job.inputs["pools"]:
        with job.timed_fit():
            label, y, (scores,) = member_scores(job, path, "train")
            ensemble = combine(scores, y)
        ensembles.append({"label": label | {"method": method}, "ensemble": ensemble})
    write_document(job.output("ensembles"), "ensembles", {"ensembles": ensembles})
