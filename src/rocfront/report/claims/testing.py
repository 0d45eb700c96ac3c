"""Testing every claim under each reading, with a correction for the number of claims."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rocfront.documents import Document
from rocfront.report.claims.verdicts import YES, Verdict, overall
from rocfront.report.intervals import Estimate
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.report.wording import interval, listed, number
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.measures import FAIR, MEASURES, OPTIMISTIC

_Quantity = Callable[[str, float], Estimate]
"""From a measure and a confidence level."""


class Claim(NamedTuple):
    statement: str
    short: str
    """The same as a noun phrase, for the top of the report."""
    quantity: str
    published: str
    ours: _Quantity
    judge: Callable[[Estimate], Verdict]
    measures: Sequence[str] = tuple(MEASURES)
    difference: _Quantity | None = None
    """Ours minus the published value. If there is one, it is what `judge` sees."""
    signed: bool = True
    digits: int = 1
    by_test_labels: bool = False
    """Whether the paper itself lets the test labels pick the points here."""
    central: bool = False
    """Whether the top of the report names it even when it is not settled."""


class Group(NamedTuple):
    """Claims that rest on the same results, and so tend to stand or fall together."""

    title: str
    note: str
    claims: list[Claim]
    judged: bool = True


def corrected_confidence(groups: Iterable[Group]) -> float:
    """Return Bonferroni's level, at which all claims' intervals hold at once under one reading."""
    return 1 - (1 - CONFIDENCE) / max(sum(len(group.claims) for group in groups), 1)


def evaluate_claims(groups: list[Group]) -> list[Document]:
    confidence = corrected_confidence(groups)
    return [
        {
            "title": group.title,
            "note": group.note,
            "judged": group.judged,
            "claims": [_evaluate(claim, confidence, group.judged) for claim in group.claims],
        }
        for group in groups
        if group.claims
    ]


def claims_table(groups: list[Document]) -> Table:
    columns = ["Claim", "Published", "Measure", "Ours", "Verdict"]
    table = Table([*columns, "Ours minus published", "Group", "Overall"])
    for group in groups:
        for claim in group["claims"]:
            for test in claim["tests"]:
                table.add(
                    claim["claim"],
                    claim["published"],
                    test["measure"],
                    estimate_cell(Estimate(*test["estimate"])),
                    test["words"],
                    estimate_cell(Estimate(*test["difference"])) if test["difference"] else Cell(),
                    group["title"],
                    claim["words"],
                )
    return table


def _evaluate(claim: Claim, confidence: float, judged: bool) -> Document:
    tests = [_test(claim, measure, confidence) for measure in claim.measures]
    if not judged:
        aside = Verdict("aside", "No verdict")._asdict()
        tests, verdict = [test | aside for test in tests], Verdict(**aside)
    elif claim.by_test_labels:
        # Each of these readings fits the paper's words, so one that matches is enough.
        outcomes = {test["measure"]: test["outcome"] for test in tests}
        verdict = YES if "yes" in outcomes.values() else overall(outcomes)
    else:
        verdict = overall({t["measure"]: t["outcome"] for t in tests if not t["folded"]})
    # The top of the report must not pass off as general what the fair reading does not show.
    shown = [test for test in tests if not test["folded"]]
    short, agreeing = claim.short, [t["label"] for t in shown if t["outcome"] == verdict.outcome]
    if verdict == YES and any(t["measure"] == FAIR and t["outcome"] != "yes" for t in shown):
        short += f" (only through {listed(agreeing).lower()})"
    return {
        "claim": claim.statement,
        "short": short,
        "central": claim.central,
        "quantity": claim.quantity,
        "published": claim.published,
        "tests": tests,
        **verdict._asdict(),
    }


def _test(claim: Claim, measure: str, confidence: float) -> Document:
    ours = claim.ours(measure, confidence)
    difference = claim.difference and claim.difference(measure, confidence)
    tested = difference or ours
    return {
        "measure": measure,
        "label": MEASURES[measure].label if measure in MEASURES else "",
        "folded": measure in OPTIMISTIC and not claim.by_test_labels,
        "estimate": [round(value, 6) for value in ours],
        "difference": difference and [round(value, 6) for value in difference],
        "value": number(ours.mean, claim.digits, claim.signed),
        "interval": interval(tested, claim.digits, claim.signed or bool(difference)),
        **claim.judge(tested)._asdict(),
    }
