"""Guard evolution against overfitting with an archive that is judged on rows outside fitness."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts
from rocfront.errors import RocfrontError
from rocfront.evolution.nsga2 import Genome, Population
from rocfront.evolution.pareto import Objectives, select


def hold_out(y: Booleans, share: float, rng: np.random.Generator) -> Booleans:
    """Mark a random `share` of each class, but at least one of its rows and never all."""
    held = np.zeros(len(y), np.bool_)
    for name, rows in (("negative", np.flatnonzero(~y)), ("positive", np.flatnonzero(y))):
        if len(rows) < 2:
            raise RocfrontError(
                f"Validation needs 2 rows of each class, and the {name} class has {len(rows)}. "
                "Add rows, or set validation to 0."
            )
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        held[rng.choice(rows, count, replace=False)] = True
    return held


class Archived:
    """A genome that offers each new individual to an archive, which never affects the search.

    The archive, `kept`, is as large as the initial population. NSGA-II selects it on the
    objectives that `validate` gives.
    """

    kept: Population

    def __init__(self, genome: Genome, validate: Callable[[NDArray[Any]], Objectives]) -> None:
        self._genome = genome
        self._validate = validate

    def initial(self, size: int, rng: np.random.Generator) -> Population:
        """Return random individuals, and start the archive with them."""
        first = self._genome.initial(size, rng)
        self._keep(Population(first.individuals, self._validate(first.individuals)), size)
        return first

    def vary(self, brood: Population, rng: np.random.Generator) -> Counts:
        """Vary the brood, and let the children that changed compete with the archive."""
        changed = self._genome.vary(brood, rng)
        if len(changed):
            new = brood.individuals[changed]
            rivals = Population(
                np.concatenate([self.kept.individuals, new]),
                np.concatenate([self.kept.objectives, self._validate(new)]),
            )
            self._keep(rivals, len(self.kept.individuals))
        return changed

    def _keep(self, rivals: Population, size: int) -> None:
        self.kept = rivals.take(select(rivals.objectives, size).chosen)
