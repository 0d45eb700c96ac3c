"""The column of labels: finding it, and setting the positive classes against the rest.

`read_target` finds the classes of a training file. `read_known_target` matches the labels of a
later file to a model's.
"""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Counts
from rocfront.errors import RocfrontError
from rocfront.io.value_labels import default_positive_label, label_of_code
from rocfront.messages import Message, note, suggest, warning
from rocfront.schema.categories import (
    NEGATIVE_LABELS,
    POSITIVE_LABELS,
    as_number,
    canonical_label,
    hashed_name,
    is_conventional_pair,
)
from rocfront.schema.cells import (
    ARFF_MARKERS,
    as_text,
    caseless_key,
    factorize,
    mask_missing,
    text_markers,
)
from rocfront.schema.column_lookup import FileLayout
from rocfront.schema.identifiers import personal_categories, rare_categories
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable, raise_cell_error

_TARGET_NAMES = {"y", "class", "label", "target", "outcome"}
_CODE = re.compile(r"0\d.*|\d+\.\d*[1-9]\d*")
# No leading zeros, so that it prints as it was written, and few enough digits for a float.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_MAX_CLASSES = 100
_MIN_ROWS_PER_CLASS = 3
_MAX_SAVED_CLASSES = 1000


class Target(NamedTuple):
    """The column of labels, as two classes.

    Attributes
    ----------
    name : str
    negative, positive : str
        The names of the two classes, such as "not late" and "late".
    labels : tuple
        What a model predicts for a negative and for a positive row: Booleans or integers if the
        file writes both so, and else text.
    is_known : bool
        Whether the user or a convention chose the positive class.
    positives : tuple of str
        The file's classes that make up the positive one. In evaluation, empty unless the user
        named them.
    classes : tuple of str
        In training, all the classes as a saved model may hold them.
    """

    name: str
    negative: str
    positive: str
    labels: tuple[Any, Any]
    is_known: bool = True
    positives: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()


class _Classes:
    """The classes of a column, in order of appearance. Spellings with one key are one class.

    Attributes
    ----------
    codes : ndarray of int
        Each row's class, or -1 if it has no label.
    keys, names : list of str
        Each class's key, and its most frequent spelling.
    counts : ndarray of int
        The rows of each class.
    """

    def __init__(self, raw: RawTable, j: int, labels: Sequence[str], options: ReadOptions) -> None:
        self.column = raw.names[j]
        rows, self.spellings = _spellings(raw, j, labels, options)
        self.key_of = _key_function(self.spellings)
        keys = np.array([self.key_of(text) for text in self.spellings], dtype=object)
        class_of_spelling, distinct_keys = pd.factorize(keys)
        self.keys: list[str] = distinct_keys.tolist()
        self.codes = np.append(class_of_spelling, -1)[rows]
        self.counts = np.bincount(self.codes[rows >= 0])
        most_frequent: dict[int, str] = {}
        for i in np.argsort(-np.bincount(rows[rows >= 0]), kind="stable"):
            most_frequent.setdefault(class_of_spelling[i], self.spellings[i])
        self.names = [_class_name(key, most_frequent[k]) for k, key in enumerate(self.keys)]

    def find(self, label: str) -> int | None:
        """Return the class that has this label, or that it stands for as a Boolean."""
        key = self.key_of(label)
        if key in self.keys:
            return self.keys.index(key)
        # YAML turns yes and no into Booleans, and a Boolean column may have been saved as 0 and 1.
        is_boolean = key in ("true", "false") or set(self.keys) == {"true", "false"}
        for synonyms in (POSITIVE_LABELS, NEGATIVE_LABELS):
            candidates = [k for k, other in enumerate(self.keys) if other in synonyms]
            if is_boolean and key in synonyms and len(candidates) == 1:
                return candidates[0]
        return None


