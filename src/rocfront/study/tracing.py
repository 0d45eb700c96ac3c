"""Trace one fold in full: every member's curve, the pool's hull, IBC's curve and one rule."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import Document
from rocfront.evolution.pool import Pool
from rocfront.ibc.chains import ChainForest, pool_front
from rocfront.roc import curves
from rocfront.rules.rule import chain_rule
from rocfront.study.data.folds import Fold
from rocfront.study.data.test_labels import held_out_labels
from rocfront.study.measures import points

_MAX_POINTS = 120
_BUDGET = 0.1


def trace_fold(fold: Fold, pool: Pool, hull: ChainForest, fused: ChainForest) -> Document:
    """Return the curves of a pool of trees on a numeric fold, and one of IBC's rules as text."""
    sides = {
        "train": (pool.scores(fold.train), fold.y),
        "test": (pool.scores(fold.test), held_out_labels(fold)),
    }
    trace: Document = {"used": [int(m) for m in fused.members(fused.vertices)]}
    for side, (scores, truth) in sides.items():
        trace[side] = {"members": [_member_curve(column, truth) for column in scores.T]}
        for name, forest in (("hull", hull), ("ibc", fused)):
            counts = points(forest.responses(scores, forest.vertices), truth)
            trace[side][name] = counts | {"auc": curves.area(**counts)}

    trace["test"]["members_hull"] = _members_hull(*sides["test"])

    # The rule is chosen on the training rows: the last vertex within the false-alarm budget.
    position = int(np.flatnonzero(fused.fp[fused.vertices] <= _BUDGET * fused.negatives)[-1])
    node = int(fused.vertices[position])
    tree_names = [f"T{member}" for member in range(len(pool))]
    # A tree's score is never missing, so the text need not say what happens if it is.
    rule = chain_rule(fused.steps(node), tree_names).with_conditions(
        partial(replace, missing=False)
    )
    tested = {condition.column for condition in rule.conditions}
    trace["rule"] = {
        "budget": _BUDGET,
        "position": position,
        "conditions": len(rule.conditions),
        "text": re.sub(r"\d+\.\d+", lambda found: f"{float(found[0]):.4g}", rule.to_text()),
        "members": {
            name: pool.describe(member, fold.names)
            for member, name in enumerate(tree_names)
            if name in tested
        },
    }
    return trace


def _members_hull(scores: Floats, y: Booleans) -> Document:
    """Return the convex hull of every member's curve, whose points these very labels pick."""
    negatives, positives = int((~y).sum()), int(y.sum())
    fp = np.array([0, *range(negatives), negatives])
    tp = np.array([0, *pool_front(scores, y)[0], positives])
    vertices = curves.hull(fp, tp)
    return {
        "fpr": (fp[vertices] / negatives).tolist(),
        "tpr": (tp[vertices] / positives).tolist(),
        "auc": curves.hull_area(fp, tp, negatives, positives),
    }


def _member_curve(scores: Floats, y: Booleans) -> list[list[float]]:
    fp, tp, _ = curves.curve(scores, y)
    shown = np.unique(np.linspace(0, len(fp) - 1, _MAX_POINTS).round().astype(int))
    return np.round([fp[shown] / fp[-1], tp[shown] / tp[-1]], 4).tolist()
