"""The ten Boolean functions that join a response `a` and a test `b`."""

from typing import NamedTuple


class Function(NamedTuple):
    """A Boolean function. `truth[2 * a + b]` is its value, and `formula` is how it prints."""

    name: str
    truth: tuple[int, int, int, int]
    formula: str


# The order is Algorithm 2's, and it settles ties.
FUNCTIONS = (
    Function("a and b", (0, 0, 0, 1), "{a} and {b}"),
    Function("not a and b", (0, 1, 0, 0), "not {a} and {b}"),
    Function("a and not b", (0, 0, 1, 0), "{a} and not {b}"),
    Function("not (a and b)", (1, 1, 1, 0), "not ({a} and {b})"),
    Function("a or b", (0, 1, 1, 1), "{a} or {b}"),
    Function("not a or b", (1, 1, 0, 1), "not {a} or {b}"),
    Function("a or not b", (1, 0, 1, 1), "{a} or not {b}"),
    Function("not (a or b)", (1, 0, 0, 0), "not ({a} or {b})"),
    Function("a xor b", (0, 1, 1, 0), "{a} xor {b}"),
    Function("not (a xor b)", (1, 0, 0, 1), "not ({a} xor {b})"),
)

# Applied to a response that always fires, these two give the plain and the negated test.
AND, AND_NOT = 0, 2
