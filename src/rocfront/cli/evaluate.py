"""``rocfront evaluate``: check a saved model on new rows, and choose a new point on them."""

import argparse
from typing import Any

from rocfront import __version__
from rocfront.cli.options import (
    add_drop_option,
    add_format_options,
    add_goal_options,
    add_model_argument,
    add_result_options,
    add_role_options,
    check_model_comes_first,
    check_result_paths,
    goal_from,
    roles_from,
    table_options,
)
from rocfront.cli.terminal import Progress, print_json, print_notices, print_result

EXIT_CODES = {
    "holds": 0,
    "stable": 0,
    "broken": 3,
    "drifted": 4,
    "training rows": 5,
    "inconclusive": 6,
}

_DESCRIPTION = """\
Check a saved model on new rows: whether its promised rates and its goal still
hold, and which columns have drifted. The model knows its target, time, amount,
weight and group columns; the flags override them."""

_EXAMPLES = """\
examples:
  rocfront evaluate model.json july.csv
  rocfront evaluate model.json july.csv --by region --baseline 'amount > 220'
  Before the labels are known:
    rocfront evaluate model.json august.csv --no-labels
  A new operating point, without a refit:
    rocfront evaluate model.json july.csv --max-fpr 0.02 -o model-july.json

exit codes: 0 all holds, or -o saved a point; 1 bad input; 2 wrong usage;
  3 the promise or the goal is broken; 4 a column that the model uses has drifted;
  5 the file holds training rows; 6 inconclusive: too few rows, or no way to check"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="check a saved model on new rows",
        usage="%(prog)s MODEL FILE [--by COLUMN] [GOAL] [-o NEW_MODEL] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    add_model_argument(parser)
    parser.add_argument("file", metavar="FILE", help="the new rows")
    parser.add_argument(
        "-o", "--output", metavar="NEW_MODEL", help="choose a new point on FILE, and save it here"
    )
    add_result_options(parser)
    add_goal_options(parser, "the goal to check or, with -o, to meet (default: the saved one)")
    roles = add_role_options(parser)
    add = roles.add_argument
    add("--target", metavar="COLUMN", help="the labels, if their column has another name")
    add("--no-labels", action="store_true", help="check only the alert rate and the drift")
    add(
        "--positive",
        action="append",
        metavar="LABEL",
        help="the class to detect, as this file writes it; may be repeated",
    )
    add("--group", metavar="COLUMN", help="rows with the same value here are not independent")
    add_drop_option(roles)
    add_format_options(parser)


def run(arguments: argparse.Namespace) -> int:
    goal = goal_from(arguments)
    _check_usage(arguments)
    check_result_paths(arguments, arguments.model, arguments.file)

    from rocfront.cli.results import format_evaluation, write_card
    from rocfront.persistence.saving import load_point, save
    from rocfront.validation.evaluation import evaluate, read_rows
    from rocfront.validation.summary import summarise

    output = arguments.output
    point = load_point(arguments.model)
    with Progress("Reading and scoring the table"):
        roles = roles_from(arguments)
        options = table_options(arguments)
        rows = read_rows(point, arguments.file, roles, options, labels=not arguments.no_labels)
        result = evaluate(rows, goal, choose_new=output is not None)
    print_notices(result.dataset.notices)
    code = EXIT_CODES[result.verdict]
    if result.new_point is not None:
        save(result.new_point, output)
        code = 0
    if arguments.json:
        header = {"version": __version__, "exit_code": code, "output": output}
        print_json(header | summarise(result))
    else:
        print_result(format_evaluation(result, arguments.file, output))
    write_card(arguments.report, result, arguments.file, arguments.model, new_model=output)
    return code


def _check_usage(arguments: argparse.Namespace) -> None:
    error = arguments.parser.error
    check_model_comes_first(arguments)
    if arguments.no_labels and (arguments.target or arguments.output):
        error("--target and -o need labels: leave out --no-labels")
    if arguments.confidence is not None and arguments.output is None:
        error("--confidence applies to a new point: give -o with it")
