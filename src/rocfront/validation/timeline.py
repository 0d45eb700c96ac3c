"""Arithmetic on the times of rows, which are days since 1970-01-01 if the column holds dates."""

import math

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.messages import Notice, warning

# The share of the rows, the latest ones, whose volume is taken for that of the coming days.
_RECENT_SHARE = 1 / 3
_MIN_RECENT_DAYS = 28
# A gap takes this many days, this share of the span, and this many of the usual steps between days.
_MIN_GAP_DAYS, _MIN_GAP_SHARE, _MIN_GAP_STEPS = 14, 0.15, 10
# Without this many rows, and days that have some, an empty stretch could be chance.
_MIN_ROWS, _MIN_DAYS = 200, 5
# In days. It is far less than a second, and far more than the rounding error of a time.
_ROUNDING = 1e-8
# Stamps name periods if they are this many days apart, and have this many rows on average.
_MIN_STEP, _MIN_STAMP_ROWS = 5, 5
# A date with fewer rows than this share of the busiest one's is taken for a placeholder.
_STRAY_SHARE = 0.01
_WEEK = 7
_MONTH = 365.25 / 12
_MAX_PERIODS = 8
# Days, weeks, months, quarters and years, as multiples of a unit of NumPy's.
_CALENDAR = (("D", 1), ("D", 7), ("M", 1), ("M", 3), ("Y", 1))


def stamp_days(times: Floats, known: float = 1) -> float:
    """Return the number of days that one date stands for: 7 for weekly stamps, and 1 as a rule.

    It is the usual step between the dates. A longer step that is `known` from elsewhere applies to
    a single date, and to dates between which periods are left out.
    """
    steps = np.diff(_stamps(times))
    if not len(steps):
        return known
    if steps.min() < _MIN_STEP or len(times) < _MIN_STAMP_ROWS * (len(steps) + 1):
        return 1
    usual = float(np.quantile(steps, 0.5, method="lower"))
    return min(usual, known) if known > 1 else usual


