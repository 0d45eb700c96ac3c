"""Which complexity measures see the difference between evolved sets, other than by being it."""

import pandas as pd

from rocfront.messages import counted
from rocfront.report.evolved.sets import Evolved, share_cell
from rocfront.report.intervals import Estimate
from rocfront.report.table import Cell, Table, estimate_cell, number_cell
from rocfront.report.wording import listed


def outcomes(contrasts: pd.DataFrame) -> pd.Series:
    """Return the verdicts, with "own error" for a difference that is no finding."""
    is_circular = contrasts["own_error"] & (contrasts["verdict"] == "differs")
    return contrasts["verdict"].mask(is_circular, "own error")


def own_error_table(evolved: Evolved) -> Table:
    columns = ["Error of", "Measure", "Marked by", "r with training error", "r with held-out error"]
    table = Table(columns, labels=3)
    for name, rows in evolved.own_errors.groupby("classifier", sort=False):
        for row in rows.itertuples():
            table.add(
                evolved.titles[name],
                f"{row.measure} ({row.convention})",
                "Definition" if row.by_definition else "Correlation",
                *(
                    Cell() if pd.isna(r) else number_cell(r, 2)
                    for r in (row.training, row.held_out)
                ),
            )
    return table


def sensitivity_table(contrasts: pd.DataFrame) -> Table:
    columns = ["Convention", "Measure", "Tells apart", "Own error", "Blind", "Unsettled"]
    table = Table([*columns, "Unlike controls", "Largest difference"], labels=2)
    judged = contrasts.assign(verdict=outcomes(contrasts))
    for (convention, measure), rows in judged.groupby(["convention", "measure"], sort=False):
        if (rows["verdict"] == "constant").all():
            continue
        pairs, controls = (rows[rows["against"] == against] for against in ("reverse", "unevolved"))
        counts = [(pairs, verdict) for verdict in ("differs", "own error", "blind", "unsettled")]
        others = pairs[~pairs["own_error"]].sort_values("difference", key=abs, kind="stable")
        largest = [Estimate(*row) for row in others[["difference", "low", "high"]].to_numpy()[-1:]]
        table.add(
            convention,
            measure,
            *(
                share_cell(int((part["verdict"] == verdict).sum()), len(part))
                for part, verdict in [*counts, (controls, "differs")]
            ),
            estimate_cell(largest[0] if largest else None, signed=True),
        )
    return table


def own_error_sentence(evolved: Evolved, contrasts: pd.DataFrame) -> str:
    if evolved.own_errors.empty:
        return "No measure is the error of one of these classifiers."
    owners = [
        f"For {evolved.titles[name]}: {_names(rows)}."
        for name, rows in evolved.own_errors.groupby("classifier", sort=False)
    ]
    found = outcomes(contrasts[contrasts["against"] == "reverse"])
    circular, other = (found == "own error").sum(), (found == "differs").sum()
    share = f"{circular} of {counted(circular + other, 'significant difference')}"
    return (
        f"Some measures are a contestant's own error in disguise, or follow it closely. "
        f"{' '.join(owners)} Evolution "
        "drives those errors apart, so such a difference is no finding."
        + (f" That sets aside {share}." if circular else "")
    )


def answer(evolved: Evolved, contrasts: pd.DataFrame) -> str:
    """Say which measures tell a pair's two directions apart, which cannot, and what is open."""
    pairs = contrasts.assign(verdict=outcomes(contrasts)).query("against == 'reverse'")
    verdicts = pairs.groupby(["convention", "measure"], sort=False)["verdict"]
    by_pair = pairs.groupby(["favoured", "rival"], sort=False)["verdict"]
    told = verdicts.agg(lambda found: (found == "differs").sum())

    def names(chosen: pd.Series) -> str:
        return _names(chosen[chosen].index.to_frame(index=False))

    parts = [
        f"The two directions are told apart for {count} of {counted(by_pair.ngroups, 'pair')} "
        f"of classifiers by {names(told == count)}."
        for count in sorted(set(told) - {0}, reverse=True)[:2]
    ]
    for (a, b), found in by_pair:
        if (found == "differs").any():
            continue
        pair = f"{evolved.titles[a]} against {evolved.titles[b]}"
        other = " other than their own errors" if (found == "own error").any() else ""
        parts.append(
            f"For {pair}, whether any measure{other} tells them apart is not settled."
            if (found == "unsettled").any()
            else f"For {pair}, all measures{other} are blind."
        )
    for verdict, words in [
        ("blind", "Blind for every pair"),
        ("constant", "The same on every set, and so blind here by design"),
    ]:
        if (always := verdicts.agg(lambda found, v=verdict: (found == v).all())).any():
            parts.append(f"{words}: {names(always)}.")
    if unsettled := (pairs["verdict"] == "unsettled").sum():
        tested = counted((pairs["verdict"] != "constant").sum(), "comparison")
        parts.append(f"With this many runs, the answer is not settled for {unsettled} of {tested}.")
    return " ".join(parts)


def _names(rows: pd.DataFrame) -> str:
    found = rows.groupby("convention", sort=False)["measure"]
    return "; ".join(f"{listed(measures)} ({convention})" for convention, measures in found)
