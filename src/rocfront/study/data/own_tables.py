"""A user's table as a data set, with the independent units that every split keeps whole."""

import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from rocfront.core.duplicates import observations
from rocfront.core.privacy import find_withheld
from rocfront.io.dataset import Dataset
from rocfront.io.reader import read_dataset
from rocfront.roc.counts import Sample
from rocfront.validation.design import with_inferred_groups


def read_with_units(path: Path, file_name: str, reading: dict[str, Any]) -> Dataset:
    """Read a table, with named or inferred groups, or else one for each row and its copies.

    `path` may be a copy of the user's file. The reader's messages quote `file_name`.
    """
    if path.name == file_name:
        dataset = read_dataset(path, **reading)
    else:
        copy = path.resolve()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            Path(file_name).symlink_to(copy)
            dataset = read_dataset(Path(file_name), **reading)
    dataset = with_inferred_groups(dataset, reading.get("keep") or ())
    rows, sample = observations(dataset.matrix, Sample(dataset.y, None, dataset.roles.groups))
    return dataset.with_groups(np.arange(len(rows)) if sample.groups is None else sample.groups)


def as_arrays(dataset: Dataset) -> dict[str, Any]:
    """Return the arrays that `write_dataset` takes."""
    columns = dataset.schema
    arrays: dict[str, Any] = {"X": dataset.matrix, "y": dataset.y, "groups": dataset.roles.groups}
    if any(columns.ordered):
        arrays["ordered"] = np.array(columns.ordered)
    withheld = find_withheld(
        columns, dataset.matrix, Sample(dataset.y, groups=dataset.roles.groups)
    )
    if withheld:
        arrays["withheld"] = np.array(
            [(j, code) for j, one in withheld.items() for code in np.flatnonzero(one.categories)]
        )
    return arrays


def meaning(dataset: Dataset) -> str:
    """Say what a positive row is, as in "left = yes"."""
    described = dataset.describe()
    return f"{described['target']} = {described['positive']}"
