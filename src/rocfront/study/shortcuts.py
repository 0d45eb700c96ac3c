"""Calling scikit-learn's compiled code directly, for as long as that agrees with the estimator.

On a few hundred rows, an estimator's validation costs as much as libsvm or a tree does. The way
round it leads through private modules, which any release may change.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def checked_shortcut(
    direct: Callable[P, R], estimator: Callable[P, R], summary: Callable[[R], Any]
) -> Callable[P, R]:
    """Run both at the first call, and from then on `direct` if it gave an equal `summary`."""
    chosen = None

    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        nonlocal chosen
        if chosen is not None:
            return chosen(*arguments, **keywords)
        expected = estimator(*arguments, **keywords)
        chosen = estimator
        with suppress(Exception):
            if summary(direct(*arguments, **keywords)) == summary(expected):
                chosen = direct
        return expected

    return call
