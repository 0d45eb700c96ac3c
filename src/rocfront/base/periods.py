"""Whether the label depends on a date, in which case random folds do not predict later rows."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from rocfront.arrays import Counts, Floats
from rocfront.base.duplicates import observations
from rocfront.roc.counts import Sample
from rocfront.tables.schema.source_column import SourceColumn

_TIME_NAME = re.compile(r"(?:^|[\W_])(?:date|datetime|timestamp|period|yyyymm(?:dd)?)$", re.I)
_BIRTH_NAME = re.compile(r"birth|(?:^|[\W_])(?:born|dob|bday)(?:$|[\W_])|geb[ou]r|naiss|naci", re.I)
# Dates that spread over more days than this, as births do, do not say when a row arose.
_MAX_SPREAD = 30 * 365
_SIGNIFICANCE = 0.002
_PERIOD_COUNTS = (2, 4, 8, 16, 64, 256)
_MIN_MINORITY_PER_PERIOD = 4
_MAX_INTERACTIONS, _MAX_ROWS = 32, 100_000


class DateEffect(NamedTuple):
    """A date on which the label depends.

    `is_trend` says that the dependence is monotonic. Otherwise it changes from period to period,
    and what a model learns of it is of no use on later rows.
    """

    column: int
    is_trend: bool


def date_effects(
    matrix: Floats, sources: Collection[SourceColumn], sample: Sample
) -> list[DateEffect]:
    """Return the dates on which the risk, or the effect of a numeric column, depends."""
    dates = [j for j, source in enumerate(sources) if _dates_the_rows(source, matrix[:, j])]
    if not dates:
        return []
    numbers = [j for j, source in enumerate(sources) if source.kind == "number" and j not in dates]
    # The test takes rows to be independent, so it gets one row of each group or set of copies.
    source, sample = observations(matrix, sample)
    drawn = np.random.default_rng(0).permutation(len(sample))
    if sample.groups is not None:
        drawn = drawn[~pd.Index(sample.groups[drawn]).duplicated()]
    matrix, sample = matrix[source[drawn[:_MAX_ROWS]]], sample[drawn[:_MAX_ROWS]]
    effects = []
    for j in dates:
        known = np.flatnonzero(~np.isnan(matrix[:, j]))
        y = sample.y[known]
        _, steps, sizes = np.unique(matrix[known, j], return_inverse=True, return_counts=True)
        minority = min(y.sum(), (~y).sum())
        if len(sizes) < 2 or minority < 2 * _MIN_MINORITY_PER_PERIOD:
            continue
        signals = list(_signals(y - y.mean(), matrix[known][:, numbers[:_MAX_INTERACTIONS]]))
        levels = [_SIGNIFICANCE] + [_SIGNIFICANCE / len(signals)] * (len(signals) - 1)
        varying = [
            (signal, level)
            for signal, level in zip(signals, levels, strict=True)
            if _p_value(signal, steps, minority) < level
        ]
        if varying:
            is_trend = all(
                _p_value(_detrended(signal, steps), steps, minority) >= _SIGNIFICANCE
                for signal, _ in varying
            )
            effects.append(DateEffect(j, is_trend))
    return effects


def _dates_the_rows(source: SourceColumn, values: Floats) -> bool:
    """Return whether a column may say when each row arose."""
    if source.kind == "number":
        return bool(_TIME_NAME.search(source.name)) and not _BIRTH_NAME.search(source.name)
    if source.kind != "date" or _BIRTH_NAME.search(source.name) or np.isnan(values).all():
        return False
    return bool(np.ptp(np.nanquantile(values, [0.05, 0.95])) <= _MAX_SPREAD)


def _signals(residuals: Floats, numbers: Floats) -> Iterator[Floats]:
    """Yield each row's term of the risk, and then of the label's covariance with each column."""
    yield residuals
    ranks = pd.DataFrame(numbers).rank(pct=True)
    for centred in (ranks - ranks.mean()).fillna(0.0).to_numpy().T:
        if centred.any():
            yield residuals * centred


def _p_value(signal: Floats, steps: Counts, minority: int) -> float:
    """Test that all periods have one mean, by chi-squared tests at several resolutions."""
    sizes = np.bincount(steps)
    share_before = (np.cumsum(sizes) - sizes / 2) / len(steps)
    centred = signal - signal.mean()
    if centred.var() < 1e-12:
        return 1.0
    p_values = []
    for count in _PERIOD_COUNTS:
        if minority >= _MIN_MINORITY_PER_PERIOD * count:
            periods = np.unique((share_before * count).astype(int), return_inverse=True)[1][steps]
            squares = np.bincount(periods, centred) ** 2 / np.bincount(periods)
            p_values.append(chdtrc(max(len(squares) - 1, 1), squares.sum() / centred.var()))
    return float(min(p_values) * len(p_values))


def _detrended(signal: Floats, steps: Counts) -> Floats:
    """Return the residuals of the better of the rising and the falling isotonic fit."""
    sizes = np.bincount(steps)
    means = np.bincount(steps, signal) / sizes
    fits = (isotonic_regression(means, weights=sizes, increasing=up).x for up in (True, False))
    return min((signal - fit[steps] for fit in fits), key=np.var)
