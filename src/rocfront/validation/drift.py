"""Which columns have drifted: the model can no longer read them, or they change its decisions.

A column has *shifted* if its population stability index (PSI) is large and beyond noise. The PSI of
two samples from one distribution is about (1/n + 1/m) times a chi-squared variable with one degree
of freedom fewer than there are bins, which gives the noise floor.

A shift in the share of missing values or unknown categories is drift. Any other change beyond noise
is drift only if undoing it changes decisions. It is undone by the least move that restores the
saved histogram.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.profile import ColumnProfile, Histogram, Profile
from rocfront.roc.counts import Sample
from rocfront.schema.categories import POOLED, UNSEEN

MIN_PSI = 0.1
"""The conventional size of a shift that is worth a look."""
MIN_CHANGED = 0.1
"""The share of the alerts that a shift must add or remove to be drift."""

# The chance that noise lifts any column above its floor.
_SIGNIFICANCE = 0.01
# A share is restored only as far as it is off by more than this many standard errors.
_STANDARD_ERRORS = 2
# The most rows that are decided again for each column that has shifted.
_MAX_ROWS = 50_000


class ColumnDrift(NamedTuple):
    """How one column differs from the rows that the point was chosen on.

    Attributes
    ----------
    name : str
    used : bool
        Whether the point's decisions depend on it.
    missing_before : float
        The share of missing values then.
    absent : bool
        Whether the file lacks it. The numbers below are then None.
    psi : float or None
        The population stability index. Missing values and unknown categories each have a bin.
    noise_floor : float or None
        The PSI that sampling alone can reach.
    missing : float or None
        The share of missing values now. In a column that is not used, invalid cells count too.
    unseen : float or None
        The share of categories that the model does not know. None for a quantity.
    shifted : bool
        Whether the PSI is above its floor, and by `MIN_PSI` above what sampling gives on average.
    changed : float or None
        If the known values of a used column have changed beyond noise, the share of the alerts
        that undoing this adds or removes.
    drifted : bool
    """

    name: str
    used: bool
    missing_before: float
    absent: bool = True
    psi: float | None = None
    noise_floor: float | None = None
    missing: float | None = None
    unseen: float | None = None
    shifted: bool = False
    changed: float | None = None
    drifted: bool = False


class _Stability(NamedTuple):
    psi: float
    noise_floor: float
    shifted: bool


def measure_drift(
    point: OperatingPoint,
    profile: Profile,
    matrix: Floats,
    sample: Sample,
    alerts: Booleans,
    absent: Collection[int],
) -> list[ColumnDrift]:
    """Compare every column. The used ones come first, then the drifted ones, then the largest."""
    model = fitted_model(point.model)
    columns = model.encoding.columns
    used = model.used_columns([point.choice])
    rng = np.random.default_rng(0)
    # The random order also breaks the ties between ranks.
    chosen = rng.permutation(len(alerts))[:_MAX_ROWS]
    weights = sample.row_weights[chosen]

    def changed_by(replaced: dict[int, Floats]) -> float:
        rows = matrix[chosen]
        for j, values in replaced.items():
            rows[:, j] = values
        return _share_changed(alerts[chosen], model.fires(rows, point.choice), weights)

    found = []
    restored = {}
    for j, (name, reference) in enumerate(zip(columns.names, profile, strict=True)):
        column = ColumnDrift(str(name), j in used, reference.missing)
        if j not in absent:
            column, variance = _compare(column, reference, matrix[:, j], sample, len(profile))
            # Without any known category, no value can be told to be a new one.
            if not columns.categories[j] and not columns.sources[j].withheld:
                column = column._replace(unseen=None)
        # A change in a tail has a small PSI, and can still decide most alerts.
        is_beyond_noise = (column.psi or 0) > (column.noise_floor or 0)
        if column.used and is_beyond_noise and not column.drifted:
            values = matrix[chosen, j]
            if reference.is_categorical:
                known = len(columns.categories[j] or ())
                restored[j] = _restore_categories(reference, values, weights, variance, known, rng)
            else:
                restored[j] = _restore_quantity(reference, values, weights, variance)
            changed = changed_by({j: restored[j]})
            column = column._replace(changed=changed, drifted=changed >= MIN_CHANGED)
        found.append(column)
    # Several shifts can change decisions together although none does by itself.
    is_explained = any(found[j].drifted for j in restored)
    if len(restored) > 1 and not is_explained and changed_by(restored) >= MIN_CHANGED:
        found = [
            column._replace(drifted=column.drifted or bool(column.changed)) for column in found
        ]
    return sorted(found, key=lambda c: (not c.used, not c.drifted, -(c.psi or 0)))


def _compare(
    column: ColumnDrift, reference: ColumnProfile, values: Floats, sample: Sample, tests: int
) -> tuple[ColumnDrift, float]:
    """Return the column with its shift, and the variance factor 1/n + 1/m of the two samples."""
    *common, other, missing = reference.histogram.shares
    bins = reference.bins(np.ascontiguousarray(values))
    if reference.is_categorical:
        bins[values == UNSEEN] = len(common) + 2
    now = Histogram.of(bins, len(common) + 3, sample.weights, sample.groups)
    # Fewer unknown categories than expected are no shift.
    unseen = min(reference.unseen, now.shares[-1], other)
    shares = np.array([*common, other - unseen, missing, unseen])
    before = reference.histogram._replace(shares=shares)
    whole = _stability(before, now, _SIGNIFICANCE / tests)
    legibility = _stability(_by_legibility(before), _by_legibility(now), _SIGNIFICANCE / tests)
    column = column._replace(
        absent=False,
        psi=whole.psi,
        noise_floor=whole.noise_floor,
        missing=float(now.shares[-2]),
        unseen=float(now.shares[-1]),
        shifted=whole.shifted or legibility.shifted,
        drifted=legibility.shifted,
    )
    return column, 1 / before.effective_rows + 1 / now.effective_rows


def _by_legibility(histogram: Histogram) -> Histogram:
    """Merge the bins into three: known values, missing values and unknown categories."""
    *known, missing, unseen = histogram.shares
    return histogram._replace(shares=np.array([sum(known), missing, unseen]))


def _stability(before: Histogram, now: Histogram, significance: float) -> _Stability:
    filled = (before.shares > 0) | (now.shares > 0)
    freedom = int(filled.sum()) - 1
    if freedom < 1:
        return _Stability(0.0, 0.0, False)
    scale = 1 / before.effective_rows + 1 / now.effective_rows
    # Both get the same share added, about half a row of the smaller sample. So an empty bin has
    # a logarithm, and equal histograms have a PSI of 0 whatever their sizes.
    p, q = (histogram.shares[filled] for histogram in (before, now))
    psi = float((q - p) @ np.log((q + scale / 2) / (p + scale / 2)))
    floor = float(chdtri(freedom, significance)) * scale
    return _Stability(psi, floor, psi > max(floor, freedom * scale + MIN_PSI))


def _restore_quantity(
    reference: ColumnProfile, values: Floats, weights: Floats, variance: float
) -> Floats:
    """Move the values so that each bin has its saved share: a piecewise linear quantile mapping."""
    present = np.flatnonzero(np.isfinite(values) & (weights > 0))
    if not len(present) or not reference.cuts:
        return values
    order = present[np.argsort(values[present], kind="stable")]
    ordered, cuts = values[order], np.array(reference.cuts)
    observed = np.searchsorted(ordered, cuts)
    splits = _restored_splits(reference, ordered, weights[order], variance)
    below, above = np.transpose(reference.gaps)
    # A value that equals a cut lies above it.
    below = np.where(below == cuts, np.nextafter(below, -np.inf), below)
    # The outer bins have no saved end, and are scaled like the range between them.
    span = np.ptp(ordered[splits.clip(max=len(order) - 1)])
    scale = np.ptp(above) / span if span else 1.0
    restored = values.copy()
    for k, rows in enumerate(np.split(order, splits)):
        moves_start = k > 0 and splits[k - 1] != observed[k - 1]
        moves_end = k < len(cuts) and splits[k] != observed[k]
        if not len(rows) or not (moves_start or moves_end):
            continue
        first, last = values[rows[[0, -1]]]
        low = above[k - 1] if moves_start else first
        high = below[k] if moves_end else last
        if k == 0:
            low = high - scale * (last - first)
        elif k == len(cuts):
            high = low + scale * (last - first)
        if first == last:
            restored[rows] = np.linspace(low, high, len(rows))
        else:
            restored[rows] = np.interp(values[rows], [first, last], [low, high])
    return restored


def _restored_splits(
    reference: ColumnProfile, ordered: Floats, weights: Floats, variance: float
) -> Counts:
    """Return how many of the `ordered` values should lie below each cut.

    It is the number nearest to the observed one that is within sampling error of the saved share.
    Equal values stay together, unless no such number allows that.
    """
    shares = reference.histogram.shares[:-1]
    levels = np.cumsum(shares)[:-1] / shares.sum()
    noise = _STANDARD_ERRORS * np.sqrt(levels * (1 - levels) * variance)
    ranks = np.cumsum(weights) / weights.sum()
    steps = np.flatnonzero(np.diff(ordered, prepend=-np.inf, append=np.inf))
    splits = []
    for cut, level, error in zip(reference.cuts, levels, noise, strict=True):
        observed = np.searchsorted(ordered, cut)
        fewest, most = np.searchsorted(ranks, [level - error, level + error], "right")
        allowed = steps[(steps >= fewest) & (steps <= most)]
        if not len(allowed):
            allowed = np.array([fewest, most])
        splits.append(allowed[np.abs(allowed - observed).argmin()])
    return np.maximum.accumulate(splits)


def _restore_categories(
    reference: ColumnProfile,
    codes: Floats,
    weights: Floats,
    variance: float,
    categories: int,
    rng: np.random.Generator,
) -> Floats:
    """Give the surplus rows of each bin a category from the bins that lack rows."""
    bins, before = reference.bins(codes), reference.histogram.shares
    now = np.bincount(bins, weights, len(before)) / weights.sum()
    noise = _STANDARD_ERRORS * np.sqrt(before * (1 - before) * variance)
    surplus, deficit = np.maximum(now - before - noise, 0), np.maximum(before - now, 0)
    moving = np.flatnonzero(rng.random(len(codes)) * now[bins] < surplus[bins])
    if not len(moving) or not deficit.any():
        return codes
    targets = rng.choice(len(before), len(moving), p=deficit / deficit.sum())
    rare = np.setdiff1d(np.arange(categories), reference.cuts)
    drawn = np.array([*reference.cuts, POOLED, np.nan])[targets]
    if len(rare):
        is_rare = targets == len(reference.cuts)
        drawn[is_rare] = rng.choice(rare, is_rare.sum())
    restored = codes.copy()
    restored[moving] = drawn
    return restored


def _share_changed(alerts: Booleans, others: Booleans, weights: Floats) -> float:
    """Return the share of the rows that are an alert in either, on which the two differ.

    If most rows are alerts, it is the share of those that pass in either.
    """
    differing = weights[alerts != others].sum()
    rarer = min(weights[alerts | others].sum(), weights[~alerts | ~others].sum())
    return float(differing / rarer) if differing else 0.0
