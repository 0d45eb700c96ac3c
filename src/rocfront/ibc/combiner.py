"""Iterative Boolean Combination of a user's own detectors, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.encoding import Encoding
from rocfront.base.model import CrispModel
from rocfront.errors import RocfrontError, suggest
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import ALWAYS, Ensemble
from rocfront.roc.candidates import Candidates
from rocfront.rules.rule import Rule, chain_rule

_ORDERS = ("auto", "given", "best")


@dataclass(frozen=True, eq=False, repr=False)
class CombinerModel(CrispModel):
    """The chains that a `BooleanCombiner` found. A choice is the index of a chain's last node."""

    ensemble: Ensemble

    def responses(self, matrix: Floats, choices: Sequence[int]) -> Booleans:
        return self.ensemble.responses(matrix, choices)

    def counts(self, matrix: Floats, y: Booleans, choices: Sequence[int]) -> tuple[Counts, Counts]:
        return self.ensemble.counts(matrix, y, choices)

    def rule(self, choice: int) -> Rule:
        if choice <= ALWAYS:
            return Rule.constant(choice == ALWAYS)
        return chain_rule(self.ensemble.steps(choice), self.encoding.columns.names)

    def to_state(self) -> dict[str, Any]:
        return self.ensemble.to_dict()

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        ensemble = Ensemble.from_dict(state)
        if sorted(candidates.choices) != list(range(len(ensemble.nodes))):
            raise RocfrontError("Its operating points are not those of its rules.")
        if max(ensemble.members(), default=0) >= len(encoding.columns):
            raise RocfrontError("A rule tests a column that the model does not have.")
        return cls(encoding, candidates, ensemble)


class BooleanCombiner(ROCClassifier):
    """Fuse detectors' scores with Boolean functions of threshold tests.

    Each column of `X` is one detector: on any scale, in either direction, crisp or continuous.
    Infinite scores are allowed, and the test ``score >= threshold`` is false on a missing one.
    Every operating point is a chain of such tests.

    Parameters
    ----------
    thresholds : int, default 100
        The most thresholds per detector, taken at quantiles of its scores.
    max_steps : int, optional
        The most tests in a chain. Long chains overfit small samples.
    max_passes : int, default 10
        The most passes over the detectors.
    tolerance : float, default 0.001
        Stop after a pass that gains less training AUC than this.
    order : {"auto", "given", "best"}, default "auto"
        The order in which detectors join: that of the columns, or the best first. A chain uses up
        its steps on the early detectors, so "auto" is "best" with `max_steps` and else "given".
    pos_label : label, optional
        The positive class. Boolean, 0/1 and -1/1 labels need none.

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
    >>> scores = pd.DataFrame({"amount": [1, 9, 2, 8, 9, 7], "trust": [5, 6, 1, 2, 1, 0]})
    >>> model = rocfront.BooleanCombiner().fit(scores, [0, 0, 0, 1, 1, 1])
    >>> point = model.operating_point(max_fpr=0.1)
    >>> point.fpr, point.tpr
    (0.0, 1.0)
    >>> point.predict(pd.DataFrame({"amount": [9, 9], "trust": [0, 7]}))
    array([1, 0])
    """

    _takes_scores = True
    _model_type = CombinerModel

    def __init__(
        self,
        thresholds: int = 100,
        *,
        max_steps: int | None = None,
        max_passes: int = 10,
        tolerance: float = 0.001,
        order: str = "auto",
        pos_label: Any = None,
    ) -> None:
        self.thresholds = thresholds
        self.max_steps = max_steps
        self.max_passes = max_passes
        self.tolerance = tolerance
        self.order = order
        self.pos_label = pos_label

    def _fit(self, matrix: Floats, y: Booleans, encoding: Encoding) -> CombinerModel:
        if self.order not in _ORDERS:
            raise RocfrontError(f"order is {self.order!r}. {suggest(self.order, _ORDERS)}")
        members = list(range(matrix.shape[1]))
        if self.order == "best" or (self.order == "auto" and self.max_steps is not None):
            members.sort(key=lambda member: -_merit(matrix[:, member], y))
        found = ibc(
            matrix,
            y,
            thresholds=self.thresholds,
            tolerance=self.tolerance,
            max_passes=self.max_passes,
            max_steps=self.max_steps,
            order=members,
        )
        ids = _depths(found).argsort(kind="stable")
        totals = found.negatives, found.positives
        candidates = Candidates(
            found.fp[ids], found.tp[ids], *totals, "training rows", ids.tolist()
        )
        return CombinerModel(encoding, candidates, found)


def _depths(ensemble: Ensemble) -> Counts:
    depths = [0, 0]
    for node in ensemble.nodes[2:]:
        depths.append(depths[node.parent] + 1)
    return np.array(depths)


def _merit(scores: Floats, y: Booleans) -> float:
    """Return the area below the hull of one detector's tests, plain and negated."""
    negatives, positives = int((~y).sum()), int(y.sum())
    known = ~np.isnan(scores)
    low, high = np.sort(scores[known & ~y]), np.sort(scores[known & y])
    # A vertex takes in the positives down to some score, or else the missing and those up to it.
    ranks = np.arange(len(high) + 1)
    plain = np.append(0, len(low) - low.searchsorted(high)[::-1]), ranks
    negated = (
        negatives - len(low) + np.append(0, low.searchsorted(high, side="right")),
        positives - len(high) + ranks,
    )
    fp, tp = np.concatenate([plain, negated], axis=1)
    kept = (tp * negatives > fp * positives) & np.append(fp[1:] != fp[:-1], True)
    kept[len(high)] = True
    return roc.hull_area(fp[kept], tp[kept], negatives, positives)
