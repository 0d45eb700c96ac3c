"""Removal of a rule's redundant conditions.

Read backwards, a chain is a decision list: an "or" step returns true where its group holds, an
"and" step returns false where its group fails, and an "xor" step negates the rest of the list. An
entry or a literal is redundant if removing it changes the result on no possible row, which is a
satisfiability question.

The conditions on a column divide its values into equivalence classes, and each class gets one bit
of an integer. A *region* is such a bitset: the rows whose value in each column is in a set class.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rocfront.rules.expressions import Condition, Step

# The region with every bit set.
_ALL_ROWS = -1
_SEARCH_NODES_PER_ENTRY = 8
_BASE_SEARCH_NODES = 500


class _Literal(NamedTuple):
    """A condition, with the bitsets of its column's value classes that pass and that fail it."""

    condition: Condition
    passes: int
    fails: int

    def negation(self) -> "_Literal":
        return _Literal(~self.condition, self.fails, self.passes)


class _Entry(NamedTuple):
    """An entry of the decision list: where all `literals` hold, return `decision`.

    A `decision` of None marks an xor entry, which negates the result of the later entries.
    """

    decision: bool | None
    literals: tuple[_Literal, ...]


def simplify(start: bool, steps: Sequence[Step]) -> tuple[bool, tuple[Step, ...]]:
    """Return a logically equivalent chain without the conditions that are proved redundant."""
    entries, _ = _decision_list(start, steps)
    while (shorter := _remove_redundant(_cancel_xor_pairs(entries))) != entries:
        entries = shorter
    *others, last = entries
    return bool(last.decision), tuple(_to_step(entry) for entry in reversed(others))


def sufficiency_test(start: bool, steps: Sequence[Step]) -> Callable[[Sequence[Condition]], bool]:
    """Return a test of whether the chain is proved to fire wherever some conditions all hold.

    It takes conditions of the chain, and their negations.
    """
    entries, literals = _decision_list(start, steps)
    literals |= {~condition: literal.negation() for condition, literal in literals.items()}
    return lambda known: (
        not _satisfiable(_ALL_ROWS, [literals[c] for c in known], [], entries, False)
    )


def _decision_list(
    start: bool, steps: Sequence[Step]
) -> tuple[list[_Entry], dict[Condition, _Literal]]:
    literals = _encode_literals([condition for step in steps for condition in step.conditions])
    entries = [_to_entry(step, literals) for step in reversed(steps)]
    return [*entries, _Entry(start, ())], literals


def _to_entry(step: Step, literals: dict[Condition, _Literal]) -> _Entry:
    if step.operator == "and":
        return _Entry(False, tuple(literals[c].negation() for c in step.conditions))
    decision = True if step.operator == "or" else None
    return _Entry(decision, tuple(literals[c] for c in step.conditions))


def _to_step(entry: _Entry) -> Step:
    if entry.decision is False:
        return Step("and", tuple(~literal.condition for literal in entry.literals))
    return Step(
        "or" if entry.decision else "xor", tuple(literal.condition for literal in entry.literals)
    )


def _encode_literals(conditions: list[Condition]) -> dict[Condition, _Literal]:
    by_column: dict[Any, list[Condition]] = defaultdict(list)
    for condition in conditions:
        by_column[condition.column].append(condition)
    literals, offset = {}, 0
    for group in by_column.values():
        # An interval is represented by its lower end, and all unlisted categories by None.
        thresholds = sorted({-math.inf, *(c.threshold for c in group if c.threshold is not None)})
        named = [None, *dict.fromkeys(value for c in group for value in c.categories)]
        classes = [(threshold, category) for threshold in thresholds for category in named]
        column_mask = ((2 << len(classes)) - 1) << offset
        for c in group:
            passes, listed = int(c.missing), set(c.categories)
            for threshold, category in classes:
                holds = category in listed if c.threshold is None else threshold >= c.threshold
                passes = passes << 1 | (holds != c.negated)
            literals[c] = _Literal(c, passes << offset, column_mask & ~(passes << offset))
        offset += len(classes) + 1
    return literals


def _cancel_xor_pairs(entries: list[_Entry]) -> list[_Entry]:
    """Drop pairs of equal xor entries within each run of xor entries."""
    kept: list[_Entry] = []
    run: list[_Entry] = []
    for entry in entries:
        if entry.decision is not None:
            kept += [*run, entry]
            run = []
        elif entry in run:
            run.remove(entry)
        else:
            run.append(entry)
    return kept


def _remove_redundant(entries: list[_Entry]) -> list[_Entry]:
    """Make one pass down the list. The last entry, before and after, is the default decision."""
    kept: list[_Entry] = []
    # Rows that an earlier entry decides never get here. An entry of one literal narrows the region.
    # The complement of a longer conjunction is no region, so it is kept as a constraint.
    region = _ALL_ROWS
    excluded: list[tuple[_Literal, ...]] = []
    for position, (decision, literals) in enumerate(entries[:-1]):
        rest = entries[position + 1 :]
        outcomes = [value for value in (False, True) if value is not decision]
        outcomes = [
            value for value in outcomes if _satisfiable(region, literals, excluded, rest, value)
        ]
        if not outcomes:
            continue
        if decision is None and len(outcomes) == 1:
            decision = not outcomes[0]
        for literal in literals:
            others = list(literals)
            others.remove(literal)
            changed = [value for value in (False, True) if value is not decision]
            newly_covered = [*others, literal.negation()]
            if not any(
                _satisfiable(region, newly_covered, excluded, rest, value) for value in changed
            ):
                literals = tuple(others)
        if not literals:
            if decision is not None:
                return [*kept, _Entry(decision, ())]
            # An xor entry that always holds negates every later decision.
            return kept + [_Entry(None if v is None else not v, t) for v, t in rest]
        kept.append(_Entry(decision, literals))
        if decision is not None and len(literals) == 1:
            region &= ~literals[0].passes
        elif decision is not None:
            excluded.append(literals)
    return [*kept, entries[-1]]


def _satisfiable(
    region: int,
    required: Sequence[_Literal],
    excluded: list[tuple[_Literal, ...]],
    entries: list[_Entry],
    outcome: bool,
) -> bool:
    """Return whether `entries` may give `outcome` on a row of `region`.

    The row must satisfy all of `required`, and none of the conjunctions in `excluded`. The problem
    is NP-hard, so the depth-first search has a budget, after which the answer is a safe True.
    """
    for literal in required:
        if not region & literal.passes:
            return False
        region &= ~literal.fails
    # A negative position is one in `excluded`, which acts as entries that give the other outcome.
    pending = [(region, -len(excluded), outcome)]
    for _ in range(_BASE_SEARCH_NODES + _SEARCH_NODES_PER_ENTRY * len(entries)):
        if not pending:
            return False
        region, position, wanted = pending.pop()
        decision, literals = (
            entries[position] if position >= 0 else (not wanted, excluded[position])
        )
        for literal in literals:
            if region & literal.fails:
                pending.append((region & ~literal.passes, position + 1, wanted))
            if not region & literal.passes:
                break
            region &= ~literal.fails
        else:
            if decision is None:
                pending.append((region, position + 1, not wanted))
            elif decision == wanted:
                return True
    return True
