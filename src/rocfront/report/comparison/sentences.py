"""What the ranking says: which method to use, and how sure that is."""

from rocfront.documents import Document
from rocfront.messages import counted
from rocfront.report.comparison.ranking import LEVEL, TIE, Ranking
from rocfront.report.wording import abridged, listed, number, p_value, with_interval


def summary(ranking: Ranking, partial: Ranking) -> Document:
    """Return what the page says and the figures show. `partial` ranks by partial AUC."""
    return {
        "choice": _choice(ranking),
        "certainty": _certainty(ranking),
        "few_false_alarms": _few_false_alarms(partial),
        "tests": _tests(ranking),
        "generalises": ranking.generalises,
        "order": ranking.order,
        "by_rank": ranking.by_rank,
        "leading": [ranking.leader, *ranking.contenders],
        "ranks": ranking.ranks,
        "means": ranking.means,
        "groups": ranking.groups(),
        "tie": TIE,
    }


def _choice(ranking: Ranking) -> dict[str, str]:
    leader, others, count = ranking.leader, len(ranking.contenders), len(ranking.datasets)
    auc = f"held-out AUC is {number(ranking.means[leader])}"
    text = f"Its {auc}."
    if not ranking.pairs:
        over = f"Over {count} data sets, its mean {auc}." if count > 1 else text
        return {"lead": f"{leader} is the only method in this study.", "text": over}
    if count > 1:
        text = (
            f"Over {count} data sets its mean {auc}, and its mean rank "
            f"{number(ranking.ranks[leader])} of {len(ranking.order)}. It is the best on "
            f"{ranking.firsts[leader]} of them."
        )
    if not others:
        lead = f"Use {leader}: it is ahead of every other method."
    elif others == len(ranking.order) - 1:
        lead = f"{leader} comes first, but its lead could be chance."
    elif others <= 2:
        lead = f"Use {leader}, though {listed(ranking.contenders)} cannot be told from it."
    else:
        lead = f"Use {leader}, though {others} others cannot be told from it."
    return {"lead": lead, "text": text}


def _certainty(ranking: Ranking) -> dict[str, str]:
    if not (pairs := ranking.against(ranking.leader)):
        return {"lead": "Nothing is compared.", "text": "Name more under `methods` for a ranking."}
    parts, nearest, count = [], pairs[0], len(ranking.datasets)
    if ranking.contenders:
        parts.append(
            f"{ranking.leader} cannot be told from {abridged(ranking.contenders)}, "
            "which does not make them equal."
        )
    if behind := len(pairs) - len(ranking.contenders):
        named = abridged([pair.rival for pair in pairs if pair.sign > 0], 3)
        parts.append(
            f"It is ahead of {named if behind <= 4 else f'the other {behind}'}, by tests that "
            f"wrongly part equal methods in at most {100 * LEVEL:g}% of studies."
        )
    gap = (ranking.generalises and nearest.over_datasets) or nearest.over_folds
    record = f", with {counted(nearest.wins, 'win')} on {count} data sets" if count > 1 else ""
    parts.append(f"Its lead on {nearest.rival} is {with_interval(gap, 2, True)} points{record}.")
    if gap.low > 0 and not nearest.sign:
        parts.append("That interval alone is above zero, but the test allows for all pairs.")
    if not ranking.generalises:
        these = "this data set" if count == 1 else f"these {count} data sets"
        parts.append(
            f"This rests on the folds, and holds for {these} alone: to speak for others would "
            f"take at least {ranking.needed}."
        )
    return {"lead": "How sure that is.", "text": " ".join(parts)}


def _few_false_alarms(partial: Ranking) -> dict[str, str]:
    text = f"Its partial AUC is {number(partial.means[partial.leader])}"
    if partial.contenders:
        text += f", and it cannot be told from {abridged(partial.contenders, 3)}"
    elif partial.pairs:
        text += ", ahead of every other method"
    return {"lead": f"At few false alarms, {partial.leader} comes first.", "text": f"{text}."}


def _tests(ranking: Ranking) -> str:
    parts, pairs = [], counted(len(ranking.pairs) // 2, "pair")
    if ranking.friedman is not None:
        p = p_value(ranking.friedman)
        outcome = "rejects" if ranking.friedman <= LEVEL else "does not reject"
        parts.append(
            f"Friedman's test {outcome} that all methods rank alike "
            f"(p {'' if p.startswith('<') else '= '}{p})."
        )
    if ranking.generalises:
        parts.append(
            "Two methods are told apart by Wilcoxon's signed-rank test of their means on each data "
            f"set, at {100 * LEVEL:g}% after Holm's correction for {pairs}"
            f"{'' if ranking.friedman is None else ', and only if that first test rejects'}. "
            "This takes the data sets for independent draws: several tables from one source make "
            "it look surer than it is."
        )
    else:
        parts.append(
            f"There are too few data sets to tell methods apart in general: with {pairs}, "
            f"Wilcoxon's test needs at least {ranking.needed}, and this study has "
            f"{len(ranking.datasets)}. The verdicts therefore come from the corrected t-test over "
            f"folds, at {100 * LEVEL:g}% after Holm's correction, and say nothing of other data."
        )
    return " ".join(parts)
