"""Reading the pools that a stage stored, and storing a combination of each."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rocfront.arrays import Booleans, Floats
from rocfront.evolution.scorers.interpreter import saved_scores
from rocfront.io.documents import Document, read_document, write_document
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job

if TYPE_CHECKING:
    from rocfront.evolution.scorers.pool import Pool


def read_saved_pool(path: Path) -> tuple[Document, Document]:
    """Return a stored pool's place in the study, and the pool as `Pool.to_dict` gives it."""
    _, document = read_document(path)
    return document["label"], document["pool"]


def read_pool(path: Path) -> tuple[Document, "Pool"]:
    """Like `read_saved_pool`, but rebuild the pool, which imports numba."""
    from rocfront.evolution.scorers.pool import Pool

    label, saved = read_saved_pool(path)
    return label, Pool.from_dict(saved)


def read_ensembles(path: Path) -> list[Document]:
    """Return the `label` and the chain forest (`ensemble`) of each pool of one job, in order."""
    return read_document(path)[1]["ensembles"]


def combine_pools(job: Job, suffix: str, combine: Callable[[Floats, Booleans], Document]) -> None:
    """Combine each input pool on its training fold. `suffix` extends the method's name.

    They share one file, because Snakemake hashes every input once for each output.
    """
    ensembles = []
    for label, pool in map(read_saved_pool, job.inputs["pools"]):
        rows = numeric_fold(job, label["fold"])
        label["method"] += suffix
        ensemble = combine(saved_scores(pool, rows.train), rows.y)
        ensembles.append({"label": label, "ensemble": ensemble})
    write_document(job.output("ensembles"), "ensembles", {"ensembles": ensembles})
