"""The reasons for an alert, as text in the user's units."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.profile import Profile
from rocfront.rules.expressions import Condition
from rocfront.rules.rule import Rule, RuleReasons
from rocfront.rules.text import cell_text, condition_text
from rocfront.schema.schema import Schema

Explainer = Callable[[Floats], list[list[str]]]
"""Gives the reasons for each row of an encoded matrix, all of whose rows are alerts."""
Scorer = Callable[[Floats], Floats]
Replacer = Callable[[Floats, Floats], Floats]
"""A model's `scores_replacing`."""

_DEFAULT_COLUMNS = 3
_BLOCK_CELLS = 1 << 21
# Effects that agree this far are tied, so that rounding in a batch does not order them.
_DECIMALS = 9


def rule_explainer(rule: Rule, columns: Schema, limit: int | None) -> Explainer:
    """Explain by a minimal set of the rule's conditions that is sufficient for it to fire."""
    finder = RuleReasons(rule)
    position = {name: j for j, name in enumerate(columns.names)}

    @cache
    def wording(conditions: tuple[Condition, ...]) -> list[str]:
        texts = [condition_text(c, columns.source(c.column)) for c in conditions] or ["always"]
        if limit is not None and len(texts) > limit:
            # Those that are shown are not sufficient by themselves.
            texts[limit - 1 :] = [f"{texts[limit - 1]} (and {len(texts) - limit} more)"]
        return texts

    def explain(matrix: Floats) -> list[list[str]]:
        def passes(condition: Condition) -> Booleans:
            j = position[condition.column]
            codes = tuple(map((columns.categories[j] or ()).index, condition.categories))
            return replace(condition, categories=codes).passes(matrix[:, j])

        return [list(wording(found)) for found in finder.find(passes, len(matrix))]

    return explain


def score_explainer(
    scores: Scorer, replacing: Replacer, columns: Schema, profile: Profile | None, limit: int | None
) -> Explainer:
    """Explain by the columns that raise a row's score most above that of a typical negative."""
    sources = columns.sources
    # A model that was saved without a profile is compared with a row of missing values.
    typical = np.array([c.typical for c in profile] if profile else [np.nan] * len(sources))

    def explain(matrix: Floats) -> list[list[str]]:
        effects = column_effects(scores, replacing, matrix, typical).round(_DECIMALS)
        ranked = np.argsort(-effects, axis=1, kind="stable")[:, : limit or _DEFAULT_COLUMNS]
        return [
            [cell_text(row[j], typical[j], sources[j]) for j in top if effect[j] > 0]
            or ["no column raises the score above that of a typical row"]
            for row, effect, top in zip(matrix, effects, ranked, strict=True)
        ]

    return explain


def column_effects(scores: Scorer, replacing: Replacer, matrix: Floats, typical: Floats) -> Floats:
    """Return what each cell adds to its row's score, at the cost of two scores for each cell.

    That is the mean of what the row loses when the cell takes its typical value, and what the
    typical row gains when it takes the cell. It equals the baseline Shapley value if columns
    interact at most in pairs, and it credits two columns of which either would be enough.
    """
    gaps = scores(matrix) - scores(typical[None])
    baseline = np.broadcast_to(typical, matrix.shape)
    effects = (gaps[:, None] - replacing(matrix, baseline) + replacing(baseline, matrix)) / 2
    return np.where(_differs(matrix, baseline), effects, 0.0)


def rescore_replacing(scores: Scorer, matrix: Floats, others: Floats) -> Floats:
    """Score a copy of each row for each of its cells, with that cell taken from `others`."""
    found = np.repeat(scores(np.array(matrix))[:, None], matrix.shape[1], axis=1)
    rows, columns = np.nonzero(_differs(matrix, others))
    step = max(1, _BLOCK_CELLS // matrix.shape[1])
    for start in range(0, len(rows), step):
        i, j = rows[start : start + step], columns[start : start + step]
        copies = matrix[i]
        copies[np.arange(len(i)), j] = others[i, j]
        found[i, j] = scores(copies)
    return found


def _differs(matrix: Floats, others: Floats) -> Booleans:
    return (matrix != others) & ~(np.isnan(matrix) & np.isnan(others))
