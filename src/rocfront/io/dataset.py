"""A table that was read from a file: its schema, values, labels and notices."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.io.roles import RoleColumns
from rocfront.io.target import Target
from rocfront.messages import Message, Notice, OptionSpelling, as_argument, counted
from rocfront.schema.cells import Cells, as_text, caseless_key
from rocfront.schema.column import Column
from rocfront.schema.schema import Schema

_MAX_LISTED = 20
_NAME_WIDTH = 40


class Dropped(NamedTuple):
    """A column that is no feature, and a clause that says why."""

    name: str
    why: Message


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """A table in memory, for training or for evaluation.

    Attributes
    ----------
    format : str
        The file's format as the user sees it.
    schema : Schema
        The features: as inferred from a training file, or else the model's.
    values : tuple of ndarray
        Each feature's values as floats, with the codes of categories.
    target : Target or None
        None if no row has a label, which a training file does not allow.
    y, labelled : ndarray of bool
        Which rows are positive, and which have a label at all.
    roles : RoleColumns
        The groups, times, weights, amounts, subgroups and baselines.
    notices : list of Notice
    dropped : tuple of Dropped
        In training, the columns without a role that are no features.
    cells : dict
        In training, the cells of every column, since any may turn out to identify groups.
    absent, invalid : frozenset of int
        In evaluation, the features that the file lacks, and those with a cell that contradicts
        the schema. Such values are NaN, and the decisions do not depend on them.
    """

    format: str
    schema: Schema
    values: tuple[Floats, ...]
    target: Target | None
    y: Booleans
    labelled: Booleans
    roles: RoleColumns
    notices: list[Notice]
    dropped: tuple[Dropped, ...] = ()
    cells: dict[str, Cells] = field(default_factory=dict)
    absent: frozenset[int] = frozenset()
    invalid: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def matrix(self) -> Floats:
        """The features, of shape (n_samples, n_features). Never write to it."""
        return np.column_stack(self.values)

    @cached_property
    def X(self) -> pd.DataFrame:
        """The features of a training file as `read_table` returns them."""
        series = map(_as_series, self.schema.sources, self.values)
        X = pd.DataFrame(dict(zip(self.schema.names, series, strict=True)))
        self.schema.attach_to(X)
        return X

    def texts(self, name: str) -> pd.Series:
        """Return any column of a training file as text, with NaN for a blank."""
        return as_text(self.cells[name]).to_pandas().replace("", np.nan)

    def names_of(self, columns: Collection[str | int] | int) -> set[str]:
        """Return the names of the columns that an option gives by name or by position."""
        columns = [columns] if isinstance(columns, str | int) else columns
        given = {caseless_key(str(column)) for column in columns}
        return {
            name
            for j, name in enumerate(self.cells)
            if given & {caseless_key(name), str(j), str(j - len(self.cells))}
        }

    def take(self, rows: Counts) -> Self:
        """Return the rows at these indices, which may repeat. The raw `cells` are left out."""
        return replace(
            self,
            values=tuple(values[rows] for values in self.values),
            y=self.y[rows],
            labelled=self.labelled[rows],
            roles=self.roles.take(rows),
            cells={},
        )

    def with_notices(self, *notices: Notice) -> Self:
        """Return the table with more notices."""
        return replace(self, notices=[*self.notices, *notices])

    def without_feature(self, name: str, why: Message) -> Self:
        """Return the table with the column `name` among the dropped ones."""
        if len(self.schema) == 1:
            template = "No feature is left. {column:name} was dropped: {why}. Add columns."
            raise RocfrontError(Message(template, column=name, why=why))
        kept = [j for j, other in enumerate(self.schema.names) if other != name]
        schema = replace(
            self.schema,
            names=tuple(self.schema.names[j] for j in kept),
            sources=tuple(self.schema.sources[j] for j in kept),
        )
        values = tuple(self.values[j] for j in kept)
        dropped = (*self.dropped, Dropped(name, why))
        return replace(self, schema=schema, values=values, dropped=dropped)

    def with_groups(self, groups: Counts, name: str | None = None) -> Self:
        """Return the table with inferred groups, which the column `name` may identify."""
        roles = replace(self.roles, groups=groups)
        if name is None:
            return replace(self, roles=roles)
        roles = replace(roles, names=roles.names._replace(group=name))
        if self.texts(name).nunique() != groups.max() + 1:
            # A model records its group column only if that alone gives every row's group.
            return replace(self, roles=roles)
        assert self.schema.layout is not None
        schema = replace(self.schema, layout=replace(self.schema.layout, group=name))
        roles = replace(roles, group_names=self.texts(name).to_numpy())
        return replace(self, schema=schema, roles=roles)

    def with_time(self, name: str) -> Self:
        """Return the table with the feature `name` as its time too."""
        j = self.schema.names.index(name)
        roles = replace(
            self.roles,
            names=self.roles.names._replace(time=name),
            times=self.values[j],
            dated=self.schema.sources[j].kind == "date",
        )
        return replace(self, roles=roles)

    def describe(self, spell_option: OptionSpelling = as_argument) -> dict[str, Any]:
        """Return what was read from a training file, as the strict JSON of ``fit --json``."""
        assert self.target is not None
        return {
            "format": self.format,
            "rows": len(self),
            "target": self.target.name,
            "positive": self.target.positive,
            "positive_known": self.target.is_known,
            "negative": self.target.negative,
            "positives": int(self.y.sum()),
            "columns": [
                {"name": column.name, "type": column.kind, "missing": int(np.isnan(values).sum())}
                for column, values in zip(self.schema.sources, self.values, strict=True)
            ],
            "dropped": [
                {"name": name, "why": why.text(spell_option)} for name, why in self.dropped
            ],
            "warnings": [one.text(spell_option) for one in self.notices if one.is_warning],
            "notes": [one.text(spell_option) for one in self.notices if not one.is_warning],
        }

    def headline(self) -> list[str]:
        """Return a sentence each on the size and on the target of a training file."""
        read = self.describe()
        kinds = Counter(column.kind for column in self.schema.sources)
        by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        share = f"{np.average(self.y, weights=self.roles.weights):.1%}"
        if self.roles.weights is not None:
            share += " by weight"
        return [
            f"Read {counted(len(self), 'row')} and {counted(len(self.schema), 'feature')} "
            f"({by_kind}) from {self.format}.",
            f"Target {read['target']!r}: {read['positive']!r} is positive in "
            f"{counted(read['positives'], 'row')} ({share}), against {read['negative']!r}.",
        ]

    def summary(self) -> str:
        """Return all that was read from a training file, as text for a log."""
        read = self.describe()
        lines = [
            *self.headline(),
            *_listed(" ", _column_lines(read["columns"])),
            *_listed("Dropped", [f"{one['name']!r}: {one['why']}." for one in read["dropped"]]),
            *_listed("Note:", read["notes"]),
            *_listed("Warning:", read["warnings"]),
        ]
        return "\n".join(map(escape_line, lines))


def _as_series(column: Column, values: Floats) -> Any:
    if column.kind != "category":
        return values
    dtype = pd.CategoricalDtype(pd.Index(column.categories, dtype="str"), column.ordered)
    codes = np.where(np.isnan(values), -1, values).astype(np.int32)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _column_lines(columns: list[dict[str, Any]]) -> list[str]:
    names = [column["name"][:_NAME_WIDTH] for column in columns]
    width = max(map(len, names[:_MAX_LISTED]))
    lines = []
    for name, column in zip(names, columns, strict=True):
        missing = f"{column['missing']:,} missing" if column["missing"] else ""
        lines.append(f"{name:{width}}  {column['type']:8}  {missing}".rstrip())
    return lines


def _listed(prefix: str, lines: list[str]) -> list[str]:
    if len(lines) > _MAX_LISTED:
        lines = [*lines[:_MAX_LISTED], f"and {len(lines) - _MAX_LISTED:,} more."]
    return [f"{prefix} {line}" for line in lines]
