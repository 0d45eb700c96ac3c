"""Evolve a data set on which one classifier beats another."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from tqdm.auto import tqdm

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError, check_count, check_flag, check_number
from rocfront.pickling import PickledByName
from rocfront.seeds import RandomState, generator
from rocfront.synthesis.fitness import (
    CandidateDataset,
    ClassIndices,
    FailedEvaluation,
    GapEvaluation,
    GapFitness,
    Scoring,
    draw_seed,
)
from rocfront.synthesis.strategy import (
    BatchEvaluator,
    EvolutionStrategy,
    GenerationSummary,
    SearchSpace,
    select_by_reevaluation,
)
from rocfront.threads import single_threaded_blas, thread_pools


@dataclass(frozen=True, eq=False)
class EvolvedDataset(PickledByName):
    """An evolved data set, with the classifiers' scores on it and the history of the search.

    `evolve_dataset` returns one. Its attributes cannot be reassigned.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The points.
    y : ndarray of shape (n_samples,)
        Labels from 0 to ``n_classes - 1``.
    gap : float
        ``favoured_score - rival_score``.
    favoured_score : float
        The favoured classifier's mean score in repeated cross-validation, on splits that were
        drawn after the data set was selected.
    rival_score : float
        The best rival's mean score on the same splits.
    gap_seen : float
        The gap on the folds of the last generation in which this data set was the fittest. It is
        optimistically biased.
    chance : float
        The score of the best baseline that ignores the features.
    failures : int
        The number of cross-validations, final repeats included, in which a classifier or the
        scorer failed.
    rival_scores : tuple of float
        The score of each rival, in the order given.
    history : DataFrame
        One row per ``generation`` from 0. ``fitness``, ``gap``, ``favoured_score``,
        ``rival_score``, ``n_samples``, ``n_features`` and ``balance`` describe the fittest data
        set on that generation's folds. ``sigma`` is the next step size, ``survival`` the fraction
        of offspring that survived, and ``failures`` the number of failed evaluations.

    See Also
    --------
    evolve_dataset : Evolve a data set.
    complexity_measures : Characterise what makes it hard to classify.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from rocfront import evolve_dataset
    >>> found = evolve_dataset(SVC(), SVC(kernel="linear"), generations=3, random_state=0)
    >>> found.gap == found.favoured_score - found.rival_score
    True
    >>> found.chance, len(found.history)
    (0.5, 4)
    """

    X: Floats = field(repr=False)
    y: ClassIndices = field(repr=False)
    gap: float
    favoured_score: float
    rival_score: float
    gap_seen: float
    chance: float
    failures: int
    rival_scores: tuple[float, ...] = field(repr=False)
    history: pd.DataFrame = field(repr=False)


def evolve_dataset(
    favoured: Any,
    rival: Any,
    n_samples: int | tuple[int, int] = 40,
    n_features: int | tuple[int, int] = 2,
    random_state: RandomState = None,
    *,
    n_classes: int = 2,
    generations: int = 120,
    parents: int = 2,
    children: int = 4,
    folds: int = 5,
    scoring: Scoring = "accuracy",
    redraw_folds: bool = True,
    credit_below_chance: bool = True,
    balance: float | tuple[float, float] | None = None,
    recombination: float = 0.0,
    duplicates: bool = True,
    mutation: float = 0.1,
    sigma: float = 0.3,
    min_sigma: float = 0.07,
    bounds: tuple[float, float] = (-3.0, 3.0),
    repeats: int = 30,
    n_jobs: int | None = None,
    progress: bool = False,
) -> EvolvedDataset:
    """Evolve a data set on which `favoured` cross-validates better than `rival`.

    A (mu + lambda) evolution strategy mutates the points with Gaussian noise, and adapts the step
    size by the one-fifth success rule [1]_. Fitness is the gap between the cross-validated scores.

    Parameters
    ----------
    favoured : classifier or pipeline
        The classifier that should score higher. It is cloned, and if its `random_state` is None
        the clone is seeded.
    rival : classifier or pipeline, or a list of them
        The classifier that should score lower. With a list, the gap is to the best of them.
    n_samples, n_features : int or (low, high), default=40 and 2
        The shape of the data set. Given an inclusive range, it evolves too.
    random_state : int, Generator or RandomState, optional
        Pass an int for a reproducible data set, whatever `n_jobs` is.
    n_classes : int, default=2
        The number of classes. Each needs at least `folds` samples.
    generations : int, default=120
        With 0, the result is one unselected draw of uniform points.
    parents : int, default=2
        The number of data sets that survive a generation, mu.
    children : int, default=4
        The number of offspring per parent, so lambda is ``parents * children``.
    folds : int, default=5
        The number of stratified folds.
    scoring : str or callable, default="accuracy"
        Any scikit-learn scorer; greater is better.
    redraw_folds : bool, default=True
        Whether each generation has new folds, on which the parents are scored again. With
        False, evolution overfits its folds and `gap_seen` overstates `gap`.
    credit_below_chance : bool, default=True
        With False, fitness counts a rival that scores below chance as scoring chance.
    balance : float or (low, high), optional
        The proportion of the last class, which evolves if it is a range; the other classes divide
        the rest. By default the classes are even.
    recombination : float, default=0.0
        The probability that a child takes the points of one region from a second parent.
    duplicates : bool, default=True
        Whether recombination may copy a point that the child already has. Such a point can be in
        the training and test folds at once, and NumPy orders the ties differently on different
        processors. With False, the copy is mutated.
    mutation : float, default=0.1
        The probability that a point is mutated in a child, on average. The paper adds noise to
        all points and states no minimum step size: ``mutation=1, min_sigma=0``.
    sigma, min_sigma : float, default=0.3 and 0.07
        The initial (and maximum) standard deviation of a mutation, and the minimum, as fractions
        of the distance between the bounds.
    bounds : (low, high), default=(-3.0, 3.0)
        The interval of every feature.
    repeats : int, default=30
        The number of repeats of the final cross-validation, each on a new split.
    n_jobs : int, optional
        The number of processes; -1 is one per core. It helps only for slow classifiers.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    EvolvedDataset
        `X` and `y`; `gap`, `favoured_score` and `rival_score` on folds that evolution never
        saw; `rival_scores`, `gap_seen`, `chance`, `failures` and `history`.

    Raises
    ------
    RocfrontError
        If a setting cannot be used, or a classifier fails on every initial data set.

    See Also
    --------
    EvolvedDataset : The type of the result.
    complexity_measures : Characterise what makes a data set hard to classify.

    References
    ----------
    .. [1] T. Raway, J. D. Schaffer, K. J. Kurtz and H. Sayama, "Evolving data sets to highlight
       the performance differences between machine learning classifiers", GECCO Companion, 2012.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from rocfront import evolve_dataset
    >>> found = evolve_dataset(SVC(), SVC(kernel="linear"), generations=15, random_state=0)
    >>> found.X.shape, found.gap > 0.1
    ((40, 2), True)
    """
    generations = check_count("generations", generations, 0)
    folds = check_count("folds", folds, 2)
    repeats = check_count("repeats", repeats, 1)
    sigma = check_number("sigma", sigma, 0, 1)
    credit = check_flag("credit_below_chance", credit_below_chance)
    gap_fitness = GapFitness(favoured, rival, folds, scoring, credit)
    strategy = EvolutionStrategy(
        space=SearchSpace.from_settings(n_samples, n_features, n_classes, balance, bounds, folds),
        parents=check_count("parents", parents, 1),
        children=check_count("children", children, 1),
        mutation=check_number("mutation", mutation, 0, 1),
        sigma=(min(check_number("min_sigma", min_sigma, 0, 1), sigma), sigma),
        recombination=check_number("recombination", recombination, 0, 1),
        duplicates=check_flag("duplicates", duplicates),
        redraw_folds=check_flag("redraw_folds", redraw_folds),
    )
    if recombination and parents < 2:
        raise RocfrontError("recombination needs two parents. Raise parents, or set it to 0.")
    rng = generator(random_state)
    search_rng, test_rng = (np.random.default_rng(draw_seed(rng)) for _ in range(2))

    with _batch_evaluator(gap_fitness, n_jobs) as evaluate:
        run = strategy.run(evaluate, search_rng)
        last = next(run)
        rows = [_history_row(0, last)]
        recent_best = deque([last.best], maxlen=1 + generations // 10 if redraw_folds else 1)
        steps = range(1, generations + 1)
        for number in tqdm(steps, desc="Evolving", unit="generation") if progress else steps:
            last = next(run)
            rows.append(_history_row(number, last))
            recent_best.append(last.best)
        chosen, last_evaluation, _ = select_by_reevaluation(list(recent_best), evaluate, search_rng)
        scores, failed_repeats = _final_scores(evaluate, chosen, repeats, test_rng)

    history = pd.DataFrame(rows)
    return EvolvedDataset(
        X=chosen.X,
        y=chosen.y,
        gap=scores[0] - max(scores[1:]),
        favoured_score=scores[0],
        rival_score=max(scores[1:]),
        gap_seen=last_evaluation.gap,
        chance=gap_fitness.chance(chosen.y),
        failures=int(history["failures"].sum()) + failed_repeats,
        rival_scores=tuple(scores[1:]),
        history=history,
    )


@contextmanager
def _batch_evaluator(gap_fitness: GapFitness, n_jobs: object) -> Iterator[BatchEvaluator]:
    """Yield a function that evaluates (candidate, seed) pairs, with one thread per process."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise RocfrontError(f"n_jobs is {n_jobs!r}. Give a number of processes, or -1 for all.")
    # Unlike that of BLAS, the limit of OpenMP belongs to the thread that sets it.
    with single_threaded_blas(), thread_pools().select(user_api="openmp").limit(limits=1):
        if n_jobs in (None, 1):
            yield lambda jobs, validate: [gap_fitness.evaluate(*job, validate) for job in jobs]
            return
        with parallel_config("loky", inner_max_num_threads=1), Parallel(n_jobs) as parallel:
            task = delayed(gap_fitness.evaluate)
            yield lambda jobs, validate: parallel(task(*job, validate) for job in jobs)


