"""Forward-backward selection of terms under a penalised log loss, with fully corrective refits.

Each round proposes rules and linear terms that fit the gradient, takes a Newton step on all the
weights together, and removes the terms that are missed least. The number that may stay grows from
round to round. Terms on categories are fitted between the rounds, by backfitting.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.compact.features import BINS, MIN_ROWS, Feature
from rocfront.ensemble.compact.growing import MAX_CONDITIONS, grow_rules
from rocfront.ensemble.formulas import evaluate
from rocfront.rules.expressions import (
    POINTS_PER_UNIT,
    CategoryTerm,
    Condition,
    RuleSum,
    Term,
    WeightedRule,
)

_GROWING_ROUNDS, _REFITTING_ROUNDS = 6, 2
_TERMS_PER_CHAIN, _MIN_CHAINS = 12, 8
_FEATURES_PER_SPLIT = 32
_RULE_PENALTY, _LINEAR_PENALTY, _CATEGORY_PENALTY = 2.0, 0.5, 0.3
_MIN_GAIN = 0.01
_MIN_CATEGORIES, _CATEGORY_STEPS, _TERMS_PER_CATEGORY_TERM = 6, 7, 8
_MAX_LOG_ODDS = 12.0


class Problem(NamedTuple):
    """Rows with soft `targets` between 0 and 1, and the features that terms may use.

    The first features are the columns of `matrix`. `monotonic` has each feature's constraint.
    """

    matrix: Floats
    targets: Floats
    weights: Floats
    features: list[Feature]
    bins: NDArray[np.uint8]
    monotonic: Counts


class _Candidate(NamedTuple):
    """A rule's features, each with the bins that pass; or a linear term's one, with its cuts."""

    tests: tuple[tuple[int, bytes], ...]
    cuts: tuple[int, int] | None = None


def select_terms(problem: Problem, max_terms: int, swaps: int, rng: np.random.Generator) -> RuleSum:
    """Return at most `max_terms` terms whose sum fits the targets.

    Once it has its full size, `swaps` more rounds exchange terms for better ones.
    """
    proposer, rows = _Proposer(problem), len(problem.targets)
    weights = np.array([logit(np.average(problem.targets, weights=problem.weights))])
    design, chosen = np.ones((1, rows), np.float32), list[_Candidate]()
    log_odds, offset = np.full(rows, weights[0]), np.zeros(rows)
    categories = _CategoryEffects(problem, log_odds, max_terms // _TERMS_PER_CATEGORY_TERM)
    max_terms -= len(categories.codes)
    searching = _GROWING_ROUNDS + swaps
    for done in range(searching + _REFITTING_ROUNDS):
        if done <= searching:
            offset = categories.refit(log_odds, final=done == searching)
        gradient, hessian = _derivatives(problem, log_odds + offset)
        if done < searching:
            chains = max(_MIN_CHAINS, max_terms // _TERMS_PER_CHAIN)
            proposed = dict.fromkeys(proposer.propose(gradient, hessian, chains, rng))
            new = [candidate for candidate in proposed if candidate not in chosen]
            design = np.vstack([design, *map(proposer.values, new)], dtype=np.float32)
            chosen, weights = chosen + new, np.append(weights, np.zeros(len(new)))
        scaled = design * np.sqrt(hessian, dtype=np.float32)
        gram = (scaled @ scaled.T).astype(np.float64)
        moments = gram @ weights + design @ gradient.astype(np.float32)
        penalties = np.array(
            [1e-9, *(_LINEAR_PENALTY if c.cuts else _RULE_PENALTY for c in chosen)]
        )
        # The second part outweighs the rounding of single precision.
        gram += np.diag(penalties + 1e-5 * np.diag(gram))
        size = math.ceil(max_terms * min(1, (done + 1) / _GROWING_ROUNDS))
        signs = np.array([0, *map(proposer.sign, chosen)])
        kept, solution = _eliminate(gram, moments, signs, size)
        design, chosen = design[kept], [chosen[k - 1] for k in kept[1:]]
        weights, log_odds = _damped(
            problem, design, offset, penalties[kept], weights[kept], solution
        )
    intercept, *points = (round(weight * POINTS_PER_UNIT) for weight in weights.tolist())
    terms = [proposer.term(*pair) for pair in zip(chosen, points, strict=True) if pair[1]]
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
        weights, log_odds = old + step * (new - old), before + step * (after - before)
        total = log_odds + offset
        loss = problem.weights @ (np.logaddexp(0, total) - problem.targets * total)
        if (loss := loss + penalties @ weights**2 / 2) >= best[0]:
            break
        best = loss, weights, log_odds
    return best[1:]


def _eliminate(gram: Floats, moments: Floats, signs: Counts, size: int) -> tuple[Counts, Floats]:
    """Return the intercept and up to `size` terms that survive backward elimination, and weights.

    A term whose weight contradicts its sign goes first.
    """
    inverse = np.linalg.inv(gram)
    weights, is_kept = inverse @ moments, np.ones(len(gram), dtype=bool)
    # The inverse without the removed terms is `inverse - removed.T @ removed`.
    removed, diagonal = np.zeros(gram.shape), np.diag(inverse).copy()
    for count in range(len(gram) - 1):
        others = np.flatnonzero(is_kept)[1:]
        losses = weights[others] ** 2 / diagonal[others]
        losses[signs[others] * weights[others] < 0] *= -1
        if len(others) <= size and losses.min() >= _MIN_GAIN:
            break
        worst = others[losses.argmin()]
        column = inverse[worst] - removed[:count, worst] @ removed[:count]
        weights -= column * (weights[worst] / column[worst])
        removed[count], is_kept[worst] = column / np.sqrt(column[worst]), False
        diagonal -= removed[count] ** 2
    return np.flatnonzero(is_kept), weights[is_kept]


class _Proposer:
    """Finds candidates, and knows their values on the rows, their signs and their final form."""

    def __init__(self, problem: Problem) -> None:
        self._problem, features = problem, problem.features
        self._shapes = (
            np.array([feature.n_bins for feature in features]),
            np.array([feature.median_bin for feature in features]),
            np.array([feature.codes is not None for feature in features]),
        )
        self._linear = [(k, cuts) for k, one in enumerate(features) for cuts in one.linear_ranges]
        self._by_bin = np.zeros((len(self._linear), BINS))
        for shape, (k, cuts) in zip(self._by_bin, self._linear, strict=True):
            edges = features[k].edges[:, 1]
            centres = np.concatenate([edges[:1], edges[:-1] / 2 + edges[1:] / 2, edges[-1:]])
            shape[1 : len(edges) + 2] = np.interp(centres, edges[list(cuts)], (0, 1))
            shape[0] = shape[features[k].median_bin]
        self._usage = np.ones(len(features))
        self.sign = cache(self._sign)

    def propose(
        self, gradient: Floats, hessian: Floats, chains: int, rng: np.random.Generator
    ) -> list[_Candidate]:
        problem, shape = self._problem, (chains, MAX_CONDITIONS)
        found = self._propose_linear(gradient, hessian, chains // 2)
        # A weighted draw without replacement, which favours the features of earlier splits.
        keys = rng.exponential(size=(*shape, len(self._usage))) / self._usage
        count = min(_FEATURES_PER_SPLIT, math.ceil(0.7 * len(self._usage)))
        drawn = np.ascontiguousarray(np.sort(np.argpartition(keys, count - 1)[..., :count]))
        features, passes = np.full(shape, -1), np.zeros((*shape, BINS), dtype=bool)
        grow_rules(
            problem.bins, *self._shapes, problem.monotonic, drawn, rng.random(shape),
            gradient.copy(), hessian, _RULE_PENALTY, features, passes,
        )  # fmt: skip
        np.add.at(self._usage, features[features >= 0], max(0.5, len(self._usage) / 200))
        for chain, sides in zip(features.tolist(), passes, strict=True):
            tests: list[tuple[int, bytes]] = []
            for feature, side in zip(chain, sides, strict=True):
                if feature >= 0:
                    tests.append((feature, side.tobytes()))
                    found.append(_Candidate(tuple(sorted(tests))))
            if len(tests) > 2:
                found.append(_Candidate(tuple(sorted(tests[1:]))))
        return found

    def _propose_linear(self, gradient: Floats, hessian: Floats, count: int) -> list[_Candidate]:
        """Return the linear terms of the largest gains, at most one on each feature."""
        if not self._linear:
            return []
        owners, inverse = np.unique([k for k, _ in self._linear], return_inverse=True)
        g, h = (
            np.array([np.bincount(self._problem.bins[k], values, BINS) for k in owners])[inverse]
            for values in (gradient, hessian)
        )
        centred = self._by_bin - (self._by_bin * h).sum(axis=1, keepdims=True) / hessian.sum()
        gains = (centred * g).sum(axis=1) ** 2 / ((centred**2 * h).sum(axis=1) + _LINEAR_PENALTY)
        best: dict[int, tuple[int, int]] = {}
        for index in np.argsort(-gains, kind="stable").tolist():
            best.setdefault(*self._linear[index])
        return [_Candidate(((k, b""),), cuts) for k, cuts in list(best.items())[:count]]

    def values(self, candidate: _Candidate) -> Floats | Booleans:
        problem = self._problem
        if candidate.cuts is not None:
            term = self.term(candidate, 1 << 20)
            return term.of_rows(lambda member: evaluate(member, problem.matrix)) / (1 << 20)
        passes = (np.frombuffer(side, bool).take(problem.bins[k]) for k, side in candidate.tests)
        return np.logical_and.reduce(list(passes))

    def _sign(self, candidate: _Candidate) -> int:
        """Return the sign that the monotonic constraints ask of the weight, or 0."""
        for k, side in candidate.tests:
            if direction := int(self._problem.monotonic[k]):
                if candidate.cuts is not None:
                    return direction
                if step := side[self._problem.features[k].n_bins - 1] - side[1]:
                    return direction * step
        return 0

    def term(self, candidate: _Candidate, points: int) -> Term:
        features = self._problem.features
        if candidate.cuts is not None:
            return features[candidate.tests[0][0]].linear_term(candidate.cuts, points)
        merged: dict[int, Booleans] = {}
        for k, side in candidate.tests:
            merged[k] = np.frombuffer(side, bool) & merged.get(k, True)
        conditions = (c for k, passes in merged.items() for c in features[k].conditions(passes))
        return WeightedRule(tuple(conditions), points)


class _CategoryEffects:
    """Ridge-penalised effects of each category, in the columns of many where they gain most."""

    def __init__(self, problem: Problem, log_odds: Floats, max_columns: int) -> None:
        self._problem = problem
        gradient, hessian = _derivatives(problem, log_odds)
        codes, gains = {}, {}
        for j, feature in enumerate(problem.features):
            if feature.codes is not None and len(feature.codes) >= _MIN_CATEGORIES:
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
            old, h = self._effects[j], np.bincount(own, hessian)
            new = (np.bincount(own, gradient) + h * old) / (h + _CATEGORY_PENALTY)
            new[0] = 0.0
            if final and (step := np.abs(new).max() / _CATEGORY_STEPS):
                new = np.rint(new / step) * step
            offset, self._effects[j] = offset + (new - old)[own], new
        return offset

    def terms(self) -> list[CategoryTerm]:
        found = []
        for j, effects in self._effects.items():
            points = np.rint(effects[1:] * POINTS_PER_UNIT).astype(int)
            sets = {p: np.flatnonzero(points == p) for p in np.unique(points)[::-1].tolist() if p}
            rules = [
                WeightedRule((Condition(j, None, (*s.tolist(),)),), p) for p, s in sets.items()
            ]
            found += [CategoryTerm(tuple(rules))] if rules else []
        return found
