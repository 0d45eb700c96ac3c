"""Storing a data set as arrays, with counts of its rows, missing cells and duplicates."""

import json
from typing import Any

import numpy as np

from rocfront.documents import Document, write_json
from rocfront.files import atomic
from rocfront.seeds import derive_seed
from rocfront.study.runner.job import Job


def store(job: Job, arrays: dict[str, Any], columns: Document, facts: Document) -> None:
    """`columns` maps each name to its categories, or None.

    `arrays` has X and y, and perhaps groups, a mask of the ordered columns, and the column and the
    code of each category whose text is withheld.
    """
    if "shuffle_seed" in (layout := job.settings["layout"]):
        seed = derive_seed(layout["shuffle_seed"], dataset=job.wildcards["dataset"])
        arrays["y"] = np.random.default_rng(seed).permutation(arrays["y"])
    with atomic(job.output("data")) as stream:
        np.savez(stream, columns=np.array(json.dumps(columns)), **arrays)
    X, y = arrays["X"], arrays["y"]
    distinct = np.unique(np.column_stack([np.nan_to_num(X, nan=np.inf), y]), axis=0)
    facts |= {
        "dataset": job.wildcards["dataset"],
        "rows": len(y),
        "features": X.shape[1],
        "positives": int(y.sum()),
        "missing_cells": int(np.isnan(X).sum()),
        "duplicate_rows": len(y) - len(distinct),
    }
    write_json(job.output("facts"), facts)
