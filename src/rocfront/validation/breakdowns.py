"""The periods and subgroups that a card may show, and the tests of their differences.

Each slice is tested against all the others together, in each rate. Holm's method corrects for all
the tests of the periods, and for all those of the subgroups of every column.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rocfront.io.roles import OTHER_SUBGROUPS
from rocfront.roc.counts import RATES, Confusion
from rocfront.roc.inference import holm
from rocfront.roc.intervals import CONFIDENCE
from rocfront.schema.identifiers import is_named_like_identifier, personal_categories
from rocfront.validation.promise import rates_differ
from rocfront.validation.result import Slice

MIN_ROWS = 20
MIN_GROUPS = 5
"""A period or a subgroup with fewer rows, or fewer groups, is neither named nor shown."""


class Contrast(NamedTuple):
    """The two-sided test of one rate in one slice, against that in the `others`."""

    rate: str
    slice: Slice
    others: Confusion
    p_value: float

    @property
    def is_significant(self) -> bool:
        """Whether the rates are shown to differ."""
        return self.p_value < 1 - CONFIDENCE


class Breakdown(NamedTuple):
    """The periods, or the subgroups of one column.

    Attributes
    ----------
    slices : list of Slice
        Those that the card may show.
    hidden : list of Slice
        Those that are too small.
    joined : str or None
        The slice that also counts the hidden rows.
    is_personal : bool
        Whether all are withheld, because the column may identify people or accounts.
    contrasts : list of Contrast
        The tests of `slices`, with adjusted p-values. Two slices share one test of each rate.
    """

    slices: list[Slice]
    hidden: Sequence[Slice] = ()
    joined: str | None = None
    is_personal: bool = False
    contrasts: Sequence[Contrast] = ()

    def strongest_contrasts(self) -> list[Contrast]:
        """Return the test with the lowest p-value of each rate."""
        strongest: dict[str, Contrast] = {}
        for contrast in self.contrasts:
            earlier = strongest.setdefault(contrast.rate, contrast)
            if contrast.p_value < earlier.p_value:
                strongest[contrast.rate] = contrast
        return list(strongest.values())


def of_periods(periods: Sequence[Slice], labelled: bool) -> Breakdown:
    """Return the large periods, with their tests."""
    return _tested([_large_enough(periods)], labelled)[0]


def of_subgroups(subgroups: Mapping[str, Sequence[Slice]], labelled: bool) -> dict[str, Breakdown]:
    """Return the large subgroups of each column, with their tests."""
    parts = [
        Breakdown([], is_personal=True) if _is_personal(column, slices) else _large_enough(slices)
        for column, slices in subgroups.items()
    ]
    return dict(zip(subgroups, _tested(parts, labelled), strict=True))


def _is_personal(column: str, slices: Sequence[Slice]) -> bool:
    """Return whether a column may identify people or accounts."""
    names = [one.name for one in slices]
    # The values beyond the most frequent few are pooled, which for identifiers is most rows.
    pooled = sum(one.rows for one in slices if one.name == OTHER_SUBGROUPS)
    is_scattered = 2 * pooled > sum(one.rows for one in slices)
    is_personal = personal_categories(column, names, is_part=OTHER_SUBGROUPS in names).any()
    return bool(is_scattered or is_personal or is_named_like_identifier(column))


def _large_enough(slices: Sequence[Slice]) -> Breakdown:
    """Keep the slices that have enough rows and groups.

    The card's totals give the sum of the others. If that is too small as well, it is added to the
    largest slice.
    """
    kept = [one for one in slices if _is_large(one)]
    hidden = [one for one in slices if not _is_large(one)]
    if not kept or not hidden or _is_large(_joined(hidden)):
        return Breakdown(kept, hidden)
    largest = max(kept, key=lambda one: one.rows)
    kept[kept.index(largest)] = _joined([largest, *hidden])
    return Breakdown(kept, hidden, joined=largest.name)


def _is_large(one: Slice) -> bool:
    return one.rows >= MIN_ROWS and (one.groups is None or one.groups >= MIN_GROUPS)


def _joined(slices: Sequence[Slice]) -> Slice:
    """Add up the counts, without amounts. The name, the AUC and the groups are the first's."""
    parts = [one.counts for one in slices]
    sums = {
        name: sum(getattr(part, name) for part in parts)
        for name in ("fp", "tp", "negatives", "positives")
    }
    sizes = None
    if any("fpr" in (part.sizes or {}) for part in parts):
        sizes = {rate: _joint_size(parts, rate) for rate in RATES}
    counts = Confusion(**sums, sizes=sizes, prevalence=parts[0].prevalence)
    return replace(slices[0], counts=counts, rows=sum(one.rows for one in slices))


def _joint_size(parts: Sequence[Confusion], rate: str) -> float:
    """Return the effective sample size of a rate over independent sets of rows."""
    total = variance = 0.0
    for part in parts:
        weight = part.at(None).fraction(rate)[1]
        if weight > 0:
            total += weight
            variance += weight**2 / (part.sizes or {}).get(rate, weight)
    return total**2 / variance if total else 0.0


def _tested(parts: Sequence[Breakdown], labelled: bool) -> list[Breakdown]:
    """Return the breakdowns with their tests, which are corrected as one family."""
    rates = ["tpr", "fpr", "precision", "alert_rate"] if labelled else ["alert_rate"]
    families = [_contrasts(part.slices, rates) for part in parts]
    adjusted = iter(holm([one.p_value for contrasts in families for one in contrasts]))
    return [
        part._replace(contrasts=[one._replace(p_value=next(adjusted)) for one in contrasts])
        for part, contrasts in zip(parts, families, strict=True)
    ]


def _contrasts(slices: Sequence[Slice], rates: Sequence[str]) -> list[Contrast]:
    if len(slices) < 2:
        return []
    # With two slices, the test of the second would repeat that of the first.
    tested = slices[:1] if len(slices) == 2 else slices
    others = {one: _joined([other for other in slices if other is not one]) for one in tested}
    return [
        Contrast(rate, one, rest.counts, rates_differ(one.counts, rest.counts, rate))
        for rate in rates
        for one, rest in others.items()
        if one.rate(rate) is not None and rest.rate(rate) is not None
    ]
