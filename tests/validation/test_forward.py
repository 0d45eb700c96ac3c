"""Folds that go forward in time, and the counting of days."""

import numpy as np
import pytest

from rocfront.core.request import Request
from rocfront.errors import RocfrontError
from rocfront.validation.forward import calibrate_on_latest, forward_partitions
from rocfront.validation.partitions import Partition
from rocfront.validation.timeline import day_warnings, days_covered, hourly_shares, rows_per_day


@pytest.mark.parametrize("groups", [None, "lasting", "brief"])
def test_every_set_is_later_than_the_one_before_and_shares_no_day_or_group(groups):
    rng = np.random.default_rng(0)
    y, times = rng.random(900) < 0.3, rng.random(900) * 30
    ids = {"lasting": rng.integers(60, size=900), "brief": (times * 3.3).astype(int)}.get(groups)
    final, *folds = forward_partitions(y, times, ids, 4, 0, dated=True)
    assert len(final.train) == 900 and len(folds) == 4
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) > (250 if groups == "lasting" else 550)
    for fold in folds:
        assert times[fold.train].max() // 1 < times[fold.test].min() // 1
        train, held, test = calibrate_on_latest(
            fold, y, times, ids, Request(0.3, confidence=0.8), rng
        )
        assert times[train].max() < times[held].min() and times[held].max() < times[test].min()
        if ids is not None:
            seen = np.concatenate([np.unique(ids[rows]) for rows in (train, held, test)])
            assert len(seen) == len(set(seen))


@pytest.mark.parametrize(("rows", "held"), [(400, list(range(300, 400))), (60, None)])
def test_the_latest_quarter_selects_the_point_if_it_is_large_enough(rows, held):
    every = np.arange(rows)
    found = calibrate_on_latest(
        Partition(every, None, None), every % 3 == 0, every, None, Request(0.1), None
    )
    assert held == (None if found.calibration is None else found.calibration.tolist())
    assert len(found.train) == rows - len(held or ())


def test_testing_starts_once_there_are_positives_to_learn_from():
    times = np.arange(100.0)
    y = (times >= 60) & (times % 2 == 0)
    _, first, *_ = forward_partitions(y, times, None, 3, 0, dated=False)
    assert y[first.train].sum() == 3
    with pytest.raises(RocfrontError, match="longer history"):
        forward_partitions(times < 50, times[::-1], None, 3, 0, dated=False)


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
