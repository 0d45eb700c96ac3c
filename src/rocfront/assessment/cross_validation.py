"""Cross-validation of the whole procedure: fit a model, then choose its operating point."""

import math
import warnings
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from rocfront import roc
from rocfront.assessment.partitions import Partition
from rocfront.base.classifier import ROCClassifier
from rocfront.base.operating_point import OperatingPoint, point_internals
from rocfront.base.selection import Request, choose

# Every fit at work holds its own copies of the table, so large tables get fewer at a time.
_CELLS_AT_ONCE = 50_000_000


class Fold(NamedTuple):
    """What one fold's model and operating point got on the rows that they never saw."""

    auc: float
    fp: int
    tp: int
    negatives: int
    positives: int


def fit_and_validate(
    model: ROCClassifier,
    X: pd.DataFrame,
    labels: NDArray[Any],
    request: Request,
    partitions: list[Partition],
    progress: Callable[[int, int], None],
) -> tuple[OperatingPoint, list[Fold]]:
    """Return the point of the partition without test rows, and the results of the others.

    `progress` gets the number of finished fits and of all fits. The result does not depend on the
    number of cores.
    """
    cores = cpu_count()
    workers = max(1, min(cores, len(partitions), _CELLS_AT_ONCE // X.size))
    if "n_jobs" in model.get_params():
        model = clone(model).set_params(n_jobs=math.ceil(cores / workers))

    def fit(partition: Partition) -> ROCClassifier:
        return clone(model).fit(X.iloc[partition.fit], labels[partition.fit])

    def point_of(fitted: ROCClassifier, rows: NDArray[np.intp] | None) -> OperatingPoint:
        return choose(fitted, request, None if rows is None else (X.iloc[rows], labels[rows]))

    folds = []
    progress(0, len(partitions))
    # This pool's threads are daemons, so an interrupt does not wait for the fits under way.
    with threadpool_limits(limits=1, user_api="blas"), ThreadPool(workers) as pool:
        fits = zip(partitions, pool.imap(fit, partitions), strict=True)
        for done, (partition, fitted) in enumerate(fits, 1):
            if partition.test is None:
                final = fitted, partition.calibration
            else:
                with warnings.catch_warnings():
                    # A fold's useless point shows in its counts. Only the final one warns.
                    warnings.filterwarnings("ignore", "The best point for which")
                    point = point_of(fitted, partition.calibration)
                folds.append(_held_out(point, X.iloc[partition.test], labels[partition.test]))
            progress(done, len(partitions))
    return point_of(*final), folds


def _held_out(point: OperatingPoint, X: pd.DataFrame, labels: NDArray[Any]) -> Fold:
    model, choice, _ = point_internals(point)
    matrix, y = model.encoding.encode_labelled(X, labels)
    fired, scores = model.fires_and_scores(matrix, choice)
    fp, tp, negatives, positives = (int(rows.sum()) for rows in (fired & ~y, fired & y, ~y, y))
    return Fold(roc.auc(scores, y), fp, tp, negatives, positives)
