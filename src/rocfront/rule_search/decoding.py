"""From the search's formulas to `Rule`s, which name columns by position and categories by code."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rocfront.arrays import Counts
from rocfront.rule_search.binning import BinnedColumns
from rocfront.rule_search.formulas import AND, KIND, Formula, bins_of
from rocfront.rules.expressions import Condition, Step
from rocfront.rules.rule import Rule


@dataclass
class LazyRules:
    """Some `rules`, then `formulas`. Most are never used, so each is decoded on demand."""

    binned: BinnedColumns
    rules: list[Rule]
    formulas: Counts
    lengths: Counts
    decoded: dict[int, Rule] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rules) + len(self.formulas)

    def __getitem__(self, position: int) -> Rule:
        if (index := position - len(self.rules)) < 0:
            return self.rules[position]
        if index not in self.decoded:
            self.decoded[index] = decode(self.formulas[index], self.lengths[index], self.binned)
        return self.decoded[index]


class _Gate(NamedTuple):
    """Two or more children, none of them with the same operator."""

    operator: str
    children: list["_Gate | Condition"]


def decode(formula: Formula, length: int, binned: BinnedColumns) -> Rule:
    """Return the simplified rule of a formula with `length` tests."""
    stack: list[_Gate | Condition] = []
    for node in formula[: 2 * length - 1]:
        if node[KIND] >= 0:
            stack.append(binned.condition(int(node[KIND]), bins_of(node)))
            continue
        gate = _Gate("and" if node[KIND] == AND else "or", [])
        for child in stack[-2:]:
            is_merged = isinstance(child, _Gate) and child.operator == gate.operator
            gate.children.extend(_parts(child) if is_merged else [child])
        stack[-2:] = [gate]
    return Rule(False, tuple(_steps(stack[0]))).simplified()


def _parts(part: _Gate | Condition) -> list[_Gate | Condition]:
    return part.children if isinstance(part, _Gate) else [part]


def _group(part: _Gate | Condition) -> tuple[Condition, ...]:
    return tuple(one for one in _parts(part) if isinstance(one, Condition))


def _steps(part: _Gate | Condition) -> list[Step]:
    if isinstance(part, Condition):
        return [Step("or", (part,))]
    # Only the start of a chain can be nested.
    head, *rest = sorted(part.children, key=lambda child: len(_group(child)) == len(_parts(child)))
    return [*_steps(head), *(Step(part.operator, _group(child)) for child in rest)]