def default_target(
    raw: RawTable, positive: object, reserved: Collection[int], options: ReadOptions
) -> int:
    """Return the index of the last column, unless a header leaves room for another target.

    The `reserved` columns are dropped or have another role.
    """
    if raw.outputs:
        template = "The file declares the outputs {names:names}. Name one as {target:option}."
        raise RocfrontError(Message(template, names=raw.outputs))
    usable = [j for j, name in enumerate(raw.names) if name not in raw.excluded]
    *others, last = usable or [len(raw.names) - 1]
    others = [j for j in others if raw.has_header and j not in reserved]
    if caseless_key(raw.names[last]) in _TARGET_NAMES:
        others = [j for j in others if caseless_key(raw.names[j]) in _TARGET_NAMES]
    rivals = [raw.names[j] for j in others if _may_be_target(raw, j, positive, options)]
    if rivals:
        template = (
            "The label could be in {rivals:names}, or in the last column, {last:name}. Name its "
            "column as {target:option}."
        )
        raise RocfrontError(Message(template, rivals=rivals, last=raw.names[last]))
    template = "The target is the last column, {column:name}."
    raw.notices.append(note("default_target", template, column=raw.names[last]))
    return last


def _may_be_target(raw: RawTable, j: int, positive: object, options: ReadOptions) -> bool:
    """Return whether a column has two classes that recur, or has the words given as `positive`."""
    if len(pc.unique(as_text(raw.columns[j][: 10 * _MAX_CLASSES]))) > _MAX_CLASSES:
        return False
    classes = _Classes(raw, j, [], options)
    is_binary = len(classes.counts) == 2 and bool(classes.counts.min() >= _MIN_ROWS_PER_CLASS)
    wanted = [str(label) for label in _listed(positive)]
    if not wanted or raw.names[j] in raw.value_labels:
        return is_binary
    if any(classes.find(label) is None for label in wanted):
        return False
    return is_binary or len(wanted) > 1 or as_number(wanted[0]) is None


def read_target(
    raw: RawTable, j: int, positive: object, options: ReadOptions, *, either_class: bool = False
) -> tuple[Target, Booleans]:
    """Drop the rows of `raw` that have no label in column `j`, and return which are positive.

    `positive` is None, a label or several. With `either_class`, the caller's result is right for
    both choices of the positive class, so that the rarer one may stand in for an unknown one.
    """
    given = [label_of_code(raw, j, label) for label in _listed(positive)]
    given = given or _listed(default_positive_label(raw, j))
    classes = _Classes(raw, j, given, options)
    column = classes.column
    if len(classes.names) < 2:
        template = (
            "The target {column:name} has one class only, or none. Give rows of both classes, or "
            "name another column as {target:option}."
        )
        raise RocfrontError(Message(template, column=column))
    chosen = _named_classes(classes, given) if given else _conventional_class(classes)
    is_known = bool(chosen)
    if not is_known and either_class and len(classes.names) == 2:
        chosen = [int(np.argmin(classes.counts))]
        template = (
            "Without a goal, rates are stated for {label:name}. A goal needs {positive:option}, "
            "the class to detect."
        )
        raw.notices.append(note("rarer_class", template, label=classes.names[chosen[0]]))
    if not chosen:
        template = (
            "The target {column:name} has {count:,} classes: {labels:cells}. Name what to detect "
            "as {positive:option}, or name another column as {target:option}."
        )
        labels = classes.names
        raise RocfrontError(Message(template, column=column, count=len(labels), labels=labels))
    target = _binary_target(classes, chosen, is_known)
    others = [name for name in classes.names if name not in target.positives]
    if len(others) > 1:
        template = "{label:name} stands against the rest: {others:cells}."
        raw.notices.append(note("one_against_rest", template, label=target.positive, others=others))
    labelled = classes.codes >= 0
    if not labelled.all():
        template = "Dropped {count:# row} without a value of {column:name}, first in {place:words}."
        place = raw.describe_row(np.argmin(labelled))
        count = int((~labelled).sum())
        raw.notices.append(
            warning("unlabelled_rows", template, count=count, column=column, place=place)
        )
        raw.filter_rows(labelled)
    return target, np.isin(classes.codes[labelled], chosen)


