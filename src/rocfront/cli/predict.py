"""``rocfront predict``: apply a saved model to a table, and write CSV or JSON."""

import argparse
from typing import TYPE_CHECKING, Any

from rocfront.cli.options import add_format_options, flags_in_errors, table_options
from rocfront.cli.output_path import check_output_path
from rocfront.cli.terminal import escape_line, print_csv, print_json, print_message
from rocfront.errors import counted

if TYPE_CHECKING:
    from rocfront.persistence.prediction import Predictions, UnseenCategories

_MAX_COLUMNS_NAMED, _MAX_EXAMPLE_LENGTH = 5, 40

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
    if arguments.file.endswith(".json") and not arguments.model.endswith(".json"):
        arguments.parser.error("the model comes first, and then the table")
    output = None if arguments.output == "-" else arguments.output
    if output is not None:
        check_output_path(output, arguments.model, arguments.file)

    from rocfront.persistence.prediction import load_operating_point, predict_input, read_input

    point = load_operating_point(arguments.model)
    with flags_in_errors():
        table = read_input(point, arguments.file, **table_options(arguments))
    carry = list(table.cells.columns) if arguments.carry_all else arguments.carry
    predictions = predict_input(point, table, carry)

    if predictions.unseen.rows:
        print_message(_unseen_warning(predictions.unseen))
    _write(predictions, output, as_json=arguments.json)
    print_message(
        f"Predicted {predictions.pos_label!r} for {predictions.predicted_positive:,} of "
        f"{counted(predictions.rows, 'row')}."
        + ("" if output is None else f" Wrote {escape_line(output)}.")
    )
    return 0


def _write(predictions: "Predictions", output: str | None, *, as_json: bool) -> None:
    """Write the rows to `output` or else to stdout, and with `as_json` print a summary."""
    from rocfront.io.files import write_file
    from rocfront.io.spreadsheet import csv_text

    names, rows = list(predictions.columns), zip(*predictions.columns.values(), strict=True)
    summary = {
        "rows": predictions.rows,
        "positive": predictions.pos_label,
        "predicted_positive": predictions.predicted_positive,
        "unseen_categories": {str(name): n for name, n in predictions.unseen.counts.items()},
        "output": output,
    }
    if output is not None:
        write_file(output, csv_text(names, rows))
    elif as_json:
        summary["predictions"] = [dict(zip(names, row, strict=True)) for row in rows]
    else:
        print_csv(csv_text(names, rows))
    if as_json:
        print_json(summary)


def _unseen_warning(unseen: "UnseenCategories") -> str:
    parts = [
        f"{count:,} in {name!r} (such as {str(unseen.examples[name])[:_MAX_EXAMPLE_LENGTH]!r})"
        for name, count in list(unseen.counts.items())[:_MAX_COLUMNS_NAMED]
    ]
    if others := len(unseen.counts) - len(parts):
        parts.append(f"more in {counted(others, 'other column')}")
    return (
        f"warning: Categories that training never saw are in {counted(unseen.rows, 'row')}: "
        f"{', '.join(parts)}. They count as none of the known ones."
    )
