"""What ``rocfront fit`` found, as JSON data and as text made from that data."""

import argparse
import shlex
import textwrap
from collections.abc import Iterator
from typing import Any

from rocfront import __version__
from rocfront.assessment.cross_validation import Fold
from rocfront.base.model import fitted_model
from rocfront.base.operating_point import OperatingPoint
from rocfront.cli.terminal import inline
from rocfront.errors import counted
from rocfront.roc.guarantee import interval

Findings = dict[str, Any]

_COLUMNS_SHOWN, _RULE_LINES_SHOWN, _WIDTH = 8, 20, 88
_UNITS = {
    "date": "(A date counts as days since 1970-01-01.)",
    "time": "(A time counts as hours since midnight.)",
}


def gather(
    arguments: argparse.Namespace,
    description: dict[str, Any],
    point: OperatingPoint,
    folds: list[Fold],
    fitted_rows: int,
) -> Findings:
    """Return the results as strict JSON."""
    counts = [sum(column) for column in list(zip(*folds, strict=True))[1:]]
    has_rule = arguments.model != "ensemble"
    found = {
        "version": __version__,
        "model": arguments.model,
        "output": arguments.output,
        "seed": arguments.seed,
        "goal": {name: getattr(arguments, name) for name in ("max_fpr", "min_tpr", "confidence")},
        "data": description,
        "cross_validation": {
            "auc": sum(fold.auc for fold in folds) / len(folds),
            **_rates(*counts),
            "group": arguments.group,
            "folds": [fold._asdict() for fold in folds],
        },
        "operating_point": {
            **_rates(point.fp, point.tp, point.negatives, point.positives),
            "estimated_on": point.estimated_on,
            "fitted_rows": fitted_rows,
            "guarantee": point.guarantee,
        },
        "rule": _exports(point) if has_rule else None,
        "importances": None if has_rule else _importances(point.model),
    }
    return found | {"cautions": list(_cautions(found))}


def as_text(found: Findings, *, sql: bool, python: bool) -> str:
    """Return the results for a person to read."""
    parts = [_validation(found), *(textwrap.fill(text, _WIDTH) for text in found["cautions"])]
    parts += [_point(found), _rule(found) if found["rule"] else _columns(found["importances"])]
    if sql:
        parts.append(f"As SQL, for a WHERE clause:\n{found['rule']['sql']}")
    if python:
        parts.append(f"As Python:\n{found['rule']['python'].rstrip()}")
    path = found["output"]
    word = shlex.quote(f"./{path}" if path.startswith("-") else path)
    parts.append(
        f"Saved {inline(path)}. To use it:\n"
        f"  rocfront predict {inline(word)} FILE -o predictions.csv"
    )
    return "\n\n".join(parts)


def _rates(fp: int, tp: int, negatives: int, positives: int) -> dict[str, Any]:
    return {
        "fpr": fp / negatives,
        "tpr": tp / positives,
        "fpr_interval": interval(fp, negatives),
        "tpr_interval": interval(tp, positives),
        "fp": fp,
        "tp": tp,
        "negatives": negatives,
        "positives": positives,
    }


def _exports(point: OperatingPoint) -> dict[str, str]:
    return {"text": point.to_text(), "sql": point.to_sql(), "python": point.to_python()}


def _importances(model: Any) -> dict[str, float]:
    names = fitted_model(model).encoding.columns.names
    shares = zip(map(str, names), model.feature_importances_.tolist(), strict=True)
    return dict(sorted(shares, key=lambda pair: -pair[1]))