def _named_classes(classes: _Classes, given: list[str]) -> list[int]:
    """Return the classes that the user gave as `positive`."""
    column = classes.column
    chosen: list[int] = []
    for label in given:
        found = classes.find(label)
        if found is None:
            raise _no_such_label(column, label, classes.names)
        if found not in chosen:
            chosen.append(found)
    rest = [k for k in range(len(classes.keys)) if k not in chosen]
    if not rest:
        template = "{positive:option} names every class of {column:name}. Leave out the negatives."
        raise RocfrontError(Message(template, column=column))
    if not set(classes.keys) <= POSITIVE_LABELS | NEGATIVE_LABELS:
        return chosen
    # Y must not be left negative beside yes. But beside 0 and 1, -1 is a class of its own.
    for synonyms in (POSITIVE_LABELS, NEGATIVE_LABELS - {"-1"}):
        missed = [classes.names[k] for k in rest if classes.keys[k] in synonyms]
        if missed and classes.keys[chosen[0]] in synonyms:
            template = (
                "The target {column:name} writes {label:cell} also as {missed:cells}. Name each of "
                "its spellings as {positive:option}."
            )
            label = classes.names[chosen[0]]
            raise RocfrontError(Message(template, column=column, label=label, missed=missed))
    return chosen


def _conventional_class(classes: _Classes) -> list[int]:
    """Return the positive class of a pair such as 0 and 1, or nothing for other classes."""
    names = classes.names
    if len(names) != 2:
        return []
    for zero, one in ((0, 1), (1, 0)):
        # Outlier detectors have the opposite convention: the many inliers are 1, and outliers -1.
        may_be_inliers = names[zero] == "-1" and classes.counts[one] > 2 * classes.counts[zero]
        if is_conventional_pair(names[zero], names[one]) and not may_be_inliers:
            return [one]
    return []


def _binary_target(classes: _Classes, chosen: list[int], is_known: bool) -> Target:
    positives = tuple(classes.names[k] for k in chosen)
    others = [name for name in classes.names if name not in positives]
    positive = " or ".join(positives)
    if len(others) == 1:
        negative = others[0]
    elif len(positives) == 1:
        negative = f"not {positive}"
    else:
        negative = f"not ({positive})"
    withheld = rare_categories(classes.counts) | personal_categories(classes.column, classes.names)
    saved = [
        hashed_name(name) if is_withheld and name not in (*positives, negative) else name
        for name, is_withheld in zip(classes.names[:_MAX_SAVED_CLASSES], withheld, strict=False)
    ]
    # The order of appearance would give away the first row's label.
    saved.sort()
    labels = _typed_labels((negative, positive), classes.spellings)
    return Target(classes.column, negative, positive, labels, is_known, positives, tuple(saved))


def _typed_labels(names: tuple[str, str], spellings: list[str]) -> tuple[Any, ...]:
    """Return two classes' names with the type that pandas would give the column."""
    if set(names) == {"True", "False"}:
        return tuple(name == "True" for name in names)
    if set(names) == {"1", "-1"} and "+1" in spellings:
        return tuple("+1" if name == "1" else name for name in names)
    if all(_INTEGER.fullmatch(name) for name in names):
        return tuple(int(name) for name in names)
    return names


def read_known_target(
    raw: RawTable,
    j: int,
    labels: tuple[Any, Any],
    layout: FileLayout | None,
    positive: object,
    options: ReadOptions,
) -> tuple[Target, Booleans, Booleans]:
    """Return the target in column `j`, which rows have a label, and which are positive.

    `labels` are a model's negative and positive label, and `layout` describes its training file.
    Since the classes are known, the column may lack one. `positive` names the positive labels of
    this file, if they are others.
    """
    given = [label_of_code(raw, j, label) for label in _listed(positive)]
    target = Target(raw.names[j], str(labels[0]), str(labels[1]), labels, positives=tuple(given))
    classes = [] if layout is None else list(layout.labels)
    positives = [target.positive]
    is_flipped = False
    if layout is not None and layout.positive:
        # The Booleans may be those that `read_table` made of the file's labels.
        is_boolean = {target.negative, target.positive} == {"False", "True"}
        if is_boolean or target.positive == layout.positive:
            positives = list(layout.positives or [layout.positive])
        if is_boolean and target.positive == "False":
            is_flipped = canonical_label(layout.positive) != "false"
    if given:
        spellings = _spellings(raw, j, given, options)[1]
        known = set(map(canonical_label, (*classes, *positives, *spellings)))
        for label in given:
            if canonical_label(label) not in known:
                raise _no_such_label(target.name, label, spellings)
        return target, *_match_labels(raw, j, given, [], options)
    key_of = _key_function(classes)
    positive_keys = set(map(key_of, positives))
    negatives = [label for label in classes if key_of(label) not in positive_keys]
    if len(negatives) in (0, len(classes)):
        negatives = [target.negative]
    labelled, y = _match_labels(raw, j, positives, negatives, options)
    return target, labelled, (labelled & ~y if is_flipped else y)


