"""``rocfront predict``: apply a saved model to a table, and write CSV, Parquet or JSON."""

import argparse
import json
import shlex
from typing import IO, TYPE_CHECKING, Any

from rocfront.cli.options import (
    add_format_options,
    add_model_argument,
    check_model_comes_first,
    flags_in_errors,
    integer_from,
    options_to_flags,
    table_options,
)
from rocfront.cli.output_path import check_output_path, staged_output
from rocfront.cli.terminal import Progress, print_file, print_json, print_message, print_result
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.messages import counted

if TYPE_CHECKING:
    from rocfront.core.blank_columns import BlankColumn
    from rocfront.io.model_input import ModelInput, UnseenCategories
    from rocfront.io.prediction import OutputFormat

_PARQUET_SUFFIXES = (".parquet", ".pq")
# Names that make other programs expect something else than plain CSV.
_OTHER_SUFFIXES = (".xlsx", ".xls", ".ods", ".json", ".tsv", ".feather", ".gz", ".zip")
_MAX_COLUMNS_NAMED, _MAX_EXAMPLE_LENGTH = 5, 40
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
        help="add N columns that name the conditions or columns behind each alert",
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
    parser.add_argument(
        "--drop",
        action="append",
        metavar="COLUMN",
        help="hide this column from a model that Python saved; may be repeated",
    )
    add_format_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_model_comes_first(arguments)
    if arguments.reasons > _MAX_REASONS:
        arguments.parser.error(f"--reasons adds that many columns: give at most {_MAX_REASONS}")
    output = None if arguments.output == "-" else arguments.output
    if output is not None:
        check_output_path(output, arguments.model, arguments.file, kind="table of predictions")

    from rocfront.io.model_input import open_input
    from rocfront.io.prediction import write_predictions
    from rocfront.persistence.saving import load_predictor

    predictor = load_predictor(arguments.model)
    pos_label, output_format = predictor.model.encoding.pos_label, _format(output, arguments.json)
    with (
        flags_in_errors(),
        open_input(predictor, arguments.file, **table_options(arguments)) as table,
        staged_output(output) as stream,
    ):
        carry = table.names if arguments.carry_all else arguments.carry
        with Progress("Predicting"):
            totals = write_predictions(
                predictor, table, stream, output_format, carry, arguments.reasons
            )
        _report_blanks(totals.blank, arguments.allow_blank)
        _print_messages(table)
        summary = {
            "rows": totals.rows,
            "positive": pos_label,
            "predicted_positive": totals.predicted_positive,
            "unseen_categories": {str(name): n for name, n in table.unseen.counts.items()},
            "blank_columns": {column.name: column.blanks for column in totals.blank},
            "output": output,
        }
        if output_format == "json":
            _print_with_predictions(summary, stream)
        elif output is None:
            print_file(stream)
    if output is not None and output.lower().endswith(_OTHER_SUFFIXES):
        print_message(
            f"warning: {escape_line(output)} holds plain CSV, whatever its name says, so other "
            "programs may not open it. Give -o a name that ends in .csv or .parquet."
        )
    if output is not None and arguments.json:
        print_json(summary)
    print_message(
        f"Predicted {pos_label!r} for {totals.predicted_positive:,} of "
        f"{counted(totals.rows, 'row')}."
        + ("" if output is None else f" Wrote {escape_line(output)}.")
    )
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


def _print_messages(table: "ModelInput") -> None:
    for note in table.notes:
        print_message(f"Note: {options_to_flags(note)}")
    for warning in table.warnings:
        print_message(f"warning: {options_to_flags(warning)}")
    if table.unseen.rows:
        print_message(_unseen_warning(table.unseen))


def _unseen_warning(unseen: "UnseenCategories") -> str:
    parts = [
        f"{count:,} in {name!r} (such as {unseen.examples[name][:_MAX_EXAMPLE_LENGTH]!r})"
        for name, count in list(unseen.counts.items())[:_MAX_COLUMNS_NAMED]
    ]
    if others := len(unseen.counts) - len(parts):
        parts.append(f"more in {counted(others, 'other column')}")
    return (
        f"warning: Categories that training never saw are in {counted(unseen.rows, 'row')}: "
        f"{', '.join(parts)}. They count as none of the known ones."
    )
