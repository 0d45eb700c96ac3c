"""The counting of days."""

import numpy as np
import pytest

from rocfront.validation.timeline import day_warnings, days_covered, hourly_shares, rows_per_day


@pytest.mark.parametrize("hours", [[0], [9, 12, 17], range(24)])
def test_a_day_counts_once_whatever_its_hours(hours):
    times = np.add.outer(np.arange(19_000, 19_010), np.array(hours) / 24).ravel()
    assert days_covered(times) == pytest.approx(10)
    assert rows_per_day(times) == pytest.approx(len(hours))


@pytest.mark.parametrize(
    ("hours", "rows", "covered", "unaided"),
    [
        (range(24), 6, 0.25, 1),
        (range(24), 36, 1.5, 1.5),
        (range(9, 17), 4, 0.5, 1),
        (range(9, 17), 8, 1, 1),
        (range(9, 17), 20, 2.5, 2.5),
    ],
)
def test_a_part_of_a_day_counts_for_its_share_of_the_rows(hours, rows, covered, unaided):
    times = np.add.outer(np.arange(19_000, 19_010), np.array(hours) / 24).ravel()
    hourly, part = hourly_shares(times), times[:rows]
    assert days_covered(part, hourly=hourly) == pytest.approx(covered)
    assert days_covered(part) == pytest.approx(unaided)
    assert not day_warnings(part, "t", hourly)
    assert bool(day_warnings(part, "t")) == (unaided == 1)
    assert days_covered(part // 1, hourly=hourly) == np.ceil(covered)


def test_the_volume_is_that_of_the_latest_weeks():
    times = np.repeat(np.arange(200.0), np.where(np.arange(200) < 100, 2, 10))
    assert rows_per_day(times) == 10
    assert rows_per_day(times, np.full(len(times), 3.0)) == 30


@pytest.mark.parametrize("strays", [[0], [2_900_000], [-25_567, 0, 2_900_000]])
def test_a_placeholder_date_adds_one_day_and_not_centuries(strays):
    times = np.append(np.repeat(np.arange(19_000.0, 19_060), 50), strays)
    assert days_covered(times) == 60 + len(strays)
    assert rows_per_day(times) == pytest.approx(50, rel=0.05)
    assert days_covered(times[(times >= 19_000) & (times < 19_007)], times) == 7


@pytest.mark.parametrize(
    ("days", "covered"),
    [
        ([*range(30), *range(90, 120)], 60),
        ([day for day in range(33) if day % 7 < 5], 33),
        (range(0, 181, 30), 210),
    ],
    ids=["missing months", "weekends", "monthly"],
)
def test_only_an_unusual_stretch_without_rows_is_left_out(days, covered):
    assert days_covered(np.repeat(np.array(days, dtype=float), 50)) == covered
