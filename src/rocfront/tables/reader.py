"""The one reader behind the library, the workflow and the command line."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from rocfront.errors import RocfrontError
from rocfront.tables.dataset import Dataset
from rocfront.tables.diagnostics import note_concerns
from rocfront.tables.formats.detection import read_grid
from rocfront.tables.grid import Grid, as_text, listed
from rocfront.tables.layout.margins import Hints
from rocfront.tables.options import Options
from rocfront.tables.schema.features import Features, read_features
from rocfront.tables.schema.recipe import check_recipe, follow_recipe
from rocfront.tables.schema.target import Labels, read_groups, read_labels

__all__ = ["OPTIONS", "Dataset", "read_dataset", "read_rows", "read_table"]

OPTIONS = tuple(field.name for field in fields(Options))
"""The names of the options, which are also config keys and command-line flags."""


def read_table(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    *,
    drop: Sequence[str | int] = (),
    keep: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    missing: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a table as features and Boolean labels.

    The file may be CSV, TSV, whitespace-separated, xlsx, Parquet, ARFF, KEEL or LIBSVM, gzipped or
    not. Its content, not its name, tells which. Options left at None are detected.

    Parameters
    ----------
    path : str or path-like
    target : str or int, optional
        The labels' column: a name, or a position from 0, negative from the end. By default the
        column that the format declares, else the last.
    positive : optional
        The positive label, in any case or spelling of a number. By default 1, yes, true or
        positive, else the rarer of two classes. With more than two classes it is required, and
        stands against the rest.
    drop, keep, categorical : list of str or int
        Columns to leave out; to keep although they look like identifiers or free text; and to
        read as categories although they hold numbers.
    missing : list of str, optional
        The words or codes that mean missing, besides a blank. In text columns they replace the
        usual ones, such as NA.
    separator : str, optional
        One character, "tab", or "space" for any run of whitespace.
    decimal : {".", ","}, optional
    encoding : str, optional
    header : bool, optional
        Whether the first row holds names. Without names, the columns are col1, col2 and so on.
    skip : int, optional
        The number of lines above the table.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.

    Returns
    -------
    X : DataFrame of shape (rows, features)
        Numbers as float64, dates as days since 1970-01-01, and text as categories.
    y : Series of bool, of shape (rows,)
        True for the positive class.

    Raises
    ------
    RocfrontError
        If the file cannot be read, or could be read in two ways. The message names the remedy.

    Warns
    -----
    UserWarning
        Of a guessed positive class, dropped columns or rows, duplicate rows, and a column that
        predicts the label perfectly.

    Examples
    --------
    >>> from pathlib import Path
    >>> import rocfront
    >>> _ = Path("loans.csv").write_text("amount;job;late\\n1.200,50;clerk;Yes\\n80,25;?;no\\n")
    >>> X, y = rocfront.read_table("loans.csv", target="late")
    >>> X
        amount    job
    0  1200.50  clerk
    1    80.25    NaN
    >>> y.tolist()
    [True, False]
    """
    dataset = read_dataset(
        path,
        target,
        positive,
        drop=drop,
        keep=keep,
        categorical=categorical,
        missing=missing,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        header=header,
        skip=skip,
        sheet=sheet,
        dayfirst=dayfirst,
    )
    dropped = [
        f"Dropped column {column['name']!r}: {column['why']}. The option `keep` keeps it."
        for column in dataset.description["dropped"]
        if "`drop`" not in column["why"]
    ]
    for sentence in dropped + dataset.description["warnings"]:
        warnings.warn(sentence, stacklevel=2)
    return dataset.X, dataset.y