def gaps(times: Floats) -> list[tuple[float, float]]:
    """Return the days before and after each stretch that is too long to be merely quiet.

    A placeholder such as 1970-01-01 makes one, and so does a month that the file leaves out.
    """
    days = np.unique(times // 1)
    if len(times) < _MIN_ROWS or len(days) < _MIN_DAYS or stamp_days(times) > 1:
        return []
    steps = np.diff(days)
    shortest = max(_MIN_GAP_DAYS, _MIN_GAP_STEPS * np.median(steps))
    span = steps.sum()
    found = []
    for i in np.argsort(-steps, kind="stable"):
        if steps[i] < max(shortest, _MIN_GAP_SHARE * span):
            break
        found.append((float(days[i]), float(days[i + 1])))
        span -= steps[i] - 1
    return sorted(found)


def day_warnings(times: Floats, column: str | None, hourly: Floats | None = None) -> list[Notice]:
    """Return a warning of each way in which `days_covered` may miscount a column of dates."""
    notices = [
        warning(
            "gap_in_dates",
            "{column:name} has no row between {first} and {last}, so figures per day leave those "
            "days out. Check that the dates on both sides are real.",
            column=column,
            first=np.datetime64(int(first), "D"),
            last=np.datetime64(int(last), "D"),
        )
        for first, last in gaps(times)
    ]
    if is_unknown_part_of_day(times, hourly):
        notices.append(
            warning(
                "part_of_day",
                "{column:name} spans {hours:.2g} hours, which count as a whole day. If a day has "
                "more rows than these, figures per day are too low: give whole days.",
                column=column,
                hours=24 * np.ptp(times),
            )
        )
    return notices


def is_unknown_part_of_day(times: Floats, hourly: Floats | None) -> bool:
    """Return whether `times` span some hours, whose share of a day `hourly` does not give."""
    return bool(0 < np.ptp(times) < 23 / 24) and not _is_described(times, hourly)


def hourly_shares(times: Floats) -> Floats | None:
    """Return the share of the rows in each hour of the day, if `times` can show that."""
    if np.ptp(times) < 1 or np.ptp(times % 1) < _ROUNDING:
        return None
    hours = _hours(_whole_days(times))
    return np.bincount(hours, minlength=24) / len(hours)


def days_covered(
    times: Floats, whole: Floats | None = None, hourly: Floats | None = None, step: float = 1
) -> float:
    """Return the number of days from the first of `times` to the last.

    A part of a day counts for the share of a day's rows that falls into those hours. So office
    hours make a whole day, and so does a date without a time. `whole` shows those shares, unless it
    is shorter than a week and the `hourly_shares` of earlier rows are given. Its `gaps` do not
    count. A weekly or monthly stamp counts for its whole period: see `stamp_days`, and `step` for
    what it takes as known.
    """
    whole = times if whole is None else whole
    step = stamp_days(whole, step)
    if step > 1:
        return float(_period_lengths(_stamps(times), step).sum())
    first, last = times.min(), times.max()
    empty = sum(end - start - 1 for start, end in gaps(whole) if first < start + 1 and end <= last)
    days = last // 1 - first // 1 - empty
    if hourly is not None and np.ptp(whole) < _WEEK and _is_described(whole, hourly):
        first_hour, last_hour = _hours(np.array([first, last]))
        return float(days + hourly[: last_hour + 1].sum() - hourly[:first_hour].sum())
    clock = _whole_days(whole) % 1
    return float(days + np.mean(clock <= last % 1) - np.mean(clock < first % 1))


def rows_per_day(
    times: Floats, weights: Floats | None = None, hourly: Floats | None = None, step: float = 1
) -> float:
    """Return the daily number of rows to expect next: that of the latest whole weeks.

    Those weeks hold about a third of the rows, and are at least four. With weekly or monthly
    stamps, it is that of the latest third of those periods.
    """
    weights = np.ones(len(times)) if weights is None else weights
    step = stamp_days(times, step)
    if step > 1:
        stamps = _stamps(times)
        latest = stamps[-math.ceil(_RECENT_SHARE * len(stamps)) :]
        return float(
            weights[np.isin(times // 1, latest)].sum() / _period_lengths(latest, step).sum()
        )
    covered = days_covered(times, hourly=hourly)
    times = times - sum((end - start - 1) * (times >= end) for start, end in gaps(times))
    last = times.max()
    span = max(last - np.quantile(times, 1 - _RECENT_SHARE), _MIN_RECENT_DAYS)
    days = _WEEK * np.ceil(span / _WEEK)
    if days >= covered:
        days, last = covered, -np.inf
    recent = times > last - days
    return float(weights[recent].sum() / days)


def periods_of(times: Floats, dated: bool) -> Counts:
    """Return each row's period, of at most eight: days, weeks, months or years if it has dates."""
    for unit, length in _CALENDAR if dated else ():
        steps = (times // 1).astype("datetime64[D]").astype(f"datetime64[{unit}]").astype(np.int64)
        periods = (steps - (steps.min() if unit == "D" else 0)) // length
        if np.ptp(periods) < _MAX_PERIODS:
            return periods
    edges = np.unique(times)
    if len(edges) > _MAX_PERIODS:
        edges = np.quantile(times, np.arange(1, _MAX_PERIODS) / _MAX_PERIODS)
    return np.searchsorted(edges, times)


def format_span(times: Floats, dated: bool) -> str:
    """Return the first and the last of `times` as text."""
    ends = [times.min(), times.max()]
    if not dated:
        return " to ".join(dict.fromkeys(f"{end:.12g}" for end in ends))
    seconds = np.round(np.array(ends) * 86_400).astype(np.int64).astype("datetime64[s]")
    is_short = ends[1] - ends[0] < 0.5 and (times % 1).any()
    first, last = np.datetime_as_string(seconds, "m" if is_short else "D")
    text = first if first == last else f"{first} to {last.removeprefix(first[:11])}"
    return text.replace("T", " ")


def _stamps(times: Floats) -> Floats:
    """Return the distinct dates, without strays."""
    days, counts = np.unique(times // 1, return_counts=True)
    return days[counts >= _STRAY_SHARE * counts.max()]


def _period_lengths(stamps: Floats, step: float) -> Floats:
    """Return the days in each stamp's period. Steps of about whole months follow the calendar."""
    months = round(step / _MONTH)
    # One step of 28 or 30 days can be a month, but no two months in a row have that length.
    is_fixed = len(stamps) > 2 and step in (28, 30) and (np.diff(stamps) == step).all()
    if not months or abs(step - months * _MONTH) > 4 or is_fixed:
        return np.full(len(stamps), step)
    start = stamps.astype("datetime64[D]").astype("datetime64[M]")
    return ((start + months).astype("datetime64[D]") - start.astype("datetime64[D]")).astype(float)


def _hours(times: Floats) -> Counts:
    return ((times + _ROUNDING) % 1 * 24).astype(np.int64)


def _whole_days(times: Floats) -> Floats:
    """Cut a few days' `times` to whole days, so that no hour counts more often than another."""
    span = np.ptp(times)
    if not 1 <= span < _WEEK:
        return times
    return times[times < times.min() + span // 1 - _ROUNDING]


def _is_described(times: Floats, hourly: Floats | None) -> bool:
    """Return whether `times` have times of day, mostly in hours for which `hourly` has rows."""
    if hourly is None or np.ptp(times % 1) < _ROUNDING:
        return False
    return bool(np.mean(hourly[_hours(times)] > 0) >= 0.5)
