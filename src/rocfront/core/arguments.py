"""Validation of what users pass with their rows: labels, weights, groups and constraints.

Labels follow scikit-learn's class order, warnings and errors. `inputs` has the checks that need
only NumPy.
"""

import hashlib
import warnings
from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.inputs import as_array, binary_labels, label_vector
from rocfront.errors import RocfrontError
from rocfront.messages import counted, suggest, warn_caller
from rocfront.roc.counts import Sample
from rocfront.schema.categories import is_conventional_pair
from rocfront.schema.frames import serialisable_name
from rocfront.schema.schema import Schema

# Products of two sums must stay within the range of a float.
_TOTAL_RANGE = 1e-100, 1e100

# A file's Boolean columns are read as these words, the false one first.
_BOOLEAN_WORDS = (("false", "true"), ("no", "yes"))


def fit_labels(y: Any, pos_label: Any) -> tuple[Booleans, NDArray[Any], Any]:
    """Return a Boolean mask of the positives in `y`, the sorted classes and the positive label."""
    if y is None:
        raise RocfrontError("fit requires y to be passed, but the target y is None.")
    values = label_vector(y)
    if as_array(y).ndim == 2:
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
    if len(found) > 2 and any(isinstance(label, float) and label % 1 for label in found):
        raise RocfrontError("y is continuous. Give two classes, such as y > threshold.")
    # `binary_labels` refuses any other number of classes.
    found = found if len(found) == 2 else []
    found.sort(key=lambda label: (isinstance(label, str), label))
    if pos_label is None and found:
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
            f"{subject} depends on the positive class, which may be {first!r} or {second!r}. Fit "
            "again, and name the class to detect: with --positive, or in Python with pos_label."
        )
    if _is_hidden(pos_label, classes.tolist()):
        raise RocfrontError(
            f"{subject} depends on the positive class, which is unknown. "
            f"{_hidden_cause(pos_label)} {_hidden_remedy(pos_label)}"
        )
    # Without `pos_label`, a fit takes the class that sorts last. Setting it later refits nothing.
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
    values = label_vector(y)
    known = classes.tolist()
    for label in pd.unique(values).tolist():
        if pd.isna(label) or label not in known:
            raise RocfrontError(
                f"y has the label {label!r}, which the model does not know. {suggest(label, known)}"
            )
    return np.array([label == positive for label in values.tolist()], dtype=np.bool_)


def checked_sample(
    y: Booleans, sample_weight: Any = None, groups: Any = None, amounts: Any = None
) -> Sample:
    """Return the user's values for the rows with the labels `y` as a sample, or raise."""
    weights = codes = keys = None
    if sample_weight is not None:
        if isinstance(sample_weight, Real):
            sample_weight = np.full(len(y), sample_weight)
        weights = _non_negative("sample_weight", sample_weight, np.ones_like(y))
    if groups is not None:
        codes, keys = _group_codes(_one_per_row("groups", groups, len(y)))
    if amounts is not None:
        amounts = _non_negative("The amount", amounts, y)
    return Sample(y, weights, codes, amounts, keys)


def check_both_classes(sample: Sample, purpose: str) -> None:
    """Raise if the rows lack a class, which leaves one of the two rates undefined."""
    if not sample.negatives or not sample.positives:
        raise RocfrontError(
            f"The {purpose} rows hold {sample.positives:g} positives and {sample.negatives:g} "
            f"negatives{' by weight' if sample.weighted else ''}. Give rows of both classes."
        )


def check_same_order(arguments: Mapping[str, Any]) -> None:
    """Raise if two pandas objects have the same rows in different orders.

    Aligning them could be as wrong as not doing so: a default index may only mean "by position".
    """
    indexes = {
        name: values.index
        for name, values in arguments.items()
        if isinstance(values, pd.Series | pd.DataFrame)
    }
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) != len(other) or one.equals(other):
            continue
        is_shared = other.isin(one)
        has_default = any(index.equals(pd.RangeIndex(len(index))) for index in (one, other))
        if (is_shared.all() and one.isin(other).all()) or (is_shared.any() and not has_default):
            raise RocfrontError(
                f"The index of {second} has the rows of {first} in another order. To match rows by "
                "index, reorder one with .reindex(). To match them by position, pass .to_numpy()."
            )


