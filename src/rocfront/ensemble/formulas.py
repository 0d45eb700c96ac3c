"""Formulas, which are small expression trees over numeric columns, and their evolution.

Formulas evolve against the residuals of a model. Weight each row by the size of its residual. The
two classes then weigh the same, and the model lies on the chance diagonal of that ROC space. A test
that a formula's value lies in an interval is a point in the same space. The formula's fitness is
the height of its best point above the diagonal, in standard errors and squared, less a penalty for
its size.

The first generation joins pairs of columns. Each later one joins a survivor to a column or to
another survivor. Survivors are the fittest formulas of all generations, with clearing for
diversity: a formula is dropped if a fitter one has the same columns, or ranks the rows alike. So is
one like ``(a - b) - a``, in which a column cancels.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.rules.expressions import columns_of

Formula: TypeAlias = "int | tuple[str, Formula, Formula]"
"""A column's position, or an operator with its two operands."""
Values: TypeAlias = NDArray[np.float32]

OPERATORS = ("-", "/", "*", "+")
_SUBTRACT, _DIVIDE, _MULTIPLY, _ADD = range(4)

_SURVIVORS = 24
_OFFSPRING = (8000, 3000, 3000)
"""The most children in each generation."""
_CONTENDERS, _NICHES = 200, 100
_MAX_LEAVES = 4
# A leaf costs a constant, and a share of the statistic, whose error from coarse bins grows with it.
_LEAF_PENALTY, _LEAF_SHARE = 2.0, 0.04
_MAX_RANK_CORRELATION, _RANKED_ROWS = 0.85, 200
_MAX_ROWS = 1500
_BINS, _QUANTILE_ROWS = 16, 47
# The quantiles come from the first rows, which are padded to whole vectors.
_SORTED_PLACES = 48
_PRIOR_ROWS, _SECOND_END_PENALTY = 3.0, 2.0


class Program(NamedTuple):
    """Formulas as steps of arithmetic, with each distinct subtree computed once.

    The values of `columns` come first, and each step (operator, left, right) appends one more.
    `results` has each formula's position among the values.
    """

    columns: Counts
    steps: Counts
    results: Counts

    @classmethod
    def of(cls, formulas: Sequence[Formula]) -> Self:
        """Compile `formulas`."""
        columns = sorted({j for formula in formulas for j in columns_of(formula)})
        positions: dict[Formula, int] = {j: position for position, j in enumerate(columns)}
        steps = []

        def position(formula: Formula) -> int:
            if isinstance(formula, tuple) and formula not in positions:
                operator, left, right = formula
                steps.append((OPERATORS.index(operator), position(left), position(right)))
                positions[formula] = len(positions)
            return positions[formula]

        results = np.array([position(formula) for formula in formulas], dtype=np.int64)
        return cls(np.array(columns, np.int64), np.array(steps, np.int64).reshape(-1, 3), results)

    def run(self, leaves: Floats) -> Floats:
        """Return shape (formulas, rows), given the values of `columns` in shape (columns, rows)."""
        values = np.empty((len(self.columns) + len(self.steps), leaves.shape[1]))
        values[: len(self.columns)] = leaves
        _run(self.steps, values)
        return values[self.results]


@kernel
def _run(steps: Counts, values: Floats) -> None:
    """Fill the last of `values`. An operator is a position in `OPERATORS`."""
    for step in range(len(steps)):
        operator = steps[step, 0]
        left, right = values[steps[step, 1]], values[steps[step, 2]]
        out = values[len(values) - len(steps) + step]
        _combine(operator, left, right, out)
        for row in range(len(out)):
            out[row] = out[row] if abs(out[row]) < np.inf else np.nan


@inner_kernel
def _combine(operator: int, left: Any, right: Any, out: Any) -> None:
    """Apply the operator at this position of `OPERATORS`."""
    if operator == _SUBTRACT:
        for row in range(len(out)):
            out[row] = left[row] - right[row]
    elif operator == _DIVIDE:
        for row in range(len(out)):
            out[row] = left[row] / right[row]
    elif operator == _MULTIPLY:
        for row in range(len(out)):
            out[row] = left[row] * right[row]
    else:
        for row in range(len(out)):
            out[row] = left[row] + right[row]


def evaluate_all(formulas: Sequence[Formula], matrix: Floats) -> Floats:
    """Return the formulas' values, in shape (formulas, rows).

    One is missing (NaN) where an operand is, a divisor is zero, or a result overflows.
    """
    program = Program.of(formulas)
    return program.run(matrix.T[program.columns])


