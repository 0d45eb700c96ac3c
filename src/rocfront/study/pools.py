"""Reading the pools and their fusions as the workflow stores them."""

import json
from collections.abc import Iterable

import numpy as np

from rocfront.arrays import Floats
from rocfront.documents import Document, read_document
from rocfront.evolution.saved_scores import saved_scores
from rocfront.study.data.folds import Fold, Folds


def member_scores(folds: Folds, path: str, *sides: str) -> tuple[Document, Fold, list[Floats]]:
    """Return a pool's label and fold, and its members' scores on the "train" or "test" rows."""
    if path.endswith(".npz"):
        with np.load(path) as stored:
            label = json.loads(stored["label"].item())
            return label, folds.of(label), [stored[side] for side in sides]
    _, document = read_document(path)
    fold = folds.of(document["label"]).numeric()
    rows = [getattr(fold, side) for side in sides]
    scores = saved_scores(document["pool"], np.concatenate(rows))
    return document["label"], fold, np.split(scores, [len(part) for part in rows[:-1]])


def read_ensembles(paths: Iterable[str]) -> list[Document]:
    """Return the `label` and the chain forest (`ensemble`) of each pool, in the pools' order."""
    return [ensemble for path in paths for ensemble in read_document(path)[1]["ensembles"]]
