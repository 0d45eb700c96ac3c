"""The paper's Tables 1 to 4 beside ours, and the controls that explain them."""

import numpy as np

from rocfront.documents import Document
from rocfront.report.replication.readings import HULL, spread
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, estimate_cell, number_cell
from rocfront.study.measures import FAIR, MEASURES
from rocfront.study.methods import CONTROL, PAPER, RAW_COLUMNS

_HEADINGS = {name: measure.heading for name, measure in MEASURES.items()}
_ALL_MEMBERS = "auc_members_hull"
_POOL_HULL = "GP-hull"
_COLUMNS = {
    1: ["single", "SVM-P", "L-IBC", "GP-IBC"],
    2: ["L", "L-IBC", "GP", "GP-IBC"],
    3: ["GP-IBC", "LRS-IBC"],
    4: ["GP-IBC", HULL],
}
_TITLES = {
    "single": "Best single (quoted)",
    HULL: "Its convex hull",
    _POOL_HULL: "Hull of the pool, without IBC",
}
_OUR_ROWS = {
    "Ours, as described": {
        **{name: (name, "auc") for name in PAPER},
        "SVM-P": ("SVM-P", _ALL_MEMBERS),
        HULL: ("GP-IBC", "auc_hull"),
        _POOL_HULL: ("GP", _ALL_MEMBERS),
    },
    "Ours, as a vote": {name: (name, FAIR) for name in PAPER},
}
"""The method and the measure behind each column, in each of our rows."""
_TABLE_4 = {
    "Final vertices": ("auc", "auc_hull"),
    "Stored points": ("auc_stored_front", "auc_stored_hull"),
    "Stored points, none dropped": ("auc_stored", ""),
    "Vote": (FAIR, ""),
    "All members": ("", _ALL_MEMBERS),
}


def side_by_side(results: Results) -> dict[str, Table]:
    """Return each table in the paper's layout, with three rows for each data set."""
    return {f"paper_table{number}": _layout(results, number) for number in _COLUMNS}


def by_measure(results: Results) -> dict[str, Table]:
    """Return each table with a row per published cell, and a column per measure."""
    tables = {}
    for index, methods in list(_COLUMNS.items())[:3]:
        tables[f"table{index}"] = table = Table(
            ["Data", "Method", "Published", *MEASURES], labels=2, grouped=True, headings=_HEADINGS
        )
        for name in results.in_paper:
            for method in methods:
                table.add(
                    _dataset(results, name),
                    _TITLES.get(method, method),
                    _published(results, index, name, method),
                    *(_measured(results, name, method, measure) for measure in MEASURES),
                )
    tables["table4"] = table = Table(
        ["Data", "Curve", "Published", *_TABLE_4],
        labels=2,
        grouped=True,
        headings={"Final vertices": "Final points"},
    )
    for name in results.in_paper:
        for side, method in enumerate(_COLUMNS[4]):
            table.add(
                _dataset(results, name),
                _TITLES.get(method, method),
                _published(results, 4, name, method),
                *(_measured(results, name, "GP-IBC", pair[side]) for pair in _TABLE_4.values()),
            )
    return tables


def selection_table(results: Results) -> Table:
    """Return how much of a hull on the test rows comes from choosing its points there."""
    columns = ["Hull on the test rows", "Vote", "Difference", "Hull, shuffled", "Vote, shuffled"]
    table = Table(["Method", *columns])
    for method in ("GP", "GP-IBC", "SVM-P"):
        if method not in results.methods:
            continue
        gains = (
            results.values(name, method, _ALL_MEMBERS) - results.values(name, method, FAIR)
            for name in results.compared
        )
        real = [results.mean(results.compared, method, one) for one in (_ALL_MEMBERS, FAIR)]
        shuffled = [
            results.mean([CONTROL], method, one) if len(results.control) else None
            for one in (_ALL_MEMBERS, FAIR)
        ]
        difference = estimate_cell(results.estimate(gains), signed=True)
        table.add(method, *map(estimate_cell, real), difference, *map(estimate_cell, shuffled))
    return table


def baselines(results: Results) -> list[Document]:
    """Return, for each data set, what the published GP and GP-IBC can be checked against."""
    found = []
    for name in results.compared:
        ours = {method: results.nearest(name, method, FAIR).mean() for method in results.methods}
        best_method = max(ours, key=ours.__getitem__)
        pool = float(results.published(2, name, "GP")["percent"])
        fused = float(results.published(1, name, "GP-IBC")["percent"])
        raw = None
        if results.has(name, RAW_COLUMNS, "auc"):
            raw = float(results.values(name, RAW_COLUMNS).mean())
        found.append(
            {
                "title": results.title(name),
                "pool": pool,
                "raw": raw,
                "is_below_raw": raw is not None and pool < raw,
                "fused": fused,
                "best": ours[best_method],
                "best_method": best_method,
                "is_above_ours": bool(fused > ours[best_method]),
            }
        )
    return found


