"""Comparing the tables of two runs."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rocfront.files import sha256

TOLERANCE = 0.1
"""In points of percent. Tables with a column `value` hold shares, and get a hundredth of it."""

IDENTICAL, CLOSE, DIFFERENT = "identical", "within tolerance", "different"


class Comparison(NamedTuple):
    table: str
    outcome: str
    detail: str = ""


class MethodDifference(NamedTuple):
    """Of the test `folds` that both runs have, how many are `different`, by at most `largest`."""

    method: str
    folds: int
    different: int
    largest: float
    """In points of percent."""


def read_tables(folder: Path) -> dict[str, str]:
    return {path.name: path.read_bytes().decode() for path in sorted(folder.glob("*.csv"))}


def table_checksums(folder: Path) -> dict[str, str]:
    return {path.name: sha256(path)[:16] for path in sorted(folder.glob("*.csv"))}


def compare_tables(expected: Mapping[str, str], found: Mapping[str, str]) -> list[Comparison]:
    """Say of each table whether it is identical, within tolerance, or different and where."""
    return [
        Comparison(name, *_compare(expected.get(name), found.get(name)))
        for name in sorted({*expected, *found})
    ]


def records(table: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(table)))


def differences_by_method(
    expected: Mapping[str, str], found: Mapping[str, str]
) -> list[MethodDifference]:
    """Return the methods whose test AUC differs on some fold, the largest difference first."""
    old, new = _test_values(expected), _test_values(found)
    gaps: dict[str, dict[tuple[str, ...], float]] = {}
    for key in old.keys() & new.keys():
        method, fold, _ = key
        by_fold = gaps.setdefault(method, {})
        by_fold[fold] = max(by_fold.get(fold, 0.0), 100 * _gap(old[key], new[key]))
    differences = []
    for method, by_fold in gaps.items():
        nonzero = [gap for gap in by_fold.values() if gap]
        if nonzero:
            different, largest = len(nonzero), max(nonzero)
            differences.append(MethodDifference(method, len(by_fold), different, largest))
    return sorted(differences, key=lambda one: (-one.largest, one.method))


def _test_values(tables: Mapping[str, str]) -> dict[tuple[str, tuple[str, ...], str], str]:
    """Map (method, fold, measure) to a value. A fold is its data set, repeat, number and budget."""
    place = ("dataset", "repeat", "fold", "population", "generations")
    return {
        (row["method"], tuple(row.get(key, "") for key in place), row["measure"]): row["value"]
        for name in ("auc.csv", "control.csv", "sweep.csv")
        for row in records(tables.get(name, ""))
        if row["measure"].startswith(("auc", "partial_auc"))
    }


def _compare(expected: str | None, found: str | None) -> tuple[str, str]:
    if expected is None or found is None:
        return DIFFERENT, "only one run has it"
    if expected == found:
        return IDENTICAL, ""
    old, new = (list(csv.reader(io.StringIO(text))) for text in (expected, found))
    if old[:1] != new[:1] or list(map(len, old)) != list(map(len, new)):
        return DIFFERENT, f"other rows or columns: {len(new)} lines, not {len(old)}"
    tolerance = TOLERANCE / 100 if "value" in old[0] else TOLERANCE
    gaps = [
        (_gap(before, after), line, column, before, after)
        for line, rows in enumerate(zip(old, new, strict=True), 1)
        for column, before, after in zip(old[0], *rows, strict=False)
        if before != after
    ]
    beyond = [gap for gap in gaps if not gap[0] <= tolerance]
    if not beyond:
        return CLOSE, f"the largest difference is {max([gap[0] for gap in gaps], default=0):.2g}"
    _, line, column, before, after = beyond[0]
    more = f", and {len(beyond) - 1} more" if len(beyond) > 1 else ""
    row = ", ".join(old[line - 1][:2])
    return DIFFERENT, f"line {line} ({row}), column {column}: {after}, not {before}{more}"


def _gap(before: str, after: str) -> float:
    try:
        return abs(float(before) - float(after))
    except ValueError:
        return float("inf")
