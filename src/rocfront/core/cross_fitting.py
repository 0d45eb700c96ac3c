"""Cross-fitting: the counts that a model fitted to all rows will have on new ones.

The learner runs again without each fold, and its results are counted on the fold's rows. Those
counts are then carried over to the final model:

- A *score* carries over by rank (`carried_over`, `snapped_to_ties`).
- A *crisp rule* has no counterpart in a fold, so its optimism carries over instead: the difference
  between held-out and training counts, for fold rules of its length at its place in ROC space.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet, row_hashes
from rocfront.roc.candidates import Candidates, front_order
from rocfront.roc.counts import Sample
from rocfront.roc.curves import ks_distance, non_dominated

# Optimism is a few rows whatever the size of the table, so halves of a large one measure it too.
_FEWEST_ROWS, _LARGE_TABLE_ROWS = 5, 50_000
# As a rate it is larger on fewer rows. It is scaled up to a fit on this share of them at most,
# which offsets the choice of the rules whose optimism was underrated.
_TRAINING_SHARE = 0.72
# Optimism is smoothed along the ROC curve by a Gaussian kernel, on the logit scale.
_GRID, _BANDWIDTH = np.arange(-16, 16, 0.125), 0.5
# The final model is not the folds' models, so its rates differ from theirs by more than sampling
# error. Intervals count this many times fewer rows. tests/support/rate_simulation.py checks them.
_VARIANCE_INFLATION = 1.6
# Orders rules whose expected false positives are equal, and changes no count.
_TIE_BREAK = 1e-9
# Longer rules must gain this many standard errors.
_LENGTH_MARGIN = 0.25
# `mean_tpr` averages over this many budgets, from this many false positives up.
_AREA_POINTS, _LEAST_FALSE_POSITIVES = 30, 3
# The 95% critical value of the Kolmogorov-Smirnov distance, in standard units.
_KS_CRITICAL = 1.36
# A row with this many equal rows gets the same score as new rows that equal it.
_TIED_ROWS = 5

Split = tuple[Counts, Counts]


class Rules(NamedTuple):
    """Some crisp rules, counted on the rows that they were found on. Counts are effective rows.

    Attributes
    ----------
    counts : ndarray of shape (2, rules)
        Their false and true positives.
    lengths : ndarray of shape (rules,)
        Their numbers of conditions.
    totals : ndarray of shape (2,)
        The negatives and the positives.
    """

    counts: Floats
    lengths: Counts
    totals: Floats

    def joined(self, others: "Rules") -> "Rules":
        """Return these rules, then `others` that were counted on the same rows."""
        counts = np.hstack([self.counts, others.counts])
        return Rules(counts, np.append(self.lengths, others.lengths), self.totals)


class Fold(NamedTuple):
    """The rules that were found without one fold, and the same rules counted on that fold."""

    trained: Rules
    held_out: Rules


def training_folds(
    training: TrainingSet, count: int, rng: np.random.Generator
) -> Iterator[Booleans]:
    """Yield the training rows of each of `count` folds that leaves both classes to train on.

    A large table gets two folds. One in which both classes have only a few rows gets none.
    """
    if np.bincount(training.y).max() < _FEWEST_ROWS:
        return
    folds = training.folds(count if len(training.y) <= _LARGE_TABLE_ROWS else 2, rng)
    for fold in np.unique(folds):
        rows = folds != fold
        if training.y[rows].any() and not training.y[rows].all():
            yield rows


def fronts_by_length(fp: Floats, merit: Floats, lengths: Counts) -> dict[int, Counts]:
    """Return, for each length, the non-dominated rules among those that are no longer."""
    fronts = {}
    front = np.zeros(0, dtype=np.int64)
    for length in np.unique(lengths[lengths > 0]).tolist():
        among = np.append(front, np.flatnonzero(lengths == length))
        fronts[length] = front = among[non_dominated(fp[among], merit[among])]
    return fronts


def optimism(rules: Rules, folds: Sequence[Fold]) -> Floats:
    """Return what to add to the counts of `rules` to get those on as many new rows."""
    total = np.zeros(rules.counts.shape)
    held_out = np.zeros(2)
    at = places(rules.counts, rules.totals)
    kernel = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / _BANDWIDTH) ** 2)
    kernel /= kernel.sum(axis=0)
    for fold in folds:
        held_out += fold.held_out.totals
        curves = _optimism_curves(fold)
        scale = min(1.0, fold.trained.totals.sum() / rules.totals.sum() / _TRAINING_SHARE)
        for length in np.unique(rules.lengths[rules.lengths > 0]):
            shorter = [known for known in curves if known <= length]
            if shorter:
                own = rules.lengths == length
                for count, curve in zip(total, curves[max(shorter)] @ kernel, strict=True):
                    count[own] += scale * np.interp(at[own], _GRID, curve)
    total *= (rules.totals / np.where(held_out > 0, held_out, np.inf))[:, None]
    # The last digits depend on the processor, and must not decide between rules.
    total = total.round(6)
    # Selection cannot make a rule look worse than it is, so the other sign is noise.
    return np.array([np.maximum(total[0], 0), np.minimum(total[1], 0)])


def _optimism_curves(fold: Fold) -> dict[int, Floats]:
    """Return, by length, the held-out counts less those expected from training, at `_GRID`."""
    trained, held_out = fold
    excess = held_out.counts - trained.counts * (held_out.totals / trained.totals)[:, None]
    at = places(trained.counts, trained.totals)
    # The rules that never and always fire have no optimism.
    never, always = places(np.column_stack([[0, 0], trained.totals]), trained.totals)
    curves = {}
    fronts = fronts_by_length(trained.counts[0], trained.counts[1], trained.lengths)
    for length, front in fronts.items():
        known = [never, *at[front], always]
        curves[length] = np.array([np.interp(_GRID, known, [0, *c[front], 0]) for c in excess])
    return curves


def places(counts: Floats, totals: Floats) -> Floats:
    """Return the mean of the logits of FPR and TPR, which rises along a ROC curve."""
    rates = (counts + 0.5) / (totals[:, None] + 1)
    return np.log(rates / (1 - rates)).mean(axis=0)


def mean_tpr(fp: Floats, tp: Floats, totals: Floats) -> float:
    """Return the mean TPR of some rules' front, over FPRs up to 0.5 on a logarithmic scale."""
    negatives, positives = totals
    front = non_dominated(fp, tp)
    budgets = np.geomspace(min(_LEAST_FALSE_POSITIVES, negatives / 4), negatives / 2, _AREA_POINTS)
    reached = np.interp(budgets, [0, *fp[front], negatives], [0, *tp[front], positives])
    return float(reached.mean() / positives)


