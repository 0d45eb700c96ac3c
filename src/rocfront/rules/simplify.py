"""Remove the conditions of a rule that decide no possible row.

Read backwards, a chain is a decision list: "or" says yes where its group holds, "and" says no where
its group fails, and "xor" reverses whatever the rest of the list says. A part is redundant if no
row reaches it and would be decided otherwise without it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from rocfront.rules.conditions import Condition, Step

_VISITS_PER_CLAUSE = 8
_SPARE_VISITS = 500


class _Test(NamedTuple):
    """A condition as sets of bits. Each bit is a kind of value that one column can take."""

    condition: Condition
    passes: int
    fails: int

    def inverse(self) -> "_Test":
        return _Test(~self.condition, self.fails, self.passes)


class _Clause(NamedTuple):
    """Where all `tests` pass, the decision is `verdict`; None reverses the later clauses."""

    verdict: bool | None
    tests: tuple[_Test, ...]


def simplify(start: bool, steps: Sequence[Step]) -> tuple[bool, tuple[Step, ...]]:
    """Return a chain that decides every possible row as the given one does."""
    tests = _tests([condition for step in steps for condition in step.conditions])
    clauses = [
        _Clause(False, tuple(tests[c].inverse() for c in step.conditions))
        if step.operator == "and"
        else _Clause(step.operator == "or" or None, tuple(tests[c] for c in step.conditions))
        for step in reversed(steps)
    ]
    clauses.append(_Clause(start, ()))
    while (shorter := _shorten(_without_pairs(clauses))) != clauses:
        clauses = shorter
    *others, last = clauses
    return bool(last.verdict), tuple(_step(clause) for clause in reversed(others))


def _step(clause: _Clause) -> Step:
    if clause.verdict is False:
        return Step("and", tuple(~test.condition for test in clause.tests))
    return Step("or" if clause.verdict else "xor", tuple(test.condition for test in clause.tests))


def _tests(conditions: list[Condition]) -> dict[Condition, _Test]:
    by_column: dict[Any, list[Condition]] = defaultdict(list)
    for condition in conditions:
        by_column[condition.column].append(condition)
    tests, offset = {}, 0
    for group in by_column.values():
        # One value stands for each stretch between thresholds, and None for an unnamed category.
        cuts = sorted({-math.inf, *(c.threshold for c in group if c.threshold is not None)})
        named = [None, *dict.fromkeys(value for c in group for value in c.categories)]
        kinds = [(cut, category) for cut in cuts for category in named]
        field = ((2 << len(kinds)) - 1) << offset
        for c in group:
            passes = int(c.missing)
            for cut, category in kinds:
                holds = category in c.categories if c.threshold is None else cut >= c.threshold
                passes = passes << 1 | (holds != c.negated)
            tests[c] = _Test(c, passes << offset, field & ~(passes << offset))
        offset += len(kinds) + 1
    return tests


def _without_pairs(clauses: list[_Clause]) -> list[_Clause]:
    """Drop equal reversals that no verdict separates."""
    kept: list[_Clause] = []
    run: list[_Clause] = []
    for clause in clauses:
        if clause.verdict is not None:
            kept += [*run, clause]
            run = []
        elif clause in run:
            run.remove(clause)
        else:
            run.append(clause)
    return kept


def _shorten(clauses: list[_Clause]) -> list[_Clause]:
    """Go down the list once. Its last clause has a verdict and no tests, before and after."""
    kept: list[_Clause] = []
    # Earlier verdicts on one test narrow the region; those on several must be dodged row by row.
    region, dodged = -1, list[tuple[_Test, ...]]()
    for position, (verdict, tests) in enumerate(clauses[:-1]):
        rest = clauses[position + 1 :]
        outcomes = [value for value in (False, True) if value is not verdict]
        outcomes = [value for value in outcomes if _possible(region, tests, dodged, rest, value)]
        if not outcomes:
            continue
        if verdict is None and len(outcomes) == 1:
            verdict = not outcomes[0]
        for test in tests:
            others = list(tests)
            others.remove(test)
            changed = [value for value in (False, True) if value is not verdict]
            gained = [*others, test.inverse()]
            if not any(_possible(region, gained, dodged, rest, value) for value in changed):
                tests = tuple(others)
        if not tests:
            if verdict is not None:
                return [*kept, _Clause(verdict, ())]
            return kept + [_Clause(None if v is None else not v, t) for v, t in rest]
        kept.append(_Clause(verdict, tests))
        if verdict is not None and len(tests) == 1:
            region &= ~tests[0].passes
        elif verdict is not None:
            dodged.append(tests)
    return [*kept, clauses[-1]]


def _possible(
    region: int,
    required: Sequence[_Test],
    dodged: list[tuple[_Test, ...]],
    clauses: list[_Clause],
    outcome: bool,
) -> bool:
    """Return whether `clauses` may give `outcome` on a row of `region`.

    The row must pass all of `required`, and fail some test in each of `dodged`. The question is
    NP-hard, so after a limited search the answer is the safe one, True.
    """
    for test in required:
        if not region & test.passes:
            return False
        region &= ~test.fails
    pending = [(region, -len(dodged), outcome)]
    for _ in range(_SPARE_VISITS + _VISITS_PER_CLAUSE * len(clauses)):
        if not pending:
            return False
        region, position, wanted = pending.pop()
        verdict, tests = clauses[position] if position >= 0 else (not wanted, dodged[position])
        for test in tests:
            if region & test.fails:
                pending.append((region & ~test.passes, position + 1, wanted))
            if not region & test.passes:
                break
            region &= ~test.fails
        else:
            if verdict is None:
                pending.append((region, position + 1, not wanted))
            elif verdict == wanted:
                return True
    return True
