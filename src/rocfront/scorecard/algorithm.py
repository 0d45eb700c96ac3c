"""The scorecard from end to end.

1. **Binning** (`columns`). A column of numbers gets up to 48 bins, which start at round numbers.
2. **Items and points** (`search`). Items are added while they are worth their cost. Each in turn is
   then exchanged for the best one on any column, first with real weights and then whole points.
3. **Soft labels** (`additive`). A first search keeps only items with strong evidence. It stands if
   it describes the labels more briefly than a smooth additive model does. Usually it does not, and
   the search runs again on a mixture of each label and that model's probability. Thresholds and
   sets of categories then follow less of the noise. The model also labels synthetic rows, which
   matter where the real ones are few.
4. **Held-out totals.** Steps 1 to 3 run again without each of five folds. A row's rank under the
   scorecard that did not see it is mapped to the final scorecard's total of that rank. Those totals
   give the risks, by Platt scaling, and the operating points. Unless they do significantly better
   than chance, no item is kept.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.calibration import log_loss, platt_scaling
from rocfront.core.cross_fitting import carried_over, score_candidates, training_folds
from rocfront.core.duplicates import TrainingSet
from rocfront.core.model import Encoding
from rocfront.core.privacy import marginal_rows
from rocfront.roc.candidates import Candidates
from rocfront.rules.expressions import WeightedRule
from rocfront.schema.categories import UNSEEN
from rocfront.schema.schema import Schema
from rocfront.scorecard.additive import fit_additive
from rocfront.scorecard.columns import BinnedTable
from rocfront.scorecard.model import Scorecard, ScorecardModel
from rocfront.scorecard.search import CATEGORY_COST, Card, Search
from rocfront.seeds import stratified_sample

_FOLDS = 5
# In units of log loss: the cost of an item on soft labels, and of a degree of freedom of the
# additive model, which is Akaike's.
_ITEM_COST, _FREEDOM_COST = 0.2, 1.0
# The search takes a sample of a larger table. Risks and rates still count every row.
_MIN_ROWS, _MAX_ROWS, _MAX_CELLS = 5000, 50_000, 5_000_000
_MAX_ITEMS = 200
# The held-out totals must pass a one-sided test at the 5% level.
_CRITICAL_Z = 1.645
_MAX_SYNTHETIC_ROWS, _MAX_SYNTHETIC_PER_ROW = 2000, 4
# The share of a synthetic row's cells that come from other rows, and its weight in mean real rows.
_EXCHANGED_SHARE, _SYNTHETIC_WEIGHT = 0.2, 0.4


def fit_scorecard(
    training: TrainingSet,
    encoding: Encoding,
    monotonic: Counts,
    max_items: int,
    rng: np.random.Generator,
) -> ScorecardModel:
    """Return a calibrated scorecard of at most `max_items` items, with its operating points."""
    folds = list(training_folds(training, _FOLDS, rng))
    size = int(np.clip(_MAX_CELLS // len(monotonic), _MIN_ROWS, _MAX_ROWS))

    def search(rows: Counts) -> Scorecard:
        drawn = rows[stratified_sample(training.y[rows], size, rng, minority_share=0.5)]
        own = TrainingSet(training.matrix[drawn], training.sample[drawn])
        table = BinnedTable.fit(own, encoding.columns, monotonic)
        card = _best_card(table, own.y, _search_weights(own), min(max_items, _MAX_ITEMS), rng)
        return _with_conditions(card, table)

    final = search(np.arange(len(training.y)))
    of_folds = [search(np.flatnonzero(rows)) for rows in folds]

    totals = _held_out_totals(training, encoding.columns, final, of_folds, folds, rng)
    is_held_out = ~np.isnan(totals)
    if len(np.unique(training.y[is_held_out])) < 2:
        # The table is too small for folds, or a class has only one row or one group.
        card = _calibrated(final, final.totals(training.matrix), training)
        scores = card.log_odds(card.totals(training.matrix))
        candidates = Candidates.from_scores(scores, training.sample, "training rows")
        return ScorecardModel(encoding, replace(candidates, optimistic=True), card)
    held_out = TrainingSet(training.matrix[is_held_out], training.sample[is_held_out])
    if not _beats_chance(totals[is_held_out], held_out):
        final, totals = final._replace(items=()), 0 * totals
    card = _calibrated(final, totals[is_held_out], held_out)
    candidates = score_candidates(card.log_odds(totals), training.sample, "out-of-fold rows")
    return ScorecardModel(encoding, candidates, card)


def _best_card(
    table: BinnedTable, y: Booleans, weights: Floats, max_items: int, rng: np.random.Generator
) -> Card:
    """Return a few items that describe the labels briefly, or else the best for soft labels."""
    # To name one item among all the possible ones takes this much information.
    naming = np.log(len(table.counts))
    sharp = Search(table, y.astype(float), weights, naming).run(max_items)
    totals = sharp.points @ table.design(sharp.items)[1:]
    if totals[y].min() > totals[~y].max():
        return sharp
    sharp_loss = log_loss(sharp.intercept + sharp.scale * totals, y, weights)
    effects, freedom = fit_additive(table, y, weights)
    smooth_loss = log_loss(table.row_sums(effects), y, weights)
    # So few items leave many rows tied, so they must win by the cost of one more.
    listed = sum(len(table.condition(item).categories[1:]) for item in sharp.items)
    description = naming * (len(sharp.items) + CATEGORY_COST * listed + 1)
    if sharp_loss + description < smooth_loss + _FREEDOM_COST * freedom:
        return sharp

    # The labels' share is the square of McFadden's R-squared, so noisy ones are smoothed most.
    constant = np.full(len(y), logit(np.average(y, weights=weights)))
    share = max(1 - smooth_loss / log_loss(constant, y, weights), 0.0) ** 2
    augmented, all_weights = _with_synthetic_rows(table, weights, rng)
    soft_labels = expit(augmented.row_sums(effects))
    soft_labels[: len(y)] = share * y + (1 - share) * soft_labels[: len(y)]
    return Search(augmented, soft_labels, all_weights, _ITEM_COST).run(max_items)


def _with_synthetic_rows(
    table: BinnedTable, weights: Floats, rng: np.random.Generator
) -> tuple[BinnedTable, Floats]:
    """Return the table and its weights, followed by copies of rows with some cells exchanged.

    On few rows, an item can match the additive model through a chance correlation with other
    columns. The exchanges break such correlations.
    """
    size = min(_MAX_SYNTHETIC_ROWS, _MAX_SYNTHETIC_PER_ROW * len(weights))
    shape = len(table.columns), size
    chances = weights / weights.sum()
    copied = rng.choice(len(weights), size, p=chances)
    donors = rng.choice(len(weights), shape, p=chances)
    sources = np.where(rng.random(shape) < _EXCHANGED_SHARE, donors, copied)
    synthetic = np.take_along_axis(table.indices, sources, axis=1)
    augmented = BinnedTable(table.columns, np.hstack([table.indices, synthetic]))
    return augmented, np.append(weights, np.full(size, _SYNTHETIC_WEIGHT * weights.mean()))


def _search_weights(training: TrainingSet) -> Floats:
    """Return weights that halve the log-ratio of the classes' sizes, and keep their harmonic mean.

    A few items then rank the bulk of the larger class too, and not only its riskiest rows.
    """
    sizes = training.sizes
    wanted = np.sqrt(sizes)
    wanted *= (1 / wanted).sum() / (1 / sizes).sum()
    return training.effective_weights * (wanted / sizes)[training.y.astype(int)]


def _with_conditions(card: Card, table: BinnedTable) -> Scorecard:
    """Return the items as conditions, with the columns of the most points first."""
    conditions = [table.condition(item) for item in card.items]
    columns = [item.column for item in card.items]
    by_column = np.bincount(columns, card.points)
    rules = [WeightedRule((c,), p) for c, p in zip(conditions, card.points.tolist(), strict=True)]

    def place(rule: WeightedRule) -> tuple[float, ...]:
        (condition,) = rule.conditions
        j = condition.column
        return -by_column[j], j, condition.threshold or 0, -rule.points

    return Scorecard(tuple(sorted(rules, key=place)), card.intercept, card.scale)


def _held_out_totals(
    training: TrainingSet,
    columns: Schema,
    final: Scorecard,
    of_folds: list[Scorecard],
    folds: list[Booleans],
    rng: np.random.Generator,
) -> Floats:
    """Return the total that `final` would give each row if it were new, or NaN without a fold."""
    matrix, y = training.matrix, training.y
    as_new = matrix.copy()
    for j, marginal in marginal_rows(columns, training).items():
        as_new[marginal, j] = UNSEEN
    in_sample = final.totals(matrix)
    attained = np.unique(in_sample)
    midpoints = final.log_odds((attained[:-1] + attained[1:]) / 2)
    totals = np.full(len(y), np.nan)
    for card, rows in zip(of_folds, folds, strict=True):
        held_out = card.log_odds(card.totals(as_new[~rows]))
        own = card.log_odds(card.totals(matrix[rows]))
        target = final.log_odds(in_sample[rows])
        carried = carried_over(held_out, y[~rows], own, target, y[rows], rng)
        totals[~rows] = attained[midpoints.searchsorted(carried)]
    return totals


def _beats_chance(totals: Floats, held_out: TrainingSet) -> bool:
    """Return whether the positives' mean total is significantly above the negatives'."""
    y, weights = held_out.y, held_out.weights
    negative, positive = np.bincount(y, weights * totals) / np.bincount(y, weights)
    variance = np.cov(totals, aweights=weights, ddof=0)
    standard_error = np.sqrt(variance * (1 / held_out.sizes).sum())
    return bool(positive - negative > _CRITICAL_Z * standard_error)


def _calibrated(card: Scorecard, totals: Floats, training: TrainingSet) -> Scorecard:
    slope, intercept = platt_scaling(card.log_odds(totals), training)
    return card._replace(intercept=slope * card.intercept + intercept, scale=slope * card.scale)
