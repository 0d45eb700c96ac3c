"""The card of a `Result`, less all that would show a cell, a row or one person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from rocfront import __version__
from rocfront.core.operating_point import OperatingPoint
from rocfront.escaping import escape_controls, escape_line
from rocfront.io.dataset import Dataset
from rocfront.io.roles import OTHER_SUBGROUPS
from rocfront.messages import Notice, as_flag, counted, note, worded
from rocfront.report.card import figures, formats, tables
from rocfront.report.rendering import environment
from rocfront.report.style import styled
from rocfront.report.wording import abridged, listed
from rocfront.roc.counts import Sample
from rocfront.roc.intervals import CONFIDENCE
from rocfront.schema.identifiers import is_named_like_identifier, personal_categories
from rocfront.validation import curves, drift, promise, wording
from rocfront.validation.result import Fit, Result, Slice, has_rule, is_crisp

# A period or a subgroup with fewer rows, or fewer groups, is neither named nor shown.
_MIN_ROWS = 20
_MIN_GROUPS = 5
_MAX_RULE_LENGTH = 60_000
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


class Breakdown(NamedTuple):
    """The periods or subgroups that the card may show.

    Attributes
    ----------
    slices : list of Slice
    hidden : list of Slice
        Those that are too small.
    joined : str or None
        The slice that also counts the hidden rows.
    is_personal : bool
        Whether all are withheld, because the column may identify people or accounts.
    """

    slices: list[Slice]
    hidden: Sequence[Slice] = ()
    joined: str | None = None
    is_personal: bool = False

    def ranked(self, rate: str) -> list[Slice]:
        """Return the slices that define `rate`, in its order."""
        known = [one for one in self.slices if one.rate(rate) is not None]
        return sorted(known, key=lambda one: one.rate(rate) or 0)

    def differs_in(self, rate: str) -> bool:
        """Return whether the intervals of `rate` in some two slices have no value in common."""
        intervals = list(filter(None, (one.interval(rate) for one in self.slices)))
        return any(low > high for low, _ in intervals for _, high in intervals)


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
    periods = _large_enough(result.periods)
    calibration = None
    if performance.has_both_classes and performance.probabilities is not None:
        calibration = curves.calibration(sample, performance.probabilities)
    series = figures.series_of(performance) if performance.has_both_classes else []
    with styled():
        panels = figures.card_figures(result, series, periods.slices, calibration)
    notices = _dropped_columns(result.dataset) + list(result.dataset.notices)
    columns = result.dataset.describe(as_flag)["columns"] if is_fit else []

    templates = environment(Path(__file__).parent / "templates")
    templates.finalize = _without_controls
    templates.filters |= {
        "abridged": abridged,
        "amount": wording.format_count,
        "counted": counted,
        "listed": listed,
        "percent": formats.percent,
        "percent_range": lambda interval: formats.percent_range(*interval),
        "quoted": formats.quoted,
        "with_interval": formats.rate_with_interval,
        "label": formats.label,
        "p_statement": wording.p_statement,
        "remarks": wording.remarks,
        "rule": _rule_text,
    }
    templates.tests["crisp"] = is_crisp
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
        "periods": periods,
        "subgroups": {name: _subgroups(name, part) for name, part in performance.subgroups.items()},
        "calibration": calibration,
        "tables": tables.card_tables(result, columns, calibration),
        "breakdown_table": tables.breakdown,
        "breakdown_rates": tables.breakdown_rates,
        "figures": panels,
        "curves_csv": tables.curves_csv(series),
        "names": wording.NAMES,
        "marks": formats.MARKS,
        "least": {"rows": _MIN_ROWS, "groups": _MIN_GROUPS},
        "check_rules": promise,
        "drift_rules": drift,
        "confidence": CONFIDENCE,
        "measures": {},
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


def _subgroups(column: str, slices: Sequence[Slice]) -> Breakdown:
    """Keep the large subgroups, and none at all of a column that identifies people or accounts."""
    names = [one.name for one in slices]
    # The values beyond the most frequent few are pooled, which for identifiers is most rows.
    pooled = sum(one.rows for one in slices if one.name == OTHER_SUBGROUPS)
    is_scattered = 2 * pooled > sum(one.rows for one in slices)
    is_personal = personal_categories(column, names, is_part=OTHER_SUBGROUPS in names).any()
    if is_scattered or is_personal or is_named_like_identifier(column):
        return Breakdown([], is_personal=True)
    return _large_enough(slices)


def _large_enough(slices: Sequence[Slice]) -> Breakdown:
    """Keep the slices that have enough rows and groups.

    The card's totals give the sum of the others. If that is too small as well, it is added to the
    largest slice.
    """
    kept = [one for one in slices if _is_large(one)]
    hidden = [one for one in slices if not _is_large(one)]
    if not kept or not hidden or _is_large(reduce(_joined, hidden)):
        return Breakdown(kept, hidden)
    largest = max(kept, key=lambda one: one.rows)
    kept[kept.index(largest)] = reduce(_joined, hidden, largest)
    return Breakdown(kept, hidden, joined=largest.name)


def _is_large(one: Slice) -> bool:
    return one.rows >= _MIN_ROWS and (one.groups is None or one.groups >= _MIN_GROUPS)


def _joined(first: Slice, second: Slice) -> Slice:
    """Add the counts of `second`. The AUC and the effective sizes stay those of `first`."""
    counts = {
        name: getattr(first.counts, name) + getattr(second.counts, name)
        for name in ("fp", "tp", "negatives", "positives", "amount_caught", "amount_total")
        if getattr(first.counts, name) is not None
    }
    return replace(first, counts=replace(first.counts, **counts), rows=first.rows + second.rows)
