"""Read a table for supervised learning, with its class labels in their original form."""

import re
import warnings
from typing import Any, NamedTuple

from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.io.reader import read_dataset, read_raw
from rocfront.messages import counted
from rocfront.schema.cells import as_text

# No leading zeros, so that the integer prints as it was written, and few enough digits for a
# float to hold it exactly.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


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
        # The file is read again so that its description and schema leave these columns out too.
        dataset = read_dataset(path, **_dropping(categorical, options))
        for column in dataset.description["dropped"]:
            if column["name"] in categorical:
                column["why"] = "it holds categories"
    return TrainingData(dataset, *_class_labels(path, dataset, options))


def _dropping(columns: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """Return the reader's `options`, changed to drop `columns`."""
    changed = {"drop": [*options.get("drop", ()), *columns]}
    for option in ("keep", "categorical"):
        changed[option] = [name for name in options.get(option, ()) if name not in columns]
    # Every ordered column is categorical, and so among `columns`.
    return options | changed | {"ordered": None}


def _class_labels(path: str, dataset: Dataset, options: dict[str, Any]) -> list[Any]:
    """Return the negative and the positive label: both Booleans, both integers or both text."""
    names = [dataset.description["negative"], dataset.description["positive"]]
    if set(names) == {"True", "False"}:
        return [name == "True" for name in names]
    if set(names) == {"1", "-1"}:
        # The reader normalises +1 to 1, and only the raw cells show which of them the file has.
        named = {"target", "positive", "group", "roles", "either_class"}
        layout = {name: options[name] for name in options.keys() - named}
        raw = read_raw(path, dataset.layout.target, **layout)
        target = dict(zip(raw.names, raw.columns, strict=True)).get(dataset.layout.target)
        if target is not None and "+1" in as_text(target).unique().to_pylist():
            return ["+1" if name == "1" else name for name in names]
    if all(_INTEGER.fullmatch(name) for name in names):
        return [int(name) for name in names]
    return names
