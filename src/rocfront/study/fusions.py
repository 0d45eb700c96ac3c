"""A method's own `fusion`, fitted to a pool's scores, and its decisions on the test rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.documents import Document
from rocfront.roc import curves
from rocfront.study.budgets import at_budgets, by_best_point
from rocfront.study.classifiers import for_budgets, own_points, training_hull
from rocfront.study.data.folds import Fold
from rocfront.study.fitting import Fitted, as_frame, fit_to_fold
from rocfront.study.job import Stopwatch

Fused = dict[str, NDArray[Any]]
"""What the measures need.

``train_fp`` and ``train_tp`` are the vertices of the training hull. On the test rows, ``final`` has
a column of decisions for each vertex, ``stored`` one for each rule, and ``at_budgets`` one for each
budget. ``vote`` is a score.
"""


def fuse(
    method: str, declared: Document, choice: Document, fold: Fold, seed: int, watch: Stopwatch
) -> Fused:
    """Fit a fusion to a fold whose columns are the members' scores."""
    fusion = fit_to_fold(method, declared, fold, seed, watch)
    if hasattr(fusion.estimator, "decisions"):
        return _from_rules(fusion, fold, choice["max_fpr"])
    return _from_score(fusion, choice, fold, seed, watch)


def _from_score(fusion: Fitted, choice: Document, fold: Fold, seed: int, watch: Stopwatch) -> Fused:
    """Take the thresholds on the training hull as the rules, and the score itself as the vote."""
    scores = fusion.scores(as_frame(fold.test, fold))
    stored = {"scores": scores, **for_budgets(fusion, choice, fold, seed, watch)}
    hull = training_hull(fusion, fold)
    final = scores[:, None] >= np.array(hull["thresholds"])
    return {
        "train_fp": np.array(hull["train_fp"]),
        "train_tp": np.array(hull["train_tp"]),
        "final": final,
        "stored": final,
        "at_budgets": at_budgets(stored, fold.y, choice["max_fpr"]),
        "vote": scores,
    }


def _from_rules(fusion: Fitted, fold: Fold, budgets: list[float]) -> Fused:
    """Treat the rules as IBC's stored ones, unless the fusion chooses its own for each budget."""
    y = fold.y
    test = as_frame(fold.test, fold)
    trained = fusion.rule_decisions(as_frame(fold.train, fold))
    rules = fusion.rule_decisions(test)
    fp, tp = trained[~y].sum(axis=0), trained[y].sum(axis=0)
    negatives, positives = int((~y).sum()), int(y.sum())
    on_hull = curves.hull(np.append([0, negatives], fp), np.append([0, positives], tp))
    vertices = on_hull[1:-1] - 2
    if hasattr(fusion.estimator, "operating_point"):
        chosen = at_budgets(own_points(fusion, test, budgets, None), y, budgets)
    else:
        chosen = by_best_point(fp, tp, negatives, rules, budgets)
    return {
        "train_fp": fp[vertices],
        "train_tp": tp[vertices],
        "final": rules[:, vertices],
        "stored": rules,
        "at_budgets": chosen,
        "vote": rules.sum(axis=1).astype(np.float64),
    }