def _final_scores(
    evaluate: BatchEvaluator, chosen: CandidateDataset, repeats: int, rng: np.random.Generator
) -> tuple[list[float], int]:
    """Return each classifier's mean score over new splits, and the number of failed repeats."""
    evaluations = evaluate([(chosen, draw_seed(rng)) for _ in range(repeats)], False)
    failures = [
        evaluation for evaluation in evaluations if isinstance(evaluation, FailedEvaluation)
    ]
    if len(failures) == repeats:
        raise RocfrontError(
            f"The evolved data set failed on all {repeats} new shuffles: "
            f"{failures[0].cause.rstrip('.')}. Raise repeats, or keep redraw_folds=True."
        )
    scores = [
        evaluation.scores for evaluation in evaluations if isinstance(evaluation, GapEvaluation)
    ]
    return np.mean(scores, axis=0).tolist(), len(failures)


def _history_row(number: int, generation: GenerationSummary) -> dict[str, float]:
    (X, y), evaluation, _ = generation.best
    return {
        "generation": number,
        "fitness": evaluation.fitness,
        "gap": evaluation.gap,
        "favoured_score": evaluation.scores[0],
        "rival_score": evaluation.scores[1:].max(),
        "n_samples": X.shape[0],
        "n_features": X.shape[1],
        "balance": np.bincount(y)[-1] / len(y),
        "sigma": generation.sigma,
        "survival": generation.survival,
        "failures": generation.failures,
    }
