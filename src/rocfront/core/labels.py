"""Validation of an estimator's target, with scikit-learn's class order, warnings and errors."""

import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans
from rocfront.core.inputs import binary_labels, label_vector
from rocfront.errors import RocfrontError
from rocfront.messages import suggest, warn_caller
from rocfront.schema.parsing.categories import is_conventional_pair


def fit_labels(y: Any, pos_label: Any) -> tuple[Booleans, NDArray[Any], Any]:
    """Return a Boolean mask of the positives in `y`, the sorted classes and the positive label."""
    if y is None:
        raise RocfrontError("fit requires y to be passed, but the target y is None.")
    values = label_vector(y)
    if np.asarray(y, dtype=object if isinstance(y, list | tuple) else None).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass y.ravel().",
            DataConversionWarning,
            stacklevel=4,
        )
    if values.dtype.kind in "mM":
        raise RocfrontError("y holds dates or times. Give two classes, such as y < deadline.")
    if values.dtype.kind == "c":
        raise RocfrontError("Complex data not supported in y. Give labels of two classes.")
    found = [] if pd.isna(values).any() else pd.unique(values).tolist()
    if len(found) > 2:
        if any(isinstance(label, float) and not label.is_integer() for label in found):
            raise RocfrontError("y is continuous. Give two classes, such as y > threshold.")
        raise RocfrontError(
            f"Only binary classification is supported. y has {len(found)} classes: "
            f"pass one against the rest, such as y == {found[0]!r}."
        )
    found.sort(key=lambda label: (isinstance(label, str), label))
    if pos_label is None and len(found) == 2:
        # Labels and scores are right for either class. `check_positive_known` guards the rest.
        pos_label = found[1]
    elif values.dtype.kind in "iu" and _is_hidden(pos_label, found):
        warn_caller(
            f"{_hidden_cause(pos_label)} Fitting with 1 as the positive class. Predictions and "
            "scores are right whichever class that is, but there are no operating points. "
            f"{_hidden_remedy(pos_label)}"
        )
        pos_label = 1
    labels, _, positive = binary_labels(values, pos_label)
    return labels, class_array(found), positive


def check_positive_known(
    pos_label: Any, classes: NDArray[Any], subject: str, fitted: Any = None
) -> None:
    """Raise unless the parameter `pos_label`, or a convention, says which class is positive.

    `fitted` is the class that a fitted model took as positive.
    """
    first, second = classes.tolist()
    if pos_label is None and not is_conventional_pair(first, second):
        raise RocfrontError(
            f"{subject} depends on the positive class, which may be {first!r} or {second!r}. Name "
            "the class to detect as pos_label (--positive on the command line), and fit again."
        )
    if _is_hidden(pos_label, classes.tolist()):
        raise RocfrontError(
            f"{subject} depends on the positive class, which is unknown. "
            f"{_hidden_cause(pos_label)} {_hidden_remedy(pos_label)}"
        )
    # The class that sorts last may have been a guess, which naming another one does not mend.
    if pos_label is not None and fitted == second and pos_label != fitted:
        raise RocfrontError(
            f"pos_label is {pos_label!r}, but the model was fitted for {fitted!r}. Fit it again."
        )


def _is_hidden(pos_label: Any, classes: list[Any]) -> bool:
    """Return whether the classes are a label encoder's codes, and `pos_label` is neither."""
    return (
        classes == [0, 1]
        and isinstance(pos_label, str | Real)
        and pos_label not in (0, 1, "0", "1")
    )


def _hidden_cause(pos_label: Any) -> str:
    return (
        f"pos_label is {pos_label!r}, but y holds the codes 0 and 1, as it does inside "
        "cross_val_predict and scikit-learn's voting, stacking and bagging."
    )


def _hidden_remedy(pos_label: Any) -> str:
    return f"Pass the labels as y == {pos_label!r}, and leave pos_label unset."


def class_array(classes: list[Any]) -> NDArray[Any]:
    """Return the labels as an array in which they keep their types."""
    numeric = {type(label) for label in classes} in ({bool}, {int}, {float})
    return np.array(classes, dtype=None if numeric else object)


def known_labels(y: Any, classes: NDArray[Any], positive: Any) -> Booleans:
    """Return a Boolean mask of the positives in `y`, whose labels must all be in `classes`."""
    values, known = label_vector(y), classes.tolist()
    if pd.isna(values).any():
        row = np.argmax(pd.isna(values))
        raise RocfrontError(f"y lacks a label in row {row}. Drop the rows without one.")
    for label in pd.unique(values).tolist():
        if label not in known:
            raise RocfrontError(
                f"y has the label {label!r}, which the model does not know. {suggest(label, known)}"
            )
    return np.array([label == positive for label in values.tolist()], dtype=np.bool_)
