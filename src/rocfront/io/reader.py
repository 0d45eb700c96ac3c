"""The entry points: `read_table` for users, and `read_dataset` and `read_raw` for the package."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.io.diagnostics import report_data_quality
from rocfront.io.formats.opening import errors_with_path, read_raw_table
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.roles import Roles, non_features, read_roles
from rocfront.io.single_quotes import with_single_quotes
from rocfront.io.target import default_target, read_groups, read_target
from rocfront.io.value_labels import apply_value_labels, with_codes
from rocfront.messages import quote_values
from rocfront.schema import frame_attrs
from rocfront.schema.cells import as_text
from rocfront.schema.column import Column
from rocfront.schema.file_layout import FileLayout
from rocfront.schema.inference import infer_features
from rocfront.schema.options import ReadOptions
from rocfront.schema.personal_data import personal_categories
from rocfront.schema.raw_table import RawTable


def read_table(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    *,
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
        If columns or rows were dropped, or one column predicts the label
        perfectly (target leakage).

    See Also
    --------
    ROCEnsembleClassifier : A classifier that accepts `X` and `y` as they are returned.
    BooleanRuleClassifier : An interpretable classifier that does so too.
    pandas.read_csv : A general reader of delimited text.

    Notes
    -----
    The whole table is held in memory, and sparse formats are made dense. The page "Reading tables"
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
        for_user=True,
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
    dropped = [
        f"Dropped column {column['name']!r}: {column['why']}. The option `keep` keeps it."
        for column in dataset.description["dropped"]
        if "`drop`" not in column["why"]
    ]
    for message in dropped + dataset.description["warnings"]:
        warnings.warn(message, stacklevel=2)
    return dataset.X, dataset.y


def read_dataset(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    positive: object = None,
    group: str | int | None = None,
    *,
    roles: Roles | None = None,
    for_user: bool = False,
    either_class: bool = False,
    **options: Any,
) -> Dataset:
    """Read a training file as `read_table` does, but return its messages instead of warning.

    Parameters
    ----------
    path, target, positive
        As in `read_table`.
    group : str or int, optional
        A column whose values say which rows belong together. It is not a feature.
    roles : Roles, optional
        The other columns that have a role.
    for_user : bool, default=False
        Whether the user gets the converted features, and so may save them for prediction.
    either_class : bool, default=False
        Whether the caller's result is right whichever class is positive. The rarer class then
        stands in for an unknown one, and the description's ``positive_known`` is false.
    **options
        The keyword-only arguments of `read_table`.

    Returns
    -------
    Dataset
        The features, labels and groups, with a description and the schema.
    """
    read_options = ReadOptions.check(options)
    with errors_with_path(path):
        raw = read_raw_table(path, read_options, LayoutHints(target))
        if len(raw.names) < 2:
            raise RocfrontError(
                f"The file has one column only, {quote_values(raw.names)}. It needs a target and "
                "at least one feature. If it has more, set the option `separator`."
            )
        roles = roles or Roles()
        group_index = None if group is None else raw.column_index(group, "the group")
        reserved = non_features(raw, roles) | (set() if group_index is None else {group_index})
        if target is None and raw.target is None:
            dropped = raw.option_indices(read_options, "drop")
            target_index = default_target(raw, positive, reserved | dropped, read_options)
        else:
            target_index = raw.column_index(raw.target if target is None else target, "the target")
        if group_index == target_index:
            raise RocfrontError(
                f"{raw.names[target_index]!r} is both target and group. Name another group."
            )
        apply_value_labels(raw, target_index, read_options)
        binary_target = read_target(
            raw, target_index, positive, read_options, either_class=either_class
        )
        groups = None if group_index is None else read_groups(raw, group_index, read_options)
        features = infer_features(raw, reserved | {target_index}, read_options)
        role_columns = read_roles(
            raw, roles, read_options, features, raw.names[target_index], binary_target.y
        )
        if not features.values:
            reason = "".join(
                f" {n!r} was dropped: {w}." for n, w in [*features.dropped.items()][:3]
            )
            raise RocfrontError(
                f"No feature is left.{reason} Add columns, or name some in the option `keep`."
            )
        report_data_quality(raw, features.values, binary_target.y, role_columns.times)
        _note_personal_columns(raw, features.sources.values())
    description = {
        "format": raw.format,
        "rows": len(binary_target.y),
        "target": raw.names[target_index],
        "positive": binary_target.positive,
        "positive_known": binary_target.is_known,
        "negative": binary_target.negative,
        "positives": int(binary_target.y.sum()),
        "columns": [
            {
                "name": name,
                "type": features.sources[name].kind,
                "missing": int(pd.isna(values).sum()),
            }
            for name, values in features.values.items()
        ],
        "dropped": [{"name": name, "why": reason} for name, reason in features.dropped.items()],
        "warnings": raw.warnings,
        "notes": raw.notes,
    }
    X, y = pd.DataFrame(features.values), pd.Series(binary_target.y, name=raw.names[target_index])
    sources = {name: with_codes(features.sources[name], raw) for name in features.values}
    sources |= {n: with_single_quotes(s) for n, s in sources.items() if n in raw.single_quoted}
    for name in sources.keys() & raw.padded_names.keys():
        sources[name] = replace(sources[name], header=raw.padded_names[name])
    layout = FileLayout(
        tuple(raw.names),
        raw.has_header,
        raw.names[target_index],
        tuple(binary_target.saved_classes(raw.names[target_index])),
        None if group_index is None else raw.names[group_index],
        raw.separator,
        read_options.encoding,
        raw.subheaders,
        binary_target.positive,
        tuple(binary_target.positives) if len(binary_target.positives) > 1 else (),
    )
    frame_attrs.attach(X, sources, layout, for_user)
    group_names = None
    if group_index is not None:
        group_names = as_text(raw.columns[group_index]).to_numpy(zero_copy_only=False)
    return Dataset(X, y, groups, description, sources, layout, group_names, role_columns)


def _note_personal_columns(raw: RawTable, sources: Iterable[Column]) -> None:
    names = [one.name for one in sources if personal_categories(one.name, one.categories).any()]
    if names:
        raw.notes.append(
            f"No saved file will hold the names or addresses in {quote_values(names)}, so no "
            "rule can test them."
        )


def read_raw(path: str | os.PathLike[str], target: str, **options: Any) -> RawTable:
    """Read a training file without parsing its cells."""
    with errors_with_path(path):
        return read_raw_table(path, ReadOptions.check(options), LayoutHints(target))
