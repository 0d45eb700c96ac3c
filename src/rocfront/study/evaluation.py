"""Counting the test errors of what the other stages stored. Nothing is chosen here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import Document
from rocfront.ibc.chains import ChainForest
from rocfront.study.budgets import at_budgets, by_best_point
from rocfront.study.data.folds import Fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import curve_points, point_sets, points, with_totals

# A certain and wrong prediction costs as much as one with this probability.
_LEAST_PROBABILITY = 1e-7


def evaluate_fusion(
    stored: Document, fusion: str, fold: Fold, train: Floats, test: Floats, budgets: list[float]
) -> Document:
    """Return the points of a pool's "hull" or "ibc", given the members' scores on the fold."""
    truth = held_out_labels(fold)
    forest = ChainForest.from_dict(stored["ensemble"])
    rules = forest.responses(test, forest.stored)
    final = forest.responses(test, forest.vertices)
    fp, tp = forest.fp[forest.stored], forest.tp[forest.stored]
    record = {
        "label": stored["label"],
        "train": points(forest.responses(train, forest.vertices), fold.y),
        **point_sets(truth, final, rules if fusion == "ibc" else None, test),
        "at_budgets": points(by_best_point(fp, tp, forest.negatives, rules, budgets), truth),
        "members": len(forest.members(forest.vertices)),
    }
    if fusion == "ibc":
        record["passes"] = len(forest.history)
    return record


def evaluate_fused(fused: Mapping[str, Any], fold: Fold, test: Floats) -> Document:
    """Return the points of a method's own fusion. `test` has the members' scores."""
    truth = held_out_labels(fold)
    return {
        "train": with_totals(fused["train_fp"].tolist(), fused["train_tp"].tolist(), fold.y),
        **point_sets(truth, fused["final"], fused["stored"], test),
        # A fusion into a score is its own vote, which is finer than the count of its rules.
        "vote": curve_points(fused["vote"], truth),
        "at_budgets": points(fused["at_budgets"], truth),
    }


def evaluate_svms(stored: Document, fold: Fold, budgets: list[float]) -> Document:
    """Return the points of SVM-P's machines, each of which is one point."""
    truth = held_out_labels(fold)
    scores = np.array(stored["scores"])
    fires = scores > 0
    judged = stored["judged"]
    chosen = by_best_point(judged["fp"], judged["tp"], judged["negatives"], fires, budgets)
    return {
        "label": stored["label"],
        **point_sets(truth, fires[:, stored["vertices"]], fires, scores),
        "at_budgets": points(chosen, truth),
    }


def evaluate_classifier(stored: Document, fold: Fold, budgets: list[float]) -> Document:
    """Return the points of a classifier, from what `fit_classifier` stored."""
    truth = held_out_labels(fold)
    scores = np.array(stored["scores"])
    record = {
        "label": stored["label"],
        "final": curve_points(scores, truth),
        "at_budgets": points(at_budgets(stored, fold.y, budgets), truth),
    }
    if "decisions" in stored:
        right = np.array(stored["decisions"]) == truth
        record["balanced_accuracy"] = (right[truth].mean() + right[~truth].mean()) / 2
    if "probabilities" in stored:
        record["log_loss"] = _log_loss(np.array(stored["probabilities"]), truth)
    if "rule" in stored:
        record["rule"] = stored["rule"] | points(np.array(stored["fires"])[:, None], truth)
    if "thresholds" in stored:
        # The model as a pool of one member, to see what each measure makes of a known AUC.
        decisions = scores[:, None] >= np.array(stored["thresholds"])
        record["as_points"] = point_sets(truth, decisions, decisions, scores[:, None])
    return record


def _log_loss(probabilities: Floats, y: Booleans) -> float:
    """Return the mean loss, rounded because the logarithm depends on the processor."""
    of_truth = np.where(y, probabilities, 1 - probabilities).clip(_LEAST_PROBABILITY, 1)
    return round(0.0 - float(np.log(of_truth).mean()), 4)