def _match_labels(
    raw: RawTable, j: int, positives: list[str], negatives: list[str], options: ReadOptions
) -> tuple[Booleans, Booleans]:
    """Return which rows have a label, and which have one of `positives`.

    Beside a single negative class, any other label is an error. Otherwise it is negative too.
    """
    labels = [*positives, *negatives]
    rows, spellings = _spellings(raw, j, labels, options)
    key_of = _key_function(labels if negatives else spellings)
    keys = [key_of(spelling) for spelling in spellings]
    ones = set(map(key_of, positives))
    zeros = set(map(key_of, negatives))
    for these, those in permutations((POSITIVE_LABELS, NEGATIVE_LABELS)):
        if len(zeros) == 1 and ones <= these and zeros <= those:
            # Another export may write yes and no as true and false. But -1 often means unknown.
            ones |= these - {"-1"}
            zeros |= those - {"-1"}
    zeros |= {key for key in keys if hashed_name(key) in zeros}
    is_positive = np.array([*(key in ones for key in keys), False])[rows]
    is_new = np.array([*(key not in ones | zeros for key in keys), False])[rows]
    if is_new.any() and len(negatives) == 1:
        template = (
            "but the model's labels are {labels:cells}. Correct it, list it in "
            "{missing:option}, or name the class to detect as {positive:option}."
        )
        problem = Message(template, labels=labels)
        raise_cell_error(raw, raw.names[j], raw.columns[j], is_new, problem)
    if is_new.any() and negatives:
        template = "Labels that training lacked, such as {label:cell}, count as negative."
        raw.notices.append(warning("new_labels", template, label=spellings[rows[is_new.argmax()]]))
    return rows >= 0, is_positive


def _no_such_label(column: str, label: str, present: list[str]) -> RocfrontError:
    template = "The target {column:name} has no label {label:cell} for {positive:option}. {hint}"
    hint = suggest(label, present[:_MAX_SAVED_CLASSES])
    return RocfrontError(Message(template, column=column, label=label, hint=hint))


def _listed(positive: object) -> list[Any]:
    if isinstance(positive, list | tuple | np.ndarray):
        return list(positive)
    if isinstance(positive, set | frozenset):
        return sorted(positive, key=str)
    return [] if positive is None else [positive]


def _spellings(
    raw: RawTable, j: int, labels: Sequence[str], options: ReadOptions
) -> tuple[Counts, list[str]]:
    """Return each row's index among the column's spellings, or -1 if it is missing, and those.

    None of the `labels` is a marker of missing values.
    """
    codes, distinct = factorize(as_text(raw.columns[j]))
    markers = text_markers(distinct, options.missing)
    if raw.format in ("ARFF", "KEEL"):
        markers = (*ARFF_MARKERS, *(options.missing or ()))
    present = mask_missing(distinct, [marker for marker in markers if marker not in labels])
    indices, spellings = factorize(present)
    return np.append(indices, -1)[codes], spellings.to_pylist()


def _key_function(labels: Sequence[str]) -> Callable[[str], str]:
    """Return the function that names a label's class. Among codes, 038.1 and 038.10 differ."""
    classes = set(map(canonical_label, labels))
    collide = len(classes) < len(set(map(caseless_key, labels)))
    are_codes = collide and classes != {"0", "1"} and any(map(_CODE.fullmatch, labels))
    return caseless_key if are_codes else canonical_label


def _class_name(key: str, most_frequent: str) -> str:
    """Return a class's most frequent spelling, but "1" for an integer written "+1" or "1.0"."""
    is_rewritten = key.lstrip("-").isdigit() and not most_frequent.isdigit()
    return key if is_rewritten else most_frequent