def baselines_table(found: list[Document]) -> Table:
    table = Table(["Data", "Published GP", "Raw columns", "Published GP-IBC", "Our best method"])
    for one in found:
        best = number_cell(one["best"])
        best.detail = best.values["name"] = one["best_method"]
        raw = Cell() if one["raw"] is None else number_cell(one["raw"])
        table.add(one["title"], number_cell(one["pool"]), raw, number_cell(one["fused"]), best)
    return table


def control_table(results: Results) -> Table:
    """Return what each measure reports on shuffled labels."""
    table = Table(["Method", *MEASURES], headings=_HEADINGS)
    for method in results.featured(PAPER):
        cells = [
            estimate_cell(results.mean([CONTROL], method, measure))
            if results.has(CONTROL, method, measure)
            else Cell()
            for measure in MEASURES
        ]
        table.add(method, *cells)
    return table


def known_auc_table(results: Results) -> Table:
    """Return what each measure reports for scoring models, beside the AUC of their scores."""
    table = Table(["Model", "Its scores", *MEASURES], headings=_HEADINGS)
    datasets = results.compared or results.datasets
    for model in results.known["method"].unique():
        table.add(
            model,
            estimate_cell(results.mean(datasets, model)),
            *(estimate_cell(results.mean(datasets, f"{model} as points", m)) for m in MEASURES),
        )
    return table


def _layout(results: Results, number: int) -> Table:
    published = _COLUMNS[number]
    columns = [*published, _POOL_HULL] if number == 4 else published
    titles = [_TITLES.get(name, name) for name in columns]
    table = Table(["Data", "Source", *titles], labels=2, grouped=True)

    def rows_of(dataset: str) -> dict[str, list[Cell]]:
        theirs = [_published(results, number, dataset, name) for name in published]
        rows = {"Published": theirs + [Cell()] * (len(columns) - len(published))}
        if dataset in results.compared:
            for source, ours in _OUR_ROWS.items():
                rows[source] = [
                    _ours(results, dataset, *ours.get(name, ("", ""))) for name in columns
                ]
        return rows

    by_dataset = {name: rows_of(name) for name in results.in_paper}
    for name, rows in by_dataset.items():
        for source, cells in rows.items():
            table.add(_dataset(results, name), source, *cells)
    if len(results.compared) > 1:
        heading = Cell("Mean", f"of the {len(results.compared)} that ran", {"": "Mean"})
        for source in ["Published", *_OUR_ROWS]:
            down = zip(*(by_dataset[name][source] for name in results.compared), strict=True)
            table.add(heading, source, *map(_mean, down))
    return table


def _ours(results: Results, dataset: str, method: str, measure: str) -> Cell:
    """Return the mean and the standard deviation over folds, as the paper gives them."""
    if not results.has(dataset, method, measure):
        return Cell()
    mean, deviation = spread(results.values(dataset, method, measure))
    return Cell(f"{mean:.2f} ± {deviation:.2f}", values={"": mean, "sd": deviation})


def _mean(cells: tuple[Cell, ...]) -> Cell:
    if not cells[0].values:
        return Cell()
    return number_cell(float(np.mean([float(cell.values[""]) for cell in cells])), 2)


def _dataset(results: Results, name: str) -> Cell:
    why = ""
    if name not in results.datasets:
        why = "not in this study" if name not in results.study["entries"] else "missing"
        why = "withdrawn; needs your own copy" if name == "pima" else why
    return Cell(results.title(name), why, {"": results.title(name)})


def _published(results: Results, table: int, dataset: str, method: str) -> Cell:
    row = results.published(table, dataset, method)
    text = f"{row['percent']} ± {row['sd']}" if row["sd"] else row["percent"]
    return Cell(text, values={"": row["percent"], "sd": row["sd"]})


def _measured(results: Results, dataset: str, method: str, measure: str) -> Cell:
    """Like `_ours`, with the mean's interval in the CSV file."""
    cell = _ours(results, dataset, method, measure)
    if cell.values:
        found = results.mean([dataset], method, measure)
        cell.values |= {"low": found.low, "high": found.high}
    return cell
