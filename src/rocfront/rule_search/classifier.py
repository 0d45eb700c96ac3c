"""Short rules on a user's own columns, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.encoding import Encoding
from rocfront.base.model import CrispModel
from rocfront.errors import RocfrontError, check_count
from rocfront.roc.candidates import Candidates
from rocfront.rule_search.search import Found, responses, search
from rocfront.rules.conditions import Condition, Step
from rocfront.rules.rule import Rule
from rocfront.seeds import RandomState, generator


@dataclass(frozen=True, eq=False, repr=False)
class RuleModel(CrispModel):
    """The rules that a `BooleanRuleClassifier` found, and the index of the default one."""

    rules: Found | list[Rule]
    balanced: int

    def default_choice(self) -> int:
        return self.balanced

    def responses(self, matrix: Floats, choices: Sequence[int]) -> Booleans:
        return responses([self.rules[choice] for choice in choices], matrix)

    def rule(self, choice: int) -> Rule:
        rule = self.rules[choice]
        steps = (Step(s.operator, tuple(map(self._named, s.conditions))) for s in rule.steps)
        return Rule(rule.start, tuple(steps))

    def _named(self, condition: Condition) -> Condition:
        known = self.encoding.columns.categories[condition.column] or ()
        categories = tuple(known[code] for code in condition.categories)
        return replace(
            condition, column=self.encoding.columns.names[condition.column], categories=categories
        )

    def to_state(self) -> dict[str, Any]:
        rules = [self.rules[choice].to_dict() for choice in self.candidates.choices]
        return {"rules": rules, "balanced": self.balanced}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        rules = [Rule.from_dict(saved) for saved in state["rules"]]
        balanced = check_count("The default rule", state["balanced"], 0)
        if candidates.choices != list(range(len(rules))) or balanced >= len(rules):
            raise RocfrontError("Its operating points are not those of its rules.")
        for condition in {c for rule in rules for step in rule.steps for c in step.conditions}:
            known = encoding.columns.categories[check_count("A column", condition.column, 0)]
            if (known is None) == (condition.threshold is None) or any(
                check_count("A category", code, 0) >= len(known or ())
                for code in condition.categories
            ):
                raise RocfrontError("A rule does not fit the column that it tests.")
        return cls(encoding, candidates, rules, balanced)


class BooleanRuleClassifier(ROCClassifier):
    """A short and/or rule on the table's own columns for every operating point.

    A condition is a threshold on a number or a set of categories, and says whether a missing value
    passes. `predict` uses the rule that is expected to have the best balanced accuracy on new rows.

    Parameters
    ----------
    max_conditions : int, default 5
        The most conditions in a rule. Those that gain too little are left out, and no rule has more
        than 32.
    pos_label : label, optional
        The positive class. Boolean, 0/1 and -1/1 labels need none.
    random_state : int, Generator, RandomState or None, default 0
        Seeds the resampling that smooths the labels. By default, equal data give equal rules.

    Attributes
    ----------
    roc_ : DataFrame
        The `fpr` and `tpr` of the hull's vertices on the training rows.
    classes_ : ndarray of shape (2,)
        The labels, sorted. `decision_function` rises towards ``classes_[1]``.
    pos_label_ : label
        The positive class of every curve, rule and operating point.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only after a fit on a data frame whose column names are all text.

    Examples
    --------
    >>> import pandas as pd, rocfront
    >>> jobs = ["admin", "driver", "nurse", "retired", "student"]
    >>> X = pd.DataFrame([(age, job) for age in range(20, 70) for job in jobs])
    >>> X.columns = ["age", "job"]
    >>> y = (X["age"] >= 38) & X["job"].isin(["admin", "retired"])
    >>> model = rocfront.BooleanRuleClassifier(max_conditions=3).fit(X, y)
    >>> model.operating_point(max_fpr=0.05).to_text()
    'job in {admin, retired} and age >= 38'
    """

    _model_type = RuleModel

    def __init__(
        self, max_conditions: int = 5, *, pos_label: Any = None, random_state: RandomState = 0
    ) -> None:
        self.max_conditions = max_conditions
        self.pos_label = pos_label
        self.random_state = random_state

    def _fit(self, matrix: Floats, y: Booleans, encoding: Encoding) -> RuleModel:
        limit = check_count("max_conditions", self.max_conditions, 1)
        ordered = np.array([known is None for known in encoding.columns.categories])
        front = search(matrix, y, ordered, limit, generator(self.random_state))
        totals, choices = (int(front.fp[1]), int(front.tp[1])), list(range(len(front.rules)))
        candidates = Candidates(front.fp, front.tp, *totals, "training rows", choices)
        return RuleModel(encoding, candidates, front.rules, front.balanced)
