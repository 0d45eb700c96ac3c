"""The work of ``rocfront fit``: read, cross-validate, save and tell."""

import argparse
import re
import sys
from typing import Any

import numpy as np

import rocfront
from rocfront.assessment.cross_validation import fit_and_validate
from rocfront.assessment.partitions import TooFewError, default_folds, partition
from rocfront.base.operating_point import set_source
from rocfront.base.selection import Request
from rocfront.cli import findings
from rocfront.cli.options import as_flags, naming_flags, table_options
from rocfront.cli.terminal import inline, note, show, show_json
from rocfront.errors import RocfrontError, counted
from rocfront.tables.reader import Dataset, read_dataset, read_rows


def fit(arguments: argparse.Namespace) -> None:
    """Do what the checked `arguments` ask."""
    request = Request.checked(
        arguments.max_fpr, arguments.min_tpr, None, None, None, arguments.confidence
    )
    with naming_flags():
        data = _read(arguments)
        negative, positive = _labels(arguments, data)
    note(as_flags(data.summary()))
    y = data.y.to_numpy(dtype=bool)
    arguments.folds = arguments.folds or default_folds(y)
    try:
        partitions = partition(y, data.groups, arguments.folds, request, arguments.seed)
    except TooFewError as error:
        raise RocfrontError(_too_few(error, arguments, data)) from None

    labels = np.array([negative, positive], dtype=object)[y.astype(int)]
    model = _model(arguments, positive)
    note(f"\nFitting the {arguments.model} once to keep, and {arguments.folds} times to validate.")
    point, folds = fit_and_validate(model, data.X, labels, request, partitions, _progress)
    found = findings.gather(arguments, data.description, point, folds, len(partitions[0].fit))
    set_source(point, data.file_schema)
    rocfront.save(point, arguments.output)
    if arguments.json:
        show_json(found)
    else:
        show(findings.as_text(found, sql=arguments.sql, python=arguments.python))


def _read(arguments: argparse.Namespace) -> Dataset:
    options = table_options(arguments)
    data = read_dataset(arguments.file, **options)
    if arguments.model != "combiner":
        return data
    words = [name for name, dtype in data.X.dtypes.items() if dtype.kind not in "biuf"]
    if len(words) == data.X.shape[1]:
        raise RocfrontError(
            f"The combiner needs columns of numeric scores, and {arguments.file} has none. "
            "Use --model rule, which takes categories too."
        )
    if not words:
        return data
    note(
        f"warning: The combiner takes only numbers, so it drops {counted(len(words), 'column')} "
        f"of categories, such as {words[0]!r}. --model rule can use them."
    )
    for option in ("keep", "categorical"):
        options[option] = [name for name in options.get(option, ()) if name not in words]
    options["drop"] = [*options.get("drop", ()), *words]
    return read_dataset(arguments.file, **options)


def _labels(arguments: argparse.Namespace, data: Dataset) -> list[Any]:
    """Return the negative and the positive label, as the file spells them and pandas types them."""
    words = [data.description["negative"], data.description["positive"]]
    if set(words) == {"True", "False"}:
        return [word == "True" for word in words]
    if set(words) == {"1", "-1"}:
        # The reader counts +1 as 1, and only the cells show which of them the file has.
        options = table_options(arguments)
        layout = {name: options[name] for name in options.keys() - {"target", "positive", "group"}}
        cells = read_rows(arguments.file, data.file_schema, **layout)[1].get(
            data.description["target"]
        )
        if cells is not None and cells.str.strip().eq("+1").any():
            return ["+1" if word == "1" else word for word in words]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", word) for word in words):
        return [int(word) for word in words]
    return words


def _model(arguments: argparse.Namespace, positive: Any) -> Any:
    if arguments.model == "combiner":
        return rocfront.BooleanCombiner(max_steps=arguments.max_conditions, pos_label=positive)
    settings = {"pos_label": positive, "random_state": arguments.seed}
    if arguments.model == "ensemble":
        return rocfront.ROCEnsembleClassifier(**settings)
    if arguments.max_conditions is not None:
        settings["max_conditions"] = arguments.max_conditions
    return rocfront.BooleanRuleClassifier(**settings)


def _progress(done: int, total: int) -> None:
    line = f"  {done} of {total} fits done"
    if sys.stderr.isatty():
        print(line, end="\r" if done < total else "\n\n", file=sys.stderr, flush=True)
    elif done:
        note(line if done < total else f"{line}\n")


def _too_few(error: TooFewError, arguments: argparse.Namespace, data: Dataset) -> str:
    side = "positive" if error.positive else "negative"
    unit = "row" if data.groups is None else "group"
    rows = f"{side} row" if data.groups is None else "group"
    has = (
        f"{inline(arguments.file)} has {counted(error.found, rows)}"
        f"{'' if data.groups is None else f' with {side} rows'} ({data.description[side]!r})"
    )
    if error.guarantee:
        return (
            f"{has}, and it takes at least {error.needed:,} to calibrate this guarantee inside "
            f"each of {arguments.folds} folds. Give more {unit}s, loosen the limit, or lower or "
            "leave out --confidence."
        )
    fewer = f", or use --folds {error.found}" if 3 <= error.found < arguments.folds else ""
    return (
        f"{has}, and {arguments.folds} folds need at least {error.needed}. "
        f"Give more {unit}s of that class{fewer}."
    )
