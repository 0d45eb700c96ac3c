"""The ten Boolean functions that depend on both inputs: a response `a` and a threshold test `b`."""

from typing import NamedTuple


class BooleanFunction(NamedTuple):
    """A function with the truth table ``truth[2 * a + b]``."""

    name: str
    truth: tuple[int, int, int, int]


# In the order of line 3 of Algorithm 2 (Lévesque et al. 2012). The order breaks ties in IBC.
FUNCTIONS = (
    BooleanFunction("a and b", (0, 0, 0, 1)),
    BooleanFunction("not a and b", (0, 1, 0, 0)),
    BooleanFunction("a and not b", (0, 0, 1, 0)),
    BooleanFunction("not (a and b)", (1, 1, 1, 0)),
    BooleanFunction("a or b", (0, 1, 1, 1)),
    BooleanFunction("not a or b", (1, 1, 0, 1)),
    BooleanFunction("a or not b", (1, 0, 1, 1)),
    BooleanFunction("not (a or b)", (1, 0, 0, 0)),
    BooleanFunction("a xor b", (0, 1, 1, 0)),
    BooleanFunction("not (a xor b)", (1, 0, 0, 1)),
)

# Applied to a response that always fires, these two give the test and its negation.
AND, AND_NOT = 0, 2
