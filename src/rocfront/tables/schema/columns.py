"""A model's input columns, and the encoding of an in-memory table as a float matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError, suggest
from rocfront.tables.schema.ordinal_encoding import (
    encode_categories,
    encode_numbers,
    is_ordered,
    learn_categories,
)
from rocfront.tables.schema.validation import (
    as_2d,
    check_unique_names,
    column_names,
    get_column,
    is_plain,
    serialisable_name,
)


@dataclass(frozen=True)
class Columns:
    """The names and categories of the training columns, which encode any table like them.

    Attributes
    ----------
    names : tuple
        A data frame's column names, text or not; "x0", "x1" and so on for an array.
    categories : tuple
        For each column, None if it holds numbers, or else a tuple of the values seen in training,
        as plain `str`, `bool`, `int` or `float`. Text, category, Boolean and mixed columns have
        categories. They are sorted, but a category column keeps its own order. An ordered one also
        keeps the levels that training lacks, so that its codes are ranks.
    named : bool
        Whether the names came from the user.
    scores : bool
        Whether the columns are detectors' scores. Then all are numbers, Booleans count as 0 and 1,
        and infinities are allowed.
    ordered : tuple of bool
        For each column, whether its categories are declared to be in ascending order. By default
        none is.
    """

    names: tuple[Any, ...]
    categories: tuple[tuple[Any, ...] | None, ...]
    named: bool = True
    scores: bool = False
    ordered: tuple[bool, ...] = ()

    def __post_init__(self) -> None:
        if not self.ordered:
            object.__setattr__(self, "ordered", (False,) * len(self.names))

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def fit(cls, X: Any, *, scores: bool = False) -> Self:
        """Learn the names and categories of a data frame, an array or a list of rows."""
        table = as_2d(X)
        named = isinstance(table, pd.DataFrame)
        names = column_names(table) if named else tuple(f"x{j}" for j in range(table.shape[1]))
        check_unique_names([str(name) for name in names])
        categories = tuple(
            None if scores else learn_categories(get_column(table, j), name)
            for j, name in enumerate(names)
        )
        ordered = tuple(
            known is not None and is_ordered(get_column(table, j))
            for j, known in enumerate(categories)
        )
        return cls(names, categories, named, scores, ordered)

    def transform(self, X: Any, owner: str = "rocfront") -> Floats:
        """Return `X` as a C-contiguous float64 matrix, which may be `X` itself: never write to it.

        A missing value is NaN. A category is its position in `categories`, or `UNSEEN`. A data
        frame's columns are matched by name, and an array's by position. `owner` is for messages.
        """
        table = as_2d(X)
        positions = self._positions(table, owner)
        numeric_array = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
        if numeric_array and all(known is None for known in self.categories):
            matrix = np.ascontiguousarray(table, dtype=np.float64)
        else:
            matrix = np.empty((len(table), len(self)))
            for j, (name, known) in enumerate(zip(self.names, self.categories, strict=True)):
                column = get_column(table, positions[j])
                matrix[:, j] = (
                    encode_numbers(column, name)
                    if known is None
                    else encode_categories(column, known, name)
                )
        if not self.scores and np.isinf(matrix).any():
            row, j = np.argwhere(np.isinf(matrix))[0]
            raise RocfrontError(
                f"Column {self.names[j]!r} of X is infinite in row {row}. "
                "Replace infinite values with finite ones, or with NaN if they are missing."
            )
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        return {
            "names": list(self.names),
            "categories": [None if known is None else list(known) for known in self.categories],
            "named": self.named,
            "scores": self.scores,
            **({"ordered": list(self.ordered)} if any(self.ordered) else {}),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned."""
        names = tuple(serialisable_name(name) for name in saved["names"])
        categories = tuple(None if known is None else tuple(known) for known in saved["categories"])
        if not names or len(set(names)) != len(names) or len(names) != len(categories):
            raise RocfrontError("The columns' names and categories do not match.")
        if not all(is_plain(value) for known in categories for value in known or ()):
            raise RocfrontError("A category is not text, a Boolean or a number.")
        ordered = tuple(map(bool, saved.get("ordered", [False] * len(names))))
        if len(ordered) != len(names) or any(
            flag and known is None for flag, known in zip(ordered, categories, strict=True)
        ):
            raise RocfrontError("The ordered columns are not among those with categories.")
        return cls(names, categories, bool(saved["named"]), bool(saved["scores"]), ordered)

    def _positions(self, table: Any, owner: str) -> list[int]:
        if isinstance(table, pd.DataFrame):
            present = [str(name) for name in column_names(table)]
            index_of_name = {name: j for j, name in enumerate(present)}
            wanted = [str(name) for name in self.names]
            if not (lacking := [name for name in wanted if name not in index_of_name]):
                used = set(wanted)
                check_unique_names([name for name in present if name in used])
                return [index_of_name[name] for name in wanted]
            if self.named:
                others = [name for name in present if name not in wanted]
                more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
                raise RocfrontError(
                    f"X lacks the training column {lacking[0]!r}{more}. "
                    + (suggest(lacking[0], others) if others else "Give every training column.")
                )
        if table.shape[1] != len(self):
            raise RocfrontError(
                f"X has {table.shape[1]} features, but {owner} is expecting {len(self)} features "
                "as input. Give the training columns, in their order."
            )
        return list(range(len(self)))
