"""Weighted counts of a decision's outcomes, and every rate and interval that follows from them."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.intervals import (
    CONFIDENCE,
    Interval,
    clopper_pearson_interval,
    design_effects,
    effective_size,
    kish_size,
    mixture_interval,
    share_interval,
)
from rocfront.saved_values import read_float


@dataclass(frozen=True)
class Rate:
    """What one rate is a share of: the rows of one class, the rows with one decision, or all rows.

    Attributes
    ----------
    label : str
        Its name within a sentence.
    rows, row : str
        The rows that it is a share of, in the plural and the singular.
    of_class : bool or None
        If set, it is the share of this class that is flagged.
    of_decision : bool or None
        If set, it is a predictive value: the share of the rows with this decision that it is right
        for. If neither is set, it is the share of all rows that is flagged.
    """

    label: str
    rows: str
    row: str
    of_class: bool | None = None
    of_decision: bool | None = None

    @property
    def is_predictive(self) -> bool:
        """Whether it is a predictive value, which need not be monotonic in a threshold."""
        return self.of_decision is not None

    @property
    def depends_on_prevalence(self) -> bool:
        """Whether it counts rows of both classes."""
        return self.of_class is None

    def claim(self, limit: float, is_floor: bool, prevalence: float | None) -> str:
        """Return a limit on the rate as a clause, such as "FPR is at most 0.01"."""
        where = ""
        if prevalence is not None and self.depends_on_prevalence:
            where = f" at prevalence {prevalence:g}"
        side = "least" if is_floor else "most"
        return f"{self.label}{where} is at {side} {limit:g}"

    def masks(self, fired: Booleans, y: Booleans) -> tuple[Booleans, Booleans]:
        """Return the event whose frequency the rate is, and the rows among which it is counted."""
        if self.of_decision is not None:
            return y == self.of_decision, fired == self.of_decision
        if self.of_class is not None:
            return fired, y == self.of_class
        return fired, np.ones_like(y)

    def fraction(
        self, fp: Any, tp: Any, negatives: float, positives: float, prevalence: float | None
    ) -> tuple[Any, Any]:
        """Return the numerator and the denominator. The counts may be arrays.

        At a `prevalence`, each class is reweighted to its share of the same number of rows.
        """
        if self.of_class is not None:
            return (tp, positives) if self.of_class else (fp, negatives)
        tn, fn = negatives - fp, positives - tp
        if prevalence is not None:
            rows = negatives + positives
            per_negative = (1 - prevalence) * rows / negatives if negatives else math.nan
            per_positive = prevalence * rows / positives if positives else math.nan
            fp, tn = fp * per_negative, tn * per_negative
            tp, fn = tp * per_positive, fn * per_positive
        flagged, passed = fp + tp, tn + fn
        if self.of_decision is None:
            return flagged, flagged + passed
        return (tp, flagged) if self.of_decision else (tn, passed)


RATES = {
    "fpr": Rate("FPR", "negatives", "negative", of_class=False),
    "tpr": Rate("TPR", "positives", "positive", of_class=True),
    "precision": Rate("precision", "alerts", "alert", of_decision=True),
    "npv": Rate("NPV", "other rows", "other row", of_decision=False),
    "alert_rate": Rate("alert rate", "rows", "row"),
}


@dataclass(frozen=True, eq=False)
class Sample:
    """The labels of some rows, and how to count them. Index it as an array to select rows.

    Attributes
    ----------
    y : ndarray of shape (rows,)
        True for the positives.
    weights : ndarray of shape (rows,) or None
        How many rows each stands for.
    groups : ndarray of shape (rows,) or None
        Small non-negative integers, equal for rows that are not independent.
    amounts : ndarray of shape (rows,) or None
        What catching a positive saves. Those of the negatives are not read.
    group_keys : ndarray or None
        At each value of `groups`, a hash of that group's name, which is the same in every table.
    """

    y: Booleans
    weights: Floats | None = None
    groups: Counts | None = None
    amounts: Floats | None = None
    group_keys: NDArray[np.uint64] | None = None

    def __post_init__(self) -> None:
        if self.weights is not None:
            object.__setattr__(self, "weights", exactly_summable(self.weights))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> Self:
        columns = {name: getattr(self, name) for name in ("y", "weights", "groups", "amounts")}
        selected = {name: values[rows] for name, values in columns.items() if values is not None}
        return replace(self, **selected)

    def count(self, rows: Booleans) -> float:
        """Return the total weight of the rows in a mask, as an int if it is whole."""
        if self.weights is None:
            return int(np.count_nonzero(rows))
        return as_count(self.weights[rows].sum())

    @cached_property
    def negatives(self) -> float:
        """The total weight of the negatives."""
        return self.count(~self.y)

    @cached_property
    def positives(self) -> float:
        """The total weight of the positives."""
        return self.count(self.y)

    @cached_property
    def row_weights(self) -> Floats:
        """`weights`, or ones if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def gains(self) -> Floats | None:
        """What firing on each row adds to the amount caught, or None without amounts."""
        if self.amounts is None:
            return None
        return exactly_summable(np.where(self.y, self.amounts, 0.0) * self.row_weights)

    @cached_property
    def weighted(self) -> bool:
        """Whether any weight is not 1."""
        return self.weights is not None and bool((self.weights != 1).any())

    @cached_property
    def clustered(self) -> bool:
        """Whether any two rows share a group."""
        return self.groups is not None and len(np.unique(self.groups)) < len(self)

    @property
    def declared_independent(self) -> bool:
        """Whether each row has a group of its own, which is how a user says that."""
        return self.groups is not None and not self.clustered

    @cached_property
    def quanta(self) -> Floats:
        """By class, the weight of which every row's is a whole multiple, or else NaN."""
        if self.weights is None:
            return np.ones(2)
        counted = self.weights > 0
        return np.array(
            [_common_divisor(self.weights[rows & counted]) for rows in (~self.y, self.y)]
        )

    def units(self, columns: Floats) -> tuple[float, float]:
        """Return the weight of one independent negative, and of one independent positive.

        Weights that are multiples of one value count rows. `columns` describe the rows, and show
        how alike those of a group are.
        """
        units = self.quanta.tolist()
        for c, members in enumerate((~self.y, self.y)):
            rows = members & (self.row_weights > 0)
            if math.isnan(units[c]):
                units[c] = self.count(rows) / kish_size(self.row_weights[rows])
            if self.groups is not None and self.clustered and rows.any():
                units[c] *= design_effects(columns, rows, self.row_weights, self.groups).mean()
        return units[0], units[1]

    def least_sizes(self, columns: Floats) -> dict[str, float]:
        """Return effective sample sizes for any decision on `columns`, which describe the rows."""
        sizes = {}
        if self.weighted or self.clustered:
            for name, members in (("fpr", ~self.y), ("tpr", self.y), ("alert_rate", True)):
                rows = members & (self.row_weights > 0)
                sizes[name] = kish_size(self.row_weights * rows)
                if self.groups is not None and self.clustered and rows.any():
                    effects = design_effects(columns, rows, self.row_weights, self.groups)
                    sizes[name] /= float(effects.max())
        if self.gains is not None:
            sizes["amount_share"] = kish_size(self.gains, self.groups)
        return sizes