def _one_per_row(name: str, values: Any, rows: int) -> NDArray[Any]:
    array = as_array(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise RocfrontError(
            f"{name} has shape {array.shape}, and there are {rows:,} rows. Give one value per row."
        )
    return array.reshape(rows)


def _non_negative(name: str, values: Any, read: Booleans) -> Floats:
    """Return `values` as floats in the rows `read`, and 0 in the others."""
    array = _one_per_row(name, values, len(read))
    numbers = np.zeros(len(read))
    if array.dtype.kind in "mMc":
        raise RocfrontError(f"{name} has the type {array.dtype}. Give real numbers.")
    numbers[read] = pd.to_numeric(array[read], errors="coerce")
    invalid = ~np.isfinite(numbers) | (numbers < 0)
    if invalid.any():
        row = int(invalid.argmax())
        raise RocfrontError(
            f"{name} is {array[row : row + 1].tolist()[0]!r} in row {row:,}, counting from 0. "
            "Give a finite number that is not negative."
        )
    if read.any() and not numbers.any():
        which = "row" if read.all() else "positive"
        raise RocfrontError(f"{name} is zero for every {which}. Give some a value above zero.")
    if numbers.any() and not _TOTAL_RANGE[0] <= numbers.max() <= _TOTAL_RANGE[1]:
        raise RocfrontError(f"{name} is at most {numbers.max():g}. Rescale it to be nearer to 1.")
    return numbers


def _group_codes(groups: NDArray[Any]) -> tuple[Counts, NDArray[np.uint64]]:
    """Number the groups in order of appearance, and hash their names."""
    try:
        codes, names = pd.factorize(groups)
    except TypeError:
        raise RocfrontError("groups holds lists or arrays. Give one name per row.") from None
    if (codes < 0).any():
        raise RocfrontError(
            f"groups is missing in row {int(codes.argmin()):,}, counting from 0. Give each row a "
            "group; a row that stands alone gets a name of its own."
        )
    # 7, 7.0 and "7" are one group, as readers of the same file may give any of them.
    texts = (
        str(int(name) if isinstance(name, float) and name.is_integer() else name)
        for name in names.tolist()
    )
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8) for text in texts)
    keys = np.frombuffer(b"".join(digest.digest() for digest in digests), dtype="<u8")
    return codes.astype(np.int64), keys


def check_monotonic(
    constraints: Any,
    columns: Schema,
    argument: str = "monotonic_cst",
    declaration: str = "an ordered pandas.Categorical",
) -> NDArray[np.int8]:
    """Return for each column 1, -1 or 0: whether the positive class rises or falls with it.

    The direction is that of the encoded column, so a constrained column's category codes are ranks.
    `argument` and `declaration` are for messages: what the user calls the constraints, and how the
    user gives categories an order.
    """
    directions = np.zeros(len(columns), dtype=np.int8)
    for j, direction in _by_position(constraints, columns, argument).items():
        name = columns.names[j]
        is_number = isinstance(direction, Real) and not isinstance(direction, bool)
        if not is_number or direction not in (-1, 0, 1):
            raise RocfrontError(
                f"{argument} is {direction!r} for column {name!r}. Give 1 if the positive class "
                "can only become likelier as the column rises, -1 for the opposite, or 0."
            )
        directions[j] = direction * _direction_of_codes(columns, j)
        if direction and not directions[j]:
            raise RocfrontError(
                f"{argument} constrains column {name!r}, whose categories have no order. Declare "
                f"one with {declaration}, or leave the column unconstrained."
            )
    return directions


def _by_position(constraints: Any, columns: Schema, argument: str) -> dict[int, Any]:
    """Return the given directions under their columns' positions."""
    if constraints is None:
        return {}
    if isinstance(constraints, pd.Series) and not isinstance(constraints.index, pd.RangeIndex):
        constraints = constraints.to_dict()
    if isinstance(constraints, Mapping):
        positions = {str(name): j for j, name in enumerate(columns.names)}
        named = {str(serialisable_name(name)): value for name, value in constraints.items()}
        unknown = [name for name in named if name not in positions]
        if unknown:
            raise RocfrontError(
                f"{argument} names {unknown[0]!r}, which is not among the features. "
                + suggest(unknown[0], positions)
            )
        return {positions[name]: direction for name, direction in named.items()}
    directions = np.asarray(constraints, dtype=object)
    if directions.shape != (len(columns),):
        found = f"has {counted(len(directions), 'value')}" if directions.ndim == 1 else "is no list"
        raise RocfrontError(
            f"{argument} {found}, and X has {counted(len(columns), 'column')}. Give 1, -1 or 0 for "
            "each column, or a dict of them by column name."
        )
    return dict(enumerate(directions))


def _direction_of_codes(columns: Schema, j: int) -> int:
    """Return 1 if the encoded column rises with its values, -1 if it falls, and 0 without order."""
    known = columns.categories[j]
    if known is None or columns.ordered[j]:
        return 1
    words = tuple(str(value).casefold() for value in known)
    for ascending in _BOOLEAN_WORDS:
        if len(set(words)) == len(words) and set(words) <= set(ascending):
            return -1 if words == ascending[::-1] else 1
    return 0
