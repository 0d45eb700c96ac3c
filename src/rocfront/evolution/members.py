"""The members of a pool as arrays, however they were found: weighted sums, or expression trees.

Both kinds score rows in a kernel, print a member's formula, and convert to and from JSON types.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.saved_values import read_floats, read_texts, require

# A node's code is the index of a column, or one of these.
CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE = -1, -2, -3, -4, -5
OPERATORS = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE}

_SYMBOLS = {code: symbol for symbol, code in OPERATORS.items()}
_COLUMN = re.compile(r"x[0-9]{1,9}")
_MAX_SAVED_HEIGHT = 64
_BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class LinearScorers:
    """`weights` of shape (members, columns), and one intercept per member."""

    weights: Floats
    intercepts: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def score(self, columns: Floats, members: Counts, out: Floats) -> None:
        """Score `columns` of shape (columns, rows) into `out` of shape (members, rows)."""
        _weighted_sums(self.weights, self.intercepts, members, columns, out)

    def describe(self, member: int, names: Sequence[str]) -> str:
        """Return one member's formula, to four significant digits."""
        factors = [*self.weights[member], self.intercepts[member]]
        suffixes = [*(f" * {name}" for name in names), ""]
        text = "".join(
            f" {'-' if factor < 0 else '+'} {abs(factor):.4g}{suffix}"
            for factor, suffix in zip(factors, suffixes, strict=True)
            if factor
        )
        return ("-" if text.startswith(" -") else "") + text[3:] or "0"

    def to_dict(self) -> dict[str, Any]:
        """Return the coefficients as JSON types."""
        return {"weights": self.weights.tolist(), "intercepts": self.intercepts.tolist()}

    @classmethod
    def from_dict(cls, saved: Any, n_features: int) -> Self:
        """Check and rebuild what `to_dict` returned."""
        weights = read_floats(saved["weights"], "weights", (None, n_features))
        return cls(weights, read_floats(saved["intercepts"], "intercepts", (len(weights),)))


@kernel
def _weighted_sums(
    weights: Floats, intercepts: Floats, members: Counts, columns: Floats, scores: Floats
) -> None:
    """Add the terms from left to right, so that a score does not depend on the other rows."""
    width, rows = columns.shape
    # Tiles of two members by four columns share their loads. An odd last member pairs with itself.
    for m in range(0, len(members), 2):
        n = min(m + 1, len(members) - 1)
        u, v = weights[members[m]], weights[members[n]]
        for member in (m, n):
            intercept = intercepts[members[member]]
            for i in range(rows):
                scores[member, i] = intercept
        for j in range(0, width - 3, 4):
            a, b, c, d = u[j], u[j + 1], u[j + 2], u[j + 3]
            e, f, g, h = v[j], v[j + 1], v[j + 2], v[j + 3]
            for i in range(rows):
                p, q, r, s = columns[j, i], columns[j + 1, i], columns[j + 2, i], columns[j + 3, i]
                first = scores[m, i] + a * p + b * q + c * r + d * s
                second = scores[n, i] + e * p + f * q + g * r + h * s
                scores[m, i], scores[n, i] = first, second
        for j in range(width - width % 4, width):
            a, e = u[j], v[j]
            for i in range(rows):
                p = columns[j, i]
                scores[m, i], scores[n, i] = scores[m, i] + a * p, scores[n, i] + e * p
        for member in (m, n):
            _zero_overflows(scores[member], rows)


@inner_kernel
def _zero_overflows(scores: Floats, rows: int) -> None:
    # Looking first is faster, since overflow is rare.
    all_finite = True
    for i in range(rows):
        all_finite &= abs(scores[i]) < np.inf
    if not all_finite:
        for i in range(rows):
            if not abs(scores[i]) < np.inf:
                scores[i] = 0.0


