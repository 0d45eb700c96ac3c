"""The fitted model of `ScorecardClassifier`: prediction, reasons, exports and the saved form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from rocfront.arrays import Floats
from rocfront.core.contributions import Part
from rocfront.core.model import Encoding, FittedModel
from rocfront.core.reasons import Explainer, score_explainer
from rocfront.roc.candidates import Candidates
from rocfront.rules.export import Exportable
from rocfront.rules.expressions import RuleSum, Score, WeightedRule, rules_of, term_in_tree
from rocfront.rules.rule import check_encoded, read_condition, write_condition
from rocfront.rules.text import TextPrinter
from rocfront.saved_values import read_float, read_integer, read_list
from rocfront.schema.schema import Schema

MAX_POINTS = 9
"""The most points that one item is worth."""

_TOTALS_PER_LINE = 10


class Scorecard(NamedTuple):
    """Rules of one condition each. A total has the log-odds ``intercept + scale * total``."""

    items: tuple[WeightedRule, ...]
    intercept: float
    scale: float

    def totals(self, matrix: Floats) -> Floats:
        """Return the total points of each encoded row."""
        return RuleSum(0, self.items).points(lambda j: matrix[:, j], len(matrix))

    def log_odds(self, totals: Floats) -> Floats:
        """Return the log-odds of some totals."""
        return self.intercept + self.scale * totals

    def all_totals(self) -> Floats:
        """Return every total that some of the items add up to, in ascending order."""
        totals = np.zeros(1)
        for item in self.items:
            totals = np.union1d(totals, totals + item.points)
        return totals

    def risks(self) -> Floats:
        """Return the probability of the positive class at each of `all_totals`."""
        return expit(self.log_odds(self.all_totals()))

    def columns(self) -> tuple[int, ...]:
        """Return the positions of the columns that it reads, sorted."""
        return RuleSum(0, self.items).columns()

    def in_tree(self, columns: Schema) -> tuple[WeightedRule, ...]:
        """Return the items with the names and the categories of these columns."""
        return tuple(rules_of(term_in_tree(item, columns))[0] for item in self.items)

    def conditions_text(self, columns: Schema) -> list[str]:
        """Return the condition of each item for a reader."""
        return [TextPrinter().test(item.conditions[0]) for item in self.in_tree(columns)]


@dataclass(frozen=True, eq=False, repr=False)
class ScorecardModel(FittedModel):
    """The scorecard that a `ScorecardClassifier` found. Scores are log-odds."""

    kind = "scorecard"
    length_option = "max_items"

    card: Scorecard

    def scores(self, matrix: Floats) -> Floats:
        return self.card.log_odds(self.card.totals(matrix))

    def used_columns(self, choices: Sequence[Any]) -> tuple[int, ...]:
        return self.card.columns()

    def parts(self) -> list[Part]:
        cards = [self.card._replace(items=(item,)) for item in self.card.items]
        return [Part(card.totals, card.columns(), card.scale) for card in cards]

    def rule(self, choice: float) -> "ScorecardExport":
        # The log-odds rise with the total, so this is the lowest total that reaches the threshold.
        totals = self.card.all_totals()
        least = totals[self.card.log_odds(totals) >= choice].min(initial=totals[-1] + 1)
        return ScorecardExport(self.card, self.encoding.columns, int(least), self._prevalence)

    def score_export(self, prevalence: float | None) -> Exportable:
        total = ScorecardExport(self.card, self.encoding.columns, None, self._prevalence)
        return total.at_prevalence(prevalence)

    @property
    def _prevalence(self) -> float:
        return self.candidates.positives / (self.candidates.positives + self.candidates.negatives)

    def explainer(self, choice: Any, limit: int | None) -> Explainer:
        def points(matrix: Floats) -> Floats:
            return self.contributions(matrix) / self.card.scale

        columns, typical = self.encoding.columns, self.encoding.typical_row
        return score_explainer(points, columns, typical, limit or len(self.card.items), decimals=0)

    def to_state(self) -> dict[str, Any]:
        items = [
            write_condition(item.conditions[0]) | {"points": item.points}
            for item in self.card.items
        ]
        return {"items": items, "intercept": self.card.intercept, "scale": self.card.scale}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        items = []
        for saved in read_list(state["items"], "items"):
            condition = read_condition(saved)
            check_encoded(condition, encoding.columns)
            points = read_integer(saved["points"], "points", 1, MAX_POINTS + 1)
            items.append(WeightedRule((condition,), points))
        intercept = read_float(state["intercept"], "intercept")
        scale = read_float(state["scale"], "scale", math.ulp(0))
        return cls(encoding, candidates, Scorecard(tuple(items), intercept, scale))


@dataclass(frozen=True)
class ScorecardExport(Exportable):
    """Whether a row's total reaches `least` or, if that is None, the total.

    The risks of `card` hold where the share of positives is `prevalence`.
    """

    card: Scorecard
    columns: Schema
    least: int | None
    prevalence: float

    def tree(self, columns: Schema | None) -> Score:
        """Return the sum of the points on its own columns."""
        return Score(RuleSum(0, self.card.in_tree(self.columns)), self.least, is_total=True)

    def at_prevalence(self, prevalence: float | None) -> Self:
        if prevalence is None:
            return self
        intercept = self.card.intercept + logit(prevalence) - logit(self.prevalence)
        return replace(self, card=self.card._replace(intercept=intercept), prevalence=prevalence)

    def to_text(self, columns: Schema | None = None) -> str:
        """Return the table of points, and that of each total's risk."""
        if self.least is None:
            lines = ["the total is the sum of the points of the lines that hold:"]
        else:
            lines = [f"the points of the lines that hold add up to at least {self.least}:"]
        lines.append("  Points  Condition")
        conditions = self.card.conditions_text(self.columns)
        for item, condition in zip(self.card.items, conditions, strict=True):
            lines.append(f"  {item.points:>6}  {condition}")
        lines.append("A missing value earns points only on a line that says so.")
        lines.append(f"The risk of each total, where {_percent(self.prevalence)}% are positive:")
        totals, risks = self.card.all_totals(), self.card.risks()
        for start in range(0, len(totals), _TOTALS_PER_LINE):
            part = slice(start, start + _TOTALS_PER_LINE)
            lines.append("  Total " + "".join(f"{total:>6.0f}" for total in totals[part]))
            lines.append("  Risk %" + "".join(f"{_percent(risk):>6}" for risk in risks[part]))
        return "\n".join(lines)


def _percent(share: float) -> str:
    """Return a share in per cent, which is never rounded to 0 or 100."""
    if share < 0.0001:
        return "<0.01"
    if share > 0.999:
        return ">99.9"
    return f"{100 * share:.{2 if share < 0.01 else 1}f}"
