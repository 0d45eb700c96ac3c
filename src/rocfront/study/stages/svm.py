"""SVM-P (Chatelain et al. 2010): NSGA-II over an RBF SVM's two class costs and its gamma.

Each machine is one ROC point. It is fitted on part of the training fold and validated on the rest.
"""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.evolution.scorers.scaling import Scaling
from rocfront.evolution.vector_genome import evolve_vectors
from rocfront.io.documents import Document, write_document
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import numeric_fold
from rocfront.study.runner.job import Job

# Powers of ten: C for the negatives, C for the positives, and gamma times the number of columns.
_LOW, _HIGH = np.array([-2.0, -2.0, -2.0]), np.array([2.0, 2.0, 1.0])


def run(job: Job) -> None:
    for fold, path in zip(job.folds, job.outputs["machines"], strict=True):
        X, y, *_ = numeric_fold(job, fold)
        scaling = Scaling.fit(X, **job.settings["preprocessing"])
        rng = np.random.default_rng(derive_seed(job.settings["seed"], **job.label(fold)))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            front = _evolve_machines(scaling.transform(X), y, rng, **job.settings["svm"])
        content = {"label": job.label(fold), "scaling": scaling.to_dict(), **front}
        write_document(path, "machines", content)


def _evolve_machines(
    X: Floats,
    y: Booleans,
    rng: np.random.Generator,
    population: int,
    generations: int,
    holdout: float,
    max_rows: int,
) -> Document:
    train, validation = _hold_out(y, rng, holdout, max_rows)
    negatives, positives = int((~y[validation]).sum()), int(y[validation].sum())
    cache: dict[bytes, tuple[SVC, int, int]] = {}

    def fitted(genes: Floats) -> tuple[SVC, int, int]:
        if genes.tobytes() not in cache:
            c_negative, c_positive, gamma = 10**genes
            machine = SVC(class_weight={0: c_negative, 1: c_positive}, gamma=gamma / X.shape[1])
            fires = machine.fit(X[train], y[train].astype(int)).decision_function(X[validation]) > 0
            cache[genes.tobytes()] = (
                machine,
                int(fires[~y[validation]].sum()),
                int(fires[y[validation]].sum()),
            )
        return cache[genes.tobytes()]

    def evaluate(batch: Floats) -> Counts:
        return np.array([(negatives - fp, tp) for _, fp, tp in map(fitted, batch)]).reshape(-1, 2)

    genes, _ = evolve_vectors(
        evaluate, _LOW, _HIGH, population=population, generations=generations,
        crossover=0.9, eta=20.0, sigma=0.3, rng=rng,
    )  # fmt: skip
    kept = list({row.tobytes(): fitted(row) for row in genes}.values())
    # The corners come first, so that a machine which never or always fires is no vertex.
    fp = [0, negatives, *(fp for _, fp, _ in kept)]
    tp = [0, positives, *(tp for _, _, tp in kept)]
    return {
        "machines": [
            {
                "gamma": float(machine.gamma),
                "rows": train[machine.support_].tolist(),
                "weights": machine.dual_coef_[0].tolist(),
                "intercept": float(machine.intercept_[0]),
            }
            for machine, _, _ in kept
        ],
        "vertices": [index - 2 for index in roc.hull(fp, tp).tolist() if index >= 2],
        "judged": {"fp": fp[2:], "tp": tp[2:], "negatives": negatives, "positives": positives},
    }


def _hold_out(
    y: Booleans, rng: np.random.Generator, share: float, max_rows: int
) -> tuple[Counts, Counts]:
    """Sample each class, and split it so that both parts get at least one of its rows."""
    train, validation = [], []
    for members in (y, ~y):
        rows = rng.permutation(np.flatnonzero(members))
        rows = rows[: max(2, round(len(rows) * max_rows / len(y)))]
        cut = min(max(1, round(share * len(rows))), len(rows) - 1)
        validation.append(rows[:cut])
        train.append(rows[cut:])
    return np.sort(np.concatenate(train)), np.sort(np.concatenate(validation))
