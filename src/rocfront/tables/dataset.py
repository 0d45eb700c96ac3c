"""The result of `read_dataset`: features, labels, and a description of how they were read."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.errors import counted
from rocfront.io.controls import escape_line
from rocfront.tables.roles import RoleColumns
from rocfront.tables.schema.file_layout import FileLayout
from rocfront.tables.schema.source_column import SourceColumn

_MAX_LISTED_COLUMNS = 30
_NAME_WIDTH = 40


@dataclass(frozen=True)
class Dataset:
    """A labelled table that was read from a file.

    Attributes
    ----------
    X : DataFrame of shape (n_samples, n_features)
        The features, as `read_table` returns them.
    y : Series of bool, of shape (n_samples,)
        True for the positive class.
    groups : ndarray of int, of shape (n_samples,), or None
        Each row's group, numbered from 0 in order of appearance. None without a group column.
    description : dict
        What was read, as strict JSON:

        - ``format``, ``rows``: the name of the format and the number of rows kept.
        - ``target``, ``positive``, ``negative``, ``positives``: the name of the target column, the
          names of the two classes, and the number of positive rows.
        - ``columns``: each feature's ``name``, ``type`` ("number", "category", "date" or "time")
          and number of ``missing`` cells.
        - ``dropped``: each dropped column's ``name``, and ``why`` it was dropped.
        - ``warnings``, ``notes``: messages for the user.
    sources : dict
        The `SourceColumn` of each feature. `X` has them in its ``attrs``, where `fit` finds them.
    layout : FileLayout
        What is known of the file as a whole.
    group_names : ndarray or None
        Each row's group as the file spells it.
    roles : RoleColumns
        The times, weights, amounts, subgroups and baselines.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: NDArray[np.int64] | None
    description: dict[str, Any]
    sources: dict[str, SourceColumn]
    layout: FileLayout
    group_names: NDArray[Any] | None = None
    roles: RoleColumns = field(default_factory=RoleColumns)

    def summary(self) -> str:
        """Format the description for a terminal.

        Returns
        -------
        str
            The table's shape, target, columns and messages, with control characters escaped.
        """
        description = self.description
        columns, dropped = description["columns"], description["dropped"]
        type_counts = Counter(column["type"] for column in columns)
        lines = [
            f"Read {counted(description['rows'], 'row')} and {counted(len(columns), 'feature')} "
            f"({', '.join(f'{count:,} {kind}' for kind, count in type_counts.items())}) "
            f"from {description['format']}.",
            f"Target {description['target']!r}: {description['positive']!r} is positive in "
            f"{counted(description['positives'], 'row')} "
            f"({description['positives'] / description['rows']:.1%}), "
            f"against {description['negative']!r}.",
        ]
        listed_columns = columns if len(columns) <= _MAX_LISTED_COLUMNS else columns[:10]
        names = [escape_line(column["name"])[:_NAME_WIDTH] for column in listed_columns]
        for name, column in zip(names, listed_columns, strict=True):
            missing = f"{column['missing']:,} missing" if column["missing"] else ""
            lines.append(f"  {name:{max(map(len, names))}}  {column['type']:8}  {missing}".rstrip())
        if rest := columns[len(listed_columns) :]:
            missing = counted(sum(column["missing"] for column in rest), "missing cell")
            lines.append(f"  and {len(rest):,} more, with {missing}")
        for prefix, messages in (
            ("Dropped", [f"{column['name']!r}: {column['why']}." for column in dropped]),
            ("Note:", description["notes"]),
            ("Warning:", description["warnings"]),
        ):
            lines += [f"{prefix} {message}" for message in messages[:12]]
            if len(messages) > 12:
                lines.append(f"{prefix} {len(messages) - 12:,} more.")
        return "\n".join(map(escape_line, lines))
