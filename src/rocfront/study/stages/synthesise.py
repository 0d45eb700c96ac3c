"""Evolve data sets on which one classifier beats another, and map both decision boundaries."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone

from rocfront.arrays import Counts, Floats
from rocfront.io.documents import write_json
from rocfront.seeds import derive_seed
from rocfront.study.runner.job import Job
from rocfront.synthesis.datasets import evolve_dataset

_GRID = 100


def run(job: Job) -> None:
    contest = job.settings["contest"]
    pair = [resolve_name(path)(**parameters) for path, parameters in contest["pair"]]
    sets = []
    for replicate in range(contest["replicates"]):
        label = job.wildcards | {"replicate": replicate}
        seed = derive_seed(job.settings["seed"], **label)
        found = evolve_dataset(
            pair[0], pair[1], random_state=seed, progress=False, **contest["search"]
        )
        scores = ("gap", "gap_seen", "favoured_score", "rival_score", "failures")
        sets.append(
            label
            | {name: getattr(found, name) for name in scores}
            | {"X": found.X.tolist(), "y": found.y.tolist()}
        )
        print(f"replicate {replicate}: gap {found.gap:.3f}")
    # The report shows a typical set, not the best one.
    typical = sorted(sets, key=lambda one: one["gap"])[(len(sets) - 1) // 2]
    typical["regions"] = _regions(pair, np.array(typical["X"]), np.array(typical["y"]))
    write_json(job.output("sets"), sets)


def _regions(pair: list[Any], X: Floats, y: Counts) -> dict[str, Any]:
    """Return each classifier's predictions on a square grid, as one string of digits per row."""
    centre, reach = (X.min(axis=0) + X.max(axis=0)) / 2, 0.56 * np.ptp(X, axis=0).max()
    axes = np.linspace(centre - reach, centre + reach, _GRID).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    maps = [clone(estimator).fit(X, y).predict(grid).reshape(_GRID, _GRID) for estimator in pair]
    return {
        "extent": axes[:, [0, -1]].ravel().tolist(),
        "maps": [["".join(map(str, line)) for line in one.tolist()] for one in maps],
    }
