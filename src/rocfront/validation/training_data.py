"""Read a table for supervised learning, with its class labels in their original form."""

import warnings
from typing import Any, NamedTuple

from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.io.reader import read_dataset
from rocfront.messages import Message, counted


class TrainingData(NamedTuple):
    """A labelled table, and the labels that a model fitted to it should predict.

    Attributes
    ----------
    dataset : Dataset
        The features, the Boolean target and the groups.
    negative_label, positive_label : bool, int or str
        The two classes, with the type that pandas would infer for the target column.
    """

    dataset: Dataset
    negative_label: Any
    positive_label: Any


def read_training_data(path: str, *, numeric_only: bool = False, **options: Any) -> TrainingData:
    """Read a labelled table with the `options` of `read_dataset`.

    `numeric_only` is for the combiner, and drops the categorical features with a warning.
    """
    dataset = read_dataset(path, **options)
    categorical = [name for name, dtype in dataset.X.dtypes.items() if dtype.kind not in "biuf"]
    if numeric_only and categorical:
        if len(categorical) == dataset.X.shape[1]:
            raise RocfrontError(
                f"The combiner needs columns of numeric scores, and {path} has none. "
                "Use --model rule, which takes categories too."
            )
        warnings.warn(
            f"The combiner takes only numbers, so it drops {counted(len(categorical), 'column')} "
            f"of categories, such as {categorical[0]!r}. --model rule can use them.",
            stacklevel=2,
        )
        for name in categorical:
            dataset = dataset.without_feature(name, Message("it holds categories"))
    assert dataset.target is not None
    return TrainingData(dataset, *dataset.target.labels)
