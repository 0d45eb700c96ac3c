"""``rocfront evaluate``: check a saved model on new rows, and choose a new point on them."""

import argparse
from functools import partial
from typing import Any

from rocfront import __version__
from rocfront.cli.goal_options import add_goal_options, add_role_options, goal_from, roles_from
from rocfront.cli.options import (
    add_format_options,
    add_model_argument,
    check_model_comes_first,
    flags_in_errors,
    options_to_flags,
    table_options,
)
from rocfront.cli.output_path import check_output_path
from rocfront.cli.report_option import add_report_option, check_report_path, write_report
from rocfront.cli.terminal import Progress, print_json, print_message, print_result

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
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_report_option(parser)
    add_goal_options(parser, "the goal to check or, with -o, to meet (default: the saved one)")
    add = add_role_options(parser).add_argument
    add("--target", metavar="COLUMN", help="the labels, if their column has another name")
    add("--no-labels", action="store_true", help="check only the alert rate and the drift")
    add(
        "--positive",
        action="append",
        metavar="LABEL",
        help="the class to detect, as this file writes it; may be repeated",
    )
    add("--group", metavar="COLUMN", help="rows with the same value here are not independent")
    add(
        "--drop",
        action="append",
        metavar="COLUMN",
        help="hide this column from a model that Python saved; may be repeated",
    )
    add_format_options(parser)


def run(arguments: argparse.Namespace) -> int:
    goal, output = goal_from(arguments), arguments.output
    _check_usage(arguments)
    if output is not None:
        check_output_path(output, arguments.model, arguments.file)
    check_report_path(arguments, arguments.model, arguments.file)

    from rocfront.cli.evaluate_messages import format_evaluation
    from rocfront.persistence.saving import load_point, save
    from rocfront.validation.monitoring.evaluation import evaluate
    from rocfront.validation.monitoring.summary import summarise

    point, roles = load_point(arguments.model), roles_from(arguments)
    with flags_in_errors(), Progress("Reading and scoring the table"):
        evaluation = evaluate(
            point,
            arguments.file,
            goal,
            roles,
            table_options(arguments),
            choose_new=output is not None,
            labels=not arguments.no_labels,
        )
    for prefix, messages in (("Note", evaluation.notes), ("warning", evaluation.warnings)):
        messages[:] = map(options_to_flags, messages)
        for message in messages:
            print_message(f"{prefix}: {message}")
    summary = summarise(evaluation)
    if evaluation.new_point is not None:
        save(evaluation.new_point, output)
    code = EXIT_CODES[evaluation.verdict] if output is None else 0
    if arguments.json:
        print_json({"version": __version__, "exit_code": code, "output": output} | summary)
    else:
        print_result(format_evaluation(evaluation, summary, output))
    if arguments.report is not None:
        write_report(arguments.report, partial(_card, arguments, evaluation), output)
    return code


def _card(arguments: argparse.Namespace, evaluation: Any) -> str:
    from rocfront.report.card.of_evaluation import evaluation_card

    return evaluation_card(evaluation, arguments.model, arguments.output, options_to_flags)


def _check_usage(arguments: argparse.Namespace) -> None:
    error = arguments.parser.error
    check_model_comes_first(arguments)
    if arguments.output == "-":
        error("the results go to stdout, so -o needs a file's name")
    if arguments.no_labels and (arguments.target or arguments.output):
        error("--target and -o need labels: leave out --no-labels")
    if arguments.confidence is not None and arguments.output is None:
        error("--confidence applies to a new point: give -o with it")
