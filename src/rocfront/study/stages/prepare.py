"""Turn a data set's file into arrays, and note its size and its flaws."""

import numpy as np

from rocfront.io.documents import write_json
from rocfront.io.files import atomic
from rocfront.seeds import derive_seed
from rocfront.study.job import Job
from rocfront.study.uci import parse_uci


def run(job: Job) -> None:
    entry = job.settings["layout"]
    X, y = parse_uci(job.input("raw").read_bytes(), entry, entry["title"])
    names = entry.get("columns") or [f"x{column + 1}" for column in range(X.shape[1])]
    if "shuffle_seed" in job.settings:
        seed = derive_seed(job.settings["shuffle_seed"], dataset=job.wildcards["dataset"])
        y = np.random.default_rng(seed).permutation(y)
    with atomic(job.output("data")) as stream:
        np.savez_compressed(stream, X=X, y=y, names=np.array(names))
    distinct = np.unique(np.column_stack([np.nan_to_num(X, nan=np.inf), y]), axis=0)
    facts = {
        "dataset": job.wildcards["dataset"],
        "rows": len(y),
        "features": X.shape[1],
        "positives": int(y.sum()),
        "missing_cells": int(np.isnan(X).sum()),
        "duplicate_rows": len(y) - len(distinct),
    }
    write_json(job.output("facts"), facts)
