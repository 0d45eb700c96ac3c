"""Forward-backward selection of terms under a penalised log loss, with fully corrective refits.

Each round proposes rules and linear terms that fit the gradient, takes a Newton step on all the
weights together, and removes the terms that are missed least. The number that may stay grows from
round to round. Terms on categories are fitted between the rounds, by backfitting.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from rocfront.arrays import Counts, Floats
from rocfront.ensemble.term_candidates import (
    LINEAR_PENALTY,
    MIN_ROWS,
    RULE_PENALTY,
    Candidate,
    Problem,
    Proposer,
)
from rocfront.rules.expressions import (
    POINTS_PER_UNIT,
    CategoryTerm,
    Condition,
    RuleSum,
    WeightedRule,
)

_GROWING_ROUNDS, _REFITTING_ROUNDS = 6, 2
_TERMS_PER_CHAIN, _MIN_CHAINS = 12, 8
_CATEGORY_PENALTY = 0.3
_MIN_GAIN = 0.01
_MIN_CATEGORIES, _CATEGORY_STEPS, _TERMS_PER_CATEGORY_TERM = 6, 7, 8
_MAX_LOG_ODDS = 12.0


def select_terms(problem: Problem, max_terms: int, swaps: int, rng: np.random.Generator) -> RuleSum:
    """Return at most `max_terms` terms whose sum fits the targets.

    Once it has its full size, `swaps` more rounds exchange terms for better ones.
    """
    proposer = Proposer(problem)
    rows = len(problem.targets)
    # The first of the weights and of the rows of the design is the intercept's.
    chosen: list[Candidate] = []
    weights = np.array([logit(np.average(problem.targets, weights=problem.weights))])
    design = np.ones((1, rows), np.float32)
    log_odds = np.full(rows, weights[0])
    offset = np.zeros(rows)
    categories = _CategoryEffects(problem, log_odds, max_terms // _TERMS_PER_CATEGORY_TERM)
    max_terms -= len(categories.codes)
    chains = max(_MIN_CHAINS, max_terms // _TERMS_PER_CHAIN)
    searching = _GROWING_ROUNDS + swaps
    for done in range(searching + _REFITTING_ROUNDS):
        if done <= searching:
            offset = categories.refit(log_odds, final=done == searching)
        gradient, hessian = _derivatives(problem, log_odds + offset)
        if done < searching:
            proposed = dict.fromkeys(proposer.propose(gradient, hessian, chains, rng))
            new = [candidate for candidate in proposed if candidate not in chosen]
            chosen += new
            weights = np.append(weights, np.zeros(len(new)))
            design = np.vstack([design, *map(proposer.values, new)], dtype=np.float32)

        scaled = design * np.sqrt(hessian, dtype=np.float32)
        gram = (scaled @ scaled.T).astype(np.float64)
        moments = gram @ weights + design @ gradient.astype(np.float32)
        penalties = np.array([1e-9, *(LINEAR_PENALTY if c.cuts else RULE_PENALTY for c in chosen)])
        # The second part outweighs the rounding of single precision.
        gram += np.diag(penalties + 1e-5 * np.diag(gram))
        size = math.ceil(max_terms * min(1, (done + 1) / _GROWING_ROUNDS))
        signs = np.array([0, *map(proposer.sign, chosen)])
        kept, solution = _eliminate(gram, moments, signs, size)
        chosen = [chosen[k - 1] for k in kept[1:]]
        design = design[kept]
        weights, log_odds = _damped(
            problem, design, offset, penalties[kept], weights[kept], solution
        )
    intercept, *points = (round(weight * POINTS_PER_UNIT) for weight in weights.tolist())
    terms = [proposer.term(one, own) for one, own in zip(chosen, points, strict=True) if own]
    return RuleSum(intercept, (*terms, *categories.terms()))


def _derivatives(problem: Problem, log_odds: Floats) -> tuple[Floats, Floats]:
    """Return the gradient, and a Hessian so large that no row's step overshoots its target."""
    p, targets = expit(log_odds), problem.targets
    distance = np.clip(logit(targets), -_MAX_LOG_ODDS, _MAX_LOG_ODDS) - log_odds
    secant = np.abs(targets - p) / (np.abs(distance) + 1e-3)
    hessian = np.clip(np.maximum(p * (1 - p), secant), 1e-9, 0.25)
    return problem.weights * (targets - p), problem.weights * hessian