def read_dataset(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    group: str | int | None = None,
    **options: Any,
) -> Dataset:
    """Read a table as `read_table` does, and describe it instead of warning.

    `group` is a column whose values say which rows belong together. It is no feature.
    """
    checked = Options.check(options)
    with _reading(path):
        grid = read_grid(path, checked, Hints(target))
        if len(grid.names) < 2:
            raise RocfrontError(
                f"The file has one column only, {listed(grid.names)}. It needs a target and at "
                "least one feature. If it has more, set the option `separator`."
            )
        j = _target(grid, target)
        g = None if group is None else grid.find(group, "the group")
        if g == j:
            raise RocfrontError(f"{grid.names[j]!r} is both target and group. Name another group.")
        labels = read_labels(grid, j, positive, checked)
        groups = None if g is None else read_groups(grid, g, checked)
        features = read_features(grid, {j} if g is None else {j, g}, checked)
        if not features.values:
            why = "".join(f" {n!r} was dropped: {w}." for n, w in [*features.dropped.items()][:3])
            raise RocfrontError(
                f"No feature is left.{why} Add columns, or name some in the option `keep`."
            )
        note_concerns(grid, features.values, labels.y)
    description = {
        "format": grid.format,
        "rows": len(labels.y),
        "target": grid.names[j],
        "positive": labels.positive,
        "negative": labels.negative,
        "positives": int(labels.y.sum()),
        "columns": [
            {
                "name": name,
                "type": features.treatments[name]["type"],
                "missing": int(pd.isna(values).sum()),
            }
            for name, values in features.values.items()
        ],
        "dropped": [{"name": name, "why": why} for name, why in features.dropped.items()],
        "warnings": grid.warnings,
        "notes": grid.notes,
    }
    X, y = pd.DataFrame(features.values), pd.Series(labels.y, name=grid.names[j])
    return Dataset(X, y, groups, description, _recipe(grid, features, labels, j, g, checked))


def read_rows(
    path: str | os.PathLike[str], recipe: dict[str, Any] | None, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a file for prediction, and return its features and all its cells as text.

    Each column of `recipe` gets the type and treatment that it had in training. Without a recipe,
    every column is a feature. The rows keep their order.
    """
    checked = Options.check(options)
    hints = Hints(every_row=True)
    if recipe is not None:
        check_recipe(recipe)
        hints = Hints(recipe["target"], tuple(recipe["names"]), recipe["named"], every_row=True)
    with _reading(path):
        grid = read_grid(path, checked, hints)
        pairs = zip(grid.names, grid.columns, strict=True)
        original = pd.DataFrame({name: pd.array(as_text(c), dtype="str") for name, c in pairs})
        if recipe is not None:
            return pd.DataFrame(follow_recipe(grid, recipe, checked)), original
        drop = {grid.find(column, "the option `drop`") for column in checked.drop}
        everything = tuple(j for j in range(len(grid.names)) if j not in drop)
        features = read_features(grid, set(), replace(checked, keep=everything))
        return pd.DataFrame(features.values), original


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's path before the message of any error."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise RocfrontError(f"path is a {type(path).__name__} that names no file. Give a path.")
    name = os.fspath(path)
    name = name if name.isprintable() else repr(name)
    try:
        yield
    except RocfrontError as error:
        raise RocfrontError(f"{name}: {error}") from None
    except MemoryError:
        raise RocfrontError(
            f"{name}: The table does not fit in memory. Save a sample of its rows."
        ) from None


def _target(grid: Grid, target: str | int | None) -> int:
    if target is not None or grid.target is not None:
        return grid.find(grid.target if target is None else target, "the target")
    usable = [j for j, name in enumerate(grid.names) if name not in grid.excluded]
    j = usable[-1] if usable else len(grid.names) - 1
    grid.notes.append(f"The target is the last column, {grid.names[j]!r}.")
    return j


def _recipe(
    grid: Grid, features: Features, labels: Labels, target: int, group: int | None, options: Options
) -> dict[str, Any]:
    return {
        "names": grid.names,
        "named": grid.named,
        "target": grid.names[target],
        "labels": labels.classes[:1000],
        "group": None if group is None else grid.names[group],
        "columns": [features.treatments[name] for name in features.values],
        "missing": None if options.missing is None else list(options.missing),
        "separator": grid.separator,
        "decimal": features.decimal,
        "dayfirst": features.dayfirst,
    }
