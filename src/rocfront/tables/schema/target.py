"""Binarising the target column, and encoding the group column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.errors import RocfrontError, counted, suggest
from rocfront.tables.cells import Cells, Mask, as_text, factorize
from rocfront.tables.options import ReadOptions
from rocfront.tables.parsing.categories import canonical_label
from rocfront.tables.parsing.missing import ARFF_MARKERS, mask_missing, text_markers
from rocfront.tables.quoting import quote_value, quote_values
from rocfront.tables.raw_table import RawTable, raise_cell_error

_POSITIVE_LABELS = {"1", "yes", "y", "true", "t", "positive", "pos", "+"}
_NEGATIVE_LABELS = {"0", "-1", "no", "n", "false", "f", "negative", "neg", "-"}


@dataclass(frozen=True)
class BinaryTarget:
    """The target column, binarised one-vs-rest.

    Attributes
    ----------
    y : ndarray of bool
        True for the positive class.
    positive, negative : str
        The names of the two classes. With more than two, `negative` is "not " and the positive one.
    classes : list of str
        The names of all classes in the file, in order of appearance.
    """

    y: Mask
    positive: str
    negative: str
    classes: list[str]


def read_target(raw: RawTable, j: int, positive: object, options: ReadOptions) -> BinaryTarget:
    """Binarise column `j`, and drop the unlabelled rows from `raw`."""
    name = raw.names[j]
    spelling_codes, uniques = _spellings(raw, j, [positive], options)
    if not len(uniques):
        raise RocfrontError(f"The target {name!r} is empty. Name another column as `target`.")
    if (unlabelled := spelling_codes < 0).any():
        raw.warnings.append(
            f"Dropped {counted(unlabelled.sum(), 'row')} without a value of {name!r}, first in "
            f"{raw.describe_row(np.argmax(unlabelled))}."
        )
        raw.filter_rows(~unlabelled)
        spelling_codes = spelling_codes[~unlabelled]
    spellings = uniques.to_pylist()
    class_of_spelling, keys = pd.factorize(
        np.array([canonical_label(_unquote(label)) for label in spellings], dtype=object)
    )
    codes = class_of_spelling[spelling_codes]
    counts = np.bincount(codes)
    most_frequent = {
        class_of_spelling[i]: spellings[i]
        for i in np.argsort(-np.bincount(spelling_codes), kind="stable")[::-1]
    }
    classes = [_class_name(keys[code], most_frequent[code]) for code in range(len(keys))]
    if len(classes) == 1:
        raise RocfrontError(
            f"The target {name!r} has one class only, {quote_value(classes[0])}. Give rows of both "
            "classes, or name another column as `target`."
        )
    if positive is None:
        positive_index = _default_positive(raw, name, keys.tolist(), classes, counts)
    else:
        positive_index = _find_positive(name, keys.tolist(), classes, positive)
    others = classes[:positive_index] + classes[positive_index + 1 :]
    if len(others) > 1:
        message = (
            f"{quote_value(classes[positive_index])} stands against the rest: "
            f"{quote_values(others, 8)}."
        )
        if len(singletons := np.flatnonzero(counts == 1)):
            raw.warnings.append(
                f"The label {quote_value(classes[singletons[0]])} occurs only in "
                f"{raw.describe_row(np.argmax(codes == singletons[0]))}. Check that it is no "
                "typing error and that the file is not cut off."
            )
        synonyms = (
            keys[positive_index] in _POSITIVE_LABELS
            and len(_POSITIVE_LABELS.intersection(keys)) > 1
        )
        (raw.warnings if synonyms else raw.notes).append(message)
    negative = others[0] if len(others) == 1 else f"not {classes[positive_index]}"
    return BinaryTarget(codes == positive_index, classes[positive_index], negative, classes)


def read_known_target(
    raw: RawTable,
    j: int,
    positive: str,
    negatives: Sequence[str],
    options: ReadOptions,
    *,
    against_rest: bool,
) -> tuple[Mask, Mask]:
    """Return which rows have a label in column `j`, and which of them the label `positive`.

    The classes are known from training, so the column may lack one. With `against_rest`, a label
    that is not among `negatives` is negative too, and otherwise it is an error.
    """
    codes, spellings = _spellings(raw, j, [positive, *negatives], options)
    keys = [canonical_label(_unquote(spelling)) for spelling in spellings.to_pylist()]
    ones, zeros = {canonical_label(positive)}, set(map(canonical_label, negatives))
    for these, those in permutations((_POSITIVE_LABELS, _NEGATIVE_LABELS)):
        if len(zeros) == 1 and ones <= these and zeros <= those:
            # Another export may write yes and no as true and false. But -1 often means unknown.
            ones, zeros = ones | (these - {"-1"}), zeros | (those - {"-1"})
    is_positive = np.array([*(key in ones for key in keys), False])[codes]
    unknown = np.array([*(key not in ones | zeros for key in keys), False])[codes]
    if unknown.any() and not against_rest:
        raise_cell_error(
            raw,
            raw.names[j],
            raw.columns[j],
            unknown,
            f"but the model's labels are {quote_values([positive, *negatives])}. Correct it, list "
            "it in the option `missing`, or name the class to detect as `positive`.",
        )
    if unknown.any() and negatives:
        label = quote_value(spellings[codes[unknown.argmax()]].as_py())
        raw.warnings.append(f"Labels that training lacked, such as {label}, count as negative.")
    return codes >= 0, is_positive


def _spellings(
    raw: RawTable, j: int, labels: Sequence[object], options: ReadOptions
) -> tuple[NDArray[Any], Cells]:
    """Return the code of each cell's spelling, -1 if it is missing, and those spellings."""
    codes, distinct = factorize(as_text(raw.columns[j]))
    markers = text_markers(distinct, options.missing)
    if raw.format in ("ARFF", "KEEL"):
        markers = (*ARFF_MARKERS, *(options.missing or ()))
    labelled, uniques = factorize(mask_missing(distinct, [m for m in markers if m not in labels]))
    return np.append(labelled, -1)[codes], uniques


