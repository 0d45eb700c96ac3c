"""Reading the pools that a stage stored, and storing an ensemble for each."""

from collections.abc import Callable
from pathlib import Path

from rocfront.io.documents import Document, read_document, write_document
from rocfront.roc import Floats, Labels
from rocfront.scorers.pool import Pool
from rocfront.study.folds import training
from rocfront.study.job import Job


def read_pool(path: Path) -> tuple[Document, Pool]:
    """Return a stored pool's place in the study, and the pool."""
    _, document = read_document(path)
    return document["label"], Pool.from_dict(document["pool"])


def combine_pools(job: Job, suffix: str, combine: Callable[[Floats, Labels], Document]) -> None:
    """Combine each input pool on its training fold. `suffix` extends the method's name."""
    for source, target in zip(job.inputs["pools"], job.outputs["ensembles"], strict=True):
        label, pool = read_pool(source)
        X, y = training(job, label["fold"])
        label["method"] += suffix
        write_document(target, "ensemble", {"label": label, "ensemble": combine(pool.scores(X), y)})
