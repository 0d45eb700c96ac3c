"""The operating points that a model offers, and the choice of one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront import roc
from rocfront.roc import Counts, Floats, Labels


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every operating point that a model can really take.

    They must include the point that never fires and the one that always does. Of points with equal
    counts the first is chosen, so put the simplest first.

    Attributes
    ----------
    fp, tp : ndarray of shape (candidates,)
        False and true positives.
    negatives, positives : int
        The rows of each class that they were counted on.
    estimated_on : str
        Which rows those were, as in "training rows".
    choices : list
        What the model needs to take each point: a threshold, which may be infinite, or any value
        that comes back unchanged from JSON, such as a rule's number.
    """

    fp: Counts
    tp: Counts
    negatives: int
    positives: int
    estimated_on: str
    choices: list[Any]

    @classmethod
    def from_scores(cls, scores: Floats, y: Labels, estimated_on: str) -> Self:
        """Return the rules `score >= threshold` that no other one beats, and both corners.

        Rows whose score is NaN are left out.
        """
        known = ~np.isnan(scores)
        fp, tp, thresholds = roc.curve(scores[known], y[known])
        thresholds[-1] = -np.inf
        keep = np.append(True, np.diff(tp) > 0) & np.append(np.diff(fp) > 0, True)
        keep[[0, -1]] = True
        choices = thresholds[keep].tolist()
        return cls(fp[keep], tp[keep], int(fp[-1]), int(tp[-1]), estimated_on, choices)

    @property
    def fpr(self) -> Floats:
        """The false positive rates."""
        return self.fp / self.negatives

    @property
    def tpr(self) -> Floats:
        """The true positive rates."""
        return self.tp / self.positives

    def vertices(self) -> Counts:
        """Return the positions of the hull's vertices, from left to right."""
        return roc.hull(self.fp, self.tp)

    def most_balanced(self) -> int:
        """Return the position of the vertex with the best balanced accuracy; the left of equals."""
        vertices = self.vertices()
        gain = self.tp[vertices] * self.negatives - self.fp[vertices] * self.positives
        return int(vertices[gain.argmax()])
