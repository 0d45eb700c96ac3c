"""Evolve a pool of scorers whose ROC curves are best in different places."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.base.inputs import binary_labels, check_same_rows
from rocfront.errors import RocfrontError, check_count, check_number, suggest
from rocfront.evolution.archive import Archived, hold_out
from rocfront.evolution.bins import RocBins
from rocfront.evolution.bounds import MAX_BINS, MAX_ROWS, Bounds, sample_rows
from rocfront.evolution.diversity import DiverseSelection
from rocfront.evolution.nsga2 import Genome, by_objectives, evolve
from rocfront.evolution.scorers.linear import LinearScorers
from rocfront.evolution.scorers.pool import Pool, Scorers
from rocfront.evolution.scorers.scaling import Scaling
from rocfront.evolution.vectors import VectorGenome
from rocfront.seeds import RandomState, generator

_GENERATIONS = {"linear": 500, "tree": 100}
_MAX_HEIGHT = 12


def evolve_pool(
    X: Any,
    y: Any,
    kind: str = "linear",
    population: int = 500,
    generations: int | None = None,
    random_state: RandomState = None,
    *,
    pos_label: Any = None,
    crossover: float = 0.9,
    mutation: float | None = None,
    eta: float = 20,
    sigma: float = 0.1,
    max_height: int = 5,
    impute: str = "median",
    standardize: bool = True,
    max_rows: int | None = MAX_ROWS,
    max_bins: int | None = MAX_BINS,
    progress: bool = False,
) -> Pool:
    """Evolve scoring functions with NSGA-II, with every point of the ROC curve as an objective.

    A member survives if no other finds at least as many positives at every number of false
    alarms, so the pool keeps specialists for each part of the curve (Lévesque et al. 2012).

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
        Numbers, with NaN where a value is missing.
    y : array-like of shape (rows,)
        Labels of two classes.
    kind : {"linear", "tree"}, default="linear"
        Weighted sums with weights in [-1, 1], or trees of ``+ - * /``, columns and constants.
    population : int, default=500
        The number of members, at least 2. Memory grows with this times the number of bins.
    generations : int, optional
        By default 500 for a linear pool and 100 for trees. With 0, the pool is random.
    random_state : int, Generator or RandomState, optional
        Give a number to get the same pool every time.
    pos_label : label, optional
        The positive class. Needed unless the labels are Boolean, 0 and 1, or -1 and 1.
    crossover : float, default=0.9
        The probability that two parents are crossed.
    mutation : float, optional
        The probability that a weight, or a tree, mutates. By default 1 / columns.
    eta : float, default=20
        Linear pools: the larger, the closer crossover keeps children to their parents.
    sigma : float, default=0.1
        Linear pools: the standard deviation of a mutation.
    max_height : int, default=5
        Tree pools: the most operators between the root and a leaf, from 1 to 12.
    impute : {"median", "mean"}, default="median"
        The statistic of the training column that replaces a missing value.
    standardize : bool, default=True
        Whether to bring each column to mean 0 and variance 1 on the training rows.
    max_rows : int or None, default=4000
        Fitness on a larger table comes from a stratified sample of this many rows, of which the
        rarer class fills up to half. None uses all rows.
    max_bins : int or None, default=512
        The most objectives on a table of over 2,000 rows, densest at low false positive rates.
        None keeps one per negative, as smaller tables do.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Pool
        The final population. ``pool.scores(X)`` has shape (rows, members), and
        ``pool.describe(member)`` gives a formula.

    Raises
    ------
    RocfrontError
        If the data or a setting cannot be used.

    Warns
    -----
    UserWarning
        If `max_rows` or `max_bins` leaves anything out.

    Examples
    --------
    >>> import numpy as np
    >>> from rocfront import evolve_pool
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = X[:, 0] > X[:, 1]
    >>> pool = evolve_pool(X, y, population=20, generations=10, random_state=0)
    >>> pool.scores(X).shape
    (100, 20)
    """
    if generations is None:
        generations = _GENERATIONS[_check_kind(kind)]
    [(_, pool)] = snapshots(
        X,
        y,
        at=[generations],
        kind=kind,
        population=population,
        random_state=random_state,
        pos_label=pos_label,
        crossover=crossover,
        mutation=mutation,
        eta=eta,
        sigma=sigma,
        max_height=max_height,
        impute=impute,
        standardize=standardize,
        max_rows=max_rows,
        max_bins=max_bins,
        progress=progress,
        # The caller of `evolve_pool` is above this function and `snapshots`.
        tell=lambda notice: warnings.warn(notice, stacklevel=4),
    )
    return pool


def snapshots(
    X: Any,
    y: Any,
    at: Iterable[int],
    *,
    kind: str = "linear",
    population: int = 500,
    random_state: RandomState = None,
    pos_label: Any = None,
    crossover: float = 0.9,
    mutation: float | None = None,
    eta: float = 20,
    sigma: float = 0.1,
    max_height: int = 5,
    impute: str = "median",
    standardize: bool = True,
    max_rows: int | None = MAX_ROWS,
    max_bins: int | None = MAX_BINS,
    progress: bool = False,
    validation: float = 0.0,
    diversity: bool = False,
    tell: Callable[[str], object] = print,
) -> Iterator[tuple[int, Pool]]:
    """Yield (generation, pool) from one run, for each generation in `at` in rising order.

    Each pool equals what `evolve_pool` returns for that many generations, unless one of these is
    set. With `validation`, that share of each class stays out of fitness, and the pool is an
    archive of the individuals that did best on it. With `diversity`, selection rewards members
    that decide differently at equal false positive rates. `tell` hears what `max_rows` and
    `max_bins` leave out, if anything.
    """
    kind = _check_kind(kind)
    stops = {check_count("generations", generation, 0) for generation in at}
    population = check_count("population", population, 2)
    crossover = check_number("crossover", crossover, 0, 1)
    eta = check_number("eta", eta, 0, 1e6)
    sigma = check_number("sigma", sigma, 0, 1e6)
    max_height = check_count("max_height", max_height, 1)
    check_number("max_height", max_height, 1, _MAX_HEIGHT)
    validation = check_number("validation", validation, 0, 1)
    if validation == 1:
        raise RocfrontError("validation is 1, which leaves no rows for fitness. Give less than 1.")
    if not isinstance(diversity, bool | np.bool_):
        raise RocfrontError(f"diversity is {diversity!r}. Give True or False.")
    rng = generator(random_state)
    scaling = Scaling.fit(X, impute, standardize)
    rows, positive = scaling.transform(X), binary_labels(y, pos_label)[0]
    check_same_rows(rows, positive)
    width = scaling.n_features
    mutation = 1 / width if mutation is None else check_number("mutation", mutation, 0, 1)

    table_rows = len(rows)
    bounds = Bounds.checked(table_rows, max_rows, max_bins)
    if table_rows > bounds.rows:
        sample = sample_rows(positive, bounds.rows, rng, rare_share=0.5)
        rows, positive = rows[sample], positive[sample]
    if validation:
        held = hold_out(positive, validation, rng)
        held_bins = RocBins(rows[held], positive[held], bounds.bins)
        rows, positive = rows[~held], positive[~held]
    if notice := bounds.notice(table_rows, int((~positive).sum())):
        tell(notice)
    bins = RocBins(rows, positive, bounds.bins)
    genome: Genome
    scorers: Callable[[Any], Scorers]
    if kind == "linear":
        bound = np.ones(width)
        scorers = _linear
        genome = VectorGenome(
            lambda weights: bins.of(_linear(weights)),
            -bound,
            bound,
            crossover,
            mutation,
            eta,
            sigma,
        )
    else:
        # Imported here so that a linear pool does not wait for DEAP.
        from rocfront.evolution.programs import TreeGenome

        genome = TreeGenome(bins, crossover, mutation, max_height)
        scorers = genome.encode

    if validation:
        genome = Archived(genome, lambda individuals: held_bins.of(scorers(individuals)))
    choose = (
        DiverseSelection(rows, positive, scorers, rng, bounds.bins) if diversity else by_objectives
    )

    steps = _counter(max(stops, default=-1), progress)
    for generation, survivors in zip(steps, evolve(genome, population, rng, choose), strict=False):
        if generation in stops:
            members = genome.kept if isinstance(genome, Archived) else survivors
            yield generation, Pool(kind, scaling, scorers(members.individuals))


def _check_kind(kind: object) -> str:
    if not isinstance(kind, str) or kind not in _GENERATIONS:
        raise RocfrontError(f"kind is {kind!r}. {suggest(kind, _GENERATIONS)}")
    return kind


def _linear(weights: Floats) -> LinearScorers:
    return LinearScorers(weights, np.zeros(len(weights)))


def _counter(last: int, progress: bool) -> Iterator[int]:
    """Count from 0, the initial population, to `last`."""
    generations: Iterable[int] = range(1, last + 1)
    if progress:
        from tqdm.auto import tqdm

        generations = tqdm(generations, desc="Evolving", unit="generation")
    yield 0
    yield from generations
