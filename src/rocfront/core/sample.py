"""Validation of the weights, groups and amounts that come with labelled rows."""

import hashlib
from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Sample

# Products of two sums must stay within the range of a float.
_TOTAL_RANGE = 1e-100, 1e100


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
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((rows,), (rows, 1)):
        raise RocfrontError(
            f"{name} has shape {array.shape}, and there are {rows:,} rows. Give one value per row."
        )
    return array.reshape(rows)


def _non_negative(name: str, values: Any, read: Booleans) -> Floats:
    """Return `values` as floats in the rows `read`, and 0 in the others."""
    array, numbers = _one_per_row(name, values, len(read)), np.zeros(len(read))
    if array.dtype.kind in "mMc":
        raise RocfrontError(f"{name} has the type {array.dtype}. Give real numbers.")
    numbers[read] = pd.to_numeric(array[read], errors="coerce")
    if (invalid := ~np.isfinite(numbers) | (numbers < 0)).any():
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
