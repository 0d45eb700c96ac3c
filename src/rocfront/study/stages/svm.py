"""SVM-P (Chatelain et al. 2010): NSGA-II over an RBF SVM's two class costs and its gamma.

Each machine is one ROC point. It is fitted on part of the training fold and validated on the rest.
"""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.distances import squared_distances
from rocfront.documents import Document, write_document
from rocfront.evolution.ablations import validation_mask
from rocfront.evolution.preprocessing import Scaling
from rocfront.evolution.vector_genome import evolve_vectors
from rocfront.roc import curves
from rocfront.seeds import derive_seed, proportional_sample
from rocfront.study import rbf
from rocfront.study.data.folds import numeric_fold
from rocfront.study.rbf import fit_machine
from rocfront.study.runner.job import Job

# Powers of ten: C for the negatives, C for the positives, and gamma times the number of columns.
_LOW, _HIGH = np.array([-2.0, -2.0, -2.0]), np.array([2.0, 2.0, 1.0])
_LN_10 = 2.302585092994046
# Crossover calls the C library's `pow`, so a gene's last digits depend on the processor.
_GENE_DECIMALS = 4


def run(job: Job) -> None:
    for fold, path in zip(job.folds, job.outputs["machines"], strict=True):
        X, y, *_, groups = numeric_fold(job, fold)
        scaling = Scaling.fit(X, **job.settings["svm"]["preprocessing"])
        rng = np.random.default_rng(derive_seed(job.settings["seed"], **job.label(fold)))
        X = scaling.transform(X)
        X = rbf.on_grid(X, rbf.grid_step(X))
        with job.timed_fit():
            front = _evolve_machines(X, y, groups, rng, **job.settings["svm"]["search"])
        content = {"label": job.label(fold), "scaling": scaling.to_dict(), **front}
        write_document(path, "machines", content)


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
            machine = fit_machine(within, y[train], gamma / X.shape[1], c_negative, c_positive)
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
        "machines": [
            one | {"rows": train[one["rows"]].tolist(), "weights": one["weights"].tolist()}
            for one, _, _ in kept
        ],
        "vertices": [index - 2 for index in curves.hull(fp, tp).tolist() if index >= 2],
        "judged": {"fp": fp[2:], "tp": tp[2:], "negatives": negatives, "positives": positives},
    }


def _decode(genes: Floats) -> list[tuple[float, ...]]:
    """Return ten to the power of each individual's genes."""
    return [*map(tuple, rbf.exp(genes.round(_GENE_DECIMALS), _LN_10).tolist())]
