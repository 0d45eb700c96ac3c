"""``rocfront predict``: apply a saved model to a table, and write CSV, Parquet or JSON."""

import argparse
import json
import shlex
from typing import IO, TYPE_CHECKING, Any

from rocfront.cli.options import (
    add_drop_option,
    add_format_options,
    add_model_argument,
    check_model_comes_first,
    integer_from,
    table_options,
)
from rocfront.cli.output_path import check_output_path, staged_output
from rocfront.cli.terminal import (
    Progress,
    print_file,
    print_json,
    print_message,
    print_notices,
    print_result,
)
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.messages import counted

if TYPE_CHECKING:
    from rocfront.core.predictor import BlankColumn
    from rocfront.io.prediction import OutputFormat

_PARQUET_SUFFIXES = (".parquet", ".pq")
_OTHER_SUFFIXES = (".xlsx", ".xls", ".ods", ".json", ".tsv", ".feather", ".gz", ".zip")
_MAX_REASONS = 100

_DESCRIPTION = """\
Apply a saved model to a table, whose columns are matched by name.
The output has one row per input row, in order: the prediction, and a
probability or score that rises towards the positive class. Delimited text and
Parquet are read in batches, so they may be of any length."""

_EXAMPLES = """\
examples:
  rocfront predict model.json applications.csv -o decisions.csv
  rocfront predict model.json applications.xlsx --carry id --carry name --reasons 3
  rocfront predict model.json events.csv.gz --carry id -o decisions.parquet
  rocfront predict model.json applications.csv --json"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        help="apply a saved model to a table",
        usage="%(prog)s MODEL FILE [-o OUT] [--carry COLUMN] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    add_model_argument(parser)
    parser.add_argument("file", metavar="FILE", help="the rows to predict")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the file to write: Parquet if it ends in .parquet, else CSV (default: CSV to stdout)",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print a summary as JSON, with the predictions unless -o takes them",
    )
    parser.add_argument(
        "--reasons",
        type=integer_from(1),
        default=0,
        metavar="N",
        help="add N columns that name the cells behind each alert",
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
        "--allow-blank",
        action="append",
        default=[],
        metavar="COLUMN",
        help="predict although this column has gone blank; may be repeated",
    )
    add_drop_option(parser)
    add_format_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_model_comes_first(arguments)
    if arguments.reasons > _MAX_REASONS:
        arguments.parser.error(f"--reasons adds that many columns: give at most {_MAX_REASONS}")
    output = None if arguments.output == "-" else arguments.output
    if output is not None:
        check_output_path(output, arguments.model, arguments.file, kind="table of predictions")

    from rocfront.io.model_input import open_input
    from rocfront.io.prediction import Predictions
    from rocfront.persistence.saving import load_predictor
    from rocfront.schema.options import ReadOptions

    predictor = load_predictor(arguments.model)
    pos_label = predictor.model.encoding.pos_label
    output_format = _format(output, arguments.json)
    options = ReadOptions.check(table_options(arguments))
    with staged_output(output) as stream, open_input(predictor, arguments.file, options) as table:
        carry = table.head.names if arguments.carry_all else arguments.carry
        predictions = Predictions(predictor, table, carry, arguments.reasons)
        with Progress("Predicting"):
            predictions.write(stream, output_format)
        blank = predictions.blank_columns()
        _report_blanks(blank, arguments.allow_blank)
        print_notices(predictions.notices())
        names = predictor.columns.names
        summary = {
            "rows": predictions.rows,
            "positive": pos_label,
            "predicted_positive": predictions.alerts,
            "unseen_categories": {str(names[j]): count for j, count in table.unseen.items()},
            "blank_columns": {column.name: column.blanks for column in blank},
            "output": output,
        }
        if output_format == "json":
            _print_with_predictions(summary, stream)
        elif output is None:
            print_file(stream)
    outcome = f"Predicted {pos_label!r} for {predictions.alerts:,} of "
    outcome += f"{counted(predictions.rows, 'row')}."
    if output is None:
        print_message(outcome)
        return 0
    if output.lower().endswith(_OTHER_SUFFIXES):
        print_message(
            f"warning: {escape_line(output)} holds plain CSV, whatever its name says, so other "
            "programs may not open it. Give -o a name that ends in .csv or .parquet."
        )
    if arguments.json:
        print_json(summary)
    print_message(f"{outcome} Wrote {escape_line(output)}.")
    return 0


def _format(output: str | None, as_json: bool) -> "OutputFormat":
    if output is None:
        return "json" if as_json else "csv"
    return "parquet" if output.lower().endswith(_PARQUET_SUFFIXES) else "csv"


def _print_with_predictions(summary: dict[str, Any], items: IO[bytes]) -> None:
    """Print the summary as JSON, with the rows in `items` as its last entry."""
    opening = json.dumps(summary | {"predictions": []}, indent=2, allow_nan=False)
    print_result(opening.removesuffix("]\n}"))
    print_file(items, end="\n  ]\n}\n")


def _report_blanks(columns: list["BlankColumn"], allowed: list[str]) -> None:
    """Refuse an outage that the user has not allowed, and warn of any other blank column."""
    outages = [column for column in columns if column.is_outage and column.name not in allowed]
    if outages:
        findings = " ".join(column.describe() for column in outages)
        flags = " ".join(f"--allow-blank {shlex.quote(column.name)}" for column in outages)
        raise RocfrontError(
            f"{findings} Nothing was written. Restore the values, or give {escape_line(flags)} to "
            "predict without them."
        )
    for column in columns:
        print_message(f"warning: {column.describe()} Check its source.")
