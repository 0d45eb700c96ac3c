"""Verdicts, tables and sentences, on measurements whose answers are known."""

import csv

import numpy as np
import pytest
from report_pages import words
from scipy import stats
from simulated_study import SCORING, described, write_report

from rocfront.report.comparison.tables import difference_tables
from rocfront.report.intervals import Estimate, Reported, cross_validated_mean
from rocfront.report.replication import verdicts
from rocfront.report.replication.claims import claim_groups
from rocfront.report.replication.tables import by_measure, side_by_side
from rocfront.report.replication.verdicts import corrected_confidence, evaluate_claims
from rocfront.report.results import Results
from rocfront.study.config import Config
from rocfront.study.home import PUBLISHED_VALUES
from rocfront.study.measures import MEASURES, PARTIAL
from rocfront.study.methods import METHODS

EXPONENTS = {"method_rows": 1, "svm_rows": 2, "ibc_members": 1, "predict_members": 2}


@pytest.mark.parametrize(
    ("judge", "low", "high", "expected"),
    [
        (verdicts.matches, -3, 1, "Consistent"),
        (verdicts.matches, -9, 1, "Not settled"),
        (verdicts.matches, -9, -1, "Ours is lower"),
        (verdicts.matches, 1, 2, "Ours is higher"),
        (verdicts.above, 0.1, 3, "Reproduces"),
        (verdicts.above, 0, 0, "Not settled"),
        (verdicts.above, -3, -1, "Does not reproduce"),
        (verdicts.about_zero, -1, 1, "Reproduces"),
        (verdicts.about_zero, -1, 3, "Not settled"),
        (verdicts.about_zero, -5, -3, "Does not reproduce"),
        (lambda e: verdicts.at_most(e, 3), 2, 3, "Reproduces"),
        (lambda e: verdicts.at_most(e, 3), 3.1, 4, "Does not reproduce"),
    ],
)
def test_verdicts(judge, low, high, expected):
    assert judge(Estimate((low + high) / 2, low, high)).words == expected


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ("no no", "Does not reproduce"),
        ("no yes", "Depends on the measure"),
        ("no open", "Depends on the measure"),
        ("yes open", "Reproduces"),
        ("higher open", "Ours is higher"),
        ("open open", "Not settled"),
    ],
)
def test_overall_verdicts(outcomes, expected):
    assert verdicts.overall(dict(enumerate(outcomes.split()))).words == expected


def test_a_published_deviation_widens_the_interval_as_in_welchs_test():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]]
    found = cross_validated_mean([ours], 5, [Reported(theirs.mean(), theirs.std(ddof=1), 5)], 0.99)
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval(0.99)
    assert found.mean == pytest.approx(ours.mean() - theirs.mean())
    assert found.high - found.low == pytest.approx((welch.high - welch.low) * np.sqrt(1 + 5 / 4))


def results_with(final, fused, pool=(), noise=0.001):
    """WDBC alone. IBC has `final` and the others 0.92, except under the measures that are given."""
    rng = np.random.default_rng(0)

    def value(method, measure):
        mean = fused.get(measure, final) if "IBC" in method else dict(pool).get(measure, 0.92)
        return min(mean + rng.normal(0, noise), 1)

    rows = [
        {"dataset": "wdbc", "method": method, "repeat": 0, "fold": fold, "measure": measure}
        | {"value": value(method, measure)}
        for method in METHODS
        for fold in range(5)
        for measure in (
            ["auc", "auc_hull", "partial_auc"]
            if method in SCORING
            else [*MEASURES, *PARTIAL, "train_auc", "passes", "diversity"]
        )
    ]
    with PUBLISHED_VALUES.open() as stream:
        published = list(csv.DictReader(stream))
    timings = [
        {"work": work, "size": size, "replicate": replicate}
        | {"seconds": size**exponent * rng.uniform(1, 1.01)}
        for work, exponent in (EXPONENTS | {"ibc_thresholds": 1}).items()
        for size in (10, 20, 40)
        for replicate in range(4)
    ]
    study = {
        "config": Config().model_dump(),
        "methods": described(METHODS),
        "entries": {"wdbc": {}},
        "published": published,
        "scaling": timings,
        "titles": {row["dataset"]: row["dataset"] for row in published},
    }
    return Results({"study": rows, "control": [], "sweep": []}, study)


def judged(results):
    return {claim["statement"]: claim for claim in evaluate_claims(claim_groups(results))}


