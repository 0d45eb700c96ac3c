"""Reading a training file: `read_table` for users, and `read_dataset` for the package."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset, Dropped
from rocfront.io.formats.opening import errors_with_path, open_table
from rocfront.io.roles import Roles, read_roles
from rocfront.io.target import Target, default_target, read_target
from rocfront.io.value_labels import apply_value_labels, with_codes, with_single_quotes
from rocfront.messages import Message, Notice, note, warn_caller, warning
from rocfront.schema.column import Column
from rocfront.schema.column_lookup import FileLayout
from rocfront.schema.identifiers import personal_categories
from rocfront.schema.inference import Parsed, infer_columns
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import RawTable
from rocfront.schema.schema import Schema

_NO_ROLES = Roles()


def read_table(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    *,
    features: Sequence[str | int] | None = None,
    drop: Sequence[str | int] = (),
    keep: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    ordered: Mapping[Any, Sequence[str | float]] | None = None,
    missing: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    century: int | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a file as a data frame of features and a series of Boolean labels.

    The file may be CSV, TSV, whitespace-separated, Excel (xlsx, xls), Parquet, SPSS (sav, zsav,
    por), Stata, SAS (sas7bdat, xpt), ARFF, KEEL or LIBSVM, gzipped or not. The format is detected
    from the content, not from the name. Options left at None are detected too. Where a file is
    ambiguous, an error names the option to set.

    Parameters
    ----------
    path : str or path-like
        The file to read.
    target : str or int, optional
        The column of labels: a name, or a position from 0, negative from the end. By default the
        column that the format declares, or else the last, unless a header has another column that
        could be the label.
    positive : str, number, bool or list of these, optional
        The label or labels to detect. All others are negative. Case and number formatting are
        ignored. It is required unless the labels are a pair such as 0 and 1, or no and yes. A
        column with value labels takes the label or its code.
    features : sequence of str or int, optional
        The only columns to read, by name or position. The others are left out as by `drop`.
    drop : sequence of str or int, default=()
        Columns to leave out, by name or position.
    keep : sequence of str or int, default=()
        Columns to keep although they look like identifiers or free text. Codes with leading zeros
        in these columns are read as numbers.
    categorical : sequence of str or int, default=()
        Columns to read as categories although they hold numbers or dates.
    ordered : dict, optional
        Columns to read as ordered categories, each with all its levels from the lowest up, as in
        ``{"grade": ["low", "mid", "high"]}``. A Parquet file's own orders need no option.
    missing : sequence of str, optional
        Missing-value markers, such as ``"-999"``. They add to the default markers in numeric and
        date columns, and replace them in text columns. A blank cell is always missing.
    separator : str, optional
        The delimiter: one character, ``"tab"``, or ``"space"`` for any run of whitespace.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        The encoding of a text file, such as ``"shift-jis"``. UTF-8, UTF-16, UTF-32 and Windows-1252
        are detected.
    header : bool, optional
        Whether the first row holds column names. Without a header, the columns are named ``col1``,
        ``col2`` and so on.
    skip : int, optional
        The number of lines above the table.
    sheet : str or int, optional
        The worksheet of a workbook, by name or by position from 0. By default the only visible
        one that holds a table.
    dayfirst : bool, optional
        Whether dates have the day before the month, so that 01/02/2024 is in February.
    century : int, optional
        The first of the hundred years that a two-digit year stands for. With 1930, ``29`` is 2029
        and ``30`` is 1930. By default, no year of the file lies in the future.

    Returns
    -------
    X : pandas.DataFrame of shape (n_samples, n_features)
        The features, in the file's order and with a default index. Text has the dtype ``category``.
        All else is ``float64``: numbers, percentages as fractions, dates as days since 1970-01-01,
        and times of day as hours since midnight. Missing values are NaN. ``X.attrs`` notes how the
        file wrote each column, so that a model fitted to `X`, or to some of its rows, also takes
        raw values, and exports rules for the raw table.
    y : pandas.Series of shape (n_samples,)
        The labels, of dtype ``bool`` and true for the positive class. The series is named after the
        target column. Unlabelled rows are in neither `X` nor `y`.

    Raises
    ------
    RocfrontError
        If an option is invalid, or the file is unreadable, malformed, ambiguous or too large, or it
        has only one class or no feature. The message gives the cause and the remedy.

    Warns
    -----
    UserWarning
        If columns or rows were dropped, or one column predicts the label perfectly (leakage).

    See Also
    --------
    ROCEnsembleClassifier : A classifier that accepts `X` and `y` as they are returned.
    BooleanRuleClassifier : An interpretable classifier that does so too.
    pandas.read_csv : A general reader of delimited text.

    Notes
    -----
    The whole table is held in memory, and sparse formats are made dense. The page "Input"
    of the documentation gives the detection rules and the size limits.

    Examples
    --------
    The delimiter, the decimal comma, the missing value and the positive label are all detected:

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
        features=features,
        drop=drop,
        keep=keep,
        categorical=categorical,
        ordered=ordered,
        missing=missing,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        header=header,
        skip=skip,
        sheet=sheet,
        dayfirst=dayfirst,
        century=century,
    )
    for name, why in dataset.dropped:
        if not (isinstance(why, Notice) and why.code == "dropped_by_option"):
            template = "Dropped column {column:name}: {why}. To keep it, name it in {keep:option}."
            warn_caller(Message(template, column=name, why=why))
    for notice in dataset.notices:
        if notice.is_warning:
            warn_caller(notice)
    assert dataset.target is not None
    return dataset.X, pd.Series(dataset.y, name=dataset.target.name)


def read_dataset(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    group: str | int | None = None,
    *,
    roles: Roles = _NO_ROLES,
    either_class: bool = False,
    **options: Any,
) -> Dataset:
    """Read a training file, and infer its schema.

    Parameters
    ----------
    path, target, positive, **options
        As in `read_table`.
    group : str or int, optional
        Short for that field of `roles`.
    roles : Roles, optional
        The columns that have a role.
    either_class : bool, default=False
        Whether the caller's result is right whichever class is positive. The rarer class then
        stands in for an unknown one, and `Target.is_known` is false.
    """
    checked = ReadOptions.check(options)
    if group is not None:
        roles = roles._replace(group=str(group))
    with errors_with_path(path):
        with open_table(path, checked, LayoutHints(target)) as table:
            raw = table.whole()
        del table
        reserved = roles.non_features(raw)
        j = _target_index(raw, target, positive, reserved, checked)
        apply_value_labels(raw, _wanted_columns(raw, j, roles, checked), j, checked)
        found, y = read_target(raw, j, positive, checked, either_class=either_class)
        features, dropped = infer_columns(raw, reserved | {j}, checked)
        role_columns = read_roles(raw, roles, checked, features, found.name, y)
        if not features:
            template = (
                "No feature is left. Add columns, or name in {keep:option} those that only look "
                "like identifiers or free text."
            )
            raise RocfrontError(Message(template))
        _report_columns(raw, features, y)
    columns = tuple(_as_spelt_in_file(column, raw) for column, _ in features.values())
    layout = _layout(raw, found, role_columns.names.group, checked)
    return Dataset(
        format=raw.format,
        schema=Schema(tuple(features), columns, layout=layout),
        values=tuple(values for _, values in features.values()),
        target=found,
        y=y,
        labelled=np.ones(len(y), dtype=bool),
        roles=role_columns,
        notices=raw.notices,
        dropped=tuple(Dropped(name, why) for name, why in dropped.items()),
        cells=dict(zip(raw.names, raw.columns, strict=True)),
    )


def _target_index(
    raw: RawTable, target: object, positive: object, reserved: set[int], options: ReadOptions
) -> int:
    if len(raw.names) < 2:
        template = (
            "The file has one column only, {names:names}. It needs a target and at least one "
            "feature. If it has more, set {separator:option}."
        )
        raise RocfrontError(Message(template, names=raw.names))
    target = raw.target if target is None else target
    if target is not None:
        return raw.column_index(target, "the target")
    return default_target(raw, positive, reserved | raw.option_indices(options, "drop"), options)


def _wanted_columns(raw: RawTable, target: int, roles: Roles, options: ReadOptions) -> set[str]:
    """Return the columns that may be features, and those that have a role."""
    if options.features is None:
        return set(raw.names)
    features = {raw.names[j] for j in raw.option_indices(options, "features")}
    return features | roles.mentioned_columns(raw, raw.names[target])


def _as_spelt_in_file(column: Column, raw: RawTable) -> Column:
    """Add the spellings that the reader replaced, since a database will load the file as it is."""
    column = with_codes(column, raw)
    if column.name in raw.single_quoted:
        column = with_single_quotes(column)
    return replace(column, header=raw.padded_names.get(column.name, ""))


def _layout(raw: RawTable, target: Target, group: str | None, options: ReadOptions) -> FileLayout:
    return FileLayout(
        names=tuple(raw.names),
        named=raw.has_header,
        target=target.name,
        labels=target.classes,
        group=group,
        separator=raw.separator,
        encoding=options.encoding,
        subheaders=raw.subheaders,
        positive=target.positive,
        positives=target.positives if len(target.positives) > 1 else (),
    )


def _report_columns(raw: RawTable, features: Parsed, y: Booleans) -> None:
    """Note the constant and the personal columns, and warn of target leakage."""
    constant, leaks, personal = [], [], []
    for name, (column, values) in features.items():
        missing = np.isnan(values)
        if missing.all() or values.min() == values.max():
            constant.append(name)
        elif _predicts_target(values, missing, y, column.kind == "category"):
            leaks.append(name)
        if personal_categories(name, column.categories).any():
            personal.append(name)
    if constant:
        template = "Kept, but empty or the same in every row: {names:names}."
        raw.notices.append(note("constant_columns", template, names=constant))
    if leaks:
        template = (
            "The label is predicted perfectly by {names:names} alone. If that is not known before "
            "the label is, name it in {drop:option}."
        )
        raw.notices.append(warning("target_leakage", template, names=leaks))
    if personal:
        template = (
            "No saved file will hold the names or addresses in {names:names}, so no rule can test "
            "them."
        )
        raw.notices.append(note("personal_columns", template, names=personal))


def _predicts_target(values: Floats, missing: Booleans, y: Booleans, categorical: bool) -> bool:
    """Return whether one column separates the classes by missingness, a threshold or its values."""
    if len(y) < 10:
        return False
    positives = values[y & ~missing]
    negatives = values[~y & ~missing]
    if not len(positives) or not len(negatives):
        return bool((missing == y).all() or (missing == ~y).all())
    if missing.mean() > 0.5:
        return False
    if not categorical and (positives.min() > negatives.max() or positives.max() < negatives.min()):
        return True
    # Disjoint value sets count only at low cardinality, since any identifier has them too.
    if not categorical and len(np.unique(values[:1000])) > 20:
        return False
    positive_values = pd.unique(positives)
    negative_values = pd.unique(negatives)
    max_unique = min(len(y) / 5, 2 * min(len(positives), len(negatives)))
    return (
        len(positive_values) + len(negative_values) <= max_unique
        and not np.isin(positive_values, negative_values).any()
    )
