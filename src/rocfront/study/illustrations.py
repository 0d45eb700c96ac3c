"""Small synthetic examples that explain the method, computed by the study's own code."""

from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.documents import Document
from rocfront.evolution import pareto
from rocfront.evolution.members import LinearScorers
from rocfront.evolution.roc_bins import RocBins
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import pool_hull
from rocfront.roc import curves


def illustrations(ibc_settings: dict[str, Any]) -> Document:
    """Return the data of the paper's Figures 1 to 4."""
    return {
        "equal_auc": _equal_auc(),
        "dominance": _dominance(),
        "bins": _binned(),
        "combination": _combination(ibc_settings),
    }


def _equal_auc() -> list[Document]:
    scores, y = _detectors(400, [(1.7, 2.2)])
    # Swapping the classes and the direction mirrors a curve, and keeps its area.
    return [_curve(scores[:, 0], y), _curve(-scores[:, 0], ~y)]


def _dominance() -> Document:
    scores, y = _detectors(200, [(2.6, 2.6), (1.1, 0.4), (1.3, 1.0), (0.5, 1.0)])
    bins = _bins(scores, y)
    best = pareto.fronts(bins, 1)[0].tolist()
    return {
        "curves": [_curve(s, y) | {"dominated": i not in best} for i, s in enumerate(scores.T)],
        "front": (bins.max(axis=0) / y.sum()).tolist(),
    }


def _binned() -> Document:
    scores, y = _detectors(15, [(1.2, 1.0)], positives=60)
    return {"curve": _curve(scores[:, 0], y), "bins": (_bins(scores, y)[0] / y.sum()).tolist()}


def _combination(settings: dict[str, Any]) -> Document:
    """Two kinds of positives, each of which only one of two detectors sees."""
    y = np.arange(400) >= 200
    scores = np.random.default_rng(0).normal(size=(400, 2))
    scores[200:300, 0] += 2.6
    scores[300:, 1] += 2.6
    found = {"hull": pool_hull(scores, y), "ibc": ibc(scores, y, **settings | {"max_passes": 1})}
    return {
        "curves": [_curve(column, y) for column in scores.T],
        **{
            name: {
                "fpr": (forest.fp[forest.vertices] / forest.negatives).tolist(),
                "tpr": (forest.tp[forest.vertices] / forest.positives).tolist(),
                "auc": forest.history[-1],
            }
            for name, forest in found.items()
        },
    }


def _detectors(
    negatives: int, shapes: list[tuple[float, float]], positives: int | None = None
) -> tuple[Floats, Booleans]:
    """Score negatives by N(0, 1), and positives by a normal distribution for each (mean, SD)."""
    y = np.arange(negatives + (positives or negatives)) >= negatives
    noise = np.random.default_rng(0).normal(size=(len(y), 1))
    mean, deviation = np.array(shapes).T
    return np.where(y[:, None], mean + deviation * noise, noise), y


def _bins(scores: Floats, y: Booleans) -> pareto.Objectives:
    members = scores.shape[1]
    return RocBins(scores, y).evaluate(LinearScorers(np.eye(members), np.zeros(members)))


def _curve(scores: Floats, y: Booleans) -> Document:
    fp, tp, _ = curves.curve(scores, y)
    return {
        "fpr": (fp / fp[-1]).tolist(),
        "tpr": (tp / tp[-1]).tolist(),
        "auc": curves.auc(scores, y),
    }
