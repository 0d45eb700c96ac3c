"""Reading the pools that a stage stored, and storing a combination of each."""

from collections.abc import Callable
from pathlib import Path

from rocfront.arrays import Booleans, Floats
from rocfront.evolution.scorers.pool import Pool
from rocfront.io.documents import Document, read_document, write_document
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job


def read_pool(path: Path) -> tuple[Document, Pool]:
    """Return a stored pool's place in the study, and the pool."""
    _, document = read_document(path)
    return document["label"], Pool.from_dict(document["pool"])


def read_ensembles(path: Path) -> list[Document]:
    """Return the `label` and the chain forest (`ensemble`) of each pool of one job, in order."""
    return read_document(path)[1]["ensembles"]


def combine_pools(job: Job, suffix: str, combine: Callable[[Floats, Booleans], Document]) -> None:
    """Combine each input pool on its training fold. `suffix` extends the method's name.

    They share one file, because Snakemake hashes every input once for each output.
    """
    ensembles = []
    for label, pool in map(read_pool, job.inputs["pools"]):
        rows = numeric_fold(job, label["fold"])
        label["method"] += suffix
        ensembles.append({"label": label, "ensemble": combine(pool.scores(rows.train), rows.y)})
    write_document(job.output("ensembles"), "ensembles", {"ensembles": ensembles})
