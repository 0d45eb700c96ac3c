"""Verdicts, tables and sentences, on measurements whose answers are known."""

import csv

import numpy as np
import pytest
from scipy import stats
from simulated_study import SCORING, described

from rocfront.report.beyond import beyond_tables
from rocfront.report.claims import verdicts
from rocfront.report.claims.statements import claim_groups
from rocfront.report.claims.testing import corrected_confidence, evaluate_claims
from rocfront.report.findings import findings
from rocfront.report.intervals import Estimate, Reported, cross_validated_mean
from rocfront.report.paper_tables import by_measure, side_by_side
from rocfront.report.results import Results
from rocfront.study.config import Config
from rocfront.study.home import PUBLISHED_VALUES
from rocfront.study.measures import MEASURES, PARTIAL
from rocfront.study.methods import METHODS

EXPONENTS = {"method_rows": 1, "svm_rows": 2, "ibc_members": 1, "predict_members": 2}


@pytest.mark.parametrize(
    ("judge", "low", "high", "words"),
    [
        (verdicts.matches, -3, 1, "Consistent"),
        (verdicts.matches, -9, 1, "Not settled"),
        (verdicts.matches, -9, -1, "Ours is lower"),
        (verdicts.matches, 1, 2, "Ours is higher"),
        (verdicts.above, 0.1, 3, "Reproduces"),
        (verdicts.above, 0, 0, "Not settled"),
        (verdicts.above, -3, -1, "Does not hold"),
        (verdicts.about_zero, -1, 1, "Reproduces"),
        (verdicts.about_zero, -1, 3, "Not settled"),
        (verdicts.about_zero, -5, -3, "Does not hold"),
        (lambda e: verdicts.at_most(e, 3), 2, 3, "Reproduces"),
        (lambda e: verdicts.at_most(e, 3), 3.1, 4, "Does not hold"),
    ],
)
def test_verdicts(judge, low, high, words):
    assert judge(Estimate((low + high) / 2, low, high)).words == words


@pytest.mark.parametrize(
    ("outcomes", "words"),
    [
        ("no no", "Does not hold"),
        ("no yes", "Depends on the reading"),
        ("no open", "Depends on the reading"),
        ("yes open", "Reproduces"),
        ("higher open", "Ours is higher"),
        ("open open", "Not settled"),
    ],
)
def test_overall_verdicts(outcomes, words):
    assert verdicts.overall(dict(enumerate(outcomes.split()))).words == words


def test_a_published_deviation_widens_the_interval_as_in_welchs_test():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]]
    found = cross_validated_mean([ours], 5, [Reported(theirs.mean(), theirs.std(ddof=1), 5)], 0.99)
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval(0.99)
    assert found.mean == pytest.approx(ours.mean() - theirs.mean())
    assert found.high - found.low == pytest.approx((welch.high - welch.low) * np.sqrt(1 + 5 / 4))


def results_with(final, vote, pool=0.92, noise=0.001):
    """WDBC alone. IBC has `final` under `auc`, and `vote` under every other measure."""
    rng = np.random.default_rng(0)

    def value(method, measure):
        fused = final if measure == "auc" else vote
        return min((fused if "IBC" in method else pool) + rng.normal(0, noise), 1)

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
    groups = evaluate_claims(claim_groups(results))
    return groups, {claim["claim"]: claim for group in groups for claim in group["claims"]}


@pytest.mark.parametrize(
    ("final", "vote", "level", "gain", "lead"),
    [
        (0.997, 0.997, "Reproduces", "Reproduces", "hardly depends on"),
        (0.8, 0.997, "Depends on the reading", "Depends on the reading", "GP-IBC, depends on"),
        (0.8, 0.8, "Does not hold", "Does not hold", "hardly depends on"),
    ],
)
def test_claims_and_findings_follow_the_measurements(final, vote, level, gain, lead):
    results = results_with(final, vote)
    groups, claims = judged(results)
    first = claims["GP-IBC reaches the AUC of Table 1."]
    assert (first["published"], first["words"]) == ("99.7", level)
    assert claims["IBC improves on the pool of trees."]["words"] == gain
    top = list(findings(results, groups))
    assert lead in top[0]["lead"]
    assert "over 1 of its 6 data sets (not " in top[0]["text"]
    place = ["Reproduces", "Does not hold", "Depends on the reading"].index(level) + 1
    assert [i for i, one in enumerate(top) if "he AUC of GP-IBC" in one["text"]] == [place]


def test_the_svm_pool_is_not_held_against_the_paper():
    _, claims = judged(results_with(0.9, 0.9, pool=0.6))
    assert claims["SVM-P reaches the AUC of Table 1."]["words"] == "No verdict"


def test_the_cost_claims_follow_the_exponents():
    groups, _ = judged(results_with(0.9, 0.9))
    (cost,) = (group["claims"] for group in groups if group["title"] == "Cost")
    assert [claim["outcome"] for claim in cost] == ["no", "yes", "yes", "yes", "no"]
    assert float(cost[0]["tests"][0]["value"]) == pytest.approx(1, abs=0.02)


def test_intervals_are_corrected_for_the_number_of_claims():
    results = results_with(0.9, 0.9)
    _, claims = judged(results)
    level = corrected_confidence(claim_groups(results))
    assert level == pytest.approx(1 - 0.05 / len(claims))
    _, low, high = claims["IBC improves on the pool of trees."]["tests"][0]["estimate"]
    plain = results.gain(["wdbc"], "GP-IBC", "GP", "auc")
    widening = stats.t.ppf((1 + level) / 2, 4) / stats.t.ppf(0.975, 4)
    assert high - low == pytest.approx((plain.high - plain.low) * widening, abs=1e-5)


def test_intervals_stay_within_what_is_possible():
    assert results_with(0.99, 0.99, noise=0.05).mean(["wdbc"], "GP-IBC").high == 100
    assert results_with(0.01, 0.01, noise=0.05).mean(["wdbc"], "GP-IBC").low == 0


def test_a_scoring_model_is_compared_with_the_vote():
    table = beyond_tables(results_with(final=0.5, vote=0.9))["differences"]
    (row,) = (row for row in table.rows if row[0].text == "Ensemble minus GP-IBC")
    assert row[1].values[""] == pytest.approx(2, abs=0.3)


def test_both_forms_of_the_tables_hold_every_published_cell():
    results = results_with(final=0.5, vote=0.9)
    expected = [(r["table"], r["dataset"], r["percent"]) for r in results.study["published"]]
    long = by_measure(results).items()
    assert [(n[-1], row[0].text, row[2].values[""]) for n, t in long for row in t.rows] == expected
    tables, closest = side_by_side(results, None)
    assert expected == [
        (name[-1], row[0].text, cell.values[""])
        for name, table in tables.items()
        for row in table.rows
        if row[1].text == "Published"
        for cell in row[2:]
    ]
    (fair,) = (row for row in tables["paper_table2"].rows if row[1].text == "Ours, fair")
    assert [cell.values[""] for cell in fair[2:]] == pytest.approx([92, 90, 92, 90], abs=0.2)
    assert closest["paper_table3"][0]["label"] != MEASURES["auc"].label
