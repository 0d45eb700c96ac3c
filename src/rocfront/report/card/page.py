"""The content of a card, the sections that every card shares, and the rendering."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from rocfront import __version__
from rocfront.core.model import CrispModel
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.transitional import point_internals
from rocfront.escaping import escape_controls, escape_line
from rocfront.io.roles import Roles
from rocfront.report.card import disclosure, figures, findings, tables
from rocfront.report.card.disclosure import Shown
from rocfront.report.card.figures import Panel
from rocfront.report.card.findings import Finding
from rocfront.report.card.performance import Performance, label
from rocfront.report.card.wording import percent, quoted
from rocfront.report.rendering import environment
from rocfront.report.table import Table
from rocfront.report.wording import listed
from rocfront.roc.intervals import CONFIDENCE
from rocfront.validation.summary import feature_importances
from rocfront.validation.wording import NAMES

Reword = Callable[[str], str]
"""Rewrites a message of the library for the reader, with flags for the options that it names."""

_MAX_BARS, _MAX_RULE_LENGTH = 10, 60_000
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


class Decision(NamedTuple):
    """A sentence on how a point decides, and its rule if it has one."""

    text: str
    rule: str = ""

    @property
    def is_long(self) -> bool:
        """Whether the rule would push the results off the screen, and so is folded away."""
        return len(self.rule) > 800 or self.rule.count("\n") > 15


@dataclass
class Card:
    """All that the template shows. A section without content is left out."""

    title: str
    lede: str
    notices: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    data: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    validation: dict[str, str] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    """By section, the sentences above its table or figure."""
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, list[Panel]] = field(default_factory=dict)
    curves_csv: str = ""
    baseline_notes: list[str] = field(default_factory=list)
    periods: dict[str, Any] | None = None
    subgroups: dict[str, dict[str, Any]] = field(default_factory=dict)
    limits: list[Finding] = field(default_factory=list)

    def add_roles(self, roles: Roles, group: str | None) -> None:
        named = {"Time": roles.time, "Group": group, "Weight": roles.weight, "Amount": roles.amount}
        self.data |= {role: quoted(name) for role, name in named.items() if name is not None}

    def add_point(self, point: OperatingPoint, subject: str) -> None:
        """Show the rule of `point`, or the main columns of a model that has none."""
        is_crisp = isinstance(point_internals(point).model, CrispModel)
        is_compact = getattr(point.model, "max_rules", None) is not None
        if is_crisp or is_compact:
            rule = escape_controls(point.to_text())
            if len(rule) > _MAX_RULE_LENGTH:
                rule = f"{rule[:_MAX_RULE_LENGTH]} … (cut short: rocfront export prints it all)"
            text = f"{subject} predicts {quoted(point.model.pos_label_)} when"
            self.decisions.append(Decision(text, rule))
        if is_crisp:
            return
        text = f"{subject} is a threshold on a score, and has no short form as a rule."
        if is_compact:
            text = "Its terms are listed from the most influential down."
        if hasattr(point.model, "feature_importances_") and "importances" not in self.tables:
            shares = feature_importances(point.model)
            main = [f"{quoted(name)} ({share:.0%})" for name, share in list(shares.items())[:3]]
            alt = f"The score depends most on {listed(main)}."
            bars = [(escape_line(name), 100 * share) for name, share in shares.items()][:_MAX_BARS]
            panel = figures.bar_figure(bars, "importances", "Main columns", "Share (%)", alt)
            self.tables["importances"] = tables.importances(shares)
            self.figures["importances"] = [panel]
            text += f" {alt}"
        self.decisions.append(Decision(text))

    def add_performance(self, shown: Performance, reword: Reword) -> None:
        """Fill the sections from the rates to the baselines."""
        self.figures |= shown.figures()
        self.tables["operating-points"] = tables.operating_points(shown)
        self.curves_csv = tables.curves_csv(shown)
        self.answers["rates"] = self.answers["curves"] = ""
        if shown.counts.prevalence is not None:
            stated = f"at a prevalence of {100 * shown.prevalence:g}%"
            self.answers["rates"] = f"Precision, NPV and alerts are {stated}; counts are as seen."
            self.answers["curves"] = f"Precision is {stated}."
        if shown.budgets:
            self.tables["budgets"] = tables.budgets(shown)
        self._add_calibration(shown)
        if shown.baselines:
            self._add_baselines(shown, reword)

    def add_breakdowns(self, results: Any, *, labelled: bool = True) -> None:
        """Fill the periods and the subgroups from an `Assessment` or an `Evaluation`."""
        if results.periods:
            shown = disclosure.large_enough(results.periods, "period")
            self.periods = _breakdown("Period", shown, labelled)
        for column, slices in results.subgroups.items():
            shown = disclosure.subgroups(column, slices)
            self.subgroups[quoted(column)] = _breakdown(escape_line(column), shown, labelled)

    def render(self) -> str:
        templates = environment(Path(__file__).parent / "templates")
        templates.filters["flags"] = _flags
        templates.globals |= vars(self) | {
            "tables": {name: table.summary() for name, table in self.tables.items()},
            "confidence": CONFIDENCE,
            "measures": {},
            "media_types": _MEDIA_TYPES,
            "version": __version__,
        }
        return templates.get_template("card.html").render()

    def _add_calibration(self, shown: Performance) -> None:
        if shown.calibration:
            self.tables["calibration"] = tables.calibration(shown.calibration)
            answer = findings.on_calibration(shown.calibration)
            if shown.counts.prevalence is not None:
                answer += (
                    f" This is at the rows’ prevalence, {percent(shown.observed_prevalence)}. "
                    "If the point was saved with another, its predictions are restated at that one."
                )
        else:
            answer = (
                "This model gives a decision, and a score that only ranks the rows. It gives no "
                "probabilities to calibrate: the chance that an alert is right is its precision."
            )
        self.answers["calibration"] = answer

    def _add_baselines(self, shown: Performance, reword: Reword) -> None:
        self.tables["paired-tests"] = tables.paired_tests(shown)
        by_group = ", summed by group" if shown.sample.clustered else ""
        self.answers["baselines"] = (
            f"Paired, two-sided tests on the same rows: of the {NAMES[shown.model.figure]} "
            f"at the operating points (McNemar{by_group}), and of the area under the ROC curve "
            f"({shown.model.test}). They are not adjusted for the number of baselines."
        )
        for one in shown.baselines:
            flag = "a fixed decision, which no goal moves and whose AUC is that of one point"
            if notes := [note for note in (one.is_flag and flag, one.note) if note]:
                self.baseline_notes.append(
                    f"{label(one)}: {escape_line(reword('; '.join(notes)))}."
                )


def _flags(text: str) -> Markup:
    """Escape a sentence, and set its command-line flags as code, which does not break at a dash."""
    flag = r"(?<![\w-])--[a-z][a-z-]{1,24}\b"
    return Markup(re.sub(flag, r'<code class="flag">\g<0></code>', str(escape(text))))


def _breakdown(title: str, shown: Shown, labelled: bool) -> dict[str, Any]:
    spread = findings.on_spread(shown.slices, ("tpr", "fpr") if labelled else ("alert_rate",))
    table = tables.breakdown(title, shown.slices, labelled).summary() if shown.slices else None
    return {"text": f"{spread} {shown.withheld}".strip(), "table": table}