def best_youden(fp: Floats, tp: Floats, totals: Floats) -> float:
    """Return the highest TPR - FPR of some rules."""
    return float((tp / totals[1] - fp / totals[0]).max())


def justified_length(
    fp: Floats,
    tp: Floats,
    lengths: Counts,
    totals: Floats,
    measure: Callable[[Floats, Floats, Floats], float] = mean_tpr,
) -> int:
    """Return the least length beyond which rules gain next to nothing, by counts on new rows."""
    fronts = fronts_by_length(fp, tp, lengths)
    reached = {length: measure(fp[front], tp[front], totals) for length, front in fronts.items()}
    best = float(np.clip(max(reached.values(), default=0), 0, 1))
    margin = _LENGTH_MARGIN * np.sqrt(best * (1 - best) / totals[1])
    return min((length for length, one in reached.items() if one >= best - margin), default=0)


def rule_candidates(
    training: TrainingSet,
    counts: NDArray[Any],
    amounts: Floats | None,
    rules: Rules,
    expected: Floats,
    merit: Floats,
    folds: Sequence[Fold] | None,
) -> Candidates:
    """Return the operating points of some rules, of which the first two never and always fire.

    Parameters
    ----------
    training : TrainingSet
    counts, amounts : ndarray
        The rules' exact counts on the training rows, in the units of `training.sample`.
    rules : Rules
        The same counts in effective rows.
    expected : ndarray of shape (2, rules)
        The counts on new rows, in effective rows.
    merit : ndarray of shape (rules,)
        Of two rules, a goal takes the looser only if it has more merit.
    folds : sequence of Fold, or None
        The folds behind `expected`, or None if the rules are known to have no optimism.
    """
    sample = training.sample
    totals = np.array([[sample.negatives], [sample.positives]])
    hidden = (expected[0] - rules.counts[0]) * (sample.negatives / rules.totals[0])
    kept = np.maximum(expected[1], 0) / np.where(rules.counts[1] > 0, rules.counts[1], np.inf)
    kept = np.minimum(kept, 1)
    estimates = np.array([counts[0] + hidden, counts[1] * kept])
    quanta = sample.quanta[:, None]
    whole_rows = np.rint((estimates / quanta).round(6)) * quanta
    estimates = np.clip(np.where(np.isnan(quanta), estimates, whole_rows), 0, totals)
    estimates = estimates.astype(counts.dtype)
    estimates[:, :2] = counts[:, :2]

    # Of rules that flag no training negative, the stricter ones are expected to flag fewer.
    strictness = np.where(rules.counts[0] == 0, _TIE_BREAK * rules.counts[1], 0)
    order = front_order(np.minimum(expected[0], rules.totals[0]) + strictness, merit, rules.lengths)
    choices = list(range(counts.shape[1]))
    caught = None if amounts is None else amounts * kept
    fp, tp = estimates
    found = Candidates.of(
        fp, tp, sample, "cross-validated training rows", choices, order, caught, training.matrix
    )
    if folds is None:
        return replace(found, estimated_on="training rows", in_sample=counts)
    if not np.all(sum(fold.held_out.totals for fold in folds)):
        # The table is too small for folds, or a class has only one row or one group.
        return replace(found, estimated_on="training rows", in_sample=counts, optimistic=True)
    return replace(_with_wider_intervals(found), in_sample=counts)


