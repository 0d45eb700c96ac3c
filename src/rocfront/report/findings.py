"""The sentences at the top of the report. Backticks mark the names of measures and settings."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rocfront.errors import counted
from rocfront.report.claims import Claim
from rocfront.report.results import Results
from rocfront.report.wording import listed, number, with_interval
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


def findings(results: Results, claims: list[Claim]) -> Iterator[dict[str, str]]:
    if results.compared:
        yield _level(results)
        yield _closest(results)
        yield _combination(results)
        yield _tally(results, claims)
    yield _best(results, "auc", "has the highest held-out AUC here")
    if not results.compared:
        yield _best(results, "partial_auc", "detects most at few false alarms, by partial AUC")
        yield _combination(results)


def _level(results: Results) -> dict[str, str]:
    ours, published = results.mean(results.compared, "GP-IBC"), results.published_mean("GP-IBC")
    side = "below" if ours.high < published else "above" if ours.low > published else "in line with"
    return {
        "lead": f"On held-out rows, the paper's best method scores {side} its published AUC.",
        "text": f"Over {counted(len(results.compared), 'data set')}, GP-IBC reaches "
        f"{with_interval(ours)}, where the paper has {number(published)}.",
    }


def _closest(results: Results) -> dict[str, str]:
    measure = results.closest_measure()
    text = (
        f"The paper does not say how test points became a curve. Of four readings, `{measure}` "
        f"differs least from its IBC results: by {number(results.distance(measure))} points "
        "on average."
    )
    if measure == "auc":
        return {"lead": "The plain held-out measure comes closest to the paper.", "text": text}
    if len(results.control):
        noisy, plain = (results.mean([CONTROL], "GP-IBC", name) for name in (measure, "auc"))
        text += (
            f" With shuffled labels, where nothing can be learned, it gives GP-IBC "
            f"{with_interval(noisy)}, and `auc` gives {with_interval(plain)}."
        )
    return {
        "lead": "A measure that picks points by their test labels comes closest to the paper.",
        "text": f"{text} That does not show how its authors measured.",
    }


def _combination(results: Results) -> dict[str, str]:
    train, test = (
        results.estimate(
            np.mean(
                [results.values(name, f"{p}-IBC", m) - results.values(name, p, m) for p in POOLS],
                axis=0,
            )
            for name in results.datasets
        )
        for m in ("train_auc", "auc")
    )
    effect = "helps" if test.low > 0 else "lowers AUC" if test.high < 0 else "shows no clear gain"
    return {
        "lead": f"On new rows, the paper's IBC {effect}.",
        "text": f"Against the pools that it combines, IBC changes AUC by "
        f"{number(train.mean, signed=True)} points on the training rows, and by "
        f"{with_interval(test, signed=True)} on the test rows.",
    }


def _tally(results: Results, claims: list[Claim]) -> dict[str, str]:
    def count(measure: str) -> Counter[str]:
        # A claim that does not depend on the measure has one test, which counts under each.
        return Counter(
            next((t for t in claim["tests"] if t["measure"] == measure), claim["tests"][0])[
                "outcome"
            ]
            for claim in claims
        )

    plain, closest = count("auc"), results.closest_measure()
    text = f"Another {plain['no']} do not, and {plain['open']} are not settled at this sample size."
    if closest != "auc":
        other = count(closest)
        counts = listed(str(other[outcome]) for outcome in ("yes", "no", "open"))
        text += f" With `{closest}` where it applies, the counts are {counts}."
    return {"lead": f"Of {len(claims)} claims, {plain['yes']} reproduce under `auc`.", "text": text}


def _best(results: Results, measure: str, distinction: str) -> dict[str, str]:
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
