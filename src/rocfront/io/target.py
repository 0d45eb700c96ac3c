"""Finding the target column, binarising it, and encoding the group column."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Counts
from rocfront.errors import RocfrontError
from rocfront.io.value_labels import resolve_positive
from rocfront.messages import counted, quote_value, quote_values, suggest
from rocfront.schema.cells import Cells, Mask, as_text, caseless_key, factorize
from rocfront.schema.file_layout import FileLayout
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.categories import (
    NEGATIVE_LABELS,
    POSITIVE_LABELS,
    as_number,
    canonical_label,
    hashed_name,
    is_conventional_pair,
)
from rocfront.schema.parsing.missing import ARFF_MARKERS, mask_missing, text_markers
from rocfront.schema.personal_data import personal_categories, rare_categories
from rocfront.schema.raw_table import RawTable, raise_cell_error

_TARGET_NAMES = {"y", "class", "label", "target", "outcome"}
_CODE = re.compile(r"0\d.*|\d+\.\d*[1-9]\d*")
_MAX_CLASSES, _MIN_ROWS_PER_CLASS = 100, 3
_MAX_SAVED_CLASSES = 1000


@dataclass(frozen=True)
class BinaryTarget:
    """The target column, with the positive classes set against the rest.

    Attributes
    ----------
    y : ndarray of bool
        True for the positive class.
    positives : list of str
        The names of the classes that count as positive.
    classes : list of str
        The names of all classes in the file, in order of appearance.
    counts : ndarray of int
        The rows of each class.
    is_known : bool
        Whether the user or a convention chose the positive class.
    """

    y: Mask
    positives: list[str]
    classes: list[str]
    counts: Counts
    is_known: bool

    @property
    def positive(self) -> str:
        """The label that a model predicts for a positive row."""
        return " or ".join(self.positives)

    @property
    def negative(self) -> str:
        """The label that it predicts for any other."""
        others = [name for name in self.classes if name not in self.positives]
        if len(others) == 1:
            return others[0]
        return f"not {self.positive}" if len(self.positives) == 1 else f"not ({self.positive})"

    def saved_classes(self, column: str) -> list[str]:
        """Return the classes for a saved model, with a hash for a rare or personal negative one.

        They are sorted, because their order of appearance gives away the first row's label.
        """
        withheld = rare_categories(self.counts) | personal_categories(column, self.classes)
        named = [*self.positives, self.negative]
        return sorted(
            hashed_name(name) if is_withheld and name not in named else name
            for name, is_withheld in zip(self.classes[:_MAX_SAVED_CLASSES], withheld, strict=False)
        )


def default_target(
    raw: RawTable, positive: object, reserved: Collection[int], options: ReadOptions
) -> int:
    """Return the index of the last column, unless a header leaves room for another target.

    The `reserved` columns are dropped or have another role.
    """
    if raw.outputs:
        raise RocfrontError(
            f"The file declares the outputs {quote_values(raw.outputs)}. Name one as `target`."
        )
    usable = [j for j, name in enumerate(raw.names) if name not in raw.excluded]
    *others, last = usable or [len(raw.names) - 1]
    others = [j for j in others if j not in reserved] if raw.has_header else []
    if caseless_key(raw.names[last]) in _TARGET_NAMES:
        others = [j for j in others if caseless_key(raw.names[j]) in _TARGET_NAMES]
    rivals = [raw.names[j] for j in others if _may_be_target(raw, j, positive, options)]
    if rivals:
        raise RocfrontError(
            f"The label could be in {quote_values(rivals)}, or in the last column, "
            f"{raw.names[last]!r}. Name its column as `target`."
        )
    raw.notes.append(f"The target is the last column, {raw.names[last]!r}.")
    return last


def _may_be_target(raw: RawTable, j: int, positive: object, options: ReadOptions) -> bool:
    """Return whether a column has two classes that recur, or has the words given as `positive`."""
    if len(pc.unique(as_text(raw.columns[j][: 10 * _MAX_CLASSES]))) > _MAX_CLASSES:
        return False
    codes, spellings = _spellings(raw, j, [], options)
    classes, keys = pd.factorize(np.array([*map(canonical_label, spellings.to_pylist())], object))
    counts = np.bincount(classes[codes[codes >= 0]])
    is_binary = len(counts) == 2 and bool(counts.min() >= _MIN_ROWS_PER_CLASS)
    wanted = [str(label) for label in _listed(positive)]
    if wanted and raw.names[j] not in raw.value_labels:
        if any(_position(keys.tolist(), canonical_label(label)) is None for label in wanted):
            return False
        return is_binary or len(wanted) > 1 or as_number(wanted[0]) is None
    return is_binary


def read_target(
    raw: RawTable, j: int, positive: object, options: ReadOptions, *, either_class: bool = False
) -> BinaryTarget:
    """Binarise column `j`, and drop the unlabelled rows from `raw`.

    `positive` is None, a label or several. With `either_class`, the caller's result is right for
    both choices of the positive class, so that the rarer one may stand in for an unknown one.
    """
    name = raw.names[j]
    resolved = (resolve_positive(raw, j, label) for label in _listed(positive) or [None])
    given = [label for label in resolved if label is not None]
    spelling_codes, uniques = _spellings(raw, j, given, options)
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
    key_of = _key_function(spellings)
    class_of_spelling, unique_keys = pd.factorize(
        np.array([key_of(_unquote(label)) for label in spellings], dtype=object)
    )
    keys, codes = unique_keys.tolist(), class_of_spelling[spelling_codes]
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
    if given:
        chosen = [_find_positive(name, keys, classes, key_of, label) for label in given]
        chosen, is_known = list(dict.fromkeys(chosen)), True
        _check_rest(name, keys, classes, chosen)
    else:
        index, is_known = _default_positive(raw, name, classes, counts, either_class)
        chosen = [index]
    positives = [classes[i] for i in chosen]
    target = BinaryTarget(np.isin(codes, chosen), positives, classes, counts, is_known)
    others = [i for i in range(len(classes)) if i not in chosen]
    if len(others) > 1:
        listed = quote_values([classes[i] for i in others], 8)
        raw.notes.append(f"{quote_value(target.positive)} stands against the rest: {listed}.")
        singletons = [i for i in others if counts[i] == 1]
        if singletons:
            raw.warnings.append(
                f"The label {quote_value(classes[singletons[0]])} occurs only in "
                f"{raw.describe_row(np.argmax(codes == singletons[0]))}. Check that it is no "
                "typing error and that the file is not cut off."
            )
    return target


def read_known_target(
    raw: RawTable,
    j: int,
    predicted: Sequence[Any],
    layout: FileLayout | None,
    positive: object,
    options: ReadOptions,
) -> tuple[Mask, Mask]:
    """Return which rows have a label in column `j`, and which of them are positive for a model.

    `predicted` has the model's negative and positive label, and `layout` describes its training
    file. Since the classes are known, the column may lack one. `positive` names the positive labels
    of this file, if they are others.
    """
    negative, own = map(str, predicted)
    flipped = False
    if layout and layout.positive and {negative, own} == {"False", "True"}:
        # The model was fitted on the Booleans that `read_table` made of the file's labels.
        flipped = own == "False" and canonical_label(layout.positive) != "false"
        own = layout.positive
    classes, positives = (list(layout.labels) if layout else []), [own]
    if layout and layout.positives and own == layout.positive:
        positives = list(layout.positives)
    given = [str(resolve_positive(raw, j, label)) for label in _listed(positive)]
    if given:
        cells = as_text(raw.columns[j]).unique().drop_null().to_pylist()
        known = set(map(canonical_label, (*classes, *positives, *cells)))
        for label in given:
            if canonical_label(label) not in known:
                raise RocfrontError(
                    f"The target {raw.names[j]!r} has no label {label!r} for `positive`. It has "
                    f"{quote_values(cells)}."
                )
        return _match_labels(raw, j, given, [], options)
    key_of = _key_function(classes)
    ones = set(map(key_of, positives))
    negatives = [label for label in classes if key_of(label) not in ones]
    if len(negatives) in (0, len(classes)):
        negatives = [negative]
    labelled, y = _match_labels(raw, j, positives, negatives, options)
    return labelled, labelled & ~y if flipped else y


def _match_labels(
    raw: RawTable, j: int, positives: list[str], negatives: list[str], options: ReadOptions
) -> tuple[Mask, Mask]:
    """Return which rows have a label, and which have one of `positives`.

    Beside a single negative class, any other label is an error. Otherwise it is negative too.
    """
    labels = [*positives, *negatives]
    codes, spellings = _spellings(raw, j, labels, options)
    key_of = _key_function(labels if negatives else spellings.to_pylist())
    keys = [key_of(_unquote(spelling)) for spelling in spellings.to_pylist()]
    ones, zeros = set(map(key_of, positives)), set(map(key_of, negatives))
    for these, those in permutations((POSITIVE_LABELS, NEGATIVE_LABELS)):
        if len(zeros) == 1 and ones <= these and zeros <= those:
            # Another export may write yes and no as true and false. But -1 often means unknown.
            ones, zeros = ones | (these - {"-1"}), zeros | (those - {"-1"})
    zeros |= {key for key in keys if hashed_name(key) in zeros}
    is_positive = np.array([*(key in ones for key in keys), False])[codes]
    unknown = np.array([*(key not in ones | zeros for key in keys), False])[codes]
    if unknown.any() and len(negatives) == 1:
        raise_cell_error(
            raw,
            raw.names[j],
            raw.columns[j],
            unknown,
            f"but the model's labels are {quote_values(labels)}. Correct it, list "
            "it in the option `missing`, or name the class to detect as `positive`.",
        )
    if unknown.any() and negatives:
        label = quote_value(spellings[codes[unknown.argmax()]].as_py())
        raw.warnings.append(f"Labels that training lacked, such as {label}, count as negative.")
    return codes >= 0, is_positive


def _listed(positive: object) -> list[Any]:
    if isinstance(positive, list | tuple | np.ndarray):
        return list(positive)
    if isinstance(positive, set | frozenset):
        return sorted(positive, key=str)
    return [] if positive is None else [positive]


def _key_function(labels: Sequence[str]) -> Callable[[str], str]:
    """Return the function that names a label's class. Among codes, 038.1 and 038.10 differ."""
    classes = set(map(canonical_label, labels))
    collide = len(classes) < len(set(map(caseless_key, labels)))
    are_codes = collide and classes != {"0", "1"} and any(map(_CODE.fullmatch, labels))
    return caseless_key if are_codes else canonical_label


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
    raw: RawTable, name: str, classes: list[str], counts: NDArray[np.intp], either_class: bool
) -> tuple[int, bool]:
    """Return the index of the positive class, and whether a convention gives it."""
    if len(classes) > 2:
        by_frequency = [classes[i] for i in np.argsort(-counts, kind="stable")]
        raise RocfrontError(
            f"The target {name!r} has {len(classes):,} classes: {quote_values(by_frequency, 8)}. "
            "Name those to detect as `positive`, or name another column as `target`."
        )
    for index in (0, 1):
        negative, positive = _unquote(classes[1 - index]), _unquote(classes[index])
        # Outlier detectors have the opposite convention: the many inliers are 1, and outliers -1.
        may_be_inliers = negative == "-1" and counts[index] > 2 * counts[1 - index]
        if is_conventional_pair(negative, positive) and not may_be_inliers:
            return index, True
    if not either_class:
        first, second = (
            f"{quote_value(label)} ({counted(count, 'row')})"
            for label, count in zip(classes, counts, strict=True)
        )
        raise RocfrontError(
            f"The target {name!r} has the classes {first} and {second}. Name the one to detect as "
            "`positive`."
        )
    rarer = int(np.argmin(counts))
    raw.notes.append(
        f"Without a goal, rates are stated for {quote_value(classes[rarer])}. A goal needs "
        "`positive`, the class to detect."
    )
    return rarer, False


