"""The reasons for an alert. Each is one line that names a column, with the row's value."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.rules.expressions import Condition
from rocfront.rules.rule import Rule, RuleReasons
from rocfront.rules.text import cell_text, value_text
from rocfront.schema.column import Column
from rocfront.schema.schema import Schema

Explainer = Callable[[Floats], list[list[str]]]
"""Gives the reasons for each row of an encoded matrix, all of whose rows are alerts."""

_DEFAULT_COLUMNS = 3
_LINE_LENGTH = 100


def rule_explainer(rule: Rule, columns: Schema, limit: int | None) -> Explainer:
    """Explain by the columns of a minimal set of conditions that is sufficient for the rule."""
    finder = RuleReasons(rule)
    position = {name: j for j, name in enumerate(columns.names)}

    def reasons(row: Floats, conditions: tuple[Condition, ...]) -> list[str]:
        by_column = defaultdict(list)
        for condition in conditions:
            by_column[position[condition.column]].append(condition)
        texts = [cell_text(row[j], columns.sources[j], own) for j, own in by_column.items()]
        if limit is not None and len(texts) > limit:
            # Those that are shown are not sufficient by themselves.
            texts[limit - 1 :] = [f"{texts[limit - 1]} (and {len(texts) - limit} more)"]
        return texts or ["always"]

    def explain(matrix: Floats) -> list[list[str]]:
        def passes(condition: Condition) -> Booleans:
            j = position[condition.column]
            codes = tuple(map((columns.categories[j] or ()).index, condition.categories))
            return replace(condition, categories=codes).passes(matrix[:, j])

        return list(map(reasons, matrix, finder.find(passes, len(matrix))))

    return explain


def score_explainer(
    contributions: Callable[[Floats], Floats],
    columns: Schema,
    typical: Floats,
    limit: int | None,
    decimals: int = 3,
) -> Explainer:
    """Explain by the columns that raise a row's score most above that of the `typical` row."""

    def reasons(row: Floats, effects: Floats) -> list[str]:
        strongest = np.argsort(-effects, kind="stable")[: limit or _DEFAULT_COLUMNS]
        texts = [
            _contribution_text(
                row[j], typical[j], f"{effects[j]:+.{decimals}f}", columns.sources[j]
            )
            for j in strongest
            if effects[j] > 0
        ]
        return texts or ["no column raises the score above that of a typical row"]

    def explain(matrix: Floats) -> list[list[str]]:
        return list(map(reasons, matrix, contributions(matrix).round(decimals)))

    return explain


def _contribution_text(value: float, typical: float, effect: str, source: Column) -> str:
    """Return a cell and its contribution, with the typical value if the line has room for it."""
    cell, usual = cell_text(value, source), value_text(typical, source)
    full = f"{cell}, typically {usual} ({effect})"
    return f"{cell} ({effect})" if usual is None or len(full) > _LINE_LENGTH else full
