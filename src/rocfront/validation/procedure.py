"""The procedure that is cross-validated: an estimator, and the goal of its operating point."""

from dataclasses import dataclass
from typing import Any, Literal

from rocfront.core.classifier import ROCClassifier
from rocfront.ensemble.classifier import ROCEnsembleClassifier
from rocfront.ibc.combiner import BooleanCombiner
from rocfront.rule_search.classifier import BooleanRuleClassifier
from rocfront.validation.goal import Goal


@dataclass(frozen=True)
class Procedure:
    """Which estimator to fit, and how to select its operating point.

    Attributes
    ----------
    model : {"ensemble", "rule", "combiner"}
        `ROCEnsembleClassifier`, `BooleanRuleClassifier` or `BooleanCombiner`.
    max_conditions : int or None
        The rule's `max_conditions`, or the combiner's `max_steps`. None keeps their defaults.
    goal : Goal
        With a `confidence`, or with a limit on rows that have times, every fit holds out a
        calibration set.
    seed : int
        Seeds the partitions and the estimator.
    monotonic_cst : dict or None
        The monotonic constraints of the rule or the ensemble, by column name.
    max_rules : int or None
        Makes the ensemble a compact one.
    independent : bool
        Whether every row counts as an observation of its own, even if it equals another.
    """

    model: Literal["ensemble", "rule", "combiner"] = "ensemble"
    max_conditions: int | None = None
    goal: Goal = Goal()  # noqa: RUF009
    seed: int = 0
    monotonic_cst: dict[str, int] | None = None
    max_rules: int | None = None
    independent: bool = False

    @property
    def numeric_only(self) -> bool:
        """Whether the estimator refuses categorical features."""
        return self.model == "combiner"

    @property
    def has_rule(self) -> bool:
        """Whether the operating point is a Boolean rule, and not a threshold on a score."""
        return self.model != "ensemble"

    def make_estimator(self, pos_label: Any) -> ROCClassifier:
        """Return the unfitted estimator."""
        if self.model == "combiner":
            return BooleanCombiner(max_steps=self.max_conditions, pos_label=pos_label)
        parameters = {"pos_label": pos_label, "random_state": self.seed}
        parameters["monotonic_cst"] = self.monotonic_cst
        if self.model == "ensemble":
            return ROCEnsembleClassifier(max_rules=self.max_rules, **parameters)
        if self.max_conditions is not None:
            parameters["max_conditions"] = self.max_conditions
        return BooleanRuleClassifier(**parameters)
