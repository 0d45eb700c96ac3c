"""The sentences at the top of the report. Backticks mark the names of measures and settings."""

from collections.abc import Iterator

import numpy as np

from rocfront.errors import counted
from rocfront.io.documents import Document
from rocfront.report.claims.verdicts import DEPENDS, MARGIN
from rocfront.report.readings import HULL
from rocfront.report.results import Results
from rocfront.report.wording import listed, number, with_interval
from rocfront.study.measures import FAIR, LABEL_FREE, MEASURES
from rocfront.study.methods import CONTROL, POOLS

_BUDGETS = {
    "linear": ["population", "generations"],
    "tree": ["population", "generations"],
    "subspace": ["members"],
    "ibc": ["thresholds"],
}


def notices(results: Results) -> Iterator[dict[str, str]]:
    """Say how this run falls short of the full study, if it does."""
    study, config = results.study, results.config
    reduced = [
        f"`{section}.{key}` is {config[section][key]}, not {paper}"
        for section, keys in _BUDGETS.items()
        for key in keys
        if config[section][key] < (paper := study["defaults"][section][key])
    ]
    if reduced and (results.compared or config["name"] == "smoke"):
        kind = "A smoke run." if config["name"] == "smoke" else "A reduced run."
        text = f"Budgets are below the paper's, so this is no test of it: {'; '.join(reduced)}."
        yield {"lead": kind, "text": text}
    if study["missing"]:
        yield {"lead": "A partial run.", "text": study["missing"]}
    left_out = [
        name for name in results.in_paper if name not in study["entries"] and name != "pima"
    ]
    if left_out:
        titles = listed(map(results.title, left_out))
        yield {"lead": "Not every data set.", "text": f"The config leaves out {titles}."}


def findings(results: Results, groups: list[Document]) -> Iterator[dict[str, str]]:
    if results.compared:
        claims = [claim for group in groups if group["judged"] for claim in group["claims"]]
        yield from (
            _level(results),
            _holds(results, claims),
            _fails(results, claims),
            _open(claims),
        )
    else:
        yield best_method(results, FAIR, "has the highest held-out AUC here")
        yield best_method(
            results, "partial_auc_vote", "detects most at few false alarms, by partial AUC"
        )
        yield _combination(results)


def _level(results: Results) -> dict[str, str]:
    ours = {measure: results.mean(results.compared, "GP-IBC", measure) for measure in LABEL_FREE}
    text = (
        f"The paper has {number(results.published_mean('GP-IBC'))} over "
        f"{counted(len(results.compared), 'data set')}. With nothing picked by test labels, we get "
        f"{with_interval(ours[FAIR])} from a vote of its stored rules, "
        f"{number(ours['auc_stored'].mean)} through all stored points, and "
        f"{number(ours['auc'].mean)} through the final points."
    )
    if results.has(results.compared[0], "Forest as points", "auc"):
        true, cut = (results.mean(results.compared, m).mean for m in ("Forest", "Forest as points"))
        text += f" Cut down to such points, a forest falls from {number(true)} to {number(cut)}."
    differ = np.ptp([found.mean for found in ours.values()]) > MARGIN
    lead = "depends on" if differ else "hardly depends on"
    return {
        "lead": f"The AUC of the paper's best method, GP-IBC, {lead} how its curve is drawn.",
        "text": text,
    }


def _holds(results: Results, claims: list[Document]) -> dict[str, str]:
    measure = results.closest_measure({HULL: "GP-IBC"})
    error = number(results.distance("GP-IBC", HULL, measure))
    text = (
        f"{_named(claims, outcome='yes') or 'No claim is shown to hold.'} Table 4 is {error} "
        f"points on average from the {MEASURES[measure].label.lower()} on the test rows"
    )
    if len(results.control):
        noise = results.mean([CONTROL], "GP-IBC", measure).mean
        text += f", which gives {number(noise)} on shuffled labels"
    if measure == "auc_members_hull":
        own = results.distance("GP-IBC", HULL, "auc_stored_hull")
        text += f", and {number(own)} from the hull of IBC's own points"
    return {"lead": "What reproduces.", "text": f"{text}."}


def _fails(results: Results, claims: list[Document]) -> dict[str, str]:
    gain = results.gain(results.compared, "GP-IBC", "GP", FAIR)
    published = results.published_mean("GP-IBC") - results.published_mean("GP")
    pool = results.mean(results.compared, "GP", FAIR).mean
    return {
        "lead": "What does not.",
        "text": f"{_named(claims, outcome='no') or 'No claim fails under every reading.'} "
        f"As a vote, IBC adds {with_interval(gain, signed=True)} to our trees, which have "
        f"{number(pool)} alone. In the paper it adds {number(published, signed=True)} to "
        f"{number(results.published_mean('GP'))}. "
        + _named(claims, "Ours is higher, which is no failure, for ", outcome="higher"),
    }


def _open(claims: list[Document]) -> dict[str, str]:
    parts = ["Which reading the authors used."]
    if depends := _named(claims, "It decides these: ", words=DEPENDS.words):
        parts.append(depends)
    unsettled = [c for c in claims if c["outcome"] == "open" and c["words"] != DEPENDS.words]
    if unsettled:
        main = [claim["short"] for claim in unsettled if claim["central"]]
        among = f", among them {listed(main)}" if main else ""
        parts.append(f"The data are too few to settle {counted(len(unsettled), 'claim')}{among}.")
    return {"lead": "What cannot be known.", "text": " ".join(parts)}


def _named(claims: list[Document], opening: str = "", **wanted: str) -> str:
    """Return the claims with this verdict as one sentence, or nothing."""
    names = dict.fromkeys(claim["short"] for claim in claims if wanted.items() <= claim.items())
    text = opening + "; ".join(names) if names else ""
    return text and f"{text[0].upper()}{text[1:]}."


def _combination(results: Results) -> dict[str, str]:
    train, test = (
        results.estimate(
            np.mean(
                [results.values(name, f"{p}-IBC", m) - results.values(name, p, m) for p in POOLS],
                axis=0,
            )
            for name in results.datasets
        )
        for m in ("train_auc", FAIR)
    )
    effect = "helps" if test.low > 0 else "lowers AUC" if test.high < 0 else "shows no clear gain"
    return {
        "lead": f"On new rows, the paper's IBC {effect}.",
        "text": f"Against the pools that it combines, IBC changes AUC by "
        f"{number(train.mean, signed=True)} points on the training rows, and by "
        f"{with_interval(test, signed=True)} on the test rows, as a vote.",
    }


def best_method(results: Results, measure: str, distinction: str) -> dict[str, str]:
    means = {method: results.mean(results.datasets, method, measure) for method in results.methods}
    best, second = sorted(means, key=lambda method: -means[method].mean)[:2]
    over = f" over {len(results.datasets)} data sets" if len(results.datasets) > 1 else ""
    lead = results.gain(results.datasets, best, second, measure)
    return {
        "lead": f"{best} {distinction}.",
        "text": f"It reaches {with_interval(means[best])}{over}. Its lead on {second}, "
        f"{with_interval(lead, signed=True)}, "
        f"is {'beyond' if lead.low > 0 else 'within'} the uncertainty.",
    }
