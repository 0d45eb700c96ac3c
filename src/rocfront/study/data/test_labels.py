"""The test labels. Only the stages that evaluate import this module, and a contract checks it."""

import numpy as np

from rocfront.arrays import Booleans
from rocfront.study.data.folds import Fold


def held_out_labels(fold: Fold) -> Booleans:
    """Return the labels of a fold's test rows."""
    with np.load(fold.file) as data:
        return data["y"][fold.is_test]