@dataclass(frozen=True)
class Confusion:
    """The outcomes of one decision rule on some rows. A rate of no rows is NaN.

    Attributes
    ----------
    fp, tp, negatives, positives : int or float
        Sums of weights, which are ints if they are whole.
    amount_caught, amount_total : float or None
        The amounts of the true positives, and of all positives.
    sizes : dict or None
        By rate, the effective sample size, where weights or groups make it differ from the count.
    prevalence : float or None
        The share of positives at which precision, NPV and alert rate are given, if not the rows'.
    """

    fp: float
    tp: float
    negatives: float
    positives: float
    amount_caught: float | None = None
    amount_total: float | None = None
    sizes: dict[str, float] | None = None
    prevalence: float | None = None

    @classmethod
    def of(cls, fired: Booleans, sample: Sample, prevalence: float | None = None) -> Self:
        """Count the outcomes of firing on the rows `fired` of `sample`."""
        sizes = {}
        if sample.weighted or sample.clustered:
            for name, rate in RATES.items():
                event, among = rate.masks(fired, sample.y)
                sizes[name] = effective_size(event, sample.row_weights * among, sample.groups)
        caught = total = None
        if sample.gains is not None:
            caught = float(sample.gains[fired].sum())
            total = float(sample.gains.sum())
            sizes["amount_share"] = effective_size(fired, sample.gains, sample.groups)
        fp = sample.count(fired & ~sample.y)
        tp = sample.count(fired & sample.y)
        negatives, positives = sample.negatives, sample.positives
        return cls(fp, tp, negatives, positives, caught, total, sizes or None, prevalence)

    def at(self, prevalence: float | None) -> Self:
        """Return the same counts with rates at another share of positives."""
        return replace(self, prevalence=prevalence)

    @property
    def rows(self) -> float:
        """The total weight of the rows."""
        return self.negatives + self.positives

    @property
    def alerts(self) -> float:
        """The total weight of the rows that were flagged, whatever `prevalence` is."""
        return self.fp + self.tp

    @property
    def fpr(self) -> float:
        """The share of the negatives that is flagged."""
        return self.rate("fpr")

    @property
    def tpr(self) -> float:
        """The share of the positives that is flagged."""
        return self.rate("tpr")

    @property
    def precision(self) -> float:
        """The share of the flagged rows that is positive."""
        return self.rate("precision")

    @property
    def npv(self) -> float:
        """The share of the other rows that is negative."""
        return self.rate("npv")

    @property
    def alert_rate(self) -> float:
        """The share of all rows that is flagged."""
        return self.rate("alert_rate")

    def fraction(self, name: str) -> tuple[float, float]:
        """Return the numerator and denominator of one of `RATES`, or of "amount_share"."""
        if name == "amount_share":
            return self.amount_caught or 0.0, self.amount_total or 0.0
        rate = RATES[name]
        return rate.fraction(self.fp, self.tp, self.negatives, self.positives, self.prevalence)

    def rate(self, name: str) -> float:
        """Return one of `RATES`, or "amount_share"."""
        count, total = self.fraction(name)
        return count / total if total > 0 else math.nan

    def interval(self, name: str, level: float = CONFIDENCE) -> Interval:
        """Return the two-sided confidence interval of `rate`, which is (0, 1) if that is NaN."""
        rate = self.rate(name)
        if math.isnan(rate):
            return 0.0, 1.0
        mixes_classes = name in RATES and RATES[name].depends_on_prevalence
        if mixes_classes and self.prevalence is not None:
            return self._interval_at(self.prevalence, name, level)
        sizes = self.sizes or {}
        if name != "amount_share" and "fpr" not in sizes:
            return clopper_pearson_interval(*self.fraction(name), level)
        if name in sizes:
            size = sizes[name]
        else:
            size = sizes["alert_rate"] * self.fraction(name)[1] / self.rows
        low, high = clopper_pearson_interval(rate * size, size, level)
        if mixes_classes and self.negatives and self.positives:
            # If one class has large weights, the flagged rows may by chance hold none of it, and
            # then say nothing of those weights. The intervals of FPR and TPR know them.
            by_class = self._interval_at(self.positives / self.rows, name, level)
            low, high = min(low, by_class[0]), max(high, by_class[1])
        return low, high

    def _interval_at(self, prevalence: float, name: str, level: float) -> Interval:
        fpr = np.array([self.fpr, *self.interval("fpr", level)])
        tpr = np.array([self.tpr, *self.interval("tpr", level)])
        if name == "alert_rate":
            return mixture_interval(prevalence * tpr, (1 - prevalence) * fpr)
        if name == "precision":
            return share_interval(prevalence * tpr, (1 - prevalence) * fpr)
        tnr, fnr = 1 - fpr[[0, 2, 1]], 1 - tpr[[0, 2, 1]]
        return share_interval((1 - prevalence) * tnr, prevalence * fnr)

    def describe(self, name: str) -> str:
        """Return `rate` as a line of text, with its counts and its interval."""
        if name == "amount_share":
            label, rows = "Share of the amount caught", "at stake"
        else:
            label, rows = RATES[name].label, RATES[name].rows
            label = label[0].upper() + label[1:]
        rate = self.rate(name)
        if math.isnan(rate):
            return f"{label} undefined (no {rows})"
        if self.prevalence is not None and name in RATES and RATES[name].depends_on_prevalence:
            basis = f"at prevalence {self.prevalence:g}"
        else:
            count, total = map(_format_count, self.fraction(name))
            basis = f"{count} of {total} {rows}"
        low, high = self.interval(name)
        return f"{label} {rate:#.3g} ({basis}; {CONFIDENCE:.0%} interval {low:#.3g} to {high:#.3g})"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are not None, as strict JSON."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Invert `to_dict`, ignoring other keys."""
        counts = cls(**{key: saved[key] for key in cls.__dataclass_fields__ if key in saved})
        read_float(counts.fp, "fp", 0, read_float(counts.negatives, "negatives"))
        read_float(counts.tp, "tp", 0, read_float(counts.positives, "positives"))
        if counts.prevalence is not None:
            read_float(counts.prevalence, "prevalence", math.ulp(0), math.nextafter(1, 0))
        if counts.amount_total is not None:
            total = read_float(counts.amount_total, "amount_total")
            read_float(counts.amount_caught, "amount_caught", 0, total)
        for name, size in (counts.sizes or {}).items():
            read_float(size, name, 0)
        return counts


def _format_count(count: float) -> str:
    return f"{count:,.0f}" if count >= 1e5 else f"{count:,.6g}"


def _common_divisor(weights: Floats) -> float:
    if not len(weights):
        return 1.0
    if not (weights % 1).any() and weights.max() < 2**53:
        return float(np.gcd.reduce(weights.astype(np.int64)))
    multiples = weights / weights.min()
    is_whole = multiples.max() < 1e6 and np.allclose(multiples, np.rint(multiples), 0, 1e-6)
    return float(weights.min()) if is_whole else math.nan


def as_count(value: Any) -> float:
    """Return a sum of weights as a Python number: an int if it is whole."""
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)


def exactly_summable(weights: Any) -> Floats:
    """Round weights so that every sum of some of them is exact, in whatever order it is taken.

    Equal sets of rows then have equal counts. A weight moves by less than 1e-15 of the total, and
    whole numbers stay as they are.
    """
    weights = np.asarray(weights, dtype=np.float64)
    step = max(math.ldexp(1.0, math.frexp(weights.sum())[1] - 52), math.ulp(0.0))
    return np.maximum(np.rint(weights / step), weights > 0) * step
