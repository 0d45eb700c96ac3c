"""The analysis of evolved data sets, on sets whose scores and measures are planted."""

import csv

import numpy as np
import pytest
from report_pages import words
from simulated_study import write_report

from rocfront.report.evolved.sets import Evolved

RBF, LINEAR = "rbf_svm", "linear_svm"
CONTENDERS = {
    "matrix": [LINEAR, RBF],
    "titles": {LINEAR: "Linear SVM", RBF: "RBF SVM", "knn": "5-NN"},
    "own_errors": {LINEAR: ["L1"], RBF: []},
}
SEARCH = {"generations": 8, "recombination": 0.5}
SEARCH |= {"n_samples": [20, 60], "n_features": [1, 4], "balance": [0.3, 0.7]}


def planted(**changes):
    """Return twenty sets per group. `changes` gives a protocol other mean accuracies."""
    rng, sets = np.random.default_rng(1), []
    paper = [f"paper_{folds}{end}" for folds in ("fixed", "redrawn") for end in ("", "_longer")]
    protocols = ["strict", "fixed", "redrawn", "unevolved", "shape", "recombination", *paper]
    groups = [(protocol, RBF, [LINEAR]) for protocol in protocols]
    groups += [
        ("strict", LINEAR, [RBF]),
        ("rivals", RBF, [LINEAR, "knn"]),
        ("strict", RBF, ["knn"]),
    ]
    for protocol, favoured, rivals in groups:
        evolved = protocol == "strict"
        means = changes.get(protocol, (0.5, 0.5) if protocol == "unevolved" else (0.8, 0.5))
        for replicate in range(20):
            ours, theirs = np.minimum(rng.normal(means, 0.01), 1).tolist()
            held_out = {RBF: rng.random(), LINEAR: rng.random(), "knn": rng.random()}
            held_out |= {favoured: 1 - ours, "knn": 0.3} | dict.fromkeys(rivals, 1 - theirs)
            training = {LINEAR: rng.normal(5 * (evolved and favoured == RBF)), RBF: 0.0}
            measures = {
                "sees": rng.normal(3 * (evolved and favoured == RBF)),
                "echo": -training[LINEAR],
                "shifts": rng.normal(5 * evolved),
                "wild": (-1) ** replicate * (30 if evolved else 1),
                "same": 0.05,
            }
            sets.append(
                {
                    "protocol": protocol,
                    "favoured": favoured,
                    "rival": rivals[0] if len(rivals) == 1 else "several",
                    "rivals": rivals,
                    "search": SEARCH,
                    "favoured_score": ours,
                    "rival_score": theirs,
                    "gap": ours - theirs,
                    "gap_seen": ours - theirs,
                    "chance": 0.5,
                    "X": [[0.0, 0.0]] * 40,
                    "errors": {"training": training, "held_out": held_out},
                    "complexity": {"lorena": measures, "ho-basu": {"L1": 1 + measures["sees"] / 9}},
                }
            )
    return sets


@pytest.fixture
def analysed(tmp_path):
    def analyse(sets):
        """Return the contrasts, the text of both pages, and the rows of each table."""
        pages = write_report(tmp_path, ["Mine"], ["mine"], draws=False, evolved=(sets, CONTENDERS))
        rows = {
            path.stem: list(csv.DictReader(path.read_text().splitlines()))
            for path in tmp_path.glob("tables/*.csv")
        }
        return Evolved(sets, CONTENDERS).contrasts(), words(" ".join(pages.values())), rows

    return analyse


def test_planted_measures_get_their_verdicts_and_own_errors_are_no_findings(analysed):
    contrasts, prose, rows = analysed(planted())
    reverse = contrasts.query("against == 'reverse'").set_index("measure")
    assert reverse.verdict.to_dict() == {
        "sees": "differs",
        "echo": "differs",
        "L1": "differs",
        "shifts": "blind",
        "wild": "unsettled",
        "same": "constant",
    }
    assert set(contrasts.query("against == 'unevolved' and measure == 'shifts'").verdict) == {
        "differs"
    }
    assert set(reverse.index[reverse.own_error]) == {"echo", "L1"}
    marked = {row["Measure"]: row["Marked by"] for row in rows["own_errors"]}
    assert marked == {"echo (lorena)": "Correlation", "L1 (ho-basu)": "Definition"}
    counts = {row["Measure"]: (row["Tells apart"], row["Own error"]) for row in rows["sensitivity"]}
    assert (counts["sees"], counts["echo"]) == (("1", "0"), ("0", "1"))
    assert "1 of 1 pair of classifiers by sees (lorena)." in prose
    assert "Blind for every pair: shifts (lorena)" in prose
    assert "sets aside 2 of 3" in prose


@pytest.mark.parametrize(
    ("dropped", "expected"),
    [
        (["sees"], "other than their own errors tells them apart is not settled"),
        (["sees", "wild"], "all measures other than their own errors are blind"),
    ],
)
def test_an_open_question_is_not_reported_as_blindness(analysed, dropped, expected):
    sets = planted()
    for one in sets:
        for name in dropped:
            del one["complexity"]["lorena"][name]
    assert expected in analysed(sets)[1]


@pytest.mark.parametrize(
    ("fixed", "redrawn", "expected"),
    [
        ((0.95, 0.5), (0.8, 0.5), "reproduces, whether the folds that score a set are fixed or"),
        ((0.95, 0.7), (0.5, 0.51), "reproduces with fixed folds, and is not settled with the"),
        ((0.5, 0.51), (0.5, 0.51), "Whether this reproduces is not settled."),
    ],
)
def test_figure_1_is_judged_by_the_papers_mutation_alone(analysed, fixed, redrawn, expected):
    sets = planted(paper_fixed_longer=fixed, paper_redrawn_longer=redrawn, fixed=(0.99, 0.5))
    assert expected in analysed(sets)[1]


def test_each_proposal_is_judged_against_its_baseline(analysed):
    # The wide gap of `shape` comes from a rival below chance, which earns nothing.
    sets = planted(shape=(0.7, 0.1), rivals=(0.9, 0.5))
    decided = {row["Proposal"]: row for row in analysed(sets)[2]["proposals"] if row["Verdict"]}
    assert {name: row["Verdict"] for name, row in decided.items()} == {
        "Evolved shape": "Narrows the gap",
        "Recombination": "Not settled",
        "Several rivals": "Widens the gap",
    }
    assert float(decided["Several rivals"]["With it"]) == pytest.approx(40, abs=1)
    assert decided["Several rivals"]["Baseline's rival"] == "The best (5-NN)"


def test_without_proposals_there_is_no_table_of_them(analysed):
    sets = [one for one in planted() if one["protocol"] not in ("shape", "recombination", "rivals")]
    _, prose, rows = analysed(sets)
    assert "proposals for future work" not in prose
    assert "proposals" not in rows


def test_intervals_stay_within_what_is_possible():
    key = ("strict", RBF, LINEAR)
    label = dict(zip(("protocol", "favoured", "rival"), key, strict=True))
    evolved = Evolved([label | {"favoured_score": s, "gap": s} for s in (1.0, 0.6)], CONTENDERS)
    assert evolved.mean(key, "favoured_score") == (80, 0, 100)
    assert evolved.mean(key, "gap") == (80, -100, 100)