def score_candidates(scores: Floats, sample: Sample, estimated_on: str) -> Candidates:
    """Return the thresholds on held-out `scores` that are on the final model's scale."""
    return _with_wider_intervals(Candidates.from_scores(scores, sample, estimated_on))


def _with_wider_intervals(candidates: Candidates) -> Candidates:
    negatives, positives = candidates.negatives, candidates.positives
    rows = {"fpr": negatives, "tpr": positives, "alert_rate": negatives + positives}
    sizes = rows | (candidates.sizes or {})
    return replace(candidates, sizes={rate: n / _VARIANCE_INFLATION for rate, n in sizes.items()})


def carried_over(
    held_out: Floats,
    y: Booleans,
    own: Floats,
    final: Floats,
    reference_y: Booleans,
    rng: np.random.Generator,
) -> Floats:
    """Return a fold model's `held_out` scores, with labels `y`, on the final model's scale.

    `own` and `final` are the two models' scores of the same reference rows, which both were fitted
    to. A held-out row keeps its rank among the reference rows of its class. Beyond their range, it
    keeps its rank among all of them.

    A model that overfits, such as a forest, scores its training rows unlike new ones. Ranks among
    them would add noise, so its scores stay as they are unless the two scales clearly differ.
    """
    overfit, rescaling = 0.0, 0.0
    for label in np.intersect1d(y, reference_y):
        new, source = held_out[y == label], own[reference_y == label]
        chance = _KS_CRITICAL * np.sqrt(1 / len(new) + 1 / len(source))
        overfit = max(overfit, ks_distance(source, new) - chance)
        rescaling = max(rescaling, ks_distance(source, final[reference_y == label]))
    if rescaling < overfit / 2:
        return held_out
    scores = match_quantiles(held_out, own, final, rng)
    for label in np.unique(reference_y):
        source, target = own[reference_y == label], final[reference_y == label]
        above = (y == label) & (held_out > source.max())
        below = (y == label) & (held_out < source.min())
        within = (y == label) & ~above & ~below
        scores[within] = match_quantiles(held_out[within], source, target, rng)
        scores[above] = np.maximum(scores[above], target.max())
        scores[below] = np.minimum(scores[below], target.min())
    return scores


def match_quantiles(
    scores: Floats, source: Floats, target: Floats, rng: np.random.Generator
) -> Floats:
    """Return the values of `target` at the ranks that `scores` have in `source`."""
    source, target = np.sort(source), np.sort(target)
    low = source.searchsorted(scores, side="left")
    high = source.searchsorted(scores, side="right")
    matched = np.interp(scores, source, target)
    tied = high > low
    matched[tied] = target[rng.integers(low[tied], high[tied])]
    return matched


def tied_rows(matrix: Floats) -> Booleans:
    """Return which rows are so common that new rows will equal them."""
    _, pattern, counts = np.unique(row_hashes(matrix), return_inverse=True, return_counts=True)
    return counts[pattern] >= _TIED_ROWS


def snapped_to_ties(held_out: Floats, final: Floats) -> Floats:
    """Return the final model's scores of some rows, assigned in the order of their held-out ones.

    Equal rows get different scores from different folds, and one score from the final model. After
    this, no threshold can seem to flag only a part of them.
    """
    snapped = np.empty(len(held_out))
    snapped[np.argsort(held_out, kind="stable")] = np.sort(final)
    return snapped


def out_of_fold_scores(
    y: Booleans,
    splits: Iterable[Split],
    fit_and_score: Callable[[Counts, Counts], Floats],
    *,
    min_class_rows: int = 1,
) -> Floats:
    """Return each row's score from the first split that tests it, or NaN if none does.

    A split is skipped if its training rows hold fewer than `min_class_rows` of a class.
    """
    scores = np.full(len(y), np.nan)
    for train, test in splits:
        new = test[np.isnan(scores[test])]
        if len(new) and np.bincount(y[train], minlength=2).min() >= min_class_rows:
            scores[new] = fit_and_score(train, new)
    return scores
