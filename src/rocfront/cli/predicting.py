"""The work of ``rocfront predict``: load, read, decide and write."""

import argparse
import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from rocfront.arrays import Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.operating_point import OperatingPoint, point_internals
from rocfront.cli.options import naming_flags, table_options
from rocfront.cli.terminal import inline, note, show, show_json
from rocfront.errors import RocfrontError, counted, suggest
from rocfront.io.files import write_file
from rocfront.io.spreadsheet import csv_text
from rocfront.persistence.saving import load
from rocfront.tables.reader import read_rows
from rocfront.tables.schema.columns import Columns
from rocfront.tables.schema.matching import match_columns
from rocfront.tables.schema.ordinal_encoding import UNSEEN

_COLUMNS_NAMED = 5


def predict(arguments: argparse.Namespace) -> None:
    """Do what the checked `arguments` ask."""
    point = _load(arguments.model)
    model, choice, file_schema = point_internals(point)
    encoding = model.encoding
    with naming_flags():
        X, cells = read_rows(arguments.file, file_schema, **table_options(arguments))
    if file_schema is None:
        X = match_columns(encoding.columns, X, cells, arguments.file)
    carried = _carried(arguments, cells)
    matrix = encoding.encode(X)
    fired, scores = model.fires_and_scores(matrix, choice)
    own = {"prediction": encoding.decode_labels(fired).tolist()}
    if hasattr(point.model, "predict_proba"):
        own["probability"] = expit(scores).tolist()
    else:
        own["score"] = scores.tolist()
    table = {_free_name(name, [*own, *carried], own): carried[name] for name in carried} | own
    rows = zip(*table.values(), strict=True)

    unseen = _unseen(encoding.columns, matrix, X)
    summary = {
        "rows": len(fired),
        "positive": encoding.pos_label,
        "predicted_positive": int(fired.sum()),
        "unseen_categories": unseen,
        "output": arguments.output,
    }
    if arguments.output is not None:
        write_file(arguments.output, csv_text(list(table), rows))
    elif arguments.json:
        summary["predictions"] = [dict(zip(table, row, strict=True)) for row in rows]
    else:
        _show_csv(csv_text(list(table), rows))
    if arguments.json:
        show_json(summary)
    note(
        f"Predicted {encoding.pos_label!r} for {fired.sum():,} of {counted(len(fired), 'row')}."
        + ("" if arguments.output is None else f" Wrote {inline(arguments.output)}.")
    )


def _load(path: str) -> OperatingPoint:
    """Return the saved operating point, or the default one of a saved estimator."""
    saved = load(path)
    if not isinstance(saved, OperatingPoint | ROCClassifier):
        raise RocfrontError(
            f"{path} is a pool of scorers, which makes no predictions. "
            "Give a model from 'rocfront fit', or a saved estimator or operating point."
        )
    return saved if isinstance(saved, OperatingPoint) else saved.operating_point()


def _carried(arguments: argparse.Namespace, cells: pd.DataFrame) -> dict[str, list[Any]]:
    names = list(cells.columns) if arguments.carry_all else arguments.carry
    for name in names:
        if name not in cells.columns:
            raise RocfrontError(
                f"{arguments.file} has no column {name!r} to carry. {suggest(name, cells.columns)}"
            )
    return {name: cells[name].fillna("").tolist() for name in names}


def _free_name(name: str, taken: list[str], own: dict[str, Any]) -> str:
    """Return the output's name for a carried column, which must not hide one of `own`."""
    if name in own:
        while name in taken:
            name = f"input_{name}"
    return name


def _unseen(columns: Columns, matrix: Floats, X: pd.DataFrame) -> dict[str, int]:
    """Return the number of cells with an unseen category by column, and warn of any."""
    places = [j for j, known in enumerate(columns.categories) if known is not None]
    marks = matrix[:, places] == UNSEEN
    counts = {str(columns.names[j]): int(n) for j, n in zip(places, marks.sum(0), strict=True) if n}
    if counts:
        parts = []
        for k in np.flatnonzero(marks.any(axis=0))[:_COLUMNS_NAMED]:
            name = columns.names[places[k]]
            example = str(X[name].iloc[marks[:, k].argmax()])[:40]
            parts.append(f"{counts[str(name)]:,} in {name!r} (such as {example!r})")
        if len(counts) > len(parts):
            parts.append(f"more in {counted(len(counts) - len(parts), 'other column')}")
        note(
            f"warning: Categories that training never saw are in "
            f"{counted(int(marks.any(axis=1).sum()), 'row')}: {', '.join(parts)}. "
            "They count as none of the known ones."
        )
    return counts


def _show_csv(text: str) -> None:
    """Print CSV: made safe for a terminal, and else in the very bytes that a file would get."""
    if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        show(text.removesuffix("\n"))
        return
    pending = memoryview(text.encode())
    while pending:
        pending = pending[sys.stdout.buffer.write(pending) :]
    sys.stdout.buffer.flush()
