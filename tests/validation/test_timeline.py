"""The counting of days."""

import numpy as np
import pandas as pd
import pytest


def rows_at(days, unit="D"):
    """Return a row for each time in days since 1970-01-01. Every second row is a positive."""
    times = np.round(np.asarray(days) * 1440).astype("datetime64[m]")
    y = np.arange(len(times)) % 2
    return pd.DataFrame({"t": np.datetime_as_string(times, unit), "x": y, "y": y})


def ten_days(hours):
    """Return two rows at each of these hours."""
    times = np.add.outer(np.arange(19_000, 19_010), np.array(hours) / 24)
    return rows_at(times.repeat(2), "m")


@pytest.mark.parametrize("hours", [[0], [9, 12, 17], range(24)])
def test_a_day_counts_once_whatever_its_hours(hours, evaluate, fit_in_time):
    table = ten_days(hours)
    assert evaluate(table, "--time", "t")["data"]["days"] == pytest.approx(10)
    assert fit_in_time(table)["operating_point"]["rows_per_day"] == pytest.approx(2 * len(hours))


@pytest.mark.parametrize(
    ("hours", "parts"),
    [
        (range(24), [(6, 0.25, 1), (36, 1.5, 1.5)]),
        (range(9, 17), [(4, 0.5, 1), (8, 1, 1), (20, 2.5, 2.5)]),
    ],
)
def test_a_part_of_a_day_counts_for_its_share_of_the_rows(hours, parts, evaluate, fit_in_time):
    def days_and_warning(table, **model):
        found = evaluate(table, "--time", "t", **model)
        is_warned = any(
            "count as a whole day" in text for text in found["warnings"] + found["unchecked"]
        )
        return pytest.approx(found["data"]["days"]), is_warned

    table = ten_days(hours)
    model = fit_in_time(table)["output"]
    for length, covered, unaided in parts:
        part = table[: 2 * length]
        assert days_and_warning(part, model=model) == (covered, False)
        assert days_and_warning(part) == (unaided, unaided == 1)
        dates = part.assign(t=part["t"].str[:10])
        assert days_and_warning(dates, model=model) == (np.ceil(covered), False)


def test_the_volume_is_that_of_the_latest_weeks(fit_in_time):
    table = rows_at(np.repeat(np.arange(19_000, 19_200), np.where(np.arange(200) < 100, 2, 10)))
    assert fit_in_time(table)["operating_point"]["rows_per_day"] == 10
    weighted = fit_in_time(table.assign(w=3), "--weight", "w")
    assert weighted["operating_point"]["rows_per_day"] == 30


@pytest.mark.parametrize("strays", [[0], [2_932_896], [-25_567, 0, 2_932_896]])
def test_a_placeholder_date_adds_one_day_and_not_centuries(strays, evaluate, fit_in_time):
    table = rows_at(np.append(np.repeat(np.arange(19_000, 19_060), 50), strays))
    found = evaluate(table, "--time", "t")
    assert found["data"]["days"] == 60 + len(strays)
    assert {period["alerts_per_day"] for period in found["periods"][1:-1]} == {25}
    assert fit_in_time(table)["operating_point"]["rows_per_day"] == pytest.approx(50, rel=0.05)


@pytest.mark.parametrize(
    ("days", "covered"),
    [
        ([*range(30), *range(90, 120)], 60),
        ([day for day in range(33) if day % 7 < 5], 33),
        (range(0, 181, 30), 210),
    ],
    ids=["missing months", "weekends", "monthly"],
)
def test_only_an_unusual_stretch_without_rows_is_left_out(days, covered, evaluate):
    assert evaluate(rows_at(np.repeat(days, 50)), "--time", "t")["data"]["days"] == covered