def _damped(
    problem: Problem,
    design: NDArray[np.float32],
    offset: Floats,
    penalties: Floats,
    old: Floats,
    new: Floats,
) -> tuple[Floats, Floats]:
    """Return the weights of least loss on the way from `old` to `new`, and their log-odds."""
    before, after = (np.array([old, new], dtype=np.float32) @ design).astype(np.float64)
    best = np.inf, old, before
    for step in 0.5 ** np.arange(8):
        weights = old + step * (new - old)
        log_odds = before + step * (after - before)
        total = log_odds + offset
        loss = problem.weights @ (np.logaddexp(0, total) - problem.targets * total)
        loss += penalties @ weights**2 / 2
        if loss >= best[0]:
            break
        best = loss, weights, log_odds
    return best[1:]


def _eliminate(gram: Floats, moments: Floats, signs: Counts, size: int) -> tuple[Counts, Floats]:
    """Return the intercept and up to `size` terms that survive backward elimination, and weights.

    A term whose weight contradicts its sign goes first.
    """
    inverse = np.linalg.inv(gram)
    weights = inverse @ moments
    is_kept = np.ones(len(gram), dtype=bool)
    # The inverse without the removed terms is `inverse - removed.T @ removed`.
    removed = np.zeros(gram.shape)
    diagonal = np.diag(inverse).copy()
    for count in range(len(gram) - 1):
        others = np.flatnonzero(is_kept)[1:]
        losses = weights[others] ** 2 / diagonal[others]
        losses[signs[others] * weights[others] < 0] *= -1
        if len(others) <= size and losses.min() >= _MIN_GAIN:
            break
        worst = others[losses.argmin()]
        column = inverse[worst] - removed[:count, worst] @ removed[:count]
        weights -= column * (weights[worst] / column[worst])
        removed[count] = column / np.sqrt(column[worst])
        is_kept[worst] = False
        diagonal -= removed[count] ** 2
    return np.flatnonzero(is_kept), weights[is_kept]


class _CategoryEffects:
    """Ridge-penalised effects of each category, in the columns of many where they gain most."""

    def __init__(self, problem: Problem, log_odds: Floats, max_columns: int) -> None:
        self._problem = problem
        gradient, hessian = _derivatives(problem, log_odds)
        codes, gains = {}, {}
        for j, feature in enumerate(problem.features):
            if not feature.is_ordered and feature.bins.n_bins - 2 >= _MIN_CATEGORIES:
                # Code 0 is for the missing and the rare, whose effect stays 0.
                own = np.nan_to_num(problem.matrix[:, j] + 1).astype(int)
                codes[j] = own = np.where(np.bincount(own)[own] >= MIN_ROWS, own, 0)
                g, h = np.bincount(own, gradient)[1:], np.bincount(own, hessian)[1:]
                chance = np.bincount(own, gradient**2)[1:]
                gains[j] = ((g**2 - chance) / (h + _CATEGORY_PENALTY)).sum()
        best = sorted(gains, key=lambda j: -gains[j])[:max_columns]
        self.codes = {j: codes[j] for j in best if gains[j] > 1}
        self._effects = {j: np.zeros(own.max() + 1) for j, own in self.codes.items()}

    def refit(self, log_odds: Floats, *, final: bool) -> Floats:
        """Update each column in turn, and return their total on each row.

        The `final` effects are rounded to a few steps, so that each step is one set of categories.
        """
        offset = sum((self._effects[j][own] for j, own in self.codes.items()), 0 * log_odds)
        for j, own in self.codes.items():
            gradient, hessian = _derivatives(self._problem, log_odds + offset)
            old = self._effects[j]
            h = np.bincount(own, hessian)
            new = (np.bincount(own, gradient) + h * old) / (h + _CATEGORY_PENALTY)
            new[0] = 0.0
            step = np.abs(new).max() / _CATEGORY_STEPS
            if final and step:
                new = np.rint(new / step) * step
            offset = offset + (new - old)[own]
            self._effects[j] = new
        return offset

    def terms(self) -> list[CategoryTerm]:
        """Return a term for each column that has an effect, with its highest step first."""
        found = []
        for j, effects in self._effects.items():
            points = np.rint(effects[1:] * POINTS_PER_UNIT).astype(int)
            rules = []
            for step in np.unique(points[points != 0])[::-1].tolist():
                categories = tuple(np.flatnonzero(points == step).tolist())
                rules.append(WeightedRule((Condition(j, None, categories),), step))
            if rules:
                found.append(CategoryTerm(tuple(rules)))
        return found