def _unquote(label: str) -> str:
    return label[1:-1] if len(label) > 2 and label[0] == label[-1] and label[0] in "'\"" else label


def _class_name(canonical: str, most_frequent: str) -> str:
    """Return a class's most frequent spelling, but "1" for an integer written "+1" or "1.0"."""
    return (
        canonical
        if canonical.lstrip("-").isdigit() and not most_frequent.isdigit()
        else most_frequent
    )


def _default_positive(
    raw: RawTable, name: str, keys: list[str], classes: list[str], counts: NDArray[np.intp]
) -> int:
    """Return the index of the conventionally positive class, or else of the minority class."""
    if len(keys) > 2:
        by_frequency = [classes[i] for i in np.argsort(-counts, kind="stable")]
        raise RocfrontError(
            f"The target {name!r} has {len(keys):,} classes: {quote_values(by_frequency, 8)}. Name "
            "one as `positive` to set it against the rest, or name another column as `target`."
        )
    for positive_index in (0, 1):
        if (
            keys[positive_index] in _POSITIVE_LABELS
            and keys[1 - positive_index] in _NEGATIVE_LABELS
        ):
            share = counts[positive_index] / counts.sum()
            # Outlier detectors label the many inliers 1, and the outliers -1.
            if share > (2 / 3 if "-1" in keys else 0.85):
                raw.warnings.append(
                    f"The positive class {quote_value(classes[positive_index])} is {share:.0%} of "
                    f"the rows. If {quote_value(classes[1 - positive_index])} is the class to "
                    "detect, set `positive` to it."
                )
            return positive_index
    positive_index = int(np.argmin(counts))
    reason = "the rarer class" if counts[0] != counts[1] else "the first of two equal classes"
    raw.warnings.append(
        f"Took {quote_value(classes[positive_index])}, {reason} in {name!r}, as positive, and "
        f"{quote_value(classes[1 - positive_index])} as negative. Set `positive` to choose."
    )
    return positive_index


def _find_positive(name: str, keys: list[str], classes: list[str], positive: object) -> int:
    """Return the index of the class that the user gave as `positive`."""
    requested = canonical_label(str(positive))
    if requested in keys:
        return keys.index(requested)
    # YAML turns yes and no into Booleans, and a Boolean column may have been saved as 0 and 1.
    for synonyms in (_POSITIVE_LABELS, _NEGATIVE_LABELS):
        candidates = [i for i, k in enumerate(keys) if k in synonyms]
        boolean = requested in ("true", "false") or set(keys) == {"true", "false"}
        if boolean and requested in synonyms and len(candidates) == 1:
            return candidates[0]
    raise RocfrontError(
        f"The target {name!r} has no label {quote_value(positive)} for `positive`. "
        f"{suggest(positive, classes[:1000])}"
    )


def read_groups(raw: RawTable, j: int, options: ReadOptions) -> NDArray[np.int64]:
    """Return each row's group as a code, numbered in order of appearance."""
    cells = as_text(raw.columns[j])
    codes, _ = factorize(mask_missing(cells, text_markers(cells, options.missing)))
    if (codes < 0).any():
        raise RocfrontError(
            f"The group column {raw.names[j]!r} has no value in "
            f"{raw.describe_row(np.argmax(codes < 0))}. Give every row its group."
        )
    return codes.astype(np.int64)
