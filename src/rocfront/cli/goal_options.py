"""The flags that `fit` and `evaluate` share: the goal, and the columns that have a role."""

import argparse
import math
from typing import TYPE_CHECKING

from rocfront.cli.options import rate
from rocfront.validation.goal import Goal

if TYPE_CHECKING:
    from rocfront.io.roles import Roles

_RATES = {
    "--max-fpr": "flag at most this share of the negatives",
    "--min-tpr": "find at least this share of the positives",
    "--min-precision": "at least this share of the alerts is right",
    "--max-alert-rate": "flag at most this share of all rows",
}


def add_goal_options(parser: argparse.ArgumentParser, title: str = "the goal (give one)") -> None:
    """Add the flags that choose an operating point. `goal_from` reads them."""
    group = parser.add_argument_group(title)
    limits, add = group.add_mutually_exclusive_group(), group.add_argument
    for flag, meaning in _RATES.items():
        limits.add_argument(flag, type=rate, metavar="RATE", help=meaning)
    limits.add_argument(
        "--max-alerts-per-day", type=_number, metavar="N", help="on average; needs --time"
    )
    add("--cost-fp", type=_number, metavar="COST", help="of a false alarm, for the lowest cost")
    add("--cost-fn", type=_number, metavar="COST", help="of a missed positive (both default to 1)")
    add(
        "--confidence",
        type=rate,
        metavar="LEVEL",
        help="guarantee the limit with this probability, on rows held out from the fit",
    )
    add(
        "--prevalence",
        type=rate,
        metavar="RATE",
        help="the share of positives in use, for precision, NPV, alerts and costs",
    )


def add_role_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the flags that give columns a role, and return their group. `roles_from` reads them."""
    group = parser.add_argument_group("columns with a role")
    add = group.add_argument
    add("--time", metavar="COLUMN", help="when each row arose; gives the rates by period")
    add("--weight", metavar="COLUMN", help="how many rows each row stands for")
    add("--amount", metavar="COLUMN", help="the money that catching a positive saves")
    add("--by", action="append", metavar="COLUMN", help="rates by subgroup; may be repeated")
    add(
        "--baseline",
        action="append",
        metavar="COLUMN",
        help="compare with your own score or flag, or with a condition such as 'amount > 220'; "
        "may be repeated",
    )
    return group


def goal_from(arguments: argparse.Namespace) -> Goal:
    """Return the goal that the flags state, or report a usage error."""
    goal, error = Goal(*(getattr(arguments, name) for name in Goal._fields)), arguments.parser.error
    if goal.limit is not None and goal.has_costs:
        error(f"give one goal: --{goal.limit[0].replace('_', '-')}, or costs")
    if goal.cost_fp == goal.cost_fn == 0:
        error("--cost-fp and --cost-fn are both 0: make at least one positive")
    if goal.prevalence in (0, 1):
        error("--prevalence must lie strictly between 0 and 1")
    if goal.confidence is not None:
        if goal.limit is None:
            error("--confidence applies to a limit: give --max-fpr or --min-tpr, or another")
        elif goal.confidence in (0, 1) or goal.limit[1] == 0 or 1 in goal[: len(_RATES)]:
            error("--confidence and its limit must lie strictly between 0 and 1")
    return goal


def roles_from(arguments: argparse.Namespace) -> "Roles":
    """Return the roles that the flags give."""
    from rocfront.io.roles import Roles

    by, baselines = tuple(arguments.by or ()), tuple(arguments.baseline or ())
    return Roles(arguments.time, arguments.weight, arguments.amount, by, baselines)


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up")
    return value
