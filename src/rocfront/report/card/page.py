"""The card of a `Result`, less all that would show a cell, a row or one person."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from rocfront import __version__
from rocfront.core.operating_point import OperatingPoint
from rocfront.escaping import escape_controls, escape_line
from rocfront.io.dataset import Dataset
from rocfront.messages import Notice, as_flag, note, worded
from rocfront.report.card import figures, formats, tables
from rocfront.report.rendering import environment
from rocfront.report.style import styled
from rocfront.roc.counts import Sample
from rocfront.roc.intervals import CONFIDENCE
from rocfront.validation import breakdowns, drift, promise, wording
from rocfront.validation.result import Fit, Result, has_rule, is_crisp
from rocfront.validation.review import review_of

_MAX_RULE_LENGTH = 60_000
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


class Notices(NamedTuple):
    """The text of the public notices; and the number of the others, with their columns."""

    texts: list[str]
    withheld: int
    columns: list[str]


def render_card(result: Result, file: str, model: str, new_model: str | None = None) -> str:
    """Return the page on the saved `model` and the table `file`, and on any `new_model`."""
    performance = result.performance
    sample = performance.model.sample
    is_fit = isinstance(result.origin, Fit)
    review = review_of(result)
    series = figures.series_of(performance) if performance.has_both_classes else []
    with styled():
        panels = figures.card_figures(result, series, review)
    notices = _dropped_columns(result.dataset) + list(result.dataset.notices)
    columns = result.dataset.describe(as_flag)["columns"] if is_fit else []

    templates = environment(Path(__file__).parent / "templates")
    templates.finalize = _without_controls
    templates.filters |= {
        "amount": wording.format_count,
        "percent": formats.percent,
        "percent_range": lambda interval: formats.percent_range(*interval),
        "measure": formats.measure,
        "quoted": formats.quoted,
        "with_interval": formats.rate_with_interval,
        "label": formats.label,
        "p_statement": wording.p_statement,
        "remarks": wording.remarks,
        "rule": _rule_text,
        "scorecard": tables.scorecard,
    }
    templates.tests |= {"crisp": is_crisp, "nan": math.isnan}
    templates.globals |= {
        "result": result,
        "fit": result.origin if is_fit else None,
        "evaluation": None if is_fit else result.origin,
        # The folders may name the user or the machine.
        "files": [path and escape_line(Path(path).name) for path in (file, model, new_model)],
        "cautions": _public(result.notices).texts if is_fit else [],
        "warnings": _public([one for one in notices if one.is_warning]),
        "notes": _public([one for one in notices if not one.is_warning]),
        "kinds": Counter(column["type"] for column in columns),
        "positives": _positives(result),
        "groups": len(sample if sample.groups is None else np.unique(sample.groups)),
        "false_alarms": np.count_nonzero(performance.model.alerts & ~sample.y),
        "verdict": None if is_fit else wording.evaluation_verdict(result, formats.value_of),
        "compared": wording.compared_baselines(performance.baselines),
        "overspent_rate": wording.overspent_rate,
        "value_of": formats.value_of,
        "periods": review.periods,
        "subgroups": review.subgroups,
        "calibration": review.calibration,
        "benefit": review.benefits[0][1] if review.benefits else None,
        "benefits_csv": tables.benefits_csv(review.benefits),
        "cut_offs": review.cut_offs,
        "column_values": formats.column_values,
        "tables": tables.card_tables(result, columns, review.calibration),
        "breakdown_table": tables.breakdown,
        "figures": panels,
        "curves_csv": tables.curves_csv(series),
        "names": wording.NAMES,
        "marks": formats.MARKS,
        "least": {"rows": breakdowns.MIN_ROWS, "groups": breakdowns.MIN_GROUPS},
        "check_rules": promise,
        "drift_rules": drift,
        "confidence": CONFIDENCE,
        "media_types": _MEDIA_TYPES,
        "version": __version__,
    }
    return templates.get_template("card.html").render()


def _without_controls(value: Any) -> Any:
    """Escape the control characters of every text that the template inserts."""
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return escape_controls(value) if is_plain else value


def _positives(result: Result) -> tuple[float, float]:
    """Return the weight of the table's positives, and that of its labelled rows."""
    sample = result.performance.model.sample
    if isinstance(result.origin, Fit):
        # The folds need not test every row.
        sample = Sample(result.dataset.y, result.dataset.roles.weights)
    return sample.positives, sample.negatives + sample.positives


def _rule_text(point: OperatingPoint) -> str:
    text = point.to_text() if has_rule(point) else ""
    if len(text) <= _MAX_RULE_LENGTH:
        return text
    return f"{text[:_MAX_RULE_LENGTH]} … (cut short: rocfront export prints it all)"


def _dropped_columns(dataset: Dataset) -> list[Notice]:
    return [
        note("dropped", "Dropped {column:name}: {why}.", column=column.name, why=column.why)
        for column in dataset.dropped
    ]


def _public(notices: Sequence[Notice]) -> Notices:
    """Withhold whole any notice that shows content, since it may say what the content means."""
    withheld = [notice for notice in notices if not notice.is_public]
    columns = [str(notice.values["column"]) for notice in withheld if notice.values.get("column")]
    texts = worded((notice for notice in notices if notice.is_public), as_flag)
    return Notices(texts, len(worded(withheld, as_flag)), list(dict.fromkeys(columns)))