def _cautions(found: Findings) -> Iterator[str]:
    goal, held, point = found["goal"], found["cross_validation"], found["operating_point"]
    for name, limit, sign in (("fpr", goal["max_fpr"], 1), ("tpr", goal["min_tpr"], -1)):
        if limit is None or sign * (held[name] - limit) <= 0:
            continue
        low, high = held[f"{name}_interval"]
        digits = next(n for n in range(3, 18) if float(f"{held[name]:.{n}g}") != limit)
        remedy = "Add --confidence 0.95 for a point that keeps to it on new rows."
        if goal["confidence"] is not None:
            remedy = "A higher --confidence makes that rarer."
        yield (
            f"The held-out {name.upper()} of {held[name]:#.{digits}g} is "
            f"{'above the budget' if sign > 0 else 'below the goal'} of {limit:g}"
            f"{', though by no more than chance explains' if low <= limit <= high else ''}. "
            + remedy
        )
    if point["tp"] == 0 and goal["confidence"] is None:
        yield "The saved point finds none of the positives. Raise --max-fpr, or give --min-tpr."
    elif goal["max_fpr"] is None and goal["min_tpr"] is None and held["tpr"] < 0.5:
        yield "This point misses most positives. Set the trade-off with --max-fpr or --min-tpr."


def _validation(found: Findings) -> str:
    held = found["cross_validation"]
    aucs = [fold["auc"] for fold in held["folds"]]
    grouped = "" if held["group"] is None else f", grouped by {held['group']!r}"
    lines = [
        f"What to expect on new rows ({len(aucs)}-fold cross-validation{grouped})",
        f"AUC  {held['auc']:<7.3f} {min(aucs):.3f} to {max(aucs):.3f} over the folds; "
        "0.5 is chance and 1 is perfect",
    ]
    for name, line in zip(("fpr", "tpr"), _rate_lines(held), strict=True):
        low, high = held[f"{name}_interval"]
        lines.append(f"{line} (95% interval {_share(low)} to {_share(high)})")
    return "\n  ".join(lines)


def _point(found: Findings) -> str:
    goal, point = found["goal"], found["operating_point"]
    if goal["max_fpr"] is not None:
        aim = f"the highest TPR at an FPR of at most {goal['max_fpr']:g}"
    elif goal["min_tpr"] is not None:
        aim = f"the lowest FPR at a TPR of at least {goal['min_tpr']:g}"
    elif found["rule"]:
        aim = "the best balance of FPR and TPR"
    else:
        aim = "a probability above 0.5"
    lines = [
        f"Saved operating point: {aim}",
        *_rate_lines(point),
        f"Counted on the {point['estimated_on']} that chose it, which can flatter it.",
    ]
    if point["guarantee"]:
        rows = point["negatives"] + point["positives"]
        lines.append(f"{point['fitted_rows']:,} rows fitted the model, and {rows:,} calibrated it.")
        lines.append(point["guarantee"])
    return "\n  ".join(lines)


def _rate_lines(rates: dict[str, Any]) -> list[str]:
    return [
        f"FPR  {_share(rates['fpr']):<7} flags {rates['fp']:,} of "
        f"{counted(rates['negatives'], 'negative')}",
        f"TPR  {_share(rates['tpr']):<7} finds {rates['tp']:,} of "
        f"{counted(rates['positives'], 'positive')}",
    ]


def _share(value: float) -> str:
    return f"{value:.3f}" if value == 0 or value >= 0.01 else f"{value:#.2g}"


def _rule(found: Findings) -> str:
    lines = found["rule"]["text"].split("\n")
    if len(lines) > _RULE_LINES_SHOWN:
        more = counted(len(lines) - _RULE_LINES_SHOWN, "more line")
        lines[_RULE_LINES_SHOWN:] = [f"({more}: --json has all, and --max-conditions sets a limit)"]
    kinds = {c["type"] for c in found["data"]["columns"] if c["name"] in found["rule"]["text"]}
    lines += [unit for kind, unit in _UNITS.items() if kind in kinds]
    return "\n  ".join([f"Rule: predict {found['data']['positive']!r} when", *lines])


def _columns(importances: dict[str, float]) -> str:
    shown = list(importances.items())[:_COLUMNS_SHOWN]
    lines = [f"{share:4.0%}  {inline(name)}" for name, share in shown if share >= 0.005]
    if rest := len(importances) - len(lines):
        share = sum(list(importances.values())[len(lines) :])
        lines.append(f"{share:4.0%}  ({counted(rest, 'other column')})")
    return "\n  ".join(["Columns that matter (share of the effect on the predictions)", *lines])
