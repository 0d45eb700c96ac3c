"""The arguments of ``rocfront predict``."""

import argparse
from typing import Any

from rocfront.cli.options import add_format_options

_DESCRIPTION = """\
Apply a saved model to a table, whose columns are matched by name.
The output is CSV with one row per input row, in order: the prediction, and a
probability or score that rises towards the positive class."""

_EXAMPLES = """\
examples:
  rocfront predict model.json applications.csv -o decisions.csv
  rocfront predict model.json applications.xlsx --carry id --carry name
  rocfront predict model.json applications.csv --json"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        help="apply a saved model to a table",
        usage="%(prog)s MODEL FILE [-o OUT] [--carry COLUMN] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    parser.add_argument("model", metavar="MODEL", help="from 'rocfront fit' or rocfront.save")
    parser.add_argument("file", metavar="FILE", help="the rows to predict")
    parser.add_argument("-o", "--output", metavar="OUT", help="the CSV to write (default: stdout)")
    parser.add_argument(
        "--json",
        action="store_true",
        help="print a summary as JSON, with the predictions unless -o takes them",
    )
    carry = parser.add_mutually_exclusive_group()
    carry.add_argument(
        "--carry",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column, such as an ID, to the output; may be repeated",
    )
    carry.add_argument("--carry-all", action="store_true", help="copy every column to the output")
    parser.add_argument(
        "--drop",
        action="append",
        metavar="COLUMN",
        help="hide this column from a model that Python saved; may be repeated",
    )
    add_format_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from rocfront.cli.outputs import check_output

    if arguments.file.endswith(".json") and not arguments.model.endswith(".json"):
        arguments.parser.error("the model comes first, and then the table")
    if arguments.output == "-":
        arguments.output = None
    if arguments.output is not None:
        check_output(arguments.output, arguments.model, arguments.file)
    from rocfront.cli.predicting import predict

    predict(arguments)
    return 0
