"""The fitted model of `ROCEnsembleClassifier`: prediction, importances and the saved form."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from rocfront.arrays import Floats
from rocfront.base.encoding import Encoding
from rocfront.base.model import FittedModel
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.members import Members
from rocfront.roc.candidates import Candidates


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleModel(FittedModel):
    """The members and the weighted rules of a `ROCEnsembleClassifier`. Scores are log-odds."""

    kind = "roc-ensemble-classifier"

    members: Members
    rules: AdditiveRuleModel

    def scores(self, matrix: Floats) -> Floats:
        log_odds = np.empty(len(matrix))
        with single_threaded_blas():
            for rows in self.members.row_blocks(len(matrix)):
                log_odds[rows] = self.rules.log_odds(self.members.scores(matrix[rows]))
        return log_odds

    @cached_property
    def permutation_importances(self) -> list[float]:
        """The mean absolute change in probability on the prototypes when a column is permuted."""
        rows, rng = self.members.prototypes, np.random.default_rng(0)
        before, importances = expit(self.scores(rows)), []
        for j in range(rows.shape[1]):
            permuted = rows.copy()
            permuted[:, j] = rng.permutation(rows[:, j])
            importances.append(float(np.abs(expit(self.scores(permuted)) - before).mean()))
        return importances

    def to_state(self) -> dict[str, Any]:
        return {"members": self.members.to_dict(), "votes": self.rules.to_dict()}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        members = Members.from_dict(state["members"])
        # Scoring a row shows that the parts fit together, before any kernel trusts their shapes.
        n_members = members.scores(np.full((1, len(encoding.columns)), np.nan)).shape[1]
        return cls(
            encoding, candidates, members, AdditiveRuleModel.from_dict(state["votes"], n_members)
        )


def single_threaded_blas() -> Any:
    """Return a context that limits BLAS to one thread, since its rounding depends on the number."""
    return _threadpools().limit(limits=1, user_api="blas")


@cache
def _threadpools() -> ThreadpoolController:
    return ThreadpoolController()
