"""The layout of the training table, and finding a model's columns in another table by it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.schema.cells import caseless_key
from rocfront.schema.column import as_lists
from rocfront.schema.frames import check_unique_names, column_names

_WIDE = 500


@dataclass(frozen=True)
class FileLayout:
    """The layout of a training file. The field names are keys of the saved-model format.

    Attributes
    ----------
    names : tuple of str
        All the file's columns, features or not.
    named : bool
        Whether the names came from a header.
    target : str
        The column of labels.
    labels : tuple of str
        Up to 1,000 of its classes. A rare or personal one is there as its `hashed_name`.
    group : str or None
        The column of groups.
    separator : str or None
        The delimiter, if the file is delimited text.
    encoding : str or None
        The option of that name.
    subheaders : tuple of tuple of str, or None
        The non-blank cells of the header's further rows, such as units. None if unknown.
    positive : str or None
        The class that was read as positive. None if unknown.
    positives : tuple of str
        The classes that make up `positive`, if there are several.
    """

    names: tuple[str, ...]
    named: bool
    target: str
    labels: tuple[str, ...]
    group: str | None = None
    separator: str | None = None
    encoding: str | None = None
    subheaders: tuple[tuple[str, ...], ...] | None = None
    positive: str | None = None
    positives: tuple[str, ...] = ()

    def order_of(self, width: int, features: Sequence[str]) -> Sequence[str] | None:
        """Return the names of `width` unnamed columns: all, all but the target, or the features."""
        unlabelled = [name for name in self.names if name != self.target]
        orders = (self.names, unlabelled, features)
        return next((order for order in orders if len(order) == width), None)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        saved = {key: as_lists(value) for key, value in vars(self).items()}
        if not self.positives:
            del saved["positives"]
        return saved


def match_names(
    wanted: Iterable[str], present: Sequence[str], known: Collection[str]
) -> dict[str, int]:
    """Return the index in `present` of each name of `wanted` that is there.

    Case and spacing may differ if that leaves one match, which is not another of the `known` names.
    """
    exact = {name: j for j, name in enumerate(present)}
    absent = Counter(caseless_key(name) for name in known if name not in exact)
    unknown: dict[str, list[int]] = {}
    for j, name in enumerate(present):
        if name not in known:
            unknown.setdefault(caseless_key(name), []).append(j)
    found = {}
    for name in wanted:
        key = caseless_key(name)
        if name in exact:
            found[name] = exact[name]
        elif absent[key] == 1 and len(unknown.get(key, ())) == 1:
            found[name] = unknown[key][0]
    return found


class ColumnLookup:
    """Matches the columns of an in-memory table to those of the training table."""

    def __init__(self, names: Sequence[Any], named: bool, layout: FileLayout | None) -> None:
        self._names = names
        self._named = named
        self._layout = layout
        self._numbered = named and tuple(names) == tuple(range(len(names)))
        self.position_of_name = {str(name): j for j, name in enumerate(names)}

    def locate(
        self, table: Any, used: Sequence[int], optional: Collection[int], owner: str
    ) -> dict[int, int]:
        """Return the position in `table` of each of `used`, and of those `optional` that it has."""
        wanted = [*used, *optional]
        if isinstance(table, pd.DataFrame) and (self._named or self._has_own_names(table)):
            if table.shape[1] < len(self._names) and self._numbered:
                # Numbers are positions, which shift when a column is left out.
                self._search(table, range(len(self._names)), range(len(self._names)))
            found = self._find_exactly(table.columns, wanted)
            return found if len(found) == len(wanted) else self._search(table, used, wanted)
        self.check_width(table, owner)
        return {j: j for j in wanted}

    def check_width(self, table: Any, owner: str) -> None:
        """Raise an error unless `table` can be matched by position."""
        if table.shape[1] != len(self._names):
            raise RocfrontError(
                f"X has {table.shape[1]} features, but {owner} is expecting {len(self._names)} "
                "features as input. Give the training columns, in their order."
            )

    def _find_exactly(self, index: pd.Index, wanted: Sequence[int]) -> dict[int, int]:
        """Return the position of each column that `index` has once, under its very name."""
        names = self._names
        # A new index hashes all its names at first, which takes longer than deciding one row.
        is_wide = len(wanted) < _WIDE < len(index) == len(names)
        if is_wide and all(index[j] == names[j] for j in wanted):
            return {j: j for j in wanted}
        found = {j: index.get_loc(names[j]) for j in wanted if names[j] in index}
        return {j: position for j, position in found.items() if isinstance(position, int)}

    def _has_own_names(self, frame: pd.DataFrame) -> bool:
        """Return whether `frame` uses the names x0, x1 and so on that an array's columns got."""
        if frame.columns.dtype.kind in "iu":
            return False
        own = self.position_of_name.keys() & frame.columns.tolist()
        return len(own) == len(self._names) or (bool(own) and frame.shape[1] != len(self._names))

    def _search(
        self, frame: pd.DataFrame, used: Sequence[int], wanted: Sequence[int]
    ) -> dict[int, int]:
        """Match names as those of a file are matched, or explain why that fails."""
        layout = self._layout
        names = {j: str(self._names[j]) for j in wanted}
        present = list(map(str, column_names(frame)))
        if layout is not None and not layout.named and present == [*map(str, range(len(present)))]:
            # pandas numbers the columns of a file without a header.
            present = list(layout.order_of(len(present), [*self.position_of_name]) or present)
        needed = {names[j] for j in used}
        check_unique_names([name for name in present if name in needed])
        known = {*self.position_of_name, *(() if layout is None else layout.names)}
        found = match_names(names.values(), present, known)
        lacking = [names[j] for j in used if names[j] not in found]
        if lacking:
            others = [name for name in present if name not in known]
            more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            raise RocfrontError(
                f"X lacks the training column {lacking[0]!r}{more}. "
                + (suggest(lacking[0], others) if others else "Give every column that is used.")
            )
        return {j: found[name] for j, name in names.items() if name in found}
