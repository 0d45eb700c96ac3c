"""The fitted model of `BooleanCombiner`: prediction, rules and the saved form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.core.model import CrispModel, Encoding
from rocfront.errors import RocfrontError
from rocfront.ibc.chains import ALWAYS, ChainForest
from rocfront.roc.candidates import Candidates
from rocfront.rules.rule import Rule, chain_rule


@dataclass(frozen=True, eq=False, repr=False)
class CombinerModel(CrispModel):
    """The chains that a `BooleanCombiner` found. A choice is the index of a chain's last node."""

    kind = "boolean-combiner"

    forest: ChainForest

    def responses(self, matrix: Floats, choices: Sequence[int]) -> Booleans:
        return self.forest.responses(matrix, choices)

    def counts(
        self, matrix: Floats, y: Booleans, choices: Sequence[int], weights: Floats | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.forest.counts(matrix, y, choices, weights)

    def used_columns(self, choices: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.forest.members(choices))

    def rule(self, choice: int) -> Rule:
        if choice <= ALWAYS:
            return Rule.constant(choice == ALWAYS)
        return chain_rule(self.forest.steps(choice), self.encoding.columns.names)

    def to_state(self) -> dict[str, Any]:
        return self.forest.to_dict()

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        forest = ChainForest.from_dict(state)
        if sorted(candidates.choices) != list(range(len(forest.nodes))):
            raise RocfrontError("Its operating points are not those of its rules.")
        if max(forest.members(), default=0) >= len(encoding.columns):
            raise RocfrontError("A rule tests a column that the model does not have.")
        return cls(encoding, candidates, forest)
