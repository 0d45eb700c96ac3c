"""A user's table with its independent units, which every split of the study keeps whole."""

from pathlib import Path
from typing import Any

import numpy as np

from rocfront.core.duplicates import observations
from rocfront.io.dataset import Dataset
from rocfront.io.reader import read_dataset
from rocfront.roc.counts import Sample
from rocfront.validation.design import with_inferred_groups


def read_with_units(path: Path, reading: dict[str, Any]) -> Dataset:
    """Read a table, with named or inferred groups, or else one for each row and its copies."""
    dataset = with_inferred_groups(read_dataset(path, **reading), reading.get("keep") or ())
    rows, sample = observations(dataset.matrix, Sample(dataset.y, None, dataset.roles.groups))
    return dataset.with_groups(np.arange(len(rows)) if sample.groups is None else sample.groups)