def evaluate(formula: Formula, matrix: Floats) -> Floats:
    """Return one formula's value on each row."""
    return evaluate_all([formula], matrix)[0]


def formula_to_json(formula: Formula) -> Any:
    """Return a formula as nested lists."""
    if isinstance(formula, int):
        return formula
    operator, left, right = formula
    return [operator, formula_to_json(left), formula_to_json(right)]


def formula_from_json(saved: Any) -> Formula:
    """Return a formula that was written as nested lists, or raise a ValueError."""
    if type(saved) is int and saved >= 0:
        return saved
    operator, left, right = saved
    if operator not in OPERATORS:
        raise ValueError("A formula has an unknown operator.")
    return operator, formula_from_json(left), formula_from_json(right)


def evolve_formulas(
    matrix: Floats, columns: list[int], rows: Counts, residuals: Floats, rng: np.random.Generator
) -> list[Formula]:
    """Return distinct formulas over `columns` that explain the `residuals` of `rows`."""
    drawn, gradient = _importance_sample(residuals, rng)
    if len(columns) < 2 or len(drawn) < _BINS:
        return []
    sample = np.asfortranarray(matrix[rows[drawn, None], columns])
    survivors: list[Formula] = []
    niches: dict[frozenset[int], tuple[float, Formula]] = {}
    for generation, offspring in enumerate(_OFFSPRING):
        parents = [*range(len(columns)), *survivors]
        with np.errstate(over="ignore"):
            values = evaluate_all(parents, sample).astype(np.float32)
        used = [columns_of(parent) for parent in parents]
        leaves = np.array(list(map(len, used)))
        children = _breed(leaves, len(columns) if generation else 0, offspring, rng)
        fitness = _best_intervals(values, children, gradient)
        fitness -= (_LEAF_PENALTY + _LEAF_SHARE * fitness) * leaves[children[:, 1:]].sum(axis=1)

        best = np.argsort(-fitness, kind="stable")[:_CONTENDERS]
        contenders: list[Formula] = []
        read = []
        for operator, left, right in children[best].tolist():
            contenders.append((OPERATORS[operator], parents[left], parents[right]))
            read.append(used[left] + used[right])
        for k in np.flatnonzero(~_cancel(contenders, read, len(columns))):
            niche = frozenset(read[k])
            if niche not in niches or fitness[best[k]] > niches[niche][0]:
                niches[niche] = fitness[best[k]], contenders[k]
        fittest = sorted(niches.values(), key=lambda entry: -entry[0])[:_NICHES]
        survivors = _clear([formula for _, formula in fittest], sample[:_RANKED_ROWS])
    return [_renumbered(formula, columns) for formula in survivors]


def _importance_sample(residuals: Floats, rng: np.random.Generator) -> tuple[Counts, Floats]:
    """Draw rows in proportion to their residuals, and return them with unbiased residuals.

    The order is random, with the heavier rows first, so the first rows are a weighted sample.
    """
    probabilities = np.abs(residuals)
    wanted = min(_MAX_ROWS, 0.5 * len(residuals) + _RANKED_ROWS)
    for _ in range(5):
        probabilities = np.minimum(1, probabilities * wanted / (probabilities.sum() or 1.0))
    drawn = np.flatnonzero(rng.random(len(residuals)) < probabilities)
    gradient = residuals[drawn] / probabilities[drawn]
    order = np.argsort(rng.random(len(drawn)) / np.abs(gradient), kind="stable")
    return drawn[order], gradient[order]


def _breed(leaves: Counts, first_survivor: int, offspring: int, rng: np.random.Generator) -> Counts:
    """Return children as (operator, left parent, right parent), with a survivor on the left."""
    left, right = np.tril_indices(len(leaves), -1)
    allowed = (left >= first_survivor) & (leaves[left] + leaves[right] <= _MAX_LEAVES)
    drawn = rng.permutation(len(OPERATORS) * allowed.sum())[:offspring]
    pair, operator = np.divmod(drawn, len(OPERATORS))
    return np.column_stack([operator, left[allowed][pair], right[allowed][pair]])


