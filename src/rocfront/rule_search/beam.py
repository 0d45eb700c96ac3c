"""Beam search for the short rule whose rows have the greatest total weight.

A rule is a table with a line per condition: its `LINK` to the lines above, its `COLUMN`, and from
`BINS` on, 1 for each bin that passes. The link `AND` or `OR` opens a step, and `JOIN` adds to the
step's group. The first link is `OR`, to a decision that starts false.

No condition is negated by the lines around it. So with the others fixed, one condition decides
just the rows where true and false give different results, and a histogram of those rows shows the
best condition over all columns and thresholds at once.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.binning import MISSING, OTHER, Codes

Table = NDArray[np.int32]
Flags = NDArray[np.bool_]

LINK, COLUMN, BINS = 0, 1, 2
AND, OR, JOIN = 0, 1, 2

_TIE = 1e-12
_ROUNDS = 2
_PATIENCE = 3


@kernel
def best_rule(
    codes: Codes,
    columns: Codes,
    sizes: Counts,
    ordered: Flags,
    weight: Floats,
    width: int,
    penalty: float,
    listing: float,
    leaders: Table,
) -> int:
    """Write the best rule of each length to `leaders`, and return the best length.

    Rules already in `leaders`, from a search with similar weights, join the beam. `columns` is
    `codes` transposed. A further condition costs `penalty`, and each listed category or
    "or missing" costs `listing`.
    """
    longest, places = len(leaders), width + 1
    beam = np.zeros((2 * places, longest, leaders.shape[2]), np.int32)
    values = np.zeros(2 * places)
    trial = np.zeros((longest, leaders.shape[2]), np.int32)
    passed, work = np.zeros((longest, len(weight)), np.uint8), np.zeros((2, len(weight)), np.uint8)
    sums = np.zeros((len(sizes), leaders.shape[2]))
    best, best_length, parents = -np.inf, 1, 1
    for length in range(1, longest + 1):
        # The two halves of the beam take turns as parents and as children.
        old, new, children = length % 2 * places, (length + 1) % 2 * places, 0
        rule = trial[:length]
        for parent in range(old, old + parents):
            for hole in range(length - 1, 0 if length > 1 else -1, -1):
                for line in range(length - 1):
                    moved = line + (line >= hole)
                    if hole == length - 1 or line == hole:
                        _copy(beam[parent, line], rule[moved])
                        mark(columns, rule[moved], passed[moved])
                after = rule[hole + 1, LINK] if hole + 1 < length else -1
                for link in range(OR if hole == 0 else AND, JOIN + (hole > 1)):
                    if after == JOIN or after == link:  # noqa: SIM109
                        continue  # The same rule arises at the next hole.
                    rule[hole, LINK] = link
                    fixed = histogram(codes, weight, rule, passed, hole, work, sums)
                    fixed -= listing * _listed(rule, hole, sizes, ordered)
                    # Runners-up on other columns keep the beam from filling with one idea.
                    for _ in range(min(width, len(sizes)) if length < 3 else 1):
                        value = fixed + _choose(sums, sizes, ordered, listing, rule[hole])
                        sums[rule[hole, COLUMN], MISSING] = np.nan
                        if length == 1 or abs(value - values[parent]) > _TIE:
                            children = _keep(beam[new:], values[new:], children, width, rule, value)
        if leaders[length - 1, 0, LINK] == OR:
            for line in range(length):
                _copy(leaders[length - 1, line], beam[new + children, line])
            values[new + children] = -np.inf
            children += 1
        leading = -np.inf
        for child in range(new, new + children):
            rule = beam[child, :length]
            values[child] = _refine(
                codes, columns, sizes, ordered, weight, listing, rule, passed, work, sums
            )
            if values[child] > leading + _TIE:
                leading = values[child]
                for line in range(length):
                    _copy(rule[line], leaders[length - 1, line])
        if leading - penalty * length > best + _TIE:
            best, best_length = leading - penalty * length, length
        if length >= best_length + _PATIENCE:
            break
        parents = children
    return best_length


@kernel
def _refine(
    codes: Codes,
    columns: Codes,
    sizes: Counts,
    ordered: Flags,
    weight: Floats,
    listing: float,
    rule: Table,
    passed: Codes,
    work: Codes,
    sums: Floats,
) -> float:
    """Replace each condition in turn by the best one given the others, and return the value."""
    for line in range(len(rule)):
        mark(columns, rule[line], passed[line])
    best, settled = -np.inf, 0
    for turn in range(_ROUNDS * len(rule)):
        hole = turn % len(rule)
        value = histogram(codes, weight, rule, passed, hole, work, sums)
        value += _choose(sums, sizes, ordered, listing, rule[hole])
        value -= listing * _listed(rule, hole, sizes, ordered)
        mark(columns, rule[hole], passed[hole])
        settled = 1 if value > best + _TIE else settled + 1
        best = value
        if settled == len(rule):
            break
    return best


@kernel
def mark(columns: Codes, line: Table, passed: Codes) -> None:
    """Write which rows pass the condition `line`."""
    column, passes = columns[line[COLUMN]], line[BINS:]
    for row in range(len(passed)):
        passed[row] = passes[column[row]]


@kernel
def histogram(
    codes: Codes, weight: Floats, rule: Table, passed: Codes, hole: int, work: Codes, sums: Floats
) -> float:
    """Sum the weights of the rows that line `hole` decides, by column and bin, into `sums`.

    Return the weight of the rows that fire whatever that line says.
    """
    # Bit 0 of a byte follows the rule with the line false, and bit 1 with the line true.
    fires, group, rows = work[0], work[1], len(weight)
    for row in range(rows):
        fires[row] = 0
    link = OR
    for line in range(len(rule)):
        marks = passed[line]
        scale, fixed = np.uint8(0 if line == hole else 3), np.uint8(2 if line == hole else 0)
        if rule[line, LINK] != JOIN:
            link = int(rule[line, LINK])
            for row in range(rows):
                group[row] = marks[row] * scale | fixed
        elif link == OR:
            for row in range(rows):
                group[row] &= marks[row] * scale | fixed
        else:
            for row in range(rows):
                group[row] |= marks[row] * scale | fixed
        if line + 1 == len(rule) or rule[line + 1, LINK] != JOIN:
            if link == OR:
                for row in range(rows):
                    fires[row] |= group[row]
            else:
                for row in range(rows):
                    fires[row] &= group[row]
    sums.fill(0.0)
    certain = 0.0
    for row in range(rows):
        certain += weight[row] * (fires[row] & 1)
        if fires[row] == 2:
            value = weight[row]
            for j in range(codes.shape[1]):
                sums[j, codes[row, j]] += value
    return certain


@kernel
def _choose(sums: Floats, sizes: Counts, ordered: Flags, listing: float, line: Table) -> float:
    """Write the condition that passes the most weight to `line`, and return that, less its cost.

    Columns whose missing bin is NaN are skipped.
    """
    best, column, first, last, negated = -np.inf, 0, 0, 0, False
    for j in range(len(sizes)):
        bins = sums[j]
        total = 0.0
        for b in range(1, sizes[j]):
            total += bins[b]
        extra = bins[MISSING] - listing if not bins[MISSING] <= listing else 0.0
        if ordered[j]:
            below = 0.0
            for b in range(1, sizes[j]):
                value = extra + max(below, total - below)
                if value > best + _TIE:
                    best, column, first, last, negated = value, j, b, b, below > total - below
                elif column == j and last == b - 1 and bins[b - 1] == 0:
                    last = b
                below += bins[b]
        else:
            inside, outside = extra, extra + total
            for b in range(OTHER + 1, sizes[j]):
                inside += max(bins[b] - listing, 0.0)
                outside += max(-bins[b] - listing, 0.0)
            if max(inside, outside) > best + _TIE:
                best, column, negated = max(inside, outside), j, outside > inside + _TIE
    bins, passes = sums[column], line[BINS:]
    line[COLUMN], passes[MISSING] = column, bins[MISSING] > listing
    for b in range(1, sizes[column]):
        if ordered[column]:
            passes[b] = (b >= (1 if first == 1 else (first + last + 1) // 2)) != negated
        else:
            passes[b] = (b > OTHER and (-bins[b] if negated else bins[b]) > listing) != negated
    return best


@kernel
def _listed(rule: Table, hole: int, sizes: Counts, ordered: Flags) -> int:
    """Count the categories and the "or missing" that the lines other than `hole` list."""
    count = 0
    for line in range(len(rule)):
        if line != hole:
            j, passes = rule[line, COLUMN], rule[line, BINS:]
            count += passes[MISSING]
            for b in range(OTHER + 1, 0 if ordered[j] else sizes[j]):
                count += passes[b] != passes[OTHER]
    return count


@kernel
def _keep(beam: Table, values: Floats, count: int, width: int, rule: Table, value: float) -> int:
    """Put `rule` among the `count` in the beam, unless its value is there or is too low."""
    worst = 0
    for place in range(count):
        if abs(values[place] - value) <= _TIE:
            return count
        if values[place] < values[worst]:
            worst = place
    place = count if count < width else worst
    if count < width or value > values[place]:
        values[place] = value
        for line in range(len(rule)):
            _copy(rule[line], beam[place, line])
    return min(count + 1, width)


@kernel
def _copy(source: Table, target: Table) -> None:
    """Do what a slice assignment does, which takes numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]
