"""The result of `read_dataset`: features, labels, and a description of how they were read."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.io.roles import RoleColumns
from rocfront.messages import counted
from rocfront.schema import frame_attrs
from rocfront.schema.cells import as_text, caseless_key
from rocfront.schema.column import Column
from rocfront.schema.file_layout import FileLayout
from rocfront.schema.schema import Schema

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
        - ``positive_known``: whether the user or the labels say which class is positive.
        - ``columns``: each feature's ``name``, ``type`` ("number", "category", "date" or "time")
          and number of ``missing`` cells.
        - ``dropped``: each dropped column's ``name``, and ``why`` it was dropped.
        - ``warnings``, ``notes``: messages for the user.
    sources : dict
        The `Column` of each feature. `X` has them in its ``attrs``, where `fit` finds them.
    layout : FileLayout
        What is known of the file as a whole.
    group_names : ndarray or None
        Each row's group as the file spells it.
    roles : RoleColumns
        The times, weights, amounts, subgroups and baselines.
    inferred_group : str or None
        A column of groups that `layout` does not name, because some rows lack a value in it.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: NDArray[np.int64] | None
    description: dict[str, Any]
    sources: dict[str, Column]
    layout: FileLayout
    group_names: NDArray[Any] | None = None
    roles: RoleColumns = field(default_factory=RoleColumns)
    inferred_group: str | None = None

    @property
    def group(self) -> str | None:
        """The name of the column of groups."""
        return self.layout.group or self.inferred_group

    def matrix(self) -> Floats:
        """Return the features as floats, with the codes of categories."""
        return Schema.fit(self.X).transform(self.X)

    def texts(self, name: str) -> pd.Series:
        """Return any column of the file as text, with NaN for a blank."""
        return as_text(self.roles.cells[name]).to_pandas().replace("", np.nan)

    def names_of(self, columns: Collection[str | int] | int) -> set[str]:
        """Return the names of the columns that an option gives by name or by position."""
        columns = [columns] if isinstance(columns, str | int) else columns
        keys, names = {caseless_key(str(column)) for column in columns}, self.layout.names
        return {
            name
            for j, name in enumerate(names)
            if keys & {caseless_key(name), str(j), str(j - len(names))}
        }

    def with_note(self, note: str) -> Self:
        """Return the table with one more note for the user."""
        notes = [*self.description["notes"], note]
        return replace(self, description=self.description | {"notes": notes})

    def without_feature(self, name: str, why: str) -> Self:
        """Return the table with the column `name` among the dropped ones."""
        if len(self.sources) == 1:
            raise RocfrontError(f"No feature is left. {name!r} was dropped: {why}. Add columns.")
        changed = {
            "columns": [column for column in self.description["columns"] if column["name"] != name],
            "dropped": [*self.description["dropped"], {"name": name, "why": why}],
        }
        sources = {other: source for other, source in self.sources.items() if other != name}
        X = self.X.drop(columns=name)
        return replace(self, X=X, sources=sources, description=self.description | changed)

    def with_group(self, name: str, groups: NDArray[np.int64]) -> Self:
        """Return the table as if the column `name`, which gives `groups`, had been named."""
        names = self.texts(name)
        if names.nunique() != groups.max() + 1:
            return replace(self, groups=groups, inferred_group=name)
        X, layout = self.X.copy(deep=False), replace(self.layout, group=name)
        frame_attrs.attach(X, self.sources, layout, for_user=False)
        return replace(self, X=X, layout=layout, groups=groups, group_names=names.to_numpy())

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
