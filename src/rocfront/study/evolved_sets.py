"""Evolve data sets on which one classifier beats another, and map both decision boundaries."""

from typing import Any

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.documents import Document
from rocfront.seeds import derive_seed
from rocfront.study.contender_models import build_contender
from rocfront.study.contenders import SEVERAL
from rocfront.synthesis.datasets import evolve_dataset

_GRID = 100


def run_contest(contest: Document, contenders: dict[str, Document], seed: int) -> list[Document]:
    """Return the data set of each replicate. A typical one also gets the decision regions."""
    declared = [contenders[name] for name in (contest["favoured"], *contest["rivals"])]
    favoured, *rivals = map(build_contender, declared)
    sets = [
        _evolve(favoured, rivals, contest, replicate, seed)
        for replicate in range(contest["replicates"])
    ]
    typical = sorted(sets, key=lambda one: one["gap"])[(len(sets) - 1) // 2]
    X, y = np.array(typical["X"]), np.array(typical["y"])
    if X.shape[1] == 2 and len(rivals) == 1:
        regions_seed = derive_seed(seed, regions=contest["protocol"])
        pair = [build_contender(one, regions_seed) for one in declared]
        typical["regions"] = _regions(pair, X, y)
    return sets


def _evolve(
    favoured: Any, rivals: list[Any], contest: Document, replicate: int, seed: int
) -> Document:
    label = {
        "protocol": contest["protocol"],
        "favoured": contest["favoured"],
        "rival": contest["rivals"][0] if len(rivals) == 1 else SEVERAL,
        "replicate": replicate,
    }
    seed = derive_seed(seed, **label)
    found = evolve_dataset(favoured, rivals, random_state=seed, **contest["search"])
    print(f"{' '.join(map(str, label.values()))}: gap {found.gap:.3f}")
    scores = ("gap", "gap_seen", "favoured_score", "rival_score", "chance", "failures")
    return (
        label
        | {"rivals": contest["rivals"], "search": contest["search"]}
        | {name: getattr(found, name) for name in scores}
        | {"X": found.X.tolist(), "y": found.y.tolist()}
    )


def _regions(pair: list[Any], X: Floats, y: Counts) -> dict[str, Any]:
    """Return each classifier's predictions on a square grid, as one string of digits per row."""
    centre, reach = (X.min(axis=0) + X.max(axis=0)) / 2, 0.56 * np.ptp(X, axis=0).max()
    axes = np.linspace(centre - reach, centre + reach, _GRID).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    maps = [estimator.fit(X, y).predict(grid).reshape(_GRID, _GRID) for estimator in pair]
    return {
        "extent": axes[:, [0, -1]].ravel().tolist(),
        "maps": [["".join(map(str, line)) for line in one.tolist()] for one in maps],
    }
