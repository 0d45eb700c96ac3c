"""What the commands share: the flags of a table, a goal and a result, and argument types."""

import argparse
import csv
import math
import os
import re
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from rocfront.cli.output_path import check_output_path
from rocfront.core.goal import LIMITS, Goal
from rocfront.errors import RocfrontError
from rocfront.files import expanded
from rocfront.messages import as_flag
from rocfront.sql.names import DIALECT_NAMES, dialect_name

if TYPE_CHECKING:
    from rocfront.io.roles import Roles

_READER_OPTIONS = (
    *("target", "positive", "group", "missing"),
    *("features", "drop", "keep", "categorical", "ordered"),
    *("separator", "decimal", "encoding", "header", "skip", "sheet", "dayfirst", "century"),
)
_SINGLE_VALUED = ("group", "time", "weight", "amount", "sheet", "methods")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class StoreOnce(argparse.Action):
    """Stores a flag's value, and refuses a second where the user may expect both to count."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        earlier = getattr(namespace, self.dest, None)
        if self.dest in _SINGLE_VALUED and earlier not in (None, values):
            raise argparse.ArgumentError(self, f"takes one value, not {earlier!r} and {values!r}")
        setattr(namespace, self.dest, values)


class ByColumn(argparse.Action):
    """Collects the (column, value) pairs of a flag that may be repeated into one dict."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        collected = dict(getattr(namespace, self.dest) or {})
        for column, value in values:
            if collected.setdefault(column, value) != value:
                raise argparse.ArgumentError(self, f"{column!r} is named twice: name it once")
        setattr(namespace, self.dest, collected)


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    """Add the saved model, as the first argument."""
    parser.add_argument("model", metavar="MODEL", help="from 'rocfront fit' or rocfront.save")


def add_drop_option(parser: argparse._ActionsContainer) -> None:
    """Add ``--drop`` for a file that a saved model reads."""
    parser.add_argument(
        "--drop",
        action="append",
        metavar="COLUMN",
        help="hide this column from a model that Python saved; may be repeated",
    )


def check_model_comes_first(arguments: argparse.Namespace) -> None:
    """Report a usage error if the model and the table are swapped."""
    if arguments.file.endswith(".json") and not arguments.model.endswith(".json"):
        arguments.parser.error("the model comes first, and then the table")


def add_dialect_option(parser: argparse.ArgumentParser) -> None:
    """Add ``--dialect``."""
    parser.add_argument(
        "--dialect",
        type=_dialect,
        metavar="NAME",
        help="the database that the SQL is for: " + ", ".join(DIALECT_NAMES),
    )


def _dialect(text: str) -> str:
    try:
        return dialect_name(text)
    except RocfrontError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_table_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the flags for a labelled table and return their group. Add those of its format too."""
    group = parser.add_argument_group("the table")
    add = group.add_argument
    add(
        "--target",
        metavar="COLUMN",
        help="the column to predict, by name or position from 0 (default: the one that the file "
        "declares, else the last if no other could be the label)",
    )
    add(
        "--positive",
        action="append",
        metavar="LABEL",
        help="the class to detect, unless the labels are such as 0 and 1; may be repeated, and all "
        "other classes are negative",
    )
    add(
        "--group",
        metavar="COLUMN",
        help="rows with one value here belong together, such as a patient's visits",
    )
    add("--drop", action="append", metavar="COLUMN", help="leave this column out; may be repeated")
    add(
        "--keep",
        action="append",
        metavar="COLUMN",
        help="use a column that would be left out, such as one taken for an ID; may be repeated",
    )
    add(
        "--categorical",
        action="append",
        metavar="COLUMN",
        help="read this column's numbers as categories; may be repeated",
    )
    add(
        "--ordered",
        action=ByColumn,
        type=_levels,
        metavar="COLUMN=LEVELS",
        help="this column's categories from the lowest up, as in grade=low,mid,high; may be "
        "repeated",
    )
    add_format_options(parser)
    return group


def add_format_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that override the detection of a file's format."""
    add = parser.add_argument_group("the file's layout (detected unless given)").add_argument
    add("--separator", metavar="CHARACTER", help="between cells, such as ';' or tab")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--header", type=_boolean, metavar="true|false", help="whether the first row holds names")
    add("--skip", type=integer_from(0), metavar="N", help="the lines above the table")
    add("--missing", action="append", metavar="WORD", help="marks a missing value; may be repeated")
    add("--dayfirst", type=_boolean, metavar="true|false", help="whether 01/02/2024 is in February")
    add("--century", type=int, metavar="YEAR", help="the earliest year that two digits stand for")
    add("--sheet", metavar="NAME", help="of a workbook")


