"""What the results on labelled rows do not show, as far as that follows from the rows."""

from rocfront.messages import counted
from rocfront.report.card.findings import Finding, are_apart
from rocfront.report.card.performance import Performance
from rocfront.report.card.wording import percent, percent_range, quoted
from rocfront.report.wording import listed
from rocfront.validation.wording import format_count

_WIDE_INTERVAL, _FEW_FALSE_ALARMS, _FEW_GROUPS = 0.15, 10, 30


def of_performance(shown: Performance, group: str | None, weight: str | None) -> list[Finding]:
    found = [*_of_size(shown, group), *_of_spread(shown), _of_prevalence(shown)]
    if weight is not None:
        found.append(
            Finding(
                "The rates rest on the weights.",
                f"They are right only if {quoted(weight)} says how many rows each stands for.",
            )
        )
    if not any(baseline.kind == "user" for baseline in shown.baselines):
        found.append(
            Finding(
                "It was not compared with current practice.",
                "No score or rule that is in use was named (--baseline).",
            )
        )
    if not shown.subgroups:
        found.append(
            Finding("No subgroups were examined.", "An overall rate can hide a poor one (--by).")
        )
    return found


def _of_size(shown: Performance, group: str | None) -> list[Finding]:
    counts, found = shown.counts, []
    low, high = counts.interval("tpr")
    if high - low > _WIDE_INTERVAL:
        rows = counted(shown.sample.y.sum(), "positive row")
        text = f"It rests on {rows}, and its interval runs from {percent_range(low, high)}."
        found.append(Finding("The TPR is uncertain.", text))
    if (false := (shown.model.alerts & ~shown.sample.y).sum()) < _FEW_FALSE_ALARMS:
        found.append(
            Finding(
                f"The FPR rests on {counted(false, 'false alarm')}.",
                f"It could be as high as {percent(counts.interval('fpr')[1])}.",
            )
        )
    if not shown.sample.clustered:
        text = "No column says that several come from one person or account (--group)."
        found.append(Finding("The rows were taken to be independent.", text))
    elif group is not None and (groups := shown.groups) < _FEW_GROUPS:
        text = (
            f"With {format_count(groups)} values of {quoted(group)}, intervals and tests are rough."
        )
        found.append(Finding("There are few groups.", text))
    return found


def _of_spread(shown: Performance) -> list[Finding]:
    parts = {"periods": shown.periods}
    parts |= {f"values of {quoted(column)}": part for column, part in shown.subgroups.items()}
    found = []
    for name, part in parts.items():
        if rates := [rate.upper() for rate in ("tpr", "fpr") if are_apart(part.slices, rate)]:
            text = f"The intervals of the {listed(rates)} do not all overlap."
            found.append(Finding(f"The rates differ between {name}.", text))
    return found


def _of_prevalence(shown: Performance) -> Finding:
    observed = percent(shown.observed_prevalence)
    if shown.counts.prevalence is None:
        return Finding(
            f"Precision and NPV hold at a prevalence of {observed}.",
            "Where positives are rarer, fewer of the alerts are right (--prevalence).",
        )
    return Finding(
        f"Precision, NPV and alerts are restated at a prevalence of {100 * shown.prevalence:g}%.",
        f"The rows had {observed}. That takes the TPR and the FPR to carry over, which they may "
        "not if the cases there are of another kind.",
    )
