"""Turn a user's table into arrays."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from rocfront.core.privacy import find_withheld
from rocfront.roc.counts import Sample
from rocfront.study.data.own_rows import read_with_units
from rocfront.study.data.prepared import store
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    layout = job.settings["layout"]
    with tempfile.TemporaryDirectory() as folder:
        # The reader's messages quote the file's name.
        named = Path(folder) / layout["title"]
        named.symlink_to(job.input("raw").resolve())
        dataset = read_with_units(named, layout["reading"])
    columns = dataset.schema
    arrays: dict[str, Any] = {"X": dataset.matrix, "y": dataset.y}
    arrays["groups"] = dataset.roles.groups
    if any(columns.ordered):
        arrays["ordered"] = np.array(columns.ordered)
    sample = Sample(arrays["y"], groups=dataset.roles.groups)
    if withheld := find_withheld(columns, arrays["X"], sample):
        arrays["withheld"] = np.array(
            [(j, code) for j, one in withheld.items() for code in np.flatnonzero(one.categories)]
        )
    categories = dict(zip(columns.names, columns.categories, strict=True))
    store(job, arrays, categories, {"read": dataset.describe()})
