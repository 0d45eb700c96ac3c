"""The scoring of readings, on values whose answers are known."""

import csv
from itertools import product

import numpy as np
import pytest
from running import ROOT
from scipy import stats
from simulated_study import described

from rocfront.report.replication.readings import COLUMNS, ScoredReadings, agreement, expected_errors
from rocfront.report.results import Results
from rocfront.study.config import Config
from rocfront.study.measures import MEASURES

# Five values with mean 0 and standard deviation 1.
UNIT = np.arange(-2, 3) / np.sqrt(2.5)


def readings_of(**changes):
    """Heart alone. A reading is the published pools, with a shift and a factor on their spread."""
    with (ROOT / "data/published.csv").open() as stream:
        published = list(csv.DictReader(stream))
    place = {"dataset": "heart"}
    rows = [
        place
        | {"method": method, "repeat": repeat, "fold": fold, "measure": measure}
        | {"value": (49 + repeat + unit) / 100}
        for method, measure, repeat in product(COLUMNS[:-1], MEASURES, range(3))
        for fold, unit in enumerate(UNIT)
    ]
    study = {"config": Config().model_dump(), "published": published, "entries": {"heart": {}}}
    study["methods"] = described(COLUMNS[:-1])
    values = [
        place | {"reading": name, "method": method, "value": (mean + shift + sd * factor * u) / 100}
        for name, (shift, factor) in changes.items()
        for method, mean, sd in [("L", 86.17, 5.00), ("GP", 80.29, 6.53)]
        for u in UNIT
    ]
    grid = {
        name: {"label": name, "optimistic": False, "control": name == "slip"} for name in changes
    }
    return ScoredReadings(
        {"grid": grid, "values": values}, Results({"study": rows, "sweep": []}, study)
    )


def not_ruled_out(readings):
    (row,) = (row for row in readings.closest_table().rows if row[0].text.startswith("Table 2"))
    return row[-1].text


def test_the_closest_reading_is_among_those_that_apply():
    readings = readings_of(far=(-20, 1), near=(1, 1))
    best = readings.closest(["L", "GP"])
    assert (best.label, best.error, best.compatible) == ("near", pytest.approx(1), True)
    assert not_ruled_out(readings) == f"1 of {len(MEASURES) + 2}"
    assert readings.closest(["GP-IBC-hull"]).error == pytest.approx(97.21 - 50)


def test_a_slip_is_scored_but_never_shown_as_the_closest_reading():
    readings = readings_of(slip=(0, 1), near=(1, 1))
    assert "slip" in [one.name for one in readings.scored(["L", "GP"])]
    assert readings.closest(["L", "GP"]).label == "near"


def test_the_right_means_with_the_wrong_spread_explain_nothing():
    readings = readings_of(steady=(0, 0.1))
    assert readings.closest(["L", "GP"]).label == "steady"
    assert not_ruled_out(readings) == f"0 of {len(MEASURES) + 1}"


def test_our_repeats_are_set_against_their_own_yardstick():
    # Their means are 49, 50 and 51.
    expected = np.mean([1, 1, 2]) / stats.halfnorm(scale=np.sqrt(2 / 5)).mean()
    assert readings_of().summary()["repeat_ratio"] == pytest.approx(expected)


def test_the_yardstick_is_what_two_simulated_runs_differ_by():
    a, b = np.random.default_rng(0).normal(0, 3, (2, 20000, 5))
    simulated = [np.abs(a.mean(1) - b.mean(1)), np.abs(a.std(1, ddof=1) - b.std(1, ddof=1))]
    assert expected_errors(3.0, 5.0) == pytest.approx(np.mean(simulated, axis=1), rel=0.02)


def test_agreement_equals_scipys_tests():
    a, b = np.random.default_rng(1).normal(size=(2, 4, 5)) * [[[1]], [[2]]]
    below = stats.f.cdf(a.var(1) / b.var(1), 4, 4)
    tests = [
        stats.ttest_ind(a, b, axis=1, equal_var=False).pvalue,
        2 * np.minimum(below, 1 - below),
    ]
    found = agreement(a.mean(1), a.std(1, ddof=1), 5, b.mean(1), b.std(1, ddof=1), np.full(4, 5))
    assert found == pytest.approx([stats.combine_pvalues(p).pvalue for p in tests])
