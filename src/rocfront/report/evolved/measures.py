"""Which complexity measures see the difference between evolved sets, other than by being it."""

import pandas as pd

from rocfront.documents import Document
from rocfront.report.evolved.sets import BLIND_WITHIN, OWN_ERROR_FROM, Evolved
from rocfront.report.intervals import Estimate
from rocfront.report.table import Cell, Table, estimate_cell, number_cell, share_cell


def outcomes(contrasts: pd.DataFrame) -> pd.Series:
    """Return the verdicts, with "own error" for a difference that is no finding."""
    is_circular = contrasts["own_error"] & (contrasts["verdict"] == "differs")
    return contrasts["verdict"].mask(is_circular, "own error")


def own_error_table(evolved: Evolved) -> Table:
    columns = ["Error of", "Measure", "Marked by", "r with training error", "r with held-out error"]
    table = Table(columns, labels=3, grouped=True)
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
    table = Table([*columns, "Unlike controls", "Largest difference"], labels=2, grouped=True)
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


def summary(evolved: Evolved, contrasts: pd.DataFrame) -> Document:
    """Return which measures tell a pair's two directions apart, which cannot, and what is open."""
    pairs = contrasts.assign(verdict=outcomes(contrasts)).query("against == 'reverse'")
    by_measure = pairs.groupby(["convention", "measure"], sort=False)["verdict"]
    by_pair = pairs.groupby(["favoured", "rival"], sort=False)["verdict"]
    told = by_measure.agg(lambda found: (found == "differs").sum())

    def named(is_chosen: pd.Series) -> dict[str, list[str]]:
        return _by_convention(is_chosen[is_chosen].index.to_frame(index=False))

    return {
        "own_errors": {
            evolved.titles[name]: _by_convention(rows)
            for name, rows in evolved.own_errors.groupby("classifier", sort=False)
        },
        "counts": pairs["verdict"].value_counts().to_dict(),
        "pairs": by_pair.ngroups,
        "best": [
            {"pairs": count, "measures": named(told == count)}
            for count in sorted(set(told) - {0}, reverse=True)[:2]
        ],
        "not_told_apart": [
            {"titles": [evolved.titles[name] for name in names], "verdicts": sorted(set(found))}
            for names, found in by_pair
            if not (found == "differs").any()
        ],
        "blind": named(by_measure.agg(lambda found: (found == "blind").all())),
        "constant": named(by_measure.agg(lambda found: (found == "constant").all())),
        "blind_within": BLIND_WITHIN,
        "own_error_from": OWN_ERROR_FROM,
    }


def _by_convention(rows: pd.DataFrame) -> dict[str, list[str]]:
    return rows.groupby("convention", sort=False)["measure"].agg(list).to_dict()
