"""From a fitted ensemble to a compact one, with held-out scores for its operating points."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from scipy.special import expit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.cross_fitting import match_quantiles, score_candidates
from rocfront.core.duplicates import TrainingSet
from rocfront.core.privacy import marginal_rows
from rocfront.ensemble.algorithm import OUT_OF_BAG, EnsembleFit, Settings
from rocfront.ensemble.bagging import FOLDS
from rocfront.ensemble.blending import platt_scaling
from rocfront.ensemble.compact.features import bin_features, is_moderate
from rocfront.ensemble.compact.model import CompactModel, log_odds
from rocfront.ensemble.compact.selection import Problem, select_terms
from rocfront.ensemble.compact.teachers import fold_teachers
from rocfront.ensemble.formulas import evaluate
from rocfront.ensemble.held_out import bags_disagree, synthetic_rows
from rocfront.rules.expressions import (
    POINTS_PER_UNIT,
    RuleSum,
    columns_of,
    is_exact_operand,
    term_columns,
)
from rocfront.schema.categories import UNSEEN
from rocfront.threads import single_threaded_blas

_LABEL_SHARE = 0.1
_STUDENT_SWAPS, _FINAL_SWAPS = 1, 14
_MAX_TERMS, _MAX_ROWS, _MAX_FORMULAS = 1000, 40_000, 40


def distil(
    teacher: EnsembleFit,
    training: TrainingSet,
    max_rules: int,
    settings: Settings,
    rng: np.random.Generator,
) -> CompactModel:
    """Return at most `max_rules` terms that imitate the `teacher`."""
    encoding, stack, matrix = teacher.model.encoding, teacher.stack, training.matrix
    columns, formulas, y = encoding.columns, stack.members.formulas, training.y

    @cache
    def is_operand(j: int) -> bool:
        return is_exact_operand(columns.sources[j]) and is_moderate(matrix[:, j])

    is_usable = np.array([all(map(is_operand, columns_of(one))) for one in formulas], dtype=bool)
    features, bins = bin_features(matrix, formulas, columns)
    monotonic = np.append(settings.monotonic, np.zeros(len(formulas), np.int64))
    # The teacher's probabilities have the classes in their true proportions, which the weights of
    # a learner need not have.
    totals = np.bincount(y, training.weights) / np.bincount(y, training.sample.row_weights)
    shift = np.diff(np.log(totals))[0]

    def fit(rows: Booleans, taught: Floats, owned: Booleans, seed: int, swaps: int) -> RuleSum:
        rng = np.random.default_rng(seed)
        targets = (1 - _LABEL_SHARE) * expit(taught) + _LABEL_SHARE * y
        drawn, weights = _subsample(np.flatnonzero(rows), targets, training.weights, rng)
        used = [*range(len(columns)), *(len(columns) + np.flatnonzero(owned & is_usable))]
        problem = Problem(
            np.asfortranarray(matrix[drawn]),
            np.clip(targets[drawn], 1e-9, 1 - 1e-9),
            weights,
            [features[k] for k in used],
            bins[np.ix_(used, drawn)],
            monotonic[used],
        )
        return select_terms(problem, min(max_rules, _MAX_TERMS), swaps, rng)

    mean = teacher.by_bag.mean(axis=0) + shift
    held_out, seeds = stack.out_of_bag[:FOLDS], rng.integers(2**63, size=FOLDS + 1).tolist()
    with single_threaded_blas(), ThreadPoolExecutor(settings.threads) as executor:
        map_ = executor.map if settings.threads > 1 else map
        taught = fold_teachers(stack, training, settings, rng, map_)
        students = list(
            map_(
                partial(fit, swaps=_STUDENT_SWAPS), ~held_out, taught, stack.owners.formulas, seeds
            )
        )
        tested = [m for student in students for term in student.terms for m in term.members]
        uses = np.array([tested.count(formula) for formula in formulas])
        is_popular = np.argsort(-uses, kind="stable").argsort() < _MAX_FORMULAS
        final = fit(np.ones(len(y), dtype=bool), mean, is_popular, seeds[-1], _FINAL_SWAPS)

    as_new = matrix.copy()
    for j, marginal in marginal_rows(columns, training).items():
        as_new[marginal, j] = UNSEEN
    synthetic = synthetic_rows(training, rng) if bags_disagree(teacher, training) else None

    def held_out_scores(rules: RuleSum) -> Floats:
        """Return the students' scores of their held-out rows, carried over to `rules` by rank."""
        scores = np.empty(len(y))
        for student, rows in zip(students, held_out, strict=True):
            reference = matrix[~rows] if synthetic is None else synthetic
            own, target = log_odds(student, reference), log_odds(rules, reference)
            scores[rows] = match_quantiles(log_odds(student, as_new[rows]), own, target, rng)
        return scores

    slope, intercept = platt_scaling(held_out_scores(final), training)
    terms = [term.scaled(slope) for term in final.terms]
    values, sample = cache(partial(evaluate, matrix=matrix)), training.weights / len(y)
    spreads = []
    importances = np.zeros(len(columns))
    for term in terms:
        points = term.of_rows(values)
        spreads.append(np.abs(points - np.average(points, weights=sample)) @ sample)
        used = list(term_columns(term))
        importances[used] += spreads[-1] / len(used)
    ordered = tuple(terms[k] for k in np.argsort(-np.array(spreads), kind="stable") if spreads[k])
    rules = RuleSum(round(slope * final.intercept + intercept * POINTS_PER_UNIT), ordered)
    candidates = score_candidates(held_out_scores(rules), training.sample, OUT_OF_BAG)
    return CompactModel(encoding, candidates, rules, importances.tolist())


def _subsample(
    rows: Counts, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Counts, Floats]:
    """Return about `_MAX_ROWS` at most, favouring the uncertain ones, with unbiased weights."""
    if len(rows) <= _MAX_ROWS:
        return rows, weights[rows]
    worth = weights[rows] * np.sqrt(targets[rows] * (1 - targets[rows]) + 1e-4)
    probabilities = np.minimum(1, worth * (_MAX_ROWS / worth.sum()))
    drawn = rng.random(len(rows)) < probabilities
    return rows[drawn], weights[rows[drawn]] / probabilities[drawn]
