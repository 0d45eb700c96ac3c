"""Cross-validation of a whole procedure: fit an estimator, then select its operating point."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.base import clone

from rocfront.arrays import Booleans, Floats
from rocfront.core.classifier import ROCClassifier
from rocfront.core.model import CrispModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.request import Request
from rocfront.core.transitional import choose, fit_sample, point_internals
from rocfront.roc.candidates import UnattainableError
from rocfront.roc.counts import Sample
from rocfront.threads import ignoring_warnings, single_threaded_blas
from rocfront.validation.budgets import choice_for
from rocfront.validation.partitions import Partition

OnProgress = Callable[[int, int], None]

# Each concurrent fit holds its own copies of the table, so a large table gets fewer workers.
_MAX_CONCURRENT_CELLS = 50_000_000


class PlannedFit(NamedTuple):
    """The rows of one fit, its goal, and other goals to count its test rows at."""

    partition: Partition
    request: Request
    alternatives: Sequence[Request] = ()


class FoldResult(NamedTuple):
    """One fold's predictions for its test rows.

    Attributes
    ----------
    scores, alerts : ndarray
    alternatives : list of ndarray
        The alerts at each of `PlannedFit.alternatives`.
    probabilities : ndarray or None
    """

    scores: Floats
    alerts: Booleans
    alternatives: list[Booleans]
    probabilities: Floats | None


def cross_validate(
    estimator: ROCClassifier,
    X: pd.DataFrame,
    labels: NDArray[Any],
    sample: Sample,
    fits: Sequence[PlannedFit],
    progress: OnProgress | None = None,
) -> tuple[OperatingPoint, list[FoldResult]]:
    """Fit a clone of `estimator` for each of `fits`, and select the point that it asks for.

    The fits run in parallel threads. The result does not depend on the number of cores.

    Parameters
    ----------
    estimator : ROCClassifier
    X : DataFrame of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
    sample : Sample
        The weights, groups and amounts of the same rows.
    fits : sequence of PlannedFit
        The first has no test set, and gives the final model.
    progress : callable, optional
        Called with the numbers of finished fits and of all fits: with 0 first, then after each.

    Returns
    -------
    point : OperatingPoint
        The final model at its operating point.
    folds : list of FoldResult
    """
    cores = cpu_count()
    workers = max(1, min(cores, len(fits), _MAX_CONCURRENT_CELLS // X.size))
    if "n_jobs" in estimator.get_params():
        # The last fits may be fewer than the workers, and must still fill the cores.
        last = len(fits) % workers or workers
        estimator = clone(estimator).set_params(n_jobs=math.ceil(cores / last))

    def fit(job: PlannedFit) -> ROCClassifier:
        rows, fitted = job.partition.train, clone(estimator)
        fit_sample(fitted, X.iloc[rows], labels[rows], sample[rows])
        return fitted

    def select_point(fitted: ROCClassifier, job: PlannedFit) -> OperatingPoint:
        rows = job.partition.calibration
        calibration = None if rows is None else (X.iloc[rows], labels[rows], sample[rows])
        return choose(fitted, job.request, calibration, held_out=True)

    def predict(fitted: ROCClassifier, job: PlannedFit) -> FoldResult:
        model = fitted_model(fitted)
        candidates, rows = model.candidates, job.partition.calibration
        # The rarest categories are unseen in some fold, which is nothing to warn of.
        encode = partial(model.encoding.columns.transform, warn=False)
        if rows is not None:
            candidates = model.candidates_on(encode(X.iloc[rows]), sample[rows], "")
        try:
            # A fold's degenerate point shows in its counts. Only the final model warns.
            with ignoring_warnings(UserWarning):
                choices = [point_internals(select_point(fitted, job)).choice]
        except UnattainableError:
            # A fold has fewer rows than the table, which alone decides whether they are too few.
            is_guaranteed = job.request.confidence is not None
            choices = [choice_for(candidates, Request() if is_guaranteed else job.request)]
        choices += [choice_for(candidates, request) for request in job.alternatives]
        matrix = encode(X.iloc[job.partition.test])
        scores = model.scores(matrix)
        if isinstance(model, CrispModel):
            alerts, *others = model.responses(matrix, choices).T
            return FoldResult(scores, alerts, others, None)
        alerts, *others = scores >= np.array(choices)[:, None]
        return FoldResult(scores, alerts, others, model.probabilities(matrix, scores))

    folds = []
    if progress is not None:
        progress(0, len(fits))
    # ThreadPool's workers are daemon threads, so Ctrl-C does not wait for the running fits.
    with single_threaded_blas(), ThreadPool(workers) as pool:
        for done, (job, fitted) in enumerate(zip(fits, pool.imap(fit, fits), strict=True), 1):
            if job.partition.test is None:
                point = select_point(fitted, job)
            else:
                folds.append(predict(fitted, job))
            if progress is not None:
                progress(done, len(fits))
    return point, folds
