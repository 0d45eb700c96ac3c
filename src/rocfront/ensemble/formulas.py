"""Formulas: small arithmetic expression trees over numeric columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.rules.expressions import columns_of

Formula: TypeAlias = "int | tuple[str, Formula, Formula]"
"""A column's position, or an operator with its two operands."""

OPERATORS = ("-", "/", "*", "+")
"""The compiled kernels know an operator by its position here."""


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


def evaluate_all(formulas: Sequence[Formula], matrix: Floats) -> Floats:
    """Return the formulas' values, in shape (formulas, rows).

    One is missing (NaN) where an operand is, a divisor is zero, or a result overflows.
    """
    program = Program.of(formulas)
    return program.run(matrix.T[program.columns])


def evaluate(formula: Formula, matrix: Floats) -> Floats:
    """Return one formula's value on each row."""
    return evaluate_all([formula], matrix)[0]


def formula_from_json(saved: Any) -> Formula:
    """Return a formula that was written as nested lists, or raise a ValueError."""
    if type(saved) is int and saved >= 0:
        return saved
    operator, left, right = saved
    if operator not in OPERATORS:
        raise ValueError("A formula has an unknown operator.")
    return operator, formula_from_json(left), formula_from_json(right)


@kernel
def _run(steps: Counts, values: Floats) -> None:
    """Fill the last of `values`. An operator is a position in `OPERATORS`."""
    for step in range(len(steps)):
        operator, out = steps[step, 0], values[len(values) - len(steps) + step]
        left, right = values[steps[step, 1]], values[steps[step, 2]]
        for row in range(len(out)):
            if operator == 1:
                value = left[row] / right[row]
            elif operator == 2:
                value = left[row] * right[row]
            else:
                value = left[row] + (right[row] if operator else -right[row])
            out[row] = value if abs(value) < np.inf else np.nan
