"""The fitted model of `ROCEnsembleClassifier`: prediction, importances and the saved form."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit

from rocfront.arrays import Floats
from rocfront.core.model import Encoding, FittedModel
from rocfront.core.privacy import pooled_as_unseen
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.forest import Forest
from rocfront.ensemble.members import Members
from rocfront.ensemble.predictor import EnsemblePredictor
from rocfront.roc.candidates import Candidates

# The importances of a very wide table come from fewer rows.
_MAX_PERMUTED_CELLS, _MIN_PERMUTED_ROWS = 500_000, 64


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleModel(FittedModel):
    """The members, weighted rules and forest of a `ROCEnsembleClassifier`. Scores are log-odds."""

    kind = "roc-ensemble-classifier"

    members: Members
    rules: AdditiveRuleModel
    forest: Forest
    saved_importances: list[float] = field(default_factory=list)
    _predictor: EnsemblePredictor = field(init=False)

    def __post_init__(self) -> None:
        predictor = EnsemblePredictor(self.members, self.rules, self.forest)
        object.__setattr__(self, "_predictor", predictor)

    def scores(self, matrix: Floats) -> Floats:
        return self._predictor.log_odds(pooled_as_unseen(matrix, self.encoding.columns))

    def scores_replacing(self, matrix: Floats, others: Floats) -> Floats:
        matrix, others = (pooled_as_unseen(one, self.encoding.columns) for one in (matrix, others))
        return self._predictor.log_odds_replacing(matrix, others)

    @cached_property
    def permutation_importances(self) -> list[float]:
        """The mean absolute change in probability of some rows when a column is permuted."""
        rows, rng = self.members.probes, np.random.default_rng(0)
        if rows is None:
            return self.saved_importances
        permuted = np.column_stack([rng.permutation(column) for column in rows.T])
        count = min(len(rows), max(_MIN_PERMUTED_ROWS, _MAX_PERMUTED_CELLS // rows.shape[1]))
        kept = np.arange(count) * len(rows) // count
        before = expit(self.scores(rows[kept]))[:, None]
        after = expit(self.scores_replacing(rows[kept], permuted[kept]))
        return np.abs(after - before).mean(axis=0).tolist()

    def to_state(self) -> dict[str, Any]:
        forest = {"forest": self.forest.to_dict()} if len(self.forest.sizes) else {}
        parts = {"members": self.members.to_dict(), "votes": self.rules.to_dict()}
        return parts | forest | {"importances": self.permutation_importances}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        members = Members.from_dict(state["members"])
        # Scoring a row shows that the parts fit together, before any kernel trusts their shapes.
        n_members = members.scores(np.full((1, len(encoding.columns)), np.nan)).shape[1]
        rules = AdditiveRuleModel.from_dict(state["votes"], n_members)
        forest = Forest.from_dict(state["forest"], n_members) if "forest" in state else Forest()
        importances = list(map(float, state.get("importances", ())))
        if members.probes is None and len(importances) != len(encoding.columns):
            raise ValueError("It does not have one importance for each column.")
        return cls(encoding, candidates, members, rules, forest, importances)
