"""A rule as an integer array, for the compiled search, and its decoding to a `Rule`.

An encoded rule has one array row per condition, with these fields:

- `CONNECTIVE`: `AND_STEP` or `OR_STEP` opens a step with that operator, and `SAME_STEP` adds the
  condition to the group of the current step. The first is `OR_STEP`, on a rule that starts false.
- `COLUMN`: the column that it tests.
- From `BIN_MASK` on: 1 for each bin of that column that passes, else 0.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.rule_search.binning import BinnedColumns
from rocfront.rules.conditions import Step
from rocfront.rules.rule import Rule

EncodedCondition = NDArray[np.int32]
EncodedRule = NDArray[np.int32]
EncodedRules = NDArray[np.int32]

CONNECTIVE, COLUMN, BIN_MASK = 0, 1, 2
AND_STEP, OR_STEP, SAME_STEP = 0, 1, 2


def decode(rule: EncodedRule, binned: BinnedColumns) -> Rule:
    """Return the simplified rule. It names columns by position, and categories by code."""
    steps: list[Step] = []
    for encoded in rule:
        condition = binned.condition(int(encoded[COLUMN]), encoded[BIN_MASK:])
        if encoded[CONNECTIVE] == SAME_STEP:
            steps[-1] = Step(steps[-1].operator, (*steps[-1].conditions, condition))
        else:
            steps.append(Step("and" if encoded[CONNECTIVE] == AND_STEP else "or", (condition,)))
    return Rule(False, tuple(steps)).simplified()