def _position(keys: list[str], key: str) -> int | None:
    """Return the index of the class that has this key, or that it stands for as a Boolean."""
    if key in keys:
        return keys.index(key)
    # YAML turns yes and no into Booleans, and a Boolean column may have been saved as 0 and 1.
    is_boolean = key in ("true", "false") or set(keys) == {"true", "false"}
    for synonyms in (POSITIVE_LABELS, NEGATIVE_LABELS):
        candidates = [i for i, other in enumerate(keys) if other in synonyms]
        if is_boolean and key in synonyms and len(candidates) == 1:
            return candidates[0]
    return None


def _find_positive(
    name: str, keys: list[str], classes: list[str], key_of: Callable[[str], str], positive: object
) -> int:
    """Return the index of a class that the user gave as `positive`."""
    index = _position(keys, key_of(str(positive)))
    if index is None:
        raise RocfrontError(
            f"The target {name!r} has no label {quote_value(positive)} for `positive`. "
            f"{suggest(positive, classes[:1000])}"
        )
    return index


def _check_rest(name: str, keys: list[str], classes: list[str], chosen: list[int]) -> None:
    """Raise if no class is left to be negative, or if one such as Y is left beside yes."""
    rest = [i for i in range(len(keys)) if i not in chosen]
    if not rest:
        raise RocfrontError(f"`positive` names every class of {name!r}. Leave out the negatives.")
    if not set(keys) <= POSITIVE_LABELS | NEGATIVE_LABELS:
        return
    # Beside 0 and 1, the label -1 is a class of its own.
    for synonyms in (POSITIVE_LABELS, NEGATIVE_LABELS - {"-1"}):
        missed = [classes[i] for i in rest if keys[i] in synonyms]
        if missed and keys[chosen[0]] in synonyms:
            raise RocfrontError(
                f"The target {name!r} writes {quote_value(classes[chosen[0]])} also as "
                f"{quote_values(missed)}. Name each of its spellings as `positive`."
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
