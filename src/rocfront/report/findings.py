"""The sentences at the top of the report. Backticks mark the names of measures and settings."""

from collections.abc import Iterator

import numpy as np

from rocfront.documents import Document
from rocfront.messages import counted
from rocfront.report.claims.verdicts import DEPENDS, MARGIN
from rocfront.report.contents import PAPER_NEEDS
from rocfront.report.readings import HULL
from rocfront.report.results import Results
from rocfront.report.wording import listed, number, with_interval
from rocfront.study.measures import FAIR, LABEL_FREE, MEASURES
from rocfront.study.methods import CONTROL, KNOWN_AUC, MODELS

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
    if left_out and results.is_replication:
        titles = listed(map(results.title, left_out))
        yield {"lead": "Not every data set.", "text": f"The config leaves out {titles}."}


def omissions(results: Results) -> Iterator[str]:
    """Say which parts of the report are left out for want of a method."""
    if results.paper_datasets and not results.compared:
        lacking = results.lacking(PAPER_NEEDS)
        yield (
            "The paper's tables, claims and findings, and the match with the published run, need "
            f"{listed(PAPER_NEEDS)}."
            + (f" This study lacks {listed(lacking)}." if lacking != PAPER_NEEDS else "")
        )
    any_of = {
        "The figures of one fold's trees, and the example of IBC's rules, need": ["GP", "GP-IBC"],
        "The control with a known AUC needs": KNOWN_AUC,
        "The short rule for each data set needs": ["Rule"],
        "The comparison of pools with random subspaces needs": ["LRS", "LRS-IBC"],
    }
    if results.compared:
        any_of["Our values and claims for the pool of SVMs need"] = ["SVM-P"]
        any_of["The claim of parity with a standard classifier needs"] = MODELS["baselines"]
    for part, methods in any_of.items():
        if results.lacking(methods) == methods:
            yield f"{part} {' or '.join(methods)}."


def findings(results: Results, groups: list[Document]) -> list[dict[str, str]]:
    """Return what reproduces of the paper, if the run is set beside it."""
    if not results.compared:
        return []
    claims = [claim for group in groups if group["judged"] for claim in group["claims"]]
    return [_level(results), _holds(results, claims), _fails(results, claims), _open(claims)]


def _level(results: Results) -> dict[str, str]:
    ours = {measure: results.mean(results.compared, "GP-IBC", measure) for measure in LABEL_FREE}
    over = f"its {len(results.in_paper)} data sets"
    if absent := [results.title(name) for name in results.in_paper if name not in results.compared]:
        over = f"{len(results.compared)} of {over} (not {listed(absent)})"
    text = (
        f"The paper has {number(results.published_mean('GP-IBC'))} over {over}. "
        "With nothing picked by test labels, we get "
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
        + _named(claims, "Higher than published, which is no failure: ", outcome="higher"),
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