@pytest.mark.parametrize(
    ("final", "vote", "verdict"),
    [
        (0.997, 0.997, "Reproduces"),
        (0.8, 0.997, "Only as a vote"),
        (0.8, 0.8, "Does not reproduce"),
    ],
)
def test_claims_follow_the_measurements(final, vote, verdict):
    claims = judged(results_with(final, {"auc_vote": vote}))
    level = claims["GP-IBC reaches the AUC of Table 1."]
    assert (level["published"], level["words"]) == ("99.7", verdict)
    assert claims["IBC improves on the pool of trees."]["words"] == verdict


@pytest.mark.parametrize(
    ("final", "vote", "gain", "level"),
    [
        (0.997, 0.997, "reproduces", "reproduces"),
        (0.8, 0.997, "reproduces only as a vote", "reproduces only as a vote"),
        (0.8, 0.8, "does not reproduce", "does not reproduce"),
    ],
)
def test_the_abstract_follows_the_measurements(tmp_path, final, vote, gain, level):
    def auc(_, method, measure):
        return (vote if measure == "auc_vote" else final) if "IBC" in method else 0.921

    methods = ["L", "L-IBC", "GP", "GP-IBC", "LRS-IBC"]
    page = write_report(tmp_path, methods, ["wdbc"], auc=auc, draws=False)["report"]
    abstract = words(page.partition("<nav")[0])
    assert "on 1 of their 6 data sets" in abstract
    assert f"The gain of 7.6 points from IBC {gain}." in abstract
    assert f"The combined AUC of 99.7 {level}." in abstract


def test_a_verdict_that_rests_on_one_of_the_two_measures_names_it():
    statement = "IBC overfits: it gains more over its pool in training than in testing."
    for vote, under in [(0.92, ""), (0.99, "as described")]:
        claim = judged(results_with(0.92, {"train_auc": 0.99, "auc_vote": vote}))[statement]
        assert (claim["words"], claim["under"]) == ("Reproduces", under)


def test_the_svm_pool_is_judged_on_the_test_rows_front_as_the_paper_says():
    statement = "SVM-P, measured on the test rows' front, has the AUC of Table 1."
    published = results_with(0.9, {}).published_mean("SVM-P") / 100
    for hull, verdict in [(published, "Reproduces"), (0.6, "Does not reproduce")]:
        results = results_with(0.9, {}, pool={"auc_members_hull": hull})
        assert judged(results)[statement]["words"] == verdict


def test_the_cost_claims_follow_the_exponents():
    cost = [one for one in judged(results_with(0.9, {})).values() if one["group"] == "Cost"]
    assert [claim["outcome"] for claim in cost] == ["no", "yes", "yes", "yes", "no"]
    assert cost[0]["tests"]["exponent"]["estimate"].mean == pytest.approx(1, abs=0.02)


def test_intervals_are_corrected_for_the_number_of_claims():
    results = results_with(0.9, {})
    claims = judged(results)
    level = corrected_confidence(claim_groups(results))
    assert level == pytest.approx(1 - 0.05 / len(claims))
    _, low, high = claims["IBC improves on the pool of trees."]["tests"]["auc"]["estimate"]
    plain = results.gain(["wdbc"], "GP-IBC", "GP", "auc")
    widening = stats.t.ppf((1 + level) / 2, 4) / stats.t.ppf(0.975, 4)
    assert high - low == pytest.approx((plain.high - plain.low) * widening, abs=1e-5)


def test_intervals_stay_within_what_is_possible():
    assert results_with(0.99, {}, noise=0.05).mean(["wdbc"], "GP-IBC").high == 100
    assert results_with(0.01, {}, noise=0.05).mean(["wdbc"], "GP-IBC").low == 0


def test_a_scoring_model_is_compared_with_the_vote():
    table = difference_tables(results_with(0.5, {"auc_vote": 0.9}))["differences"]
    (row,) = (row for row in table.rows if row[0].text == "Ensemble minus GP-IBC")
    assert row[1].values[""] == pytest.approx(2, abs=0.3)


def test_both_forms_of_the_tables_hold_every_published_cell():
    results = results_with(0.5, {"auc_vote": 0.9})
    expected = [(r["table"], r["dataset"], r["percent"]) for r in results.study["published"]]
    long = by_measure(results).items()
    assert [(n[-1], row[0].text, row[2].values[""]) for n, t in long for row in t.rows] == expected
    tables = side_by_side(results)
    assert expected == [
        (name[-1], row[0].text, cell.values[""])
        for name, table in tables.items()
        for row in table.rows
        if row[1].text == "Published"
        for cell in row[2:]
        if cell.values
    ]
    ours = {
        row[1].text: [cell.values[""] for cell in row[2:]]
        for row in tables["paper_table2"].rows
        if row[1].text != "Published"
    }
    assert ours == {
        "Ours, as described": pytest.approx([92, 50, 92, 50], abs=0.2),
        "Ours, as a vote": pytest.approx([92, 90, 92, 90], abs=0.2),
    }
