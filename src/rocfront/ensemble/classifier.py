"""The most accurate model: a weighted vote of Boolean rules over simple members."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self, cast

import numpy as np
from joblib import effective_n_jobs
from scipy.optimize import minimize
from scipy.special import expit, softmax
from threadpoolctl import ThreadpoolController

from rocfront.arrays import Booleans, Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.encoding import Encoding
from rocfront.base.model import FittedModel, fitted_model
from rocfront.ensemble.bagging import Grid, Recipe, fit_votes, log_loss
from rocfront.ensemble.members import Members, fit_members
from rocfront.ensemble.votes import Votes
from rocfront.errors import RocfrontError, check_count
from rocfront.roc.candidates import Candidates
from rocfront.seeds import RandomState, generator

# One recipe for each vote of `Members.odds`. Few rows get more bags, coarser thresholds and
# smaller steps.
_FEW_ROWS = 3000
_SMALL = (
    Recipe(bags=10, length=6, cuts=16, rate=0.05, penalty=2.0),
    Recipe(bags=10, length=8, cuts=16, rate=0.08, penalty=1.0),
    Recipe(bags=10, length=3, cuts=8, rate=0.05, penalty=2.0),
)
_LARGE = (
    Recipe(bags=5, length=8, cuts=255, rate=0.1, penalty=2.0),
    Recipe(bags=5, length=10, cuts=255, rate=0.1, penalty=1.0),
    Recipe(bags=5, length=4, cuts=16, rate=0.1, penalty=2.0),
)


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleModel(FittedModel):
    """The members and the weighted rules of a `ROCEnsembleClassifier`. Scores are log-odds."""

    members: Members
    votes: Votes

    def scores(self, matrix: Floats) -> Floats:
        totals = np.empty(len(matrix))
        with _libraries().limit(limits=1, user_api="blas"):
            for rows in self.members.blocks(len(matrix)):
                totals[rows] = self.votes.total(self.members.scores(matrix[rows]))
        return totals

    @cached_property
    def permutation_importances(self) -> list[float]:
        """The mean absolute change in probability on the prototypes when a column is permuted."""
        rows, rng = self.members.prototypes, np.random.default_rng(0)
        before, importances = expit(self.scores(rows)), []
        for j in range(rows.shape[1]):
            shuffled = rows.copy()
            shuffled[:, j] = rng.permutation(rows[:, j])
            importances.append(float(np.abs(expit(self.scores(shuffled)) - before).mean()))
        return importances

    def to_state(self) -> dict[str, Any]:
        return {"members": self.members.to_dict(), "votes": self.votes.to_dict()}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        members = Members.from_dict(state["members"])
        # Scoring a row shows that the parts fit together, before any kernel trusts their shapes.
        width = members.scores(np.full((1, len(encoding.columns)), np.nan)).shape[1]
        return cls(encoding, candidates, members, Votes.from_dict(state["votes"], width))


class ROCEnsembleClassifier(ROCClassifier):
    """A weighted vote of Boolean rules over simple members, which needs no tuning.

    The members are the columns, linear and kernel discriminants, and small evolved trees. A rule
    is a chain of threshold tests on them. Chains are grown in bags, each on the rows that the vote
    still gets wrong. The rows that a bag leaves out decide how many chains to keep, calibrate the
    probabilities and give the operating points.

    Parameters
    ----------
    max_chains : int, default=1000
        The most chains per bag. It bounds time and size; the left-out rows usually stop earlier.
    pos_label : label, optional
        The positive class. Boolean, 0/1 and -1/1 labels need none.
    n_jobs : int, optional
        The number of threads; -1 is one per core. The result does not depend on it.
    random_state : int, Generator or RandomState, optional

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : label
    roc_ : DataFrame
        The `fpr` and `tpr` of the hull, from each training row's out-of-bag score.
    feature_importances_ : ndarray of shape (n_features_in_,)
        How far shuffling each column moves the predicted probability, as shares of 1.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from rocfront import ROCEnsembleClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = ROCEnsembleClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.operating_point(max_fpr=0.05).fpr <= 0.05
    True
    """

    _model_type = EnsembleModel

    def __init__(
        self,
        *,
        max_chains: int = 1000,
        pos_label: Any = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.max_chains = max_chains
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Floats:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        second = expit(self.decision_function(X))
        return np.column_stack([1 - second, second])

    @property
    def feature_importances_(self) -> Floats:
        """Computed on first use, from the training rows that the model keeps as prototypes."""
        importances = cast(EnsembleModel, fitted_model(self)).permutation_importances
        return np.array(importances) / (sum(importances) or 1.0)

    def _fit(self, matrix: Floats, y: Booleans, encoding: Encoding) -> EnsembleModel:
        max_chains, rng = (
            check_count("max_chains", self.max_chains, 1),
            generator(self.random_state),
        )
        if self.n_jobs is not None and (
            not isinstance(self.n_jobs, int | np.integer) or self.n_jobs == 0
        ):
            raise RocfrontError(f"n_jobs is {self.n_jobs!r}. Give a number of threads, or -1.")
        threads = effective_n_jobs(self.n_jobs)
        recipes, levels = (_SMALL, 64) if len(y) < _FEW_ROWS else (_LARGE, 255)
        with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
            members, scores = fit_members(matrix, y, encoding.columns, rng)
            grid, map_ = Grid.of(scores, y, levels), pool.map if threads > 1 else map
            fits = [
                fit_votes(grid, y, odds, len(members.views), recipe, max_chains, rng, map_)
                for odds, recipe in zip(members.odds(), recipes, strict=True)
            ]
            totals = np.array([left_out for _, left_out in fits])
            shares = _blend(totals, y)
            unseen = shares @ totals
            slope, offset = _calibrate(unseen, y)
        mixed = Votes.mixed([votes for votes, _ in fits], slope * shares, offset)
        candidates = Candidates.from_scores(slope * unseen + offset, y, "out-of-bag training rows")
        return EnsembleModel(encoding, candidates, members, mixed)


def _blend(totals: Floats, y: Booleans) -> Floats:
    """Return the three votes' shares: a mean over all mixtures, weighted by tempered likelihood."""
    mixtures = np.array([(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]) / 10
    losses = np.array([log_loss(mixture @ totals, y) for mixture in mixtures])
    return softmax(-losses / 2) @ mixtures


def _calibrate(totals: Floats, y: Booleans) -> tuple[float, float]:
    """Return Platt's slope and offset. A weak prior keeps the slope near 1 on few rows."""
    centre = totals.mean()

    def loss(point: Floats) -> tuple[float, Floats]:
        slope, level = point
        calibrated = slope * (totals - centre) + level
        error = expit(calibrated) - y
        gradient = [error @ (totals - centre) + 4 * (slope - 1), error.sum()]
        return (log_loss(calibrated, y) + 2 * (slope - 1) ** 2) / len(y), np.array(gradient) / len(
            y
        )

    slope, level = minimize(loss, [1.0, centre], jac=True, bounds=[(0.1, None), (None, None)]).x
    return float(slope), float(level - slope * centre)


@cache
def _libraries() -> ThreadpoolController:
    """The loaded BLAS, which is held to one thread because its sums depend on their number."""
    return ThreadpoolController()