def table_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the table options that were given, as the reader's keyword arguments."""
    values = {name: getattr(arguments, name, None) for name in _READER_OPTIONS}
    if isinstance(values["positive"], list) and len(values["positive"]) == 1:
        values["positive"] = values["positive"][0]
    return {name: value for name, value in values.items() if value is not None}


def add_goal_options(parser: argparse.ArgumentParser, title: str = "the goal (give one)") -> None:
    """Add the flags that choose an operating point. `goal_from` reads them."""
    group = parser.add_argument_group(title)
    limits = group.add_mutually_exclusive_group()
    for limit in LIMITS.values():
        parse, metavar = (_number, "N") if limit.per_day else (rate, "RATE")
        limits.add_argument(as_flag(limit.name), type=parse, metavar=metavar, help=limit.help)
    add = group.add_argument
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


def goal_from(arguments: argparse.Namespace) -> Goal:
    """Return the goal that the flags state, or report a usage error."""
    try:
        return Goal(**{field.name: getattr(arguments, field.name) for field in fields(Goal)})
    except RocfrontError as error:
        return arguments.parser.error(error.message.text(as_flag))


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


def roles_from(arguments: argparse.Namespace) -> "Roles":
    """Return the roles that the flags give."""
    from rocfront.io.roles import Roles

    return Roles(
        time=arguments.time,
        weight=arguments.weight,
        amount=arguments.amount,
        by=tuple(arguments.by or ()),
        baselines=tuple(arguments.baseline or ()),
    )


def add_result_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how a fit or an evaluation is shown."""
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument(
        "--report",
        metavar="FILE.html",
        help="also write a model card: one page for a reviewer, with no row of the data",
    )


def check_result_paths(arguments: argparse.Namespace, *inputs: str) -> None:
    """Refuse a model or a card that cannot be written, or that would replace another file."""
    model, card = arguments.output, arguments.report
    error = arguments.parser.error
    if model == "-":
        error("the results go to stdout, so -o needs a file's name")
    if model is not None:
        check_output_path(model, *inputs)
    if card is None:
        return
    if not card.lower().endswith((".html", ".htm")):
        error(
            f"--report writes a web page, and {card!r} does not end in .html: "
            "give a name such as card.html"
        )
    check_output_path(card, *inputs, kind="model card", flag="--report")
    # Neither file need exist yet, and many file systems ignore case.
    if model and _identity(card) == _identity(model):
        error("--report and -o name the same file: give each its own")


def _identity(path: str) -> str:
    return os.path.realpath(expanded(path)).casefold()


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up")
    return value


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return _BOOLEANS[text.lower()]


def names(text: str) -> list[str]:
    """Parse ``age,sex``. A name with a comma stands in double quotes, as in CSV."""
    if not text or not set(text).isdisjoint("\r\n"):
        raise argparse.ArgumentTypeError(f"{text!r} is no list of names: write it like age,sex")
    return next(csv.reader([text], skipinitialspace=True))


def _levels(text: str) -> list[tuple[str, list[str]]]:
    """Parse ``grade=low,mid,high``."""
    column, _, levels = text.partition("=")
    if not column.strip() or not levels or not set(levels).isdisjoint("\r\n"):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a column with its levels: write it like grade=low,mid,high"
        )
    return [(column.strip(), names(levels))]


def directions(text: str) -> list[tuple[str, int]]:
    """Parse ``amount=+1,age=-1``. A column's name may hold commas."""
    pairs = re.findall(r"(.+?)=([^=,]*)(?:,|$)", text)
    is_whole = ",".join(map("=".join, pairs)) == text
    are_signs = all(re.fullmatch(r"[+-]?1|0", direction.strip()) for _, direction in pairs)
    if not (pairs and is_whole and are_signs):
        raise argparse.ArgumentTypeError(
            f"{text!r} does not give each column +1, -1 or 0: write it like amount=+1,age=-1"
        )
    return [(column.strip(), int(direction)) for column, direction in pairs]


def rate(text: str) -> float:
    """Parse a rate from 0 to 1, written as 0.05 or as 5%."""
    try:
        # An exponent, since dividing by 100 can round differently from the decimal fraction.
        value = float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a share: give a number from 0 to 1, such as 0.05, or 5%"
        )
    return value


def integer_from(minimum: int) -> Callable[[str], int]:
    """Return an argument type for integers of at least `minimum`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {minimum} up")
        return int(text)

    return parse
