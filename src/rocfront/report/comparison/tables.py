"""The tables of mean ranks and of pairs of methods."""

from rocfront.report.comparison.ranking import Pair, Ranking
from rocfront.report.table import Cell, Table, estimate_cell, number_cell
from rocfront.report.wording import p_value

PAIR_COLUMNS = ["Wins", "Ties", "Losses", "Over data sets", "p, Wilcoxon", "Over folds", "p, folds"]
_SIGNS = {1: ("ahead", "▲ ", "yes"), 0: ("not told apart", "", ""), -1: ("behind", "▼ ", "no")}


def ranking_tables(ranking: Ranking) -> dict[str, Table]:
    made = {"ranks": _ranks(ranking)}
    if ranking.pairs:
        made |= {"wins": _wins(ranking), "pairs": _pairs(ranking)}
    return made


def verdict_cell(pair: Pair) -> Cell:
    words, _, mark = _SIGNS[pair.sign]
    return Cell(words, values={"": words}, mark=mark)


def pair_cells(pair: Pair) -> list[Cell]:
    """Return the cells of `PAIR_COLUMNS`. One data set leaves those over data sets empty."""
    p_across = _p_cell(pair.p_datasets) if pair.over_datasets else Cell(values={"": ""})
    across = estimate_cell(pair.over_datasets, True, 2), p_across
    counts = (number_cell(n, 0) for n in (pair.wins, pair.ties, pair.losses))
    return [*counts, *across, estimate_cell(pair.over_folds, True, 2), _p_cell(pair.p_folds)]


def _ranks(ranking: Ranking) -> Table:
    table = Table(["Method", "Mean rank", "Mean AUC", "Best on", "Against the leader"])
    for method in ranking.order:
        pair = ranking.pairs.get((method, ranking.leader))
        table.add(
            method,
            number_cell(ranking.ranks[method], 2),
            number_cell(ranking.means[method], 2),
            number_cell(ranking.firsts[method], 0),
            verdict_cell(pair) if pair else "leader",
        )
    return table


def _wins(ranking: Ranking) -> Table:
    def cell(pair: Pair | None) -> Cell:
        if pair is None:
            return Cell(values=dict.fromkeys(["wins", "ties", "losses"], ""))
        _, arrow, mark = _SIGNS[pair.sign]
        return Cell(
            f"{arrow}{pair.wins}–{pair.ties}–{pair.losses}",
            values={"wins": pair.wins, "ties": pair.ties, "losses": pair.losses},
            mark=mark,
        )

    table = Table(["Method", *ranking.order])
    for method in ranking.order:
        table.add(method, *(cell(ranking.pairs.get((method, rival))) for rival in ranking.order))
    return table


def _pairs(ranking: Ranking) -> Table:
    table = Table(["Method", "Rival", "Verdict", *PAIR_COLUMNS], labels=3)
    for place, method in enumerate(ranking.order):
        for pair in ranking.against(method)[place:]:
            table.add(method, pair.rival, verdict_cell(pair), *pair_cells(pair))
    return table


def _p_cell(value: float) -> Cell:
    return Cell(p_value(value), values={"": value})
