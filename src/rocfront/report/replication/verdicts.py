"""Judging each claim under each measure, with a correction for the number of claims."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rocfront.documents import Document
from rocfront.report.intervals import Estimate
from rocfront.report.table import Cell, Table, estimate_cell
from rocfront.report.wording import number
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.measures import FAIR, MEASURES, OPTIMISTIC

MARGIN = 2.0
"""Points of AUC within which two results count as about the same."""

MAIN_CLAIMS = ["gain", "pool", "level", "overfits", "unevolved", "trees_lead", "hull", "svm"]
"""The keys of the claims that report.html lists."""

_ONLY_UNDER = {FAIR: "Only as a vote", "auc_members_hull": "Only as the pool's hull"}

_Quantity = Callable[[str, float], Estimate]
"""From a measure and a confidence level."""


class Verdict(NamedTuple):
    outcome: str
    """One of yes, no, partly, open, and higher, which is not held against the paper."""
    words: str


YES = Verdict("yes", "Reproduces")
NO = Verdict("no", "Does not reproduce")
DEPENDS = Verdict("partly", "Depends on the measure")
OPEN = Verdict("open", "Not settled")
HIGHER = Verdict("higher", "Ours is higher")


class Claim(NamedTuple):
    statement: str
    quantity: str
    published: str
    ours: _Quantity
    judge: Callable[[Estimate], Verdict]
    measures: Sequence[str] = tuple(MEASURES)
    difference: _Quantity | None = None
    """Ours minus the published value. If there is one, it is what `judge` sees."""
    signed: bool = True
    digits: int = 1
    described: str = "auc"
    """The measure that the paper describes. It decides whether test labels may pick the points."""
    key: str = ""
    """The name by which a page quotes it."""


def matches(difference: Estimate) -> Verdict:
    """Judge ours minus a published value, whose own uncertainty is in the interval."""
    if difference.high < 0:
        return Verdict("no", "Ours is lower")
    if difference.low > 0:
        return HIGHER
    return Verdict("yes", "Consistent") if abs(difference.mean) <= MARGIN else OPEN


def above(found: Estimate, bound: float = 0.0) -> Verdict:
    if found.low > bound:
        return YES
    return NO if found.high < bound else OPEN


def at_most(found: Estimate, bound: float) -> Verdict:
    if found.high <= bound:
        return YES
    return NO if found.low > bound else OPEN


def about_zero(found: Estimate) -> Verdict:
    if found.low >= -MARGIN and found.high <= MARGIN:
        return YES
    return NO if found.low > MARGIN or found.high < -MARGIN else OPEN


def overall(outcomes: dict[str, str]) -> Verdict:
    """Combine the outcomes under several measures. A claim fails only if it fails under each."""
    found = set(outcomes.values())
    if found == {"no"}:
        return NO
    if "no" in found:
        supporting = [measure for measure, outcome in outcomes.items() if outcome == "yes"]
        if len(supporting) == 1 and supporting[0] in _ONLY_UNDER:
            return DEPENDS._replace(words=_ONLY_UNDER[supporting[0]])
        return DEPENDS
    if "yes" in found:
        return YES
    return HIGHER if "higher" in found else OPEN


def corrected_confidence(groups: dict[str, list[Claim]]) -> float:
    """Return Bonferroni's level, at which all claims' intervals hold at once under one measure."""
    count = sum(map(len, groups.values()))
    return 1 - (1 - CONFIDENCE) / max(count, 1)


def evaluate_claims(groups: dict[str, list[Claim]]) -> list[Document]:
    """Return each claim with its overall verdict, and its `tests` by measure."""
    confidence = corrected_confidence(groups)
    return [
        _evaluate(claim, confidence) | {"group": title}
        for title, claims in groups.items()
        for claim in claims
    ]


def findings_table(claims: Iterable[Document]) -> Table:
    """Return the main claims: as published, as the paper describes, and as a vote."""
    by_key = {claim["key"]: claim for claim in claims}
    table = Table(["Claim", "Published", "Ours, as described", "Ours, as a vote", "Verdict"])
    for claim in (by_key[key] for key in MAIN_CLAIMS if key in by_key):
        values: dict[str, float | str] = {"": claim["words"], "under": claim["under"]}
        verdict = Cell(claim["words"], claim["under"], values, mark=claim["outcome"])
        if claim["words"] == _ONLY_UNDER["auc_members_hull"]:
            pools_hull = claim["tests"]["auc_members_hull"]["estimate"].mean
            verdict.detail = number(pools_hull)
            verdict.values["pool's hull"] = pools_hull
        table.add(
            claim["statement"],
            claim["published"],
            _our_cell(claim, claim["described"]),
            _our_cell(claim, FAIR),
            verdict,
        )
    return table


def claims_table(claims: Iterable[Document]) -> Table:
    """Return every claim under every measure."""
    table = Table(
        [
            "Claim",
            "Published",
            "Measure",
            "Ours",
            "Verdict",
            "Ours minus published",
            "Group",
            "Overall",
        ],
        labels=3,
        grouped=True,
        headings=dict.fromkeys(["Published", "Group", "Overall"]),
    )
    for claim in claims:
        detail = f"{claim['quantity']}. Published: {claim['published']}. Overall: {claim['words']}."
        for measure, test in claim["tests"].items():
            label = MEASURES[measure].heading if measure in MEASURES else measure.capitalize()
            table.add(
                Cell(claim["statement"], detail, {"": claim["statement"]}),
                claim["published"],
                Cell(label, values={"": measure}),
                _our_cell(claim, measure),
                Cell(test["words"], values={"": test["words"]}, mark=test["outcome"]),
                estimate_cell(test["difference"], signed=True),
                claim["group"],
                claim["words"],
            )
    return table


def _our_cell(claim: Document, measure: str) -> Cell:
    test = claim["tests"].get(measure)
    return estimate_cell(test and test["estimate"], claim["signed"], claim["digits"])


def _evaluate(claim: Claim, confidence: float) -> Document:
    tests = {}
    for measure in claim.measures:
        ours = claim.ours(measure, confidence)
        difference = claim.difference(measure, confidence) if claim.difference else None
        verdict = claim.judge(difference or ours)
        tests[measure] = {"estimate": ours, "difference": difference, **verdict._asdict()}
    # Only measures of the paper's own kind decide: those in which test labels pick, or do not.
    outcomes = {
        measure: test["outcome"]
        for measure, test in tests.items()
        if (measure in OPTIMISTIC) == (claim.described in OPTIMISTIC)
    }
    verdict = overall(outcomes)
    shown = ("statement", "quantity", "published", "signed", "digits", "described", "key")
    return {name: getattr(claim, name) for name in shown} | {
        "tests": tests,
        "under": _under(tests, claim.described, verdict.outcome),
        **verdict._asdict(),
    }


def _under(tests: Document, described: str, outcome: str) -> str:
    """Name the one of the report's two measures that has the overall outcome, if only one has."""
    shown = {"as described": tests.get(described), "as a vote": tests.get(FAIR)}
    agreeing = [name for name, test in shown.items() if test and test["outcome"] == outcome]
    is_divided = all(shown.values()) and len(agreeing) == 1
    return agreeing[0] if is_divided and outcome in ("yes", "higher") else ""
