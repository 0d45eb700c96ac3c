"""Intervals, verdicts and sentences, on measurements whose answers are known."""

import csv

import numpy as np
import pytest
from running import ROOT

from rocfront.assessment.intervals import Estimate
from rocfront.io.spreadsheet import csv_text
from rocfront.report import verdicts
from rocfront.report.claims import claims
from rocfront.report.findings import findings
from rocfront.report.results import Results
from rocfront.report.tables import paper_tables
from rocfront.study.config import Config
from rocfront.study.measures import MEASURES
from rocfront.study.methods import METHODS


@pytest.mark.parametrize(
    ("judge", "low", "high", "words"),
    [
        (lambda e: verdicts.matches(e, 90), 89, 91, "Reproduces"),
        (lambda e: verdicts.matches(e, 90), 80, 99, "Fits, but imprecise"),
        (lambda e: verdicts.matches(e, 90), 80, 89, "Ours is lower"),
        (lambda e: verdicts.matches(e, 90), 91, 92, "Ours is higher"),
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


def results_with(ibc):
    """Heart alone, where every pool scores 0.85 and every IBC scores `ibc`."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "dataset": "heart",
            "method": method,
            "repeat": 0,
            "fold": fold,
            "measure": measure,
            "value": (ibc if "IBC" in method else 0.85) + rng.normal(0, 0.002),
        }
        for method in METHODS
        for fold in range(5)
        for measure in [*MEASURES, "train_auc", "passes"]
    ]
    with (ROOT / "data/published.csv").open() as stream:
        published = list(csv.DictReader(stream))
    study = {
        "config": Config().model_dump(),
        "entries": {"heart": {}},
        "published": published,
        "titles": {row["dataset"]: row["dataset"] for row in published},
    }
    return Results({"study": rows, "control": [], "sweep": []}, study)


@pytest.mark.parametrize(
    ("ibc", "level", "gain", "words"),
    [(0.918, "yes", "yes", ["in line with", "helps"]), (0.8, "no", "no", ["below", "lowers AUC"])],
)
def test_claims_and_findings_follow_the_measurements(ibc, level, gain, words):
    results = results_with(ibc)
    judged = {claim["claim"]: claim for claim in claims(results)}
    first = judged["GP-IBC reaches the AUC of Table 1."]
    assert (first["published"], first["tests"][0]["outcome"]) == ("91.8", level)
    assert judged["IBC improves on the pool of trees."]["tests"][0]["outcome"] == gain
    leads = " ".join(finding["lead"] for finding in findings(results, list(judged.values())))
    assert all(word in leads for word in words)


def test_the_tables_hold_every_published_cell():
    results = results_with(0.9)
    shown = [
        (name, row[0].text, row[2].values[""])
        for name, table in paper_tables(results).items()
        for row in table.rows
    ]
    expected = [
        (f"table{r['table']}", r["dataset"], r["percent"]) for r in results.study["published"]
    ]
    assert shown == expected


def test_a_formula_stays_text_in_a_csv_and_a_number_stays_a_number():
    assert csv_text(["=a"], [["@b"], ["-1.5"], [-2], ["-1+A1"]]) == "'=a\n'@b\n-1.5\n-2\n'-1+A1\n"


def test_a_carriage_return_cannot_start_a_new_row():
    assert csv_text(["a", "b"], [["x\r=1+1", "y"]]) == 'a,b\n"x\r=1+1",y\n'
