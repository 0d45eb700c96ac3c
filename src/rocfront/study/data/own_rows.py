"""A user's table with its independent units, which every split of the study keeps whole."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rocfront.assessment.design import with_inferred_groups
from rocfront.base.duplicates import observations
from rocfront.roc.counts import Sample
from rocfront.tables.dataset import Dataset
from rocfront.tables.reader import read_dataset


def read_with_units(path: Path, reading: dict[str, Any]) -> Dataset:
    """Read a table, with named or inferred groups, or else one for each row and its copies."""
    dataset = with_inferred_groups(read_dataset(path, **reading), reading.get("keep") or ())
    rows, sample = observations(
        dataset.matrix(), Sample(dataset.y.to_numpy(), None, dataset.groups)
    )
    return replace(dataset, groups=np.arange(len(rows)) if sample.groups is None else sample.groups)
