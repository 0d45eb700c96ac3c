"""Whether the label depends on a date, in which case random folds do not predict later rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from rocfront.arrays import Counts, Floats
from rocfront.core.duplicates import observations
from rocfront.roc.counts import Sample
from rocfront.schema.column import Column

_TIME_NAME = re.compile(r"(?:^|[\W_])(?:date|datetime|timestamp|period|yyyymm(?:dd)?)$", re.I)
_UNIX_NAME = re.compile(r"time|date|epoch|(?:^|_)(?:at|ts|dt|on|created|updated)$", re.I)
# These may count the periods, or be a model year or a week of pregnancy. A month or a day of the
# calendar recurs, so a count must exceed the length of its cycle.
_CYCLES = {"year": 0, "quarter": 4, "month": 12, "week": 53, "day": 366}
_YEAR_FIRST = re.compile(r"\d{4}(?:[-/]\d\d?\b|-?Q[1-4]$)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.]\d\d?[-/.]\d{4}\b")
_BIRTH_NAME = re.compile(r"birth|(?:^|[\W_])(?:born|dob|bday)(?:$|[\W_])|geb[ou]r|naiss|naci", re.I)
# Dates that spread over more days than this, as births do, do not say when a row arose.
_MAX_SPREAD = 30 * 365
# A model leans on a date if its latest value changes the number of alerts by this ratio.
_MAX_ALERT_RATIO = 1.15
_MAX_PROBED_ROWS = 20_000
_SIGNIFICANCE = 0.002
_PERIOD_COUNTS = (2, 4, 8, 16, 64, 256)
_MIN_MINORITY_PER_PERIOD, _MIN_COUNTED_PERIODS = 4, 5
_MAX_INTERACTIONS, _MAX_ROWS = 32, 100_000


class DateEffect(NamedTuple):
    """A date on which the label depends.

    `is_trend` says that the dependence is monotonic. Otherwise it changes from period to period,
    and what a model learns of it is of no use on later rows.
    """

    column: int
    is_trend: bool


def date_effects(matrix: Floats, sources: Sequence[Column], sample: Sample) -> list[DateEffect]:
    """Return the dates on which the risk, or the effect of a numeric column, depends."""
    dates = row_dates(matrix, sources)
    counters = {
        j: matrix[:, j]
        for j, source in enumerate(sources)
        if j not in dates and _may_count_periods(source, matrix[:, j])
    }
    dates |= counters
    if not dates:
        return []
    numbers = [j for j, source in enumerate(sources) if source.kind == "number" and j not in dates]
    # The test takes rows to be independent, so it gets one row of each group or set of copies.
    observed, sample = observations(matrix, sample)
    drawn = np.random.default_rng(0).permutation(len(sample))
    if sample.groups is not None:
        drawn = drawn[~pd.Index(sample.groups[drawn]).duplicated()]
    rows, labels = observed[drawn[:_MAX_ROWS]], sample.y[drawn[:_MAX_ROWS]]
    effects = []
    for j, times in dates.items():
        is_known = ~np.isnan(times[rows])
        known, y = rows[is_known], labels[is_known]
        _, steps, sizes = np.unique(times[known], return_inverse=True, return_counts=True)
        minority = min(y.sum(), (~y).sum())
        if len(sizes) < 2 or minority < 2 * _MIN_MINORITY_PER_PERIOD:
            continue
        signals = list(_signals(y - y.mean(), matrix[:, numbers[:_MAX_INTERACTIONS]][known]))
        # The tests of the columns' effects share one error level.
        levels = [_SIGNIFICANCE] + [_SIGNIFICANCE / len(signals)] * (len(signals) - 1)
        varying = [
            signal
            for signal, level in zip(signals, levels, strict=True)
            if _p_value(signal, steps, minority) < level
        ]
        if not varying:
            continue
        residuals = (_detrended(signal, steps) for signal in varying)
        is_trend = all(_p_value(rest, steps, minority) >= _SIGNIFICANCE for rest in residuals)
        if j not in counters or not is_trend:
            # A later date in text is an unseen category, to which no trend extends.
            effects.append(DateEffect(j, is_trend and sources[j].kind != "category"))
    return effects


def shifting_dates(
    matrix: Floats, sources: Sequence[Column], count_alerts: Callable[[Floats], Any]
) -> list[int]:
    """Return the dates whose latest value, if every row had it, would change the alerts.

    A model can lean on a date whose effect is too weak for `date_effects` to show, or is chance.
    `count_alerts` gives the number of alerts among some rows, at one operating point or several.
    """
    dates = [j for j in row_dates(matrix, sources) if sources[j].kind != "category"]
    probed = matrix[:: 1 + len(matrix) // _MAX_PROBED_ROWS]
    found = []
    for j in dates:
        later = probed.copy()
        is_known = ~np.isnan(later[:, j])
        later[is_known, j] = later[is_known, j].max(initial=-np.inf)
        counts = np.array([count_alerts(probed), count_alerts(later)])
        if np.any(counts.max(axis=0) > _MAX_ALERT_RATIO * counts.min(axis=0)):
            found.append(j)
    return found


def row_dates(matrix: Floats, sources: Sequence[Column]) -> dict[int, Floats]:
    """Return the columns that may say when each row arose, as numbers that rise with time."""
    found = {}
    for j, source in enumerate(sources):
        times = None if _BIRTH_NAME.search(source.name) else _times(source, matrix[:, j])
        if times is None or np.isnan(times).all():
            continue
        if source.kind == "number" or np.ptp(np.nanquantile(times, [0.05, 0.95])) <= _MAX_SPREAD:
            found[j] = times
    return found


def _times(source: Column, values: Floats) -> Floats | None:
    """Return dates and their text as days, the numbers that spell dates as they are, or None."""
    if source.kind == "date":
        return values
    if source.kind == "number":
        is_date = _TIME_NAME.search(source.name) or _spells_dates(source.name, values)
        return values if is_date else None
    texts = source.categories
    if not texts or not all(isinstance(text, str) and _is_date_text(text) for text in texts):
        return None
    is_day_first = any(int(match[1]) > 12 for match in map(_YEAR_LAST.match, texts) if match)
    dates = pd.to_datetime(
        list(texts), format="mixed", dayfirst=is_day_first, errors="coerce", utc=True
    )
    days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return pd.Series(days).reindex(values).to_numpy()


def _is_date_text(text: str) -> bool:
    return bool(_YEAR_FIRST.match(text) or _YEAR_LAST.match(text))


def _spells_dates(name: str, values: Floats) -> bool:
    """Return whether numbers are like 202207 or 20220717, or are Unix times and named so."""
    # The first few values rule out most columns, which spares two passes over a large table.
    if (values[:100] < 195_000).any():
        return False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if _UNIX_NAME.search(name) and any(6e8 * unit < low < high < 3e9 * unit for unit in (1, 1e3)):
        return True
    for unit in (1, 100):
        if 195_000 * unit < low < high < 210_000 * unit:
            known = values[~np.isnan(values)]
            return bool(np.isin(known // unit % 100, range(1, 13)).all())
    return False


def _may_count_periods(source: Column, values: Floats) -> bool:
    cycle = _CYCLES.get(source.name.lower())
    if source.kind != "number" or cycle is None:
        return False
    return bool(np.fmax.reduce(values) > cycle) and len(pd.unique(values)) >= _MIN_COUNTED_PERIODS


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
