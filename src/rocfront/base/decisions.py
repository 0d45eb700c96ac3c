"""An operating point's decisions together with the scores that rank the rows."""

from rocfront.arrays import Booleans, Floats
from rocfront.base.operating_point import OperatingPoint


def decide(point: OperatingPoint, matrix: Floats) -> tuple[Booleans, Floats]:
    """Return where `point` fires, and scores that rise towards the positive class."""
    model = point.model
    scores = model._score(matrix)
    fired = model._fires(matrix, point._choice) if model._is_crisp else scores >= point._choice
    return fired, scores
