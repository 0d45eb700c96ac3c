"""The options that say how to read a table, which several commands share."""

import argparse
from typing import Any

_LABELS = ("target", "positive", "group")
_COLUMNS = ("drop", "keep")
_FORMAT = ("separator", "decimal", "encoding", "header", "sheet")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for a table to learn from."""
    group = parser.add_argument_group("the table")
    group.add_argument("--target", metavar="COLUMN", help="the column to predict")
    group.add_argument("--positive", metavar="LABEL", help="the class to detect")
    group.add_argument("--group", metavar="COLUMN", help="rows that share it stay in one fold")
    for name in _COLUMNS:
        group.add_argument(f"--{name}", action="append", metavar="COLUMN")
    for name in _FORMAT:
        group.add_argument(f"--{name}")


def table_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the table options that were given, as the reader's keyword arguments."""
    values = {name: getattr(arguments, name, None) for name in (*_LABELS, *_COLUMNS, *_FORMAT)}
    return {name: value for name, value in values.items() if value is not None}
