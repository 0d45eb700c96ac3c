"""SVM-P (Chatelain et al. 2010): NSGA-II over an RBF SVM's two class costs and its gamma.

Each machine is one ROC point. It is fitted on part of the training fold and validated on the rest.
"""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.distances import squared_distances
from rocfront.documents import Document
from rocfront.evolution.ablations import validation_mask
from rocfront.evolution.preprocessing import Scaling
from rocfront.evolution.vector_genome import evolve_vectors
from rocfront.roc import curves
from rocfront.seeds import proportional_sample
from rocfront.study import rbf
from rocfront.study.data.folds import Fold

# Powers of ten: C for the negatives, C for the positives, and gamma times the number of columns.
_LOW, _HIGH = np.array([-2.0, -2.0, -2.0]), np.array([2.0, 2.0, 1.0])
_LN_10 = 2.302585092994046
# Crossover calls the C library's `pow`, so a gene's last digits depend on the processor.
_GENE_DECIMALS = 4


def evolve_svms(fold: Fold, search: Document, preprocessing: Document, seed: int) -> Document:
    """Return the counts of a numeric fold's final machines, and their scores on its test rows."""
    scaling = Scaling.fit(fold.train, **preprocessing)
    train = scaling.transform(fold.train)
    step = rbf.grid_step(train)
    train = rbf.on_grid(train, step)
    test = rbf.on_grid(scaling.transform(fold.test), step)
    front = _evolve_machines(train, fold.y, fold.groups, np.random.default_rng(seed), **search)
    scores = decisions(front.pop("machines"), train, test)
    return front | {"scores": scores.tolist()}


def decisions(machines: list[Document], train: Floats, X: Floats) -> Floats:
    """Return each machine's decision function. Its support vectors are rows of `train`."""
    used = np.unique(np.concatenate([machine["rows"] for machine in machines]))
    machines = [machine | {"rows": used.searchsorted(machine["rows"])} for machine in machines]
    blocks = []
    for block in np.array_split(X, 1 + len(X) // 2000):
        distances = squared_distances(train[used], block)
        blocks.append(np.column_stack([rbf.decision(machine, distances) for machine in machines]))
    return np.concatenate(blocks)


def _evolve_machines(
    X: Floats,
    y: Booleans,
    groups: Counts | None,
    rng: np.random.Generator,
    population: int,
    generations: int,
    holdout: float,
    max_rows: int,
) -> Document:
    sample = proportional_sample(y, max_rows, rng, min_minority=2)
    held_out = validation_mask(y[sample], holdout, rng, None if groups is None else groups[sample])
    train, validation = sample[~held_out], sample[held_out]
    within, across = (squared_distances(X[train], X[rows]) for rows in (train, validation))
    truth = y[validation]
    negatives, positives = int((~truth).sum()), int(truth.sum())
    cache: dict[tuple[float, ...], tuple[Document, int, int]] = {}

    def fitted(parameters: tuple[float, ...]) -> tuple[Document, int, int]:
        if parameters not in cache:
            c_negative, c_positive, gamma = parameters
            machine = rbf.fit_machine(within, y[train], gamma / X.shape[1], c_negative, c_positive)
            fires = rbf.decision(machine, across) > 0
            cache[parameters] = machine, int(fires[~truth].sum()), int(fires[truth].sum())
        return cache[parameters]

    def evaluate(genes: Floats) -> Counts:
        counts = [(negatives - fp, tp) for _, fp, tp in map(fitted, _decode(genes))]
        return np.array(counts).reshape(-1, 2)

    genes, _ = evolve_vectors(
        evaluate, _LOW, _HIGH, population=population, generations=generations, sigma=0.3, rng=rng
    )
    kept = [fitted(parameters) for parameters in dict.fromkeys(_decode(genes))]
    # The corners come first, so that a machine which never or always fires is no vertex.
    fp = [0, negatives, *(fp for _, fp, _ in kept)]
    tp = [0, positives, *(tp for _, _, tp in kept)]
    return {
        "machines": [one | {"rows": train[one["rows"]]} for one, _, _ in kept],
        "vertices": [index - 2 for index in curves.hull(fp, tp).tolist() if index >= 2],
        "judged": {"fp": fp[2:], "tp": tp[2:], "negatives": negatives, "positives": positives},
    }


def _decode(genes: Floats) -> list[tuple[float, ...]]:
    """Return ten to the power of each individual's genes."""
    return [*map(tuple, rbf.exp(genes.round(_GENE_DECIMALS), _LN_10).tolist())]
