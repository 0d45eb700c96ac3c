"""The columns of a labelled file that have a role: time, weight, amount, subgroup or baseline."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.io.baselines import Baseline, read_baseline
from rocfront.schema.calendar_numbers import may_be_dates
from rocfront.schema.cells import Cells, Mask, as_text, category_codes, fullmatch
from rocfront.schema.column import Column
from rocfront.schema.inference import InferredFeatures, infer_features
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable, raise_cell_error

_MAX_SUBGROUPS, _MAX_DISTINCT_NUMBERS = 20, 10
_YEAR_LAST = r"(?:[0-3]?\d[0-3]\d|0?[1-9]|1[0-2])(?:19|20)\d\d"
_YEAR_FIRST = r"(?:19|20)\d{4}(?:\d\d)?"
_MISSING, OTHER_SUBGROUPS = "(missing)", "(others)"


class Roles(NamedTuple):
    """The columns that have a role, by name.

    Attributes
    ----------
    time : str or None
        When each row arose: a date, or a number that rises with time. It is never a feature.
    weight : str or None
        How many rows each row stands for. It is never a feature.
    amount : str or None
        The money that catching a positive saves.
    by : tuple of str
        The columns whose values define subgroups.
    baselines : tuple of str
        Columns with a score or a flag, or conditions such as ``amount > 220``.
    """

    time: str | None = None
    weight: str | None = None
    amount: str | None = None
    by: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()


@dataclass(frozen=True)
class RoleColumns:
    """The values of the columns that have a role, one for each row.

    Attributes
    ----------
    names : Roles
        The names as the file spells them.
    times : ndarray or None
    dated : bool
        Whether `times` are days since 1970-01-01, and not numbers in an unknown unit.
    weights, amounts : ndarray or None
    subgroups : dict
        For each column of ``names.by``, every row's subgroup.
    baselines : list of Baseline
    cells : dict
        The cells of every column of the file, any of which may turn out to identify groups.
    """

    names: Roles = field(default_factory=Roles)
    times: Floats | None = None
    dated: bool = False
    weights: Floats | None = None
    amounts: Floats | None = None
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    baselines: list[Baseline] = field(default_factory=list)
    cells: dict[str, Cells] = field(default_factory=dict)

    def take(self, rows: Counts) -> "RoleColumns":
        """Return the times, subgroups and baselines of some rows. A `Sample` has the rest."""
        return RoleColumns(
            self.names,
            None if self.times is None else self.times[rows],
            self.dated,
            subgroups={name: values[rows] for name, values in self.subgroups.items()},
            baselines=[one._replace(scores=one.scores[rows]) for one in self.baselines],
        )


def non_features(raw: RawTable, roles: Roles) -> set[int]:
    """Return the indices of the columns whose role keeps them from being features."""
    named = {"the time": roles.time, "the weight": roles.weight}
    return {raw.column_index(name, role) for role, name in named.items() if name is not None}


def read_roles(
    raw: RawTable,
    roles: Roles,
    options: ReadOptions,
    features: InferredFeatures | None = None,
    target: str | None = None,
    positives: Mask | None = None,
) -> RoleColumns:
    """Parse and check the columns that `roles` names.

    A column among `features` is not parsed again. `target` is the column that can have no role.
    Given `positives`, only their amounts are read, and the others are 0.
    """
    reader = _Reader(raw, options, features or InferredFeatures(), target)
    time, weight, amount = (
        None if name is None else reader.resolve(name, f"the {role}")
        for role, name in zip(("time", "weight", "amount"), roles[:3], strict=True)
    )
    by = tuple(dict.fromkeys(reader.resolve(name, "the subgroups") for name in roles.by))
    baselines = [
        read_baseline(text, raw.names, lambda name: reader.column(name, "the baseline"))
        for text in dict.fromkeys(roles.baselines)
    ]
    return RoleColumns(
        Roles(time, weight, amount, by, tuple(baseline.name for baseline in baselines)),
        None if time is None else reader.times(time),
        time is not None and reader.column(time, "the time")[0].kind == "date",
        None if weight is None else reader.quantities(weight, "weight"),
        None if amount is None else reader.quantities(amount, "amount", positives),
        {name: _subgroups(*reader.column(name, "the subgroups")) for name in by},
        baselines,
        dict(zip(raw.names, raw.columns, strict=True)),
    )


class _Reader:
    """Parses single columns as features are parsed, whether or not they are features."""

    def __init__(
        self, raw: RawTable, options: ReadOptions, features: InferredFeatures, target: str | None
    ) -> None:
        self._raw, self._target = raw, target
        self._parsed = {name: (features.sources[name], v) for name, v in features.values.items()}
        has_commas = any(source.number.decimal == "," for source in features.sources.values())
        decimal = options.decimal or ("," if has_commas else None)
        self._options = replace(options, drop=(), categorical=(), ordered=(), decimal=decimal)

    def resolve(self, name: str, role: str) -> str:
        name = self._raw.names[self._raw.column_index(name, role)]
        if name == self._target:
            raise RocfrontError(f"{name!r} is the target, so it cannot be {role}. Name another.")
        return name

    def column(self, name: str, role: str) -> tuple[Column, Any]:
        name = self.resolve(name, role)
        if name not in self._parsed:
            self._parsed[name] = self._infer(name, self._raw.columns[self._raw.names.index(name)])
        return self._parsed[name]

    def times(self, name: str) -> Floats:
        source, values = self.column(name, "the time")
        remedy = "Give every row a date, or a number that rises with time."
        if source.kind == "time":
            raise RocfrontError(f"The time column {name!r} holds times of day only. {remedy}")
        written = as_text(self._raw.columns[self._raw.names.index(name)])
        if source.kind == "number" and may_be_dates(written, values):
            problem = "which may be a date that does not sort as a number. Write it like 2022-07."
            self._refuse(name, values % 1 > 0, problem)
        if source.kind == "category":
            if not source.ordered:
                self._refuse_text(name, f"which is no date or number. {remedy}")
            values = category_codes(values)
        self._refuse_missing(name, "time", values, remedy)
        if (
            fullmatch(written, _YEAR_LAST).all()
            and source.kind == "number"
            and not fullmatch(written, _YEAR_FIRST).all()
        ):
            raise RocfrontError(
                f"The time column {name!r} seems to hold dates with the year last, which do not "
                "sort as numbers. Write them like 2022-07 or 2022-07-17."
            )
        return values

    def quantities(self, name: str, role: str, needed: Mask | None = None) -> Floats:
        source, values = self.column(name, f"the {role}")
        unit = "row" if needed is None else "positive"
        remedy = f"Give every {unit} its {role}, as a number from 0 up."
        if source.kind != "number":
            self._refuse_text(name, f"which is no number. {remedy}")
        values = values if needed is None else np.where(needed, values, 0.0)
        self._refuse_missing(name, role, values, remedy)
        if (values < 0).any():
            self._refuse(name, values < 0, f"which is negative. {remedy}")
        if not values.any() and (needed is None or needed.any()):
            raise RocfrontError(f"The {role} column {name!r} is 0 for every {unit}. Name another.")
        return values

    def _infer(self, name: str, cells: Any) -> tuple[Column, Any]:
        alone = replace(self._raw, names=[name], columns=[cells], notices=[])
        found = infer_features(alone, set(), replace(self._options, keep=(name,)))
        return found.sources[name], found.values[name]

    def _refuse_missing(self, name: str, role: str, values: Floats, remedy: str) -> None:
        if (missing := np.isnan(values)).any():
            more = f" and {missing.sum() - 1:,} more" if missing.sum() > 1 else ""
            place = self._raw.describe_row(np.argmax(missing))
            raise RocfrontError(
                f"The {role} column {name!r} has no value in {place}{more}. {remedy}"
            )

    def _refuse_text(self, name: str, problem: str) -> None:
        """Raise an error that quotes the first cell which does not look like the others."""
        texts = as_text(self._raw.columns[self._raw.names.index(name)]).to_pandas()
        shapes = texts.str.replace(r"[\d.,]+", "0", regex=True)
        usual = shapes.isin(shapes[shapes.str.contains("0", na=False)].mode()[:1])
        odd = (texts.notna() & (texts != "") & ~usual).to_numpy()
        self._refuse(name, odd if odd.any() else texts.notna().to_numpy(), problem)

    def _refuse(self, name: str, invalid: Mask, problem: str) -> None:
        cells = self._raw.columns[self._raw.names.index(name)]
        raise_cell_error(self._raw, name, cells, invalid, problem)


def _subgroups(source: Column, values: Any) -> pd.Categorical:
    """Return the categories, the few distinct numbers, or else the quartiles of a column."""

    def show(value: float) -> str:
        if source.kind == "number":
            return f"{value:.12g}"
        return str(source.to_source(value)).removesuffix(" 00:00:00")

    if source.kind == "category":
        names, codes = [str(name) for name in values.categories], values.codes.astype(np.intp)
        if len(names) > _MAX_SUBGROUPS:
            sizes = np.bincount(codes[codes >= 0], minlength=len(names))
            kept = np.sort(np.argsort(-sizes, kind="stable")[: _MAX_SUBGROUPS - 1])
            new_codes = np.full(len(names), len(kept))
            new_codes[kept] = np.arange(len(kept))
            names = [*(names[code] for code in kept), OTHER_SUBGROUPS]
            codes = np.where(codes < 0, -1, new_codes[codes])
    else:
        known = values[~np.isnan(values)]
        if len(edges := np.unique(known)) <= _MAX_DISTINCT_NUMBERS:
            names = [show(edge) for edge in edges]
        else:
            edges = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
            ends = [show(edge) for edge in edges]
            inner = [f"over {low} to {high}" for low, high in pairwise(ends)]
            names = [f"up to {ends[0]}", *inner, f"over {ends[-1]}"]
        codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values))
    labels = np.array([*names, _MISSING], dtype=object)
    return pd.Categorical(labels[codes], pd.unique(labels)).remove_unused_categories()