def _cancel(formulas: list[Formula], read: list[list[int]], width: int) -> Booleans:
    """Return which formulas do not depend on all the columns that they `read`."""
    distinct = np.array([len(set(columns)) for columns in read], dtype=np.int64)
    repeating = np.flatnonzero(distinct < list(map(len, read)))
    # After a point where nothing cancels by chance, each probe changes one of its columns.
    probes = np.sqrt(np.arange(width) + np.pi) * (1 + np.eye(width + 1, width, -1))
    values = evaluate_all([formulas[k] for k in repeating], probes)
    changes = np.abs(values - values[:, :1]) > 1e-9 * (1 + np.abs(values[:, :1]))
    cancel = np.zeros(len(formulas), dtype=bool)
    cancel[repeating] = changes.sum(axis=1) < distinct[repeating]
    return cancel


def _clear(contenders: list[Formula], sample: Floats) -> list[Formula]:
    """Return the first of each set of `contenders` that rank the `sample` alike."""
    values = evaluate_all(contenders, sample)
    # Centred ranks are halves of small integers, so their products are exact on any processor.
    centred = np.arange(len(sample)) - (len(sample) - 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, values.argsort(axis=1, kind="stable"), centred, axis=1)
    is_alike = np.abs(ranks @ ranks.T) > _MAX_RANK_CORRELATION * (centred @ centred)
    survivors = []
    is_cleared = np.zeros(len(contenders), dtype=bool)
    for index, formula in enumerate(contenders):
        if not is_cleared[index]:
            survivors.append(formula)
            is_cleared |= is_alike[index]
    return survivors[:_SURVIVORS]


def _renumbered(formula: Formula, columns: list[int]) -> Formula:
    if isinstance(formula, int):
        return columns[formula]
    return formula[0], _renumbered(formula[1], columns), _renumbered(formula[2], columns)


@kernel
def _best_intervals(values: Values, children: Counts, gradient: Floats) -> Floats:
    """Return each child's largest score statistic over the intervals between its quantiles."""
    rows = len(gradient)
    statistics = np.zeros(len(children))
    child, bins = np.empty(rows, np.float32), np.empty(rows, np.uint8)
    ordered = np.empty(_SORTED_PLACES, np.float32)
    spare, ranks = np.empty(_SORTED_PLACES, np.float32), np.empty(_SORTED_PLACES, np.int32)
    sums = np.empty((_BINS, 2))
    for index in range(len(children)):
        _combine(children[index, 0], values[children[index, 1]], values[children[index, 2]], child)
        count = _sort_finite(child[:_QUANTILE_ROWS], spare, ranks, ordered)
        if count < _BINS // 2:
            continue
        bins.fill(0)
        for quantile in range(1, _BINS):
            edge = ordered[quantile * count // _BINS]
            for row in range(rows):
                bins[row] += child[row] >= edge
        sums.fill(0.0)
        for row in range(rows):
            sums[bins[row], 0] += gradient[row]
            sums[bins[row], 1] += gradient[row] * gradient[row]
        statistics[index] = _best_interval(sums, rows)
    return statistics


@inner_kernel
def _sort_finite(values: Values, finite: Values, ranks: Any, ordered: Values) -> int:
    """Write the finite `values` to `ordered`, and count them. The other arrays are scratch space.

    A value's rank is the number of smaller ones, which vector instructions count without a branch.
    """
    for place in range(_SORTED_PLACES):
        ranks[place], ordered[place] = 0, -np.inf
    count = 0
    for value in values:
        finite[count] = value
        count += abs(value) < np.inf
    for other in finite[:count]:
        for place in range(_SORTED_PLACES):
            ranks[place] += other < finite[place]
    for place in range(count):
        ordered[ranks[place]] = finite[place]
    # Equal values have one rank, and leave the places after it empty.
    for place in range(1, count):
        ordered[place] = max(ordered[place], ordered[place - 1])
    return count


@inner_kernel
def _best_interval(sums: Floats, rows: int) -> float:
    """Return the largest statistic of a run of bins, given their residuals' sums and squares."""
    total = variance = best = 0.0
    for bin_ in range(_BINS):
        total += sums[bin_, 0]
        variance += sums[bin_, 1]
    for low in range(_BINS):
        inside = spread = 0.0
        for high in range(low, _BINS):
            inside += sums[high, 0]
            spread += sums[high, 1]
            share = spread / variance
            excess = inside - total * share
            statistic = excess * excess / (spread * (1 - share) + _PRIOR_ROWS * variance / rows)
            best = max(best, statistic - _SECOND_END_PENALTY * (low > 0 and high < _BINS - 1))
    return best
