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
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError, check_count, check_number
from rocfront.pickling import PickledByName
from rocfront.seeds import RandomState, generator
from rocfront.synthesis.contest import Contest, Failure, Outcome
from rocfront.synthesis.scoring import REPEATS, Labels, Scoring, draw_seed
from rocfront.synthesis.strategy import Generation, Judge, Strategy, play_off
from rocfront.synthesis.variation import Candidate, Space


@dataclass(frozen=True, eq=False)
class EvolvedDataset(PickledByName):
    """A data set and how well it tells the classifiers apart.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)
        Labels from 0 to ``n_classes - 1``.
    gap : float
        ``favoured_score - rival_score``.
    favoured_score, rival_score : float
        Mean scores on shuffles drawn after the set was chosen. In a field, the best rival's.
    gap_seen : float
        The raw gap of this set in the last generation that it led.
    chance : float
        The score of the best guess that ignores the features.
    failures : int
        How often a classifier or the scorer failed on a candidate or on a final shuffle.
    rival_scores : tuple of float
        The score of each rival, in the order given.
    history : DataFrame
        A row per `generation` from 0: the leading set's `fitness`, `gap`, `favoured_score`,
        `rival_score`, `n_samples`, `n_features` and `balance` as evolution saw them, then
        `sigma`, the `survival` rate of the children, and `failures`.
    """

    X: Floats = field(repr=False)
    y: Labels = field(repr=False)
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
    mutation: float = 0.1,
    sigma: float = 0.3,
    min_sigma: float = 0.07,
    bounds: tuple[float, float] = (-3.0, 3.0),
    repeats: int = REPEATS,
    n_jobs: int | None = None,
    progress: bool = False,
) -> EvolvedDataset:
    """Evolve a data set on which `favoured` cross-validates better than `rival`.

    A (mu + lambda) evolution strategy moves the points by Gaussian noise, whose size follows
    the one-fifth rule (Raway et al. 2012).

    Parameters
    ----------
    favoured : classifier or pipeline
        The one that should win. It is copied, and a `random_state` of None is seeded.
    rival : classifier or pipeline, or a list of them
        The one that should lose. With a list, the gap is to the best of them.
    n_samples, n_features : int or (low, high), default=40 and 2
        The shape of the data set. Given a range, ends included, it evolves too.
    random_state : int, Generator or RandomState, optional
        Give a number to get the same data set every time, whatever `n_jobs` is.
    n_classes : int, default=2
        The number of classes. Each needs at least `folds` samples.
    generations : int, default=120
        With 0, the result is one unselected draw of uniform points.
    parents : int, default=2
        The number of data sets that survive a generation.
    children : int, default=4
        The number of children of each parent.
    folds : int, default=5
        The number of stratified folds.
    scoring : str or callable, default="accuracy"
        Any scikit-learn scorer; greater is better.
    redraw_folds : bool, default=True
        Whether each generation has new folds, on which the parents are scored again. With
        False, as in the paper, evolution overfits its folds and `gap_seen` overstates `gap`.
    credit_below_chance : bool, default=True
        With False, fitness counts a rival that scores below chance as scoring chance.
    balance : float or (low, high), optional
        The share of the last class, which evolves if it is a range; the other classes divide
        the rest. By default the classes are even.
    recombination : float, default=0.0
        The probability that a child takes a section of its points from a second parent.
    mutation : float, default=0.1
        The mean share of the points that move in a child. With 1 all move, as in the paper.
    sigma, min_sigma : float, default=0.3 and 0.07
        The starting and largest standard deviation of a move, and the smallest, as shares of
        the distance between the bounds.
    bounds : (low, high), default=(-3.0, 3.0)
        The interval of every feature.
    repeats : int, default=30
        The number of new shuffles on which the result is measured.
    n_jobs : int, optional
        The number of processes; -1 is one per core. It pays only for slow classifiers.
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
        If a setting cannot be used, or a classifier fails on every starting data set.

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
    credit = _check_flag("credit_below_chance", credit_below_chance)
    contest = Contest(favoured, rival, folds, scoring, credit)
    strategy = Strategy(
        space=Space.checked(n_samples, n_features, n_classes, balance, bounds, folds),
        parents=check_count("parents", parents, 1),
        children=check_count("children", children, 1),
        mutation=check_number("mutation", mutation, 0, 1),
        sigma=(min(check_number("min_sigma", min_sigma, 0, 1), sigma), sigma),
        recombination=check_number("recombination", recombination, 0, 1),
        redraw_folds=_check_flag("redraw_folds", redraw_folds),
    )
    if recombination and parents < 2:
        raise RocfrontError("recombination needs two parents. Raise parents, or set it to 0.")
    rng = generator(random_state)
    searching, measuring = (np.random.default_rng(draw_seed(rng)) for _ in range(2))

    with _judging(contest, n_jobs) as judge:
        run = strategy.run(judge, searching)
        last = next(run)
        rows = [_record(0, last)]
        leaders = deque([last.best], maxlen=1 + generations // 10 if redraw_folds else 1)
        steps = range(1, generations + 1)
        for number in tqdm(steps, desc="Evolving", unit="generation") if progress else steps:
            last = next(run)
            rows.append(_record(number, last))
            leaders.append(last.best)
        chosen, seen, _ = play_off(list(leaders), judge, searching)
        scores, lost = _measure(judge, chosen, repeats, measuring)

    history = pd.DataFrame(rows)
    return EvolvedDataset(
        X=chosen.X,
        y=chosen.y,
        gap=scores[0] - max(scores[1:]),
        favoured_score=scores[0],
        rival_score=max(scores[1:]),
        gap_seen=seen.gap,
        chance=contest.chance(chosen.y),
        failures=int(history["failures"].sum()) + lost,
        rival_scores=tuple(scores[1:]),
        history=history,
    )


def _check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise RocfrontError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


@contextmanager
def _judging(contest: Contest, n_jobs: object) -> Iterator[Judge]:
    """Give a function that judges (candidate, seed) pairs, on one thread in each process."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise RocfrontError(f"n_jobs is {n_jobs!r}. Give a number of processes, or -1 for all.")
    with threadpool_limits(1):
        if n_jobs in (None, 1):
            yield lambda jobs, validate: [contest.judge(*job, validate) for job in jobs]
            return
        with parallel_config("loky", inner_max_num_threads=1), Parallel(n_jobs) as parallel:
            task = delayed(contest.judge)
            yield lambda jobs, validate: parallel(task(*job, validate) for job in jobs)


def _measure(
    judge: Judge, chosen: Candidate, repeats: int, rng: np.random.Generator
) -> tuple[list[float], int]:
    """Return each classifier's mean score on new shuffles, and how many shuffles failed."""
    outcomes = judge([(chosen, draw_seed(rng)) for _ in range(repeats)], False)
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if len(failures) == repeats:
        raise RocfrontError(
            f"The evolved data set failed on all {repeats} new shuffles: "
            f"{failures[0].cause.rstrip('.')}. Raise repeats, or keep redraw_folds=True."
        )
    scores = [outcome.scores for outcome in outcomes if isinstance(outcome, Outcome)]
    return np.mean(scores, axis=0).tolist(), len(failures)


def _record(number: int, generation: Generation) -> dict[str, float]:
    (X, y), outcome, _ = generation.best
    return {
        "generation": number,
        "fitness": outcome.fitness,
        "gap": outcome.gap,
        "favoured_score": outcome.scores[0],
        "rival_score": outcome.scores[1:].max(),
        "n_samples": X.shape[0],
        "n_features": X.shape[1],
        "balance": np.bincount(y)[-1] / len(y),
        "sigma": generation.sigma,
        "survival": generation.survival,
        "failures": generation.failures,
    }