@dataclass(frozen=True, eq=False)
class TreeScorers:
    """Concatenated trees: tree m has the nodes from ``starts[m]`` up to ``starts[m + 1]``."""

    codes: Counts
    constants: Floats
    starts: Counts

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def heights(self) -> Counts:
        """The number of edges on each tree's longest path from the root."""
        return _heights(self.codes, self.starts)

    def score(self, columns: Floats, members: Counts, out: Floats) -> None:
        """Score `columns` of shape (columns, rows) into `out` of shape (members, rows)."""
        height = self.heights[members].max(initial=0)
        _evaluate(self.codes, self.constants, self.starts, height, members, columns, out)

    def describe(self, member: int, names: Sequence[str]) -> str:
        """Return one member's formula, with constants to four significant digits."""
        stack: list[tuple[str, int]] = []
        for code, constant in reversed(self._nodes(member)):
            if code >= 0:
                stack.append((names[code], 3))
            elif code == CONSTANT:
                stack.append((f"({constant:.4g})" if constant < 0 else f"{constant:.4g}", 3))
            elif code == DIVIDE:
                (left, _), (right, _) = stack.pop(), stack.pop()
                stack.append((f"protected_div({left}, {right})", 3))
            else:
                precedence = 1 if code in (ADD, SUBTRACT) else 2
                (left, left_precedence), (right, right_precedence) = stack.pop(), stack.pop()
                left = f"({left})" if left_precedence < precedence else left
                right = f"({right})" if right_precedence <= precedence else right
                stack.append((f"{left} {_SYMBOLS[code]} {right}", precedence))
        return stack[0][0]

    def to_dict(self) -> dict[str, Any]:
        """Return each tree as text in prefix order, such as ``"+ x0 * 0.5 x3"``."""
        trees = [" ".join(_token(*node) for node in self._nodes(m)) for m in range(len(self))]
        return {"trees": trees}

    @classmethod
    def from_dict(cls, saved: Any, n_features: int) -> Self:
        """Check and rebuild what `to_dict` returned."""
        trees = [_parse(text, n_features) for text in read_texts(saved["trees"], "trees")]
        codes, constants = zip(*(node for tree in trees for node in tree), strict=True)
        scorers = cls(np.array(codes), np.array(constants), np.cumsum([0, *map(len, trees)]))
        require(scorers.heights.max() <= _MAX_SAVED_HEIGHT, "A tree is too high.")
        return scorers

    def _nodes(self, member: int) -> list[tuple[int, float]]:
        span = slice(self.starts[member], self.starts[member + 1])
        return list(zip(self.codes[span].tolist(), self.constants[span].tolist(), strict=True))


def _token(code: int, constant: float) -> str:
    return repr(constant) if code == CONSTANT else _SYMBOLS.get(code, f"x{code}")


def _parse(text: str, n_features: int) -> list[tuple[int, float]]:
    nodes = []
    missing_operands = 1
    for token in text.split():
        require(missing_operands, "A tree has too many operands.")
        missing_operands += 1 if token in OPERATORS else -1
        nodes.append(_parse_token(token, n_features))
    require(not missing_operands, "A tree lacks an operand.")
    return nodes


def _parse_token(token: str, n_features: int) -> tuple[int, float]:
    if token in OPERATORS:
        return OPERATORS[token], 0.0
    if _COLUMN.fullmatch(token) and int(token[1:]) < n_features:
        return int(token[1:]), 0.0
    constant = float(token)
    require(math.isfinite(constant), "A constant in a tree is not finite.")
    return CONSTANT, constant


@kernel
def _heights(codes: Counts, starts: Counts) -> Counts:
    heights = np.empty(len(starts) - 1, np.int64)
    stack = np.empty(len(codes), np.int64)
    for m in range(len(heights)):
        top = -1
        for node in range(starts[m + 1] - 1, starts[m] - 1, -1):
            if codes[node] >= CONSTANT:
                top += 1
                stack[top] = 0
            else:
                top -= 1
                stack[top] = max(stack[top], stack[top + 1]) + 1
        heights[m] = stack[0]
    return heights


@kernel
def _evaluate(
    codes: Counts,
    constants: Floats,
    starts: Counts,
    height: int,
    members: Counts,
    columns: Floats,
    scores: Floats,
) -> None:
    """Evaluate each tree in reverse on a stack machine, on a block of rows at a time.

    The stack holds indices into `work`: first the columns, then two slots per stack level. A result
    goes to the slot that its operand does not use, as loops vectorise only without aliasing.
    """
    width, rows = columns.shape
    stack = np.empty(height + 1, np.int64)
    work = np.empty((width + 2 * len(stack), min(rows, _BLOCK_ROWS)))
    for first in range(0, rows, _BLOCK_ROWS):
        count = min(rows - first, _BLOCK_ROWS)
        for j in range(width):
            column = columns[j, first:]
            for i in range(count):
                work[j, i] = column[i]
        for m in range(len(members)):
            top = -1
            for node in range(starts[members[m] + 1] - 1, starts[members[m]] - 1, -1):
                code = codes[node]
                top += 1 if code >= CONSTANT else -1
                out = code if code >= 0 else width + 2 * top
                if code == CONSTANT:
                    constant = constants[node]
                    for i in range(count):
                        work[out, i] = constant
                elif code < 0:
                    a, b = stack[top + 1], stack[top]
                    out += out == b
                    _operate(code, work[a], work[b], work[out], count)
                stack[top] = out
            result, target = work[stack[0]], scores[m, first:]
            for i in range(count):
                target[i] = result[i] if abs(result[i]) < np.inf else 0.0


@inner_kernel
def _operate(code: int, a: Floats, b: Floats, out: Floats, count: int) -> None:
    if code == ADD:
        for i in range(count):
            out[i] = a[i] + b[i]
    elif code == SUBTRACT:
        for i in range(count):
            out[i] = a[i] - b[i]
    elif code == MULTIPLY:
        for i in range(count):
            out[i] = a[i] * b[i]
    else:
        for i in range(count):
            quotient = a[i] / b[i]
            out[i] = quotient if b[i] != 0 else 0.0
