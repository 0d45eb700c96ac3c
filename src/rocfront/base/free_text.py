"""Keeping names, identifiers and free text out of a fitted model of rules.

A rule treats a category that it does not name like one that training never saw. So a model can
forget such categories, and decide as before.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from rocfront.arrays import Floats
from rocfront.base.encoding import Encoding
from rocfront.base.fit_arguments import EncodedTraining
from rocfront.base.profile import profile_of
from rocfront.roc.counts import Sample
from rocfront.rules.conditions import Condition
from rocfront.tables.parsing.categories import UNSEEN
from rocfront.tables.schema.source_column import SourceColumn

# A column with so few categories is no free text.
_FEW_CATEGORIES = 10


def forget_free_text(
    encoding: Encoding, conditions: Iterable[Condition], matrix: Floats, sample: Sample
) -> tuple[Encoding, Callable[[Condition], Condition]] | None:
    """Return the encoding of these rows without the text that `conditions` have no use for.

    That is all of a column of many categories that no rule tests, and the categories that no rule
    names in a column where most rows have their own. With it comes a function that gives a
    condition the new codes. The result is None if there is nothing to forget.
    """
    columns = encoding.columns
    many = [
        j
        for j, source in enumerate(columns.sources)
        if len(source.categories) > _FEW_CATEGORIES
        and source.storage == "text"
        and not source.ordered
    ]
    if not many:
        return None
    named: dict[int, set[int]] = {}
    for condition in conditions:
        named.setdefault(condition.column, set()).update(condition.categories)
    sources, new_codes = list(columns.sources), {}
    for j in many:
        if j not in named or 2 * len(sources[j].categories) > np.isfinite(matrix[:, j]).sum():
            sources[j], new_codes[j] = _reduced(sources[j], named.get(j, set()))
    if not new_codes:
        return None
    # Training rows must be recognised and summarised as the reduced columns encode them.
    matrix = matrix.copy()
    for j, codes in new_codes.items():
        known = ~np.isnan(matrix[:, j])
        matrix[known, j] = [codes.get(code, UNSEEN) for code in matrix[known, j].tolist()]
    columns = replace(columns, sources=tuple(sources))
    training = EncodedTraining(columns, matrix, sample, encoding.classes, encoding.pos_label)
    encoding = Encoding.of(training, encoding.estimator_name, profile_of(matrix, sample, columns))

    def recode(condition: Condition) -> Condition:
        if (codes := new_codes.get(condition.column)) is None:
            return condition
        return replace(condition, categories=tuple(codes[code] for code in condition.categories))

    return encoding, recode


def _reduced(source: SourceColumn, kept: set[int]) -> tuple[SourceColumn, dict[int, int]]:
    """Return the column with the categories `kept`, and the new code of each."""
    while True:
        codes = {old: new for new, old in enumerate(sorted(kept))}
        reduced = replace(
            source,
            categories=tuple(source.categories[old] for old in codes),
            variants=tuple((text, codes[old]) for text, old in source.variants if old in codes),
        )
        # Without its own entry, "WEB" would be taken for another spelling of "web".
        confused = {
            old
            for old, category in enumerate(source.categories)
            if old not in kept and reduced.parse_value(category) != UNSEEN
        }
        if not confused:
            return reduced, codes
        kept = kept | confused
