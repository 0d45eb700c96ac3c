"""The claims of Lévesque et al., each set against this run under every measure that applies."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rocfront.assessment.intervals import Estimate
from rocfront.report.results import Results
from rocfront.report.table import Table
from rocfront.report.tables import estimate_cell
from rocfront.report.verdicts import MARGIN, Verdict, about_zero, above, at_most, matches
from rocfront.report.wording import interval, number
from rocfront.study.methods import MEASURES

Claim = dict[str, Any]


def claims(results: Results) -> list[Claim]:
    if not results.compared:
        return []
    found = [*_levels(results), *_comparisons(results), *_training(results)]
    return [*found, *_sweeps(results)] if len(results.sweep) else found


def claims_table(found: list[Claim]) -> Table:
    table = Table(["Claim", "Published", "Measure", "Ours", "Verdict"])
    for claim in found:
        for test in claim["tests"]:
            ours = estimate_cell(Estimate(*test["estimate"]))
            table.add(claim["claim"], claim["published"], test["measure"], ours, test["words"])
    return table


def _claim(
    claim: str,
    quantity: str,
    published: str,
    ours: Callable[[str], Estimate],
    judge: Callable[[Estimate], Verdict],
    measures: Sequence[str] = MEASURES,
    signed: bool = True,
    digits: int = 1,
) -> Claim:
    tests = []
    for measure in measures:
        found = ours(measure)
        tests.append(
            {
                "measure": measure,
                "estimate": [round(value, 6) for value in found],
                "value": number(found.mean, digits, signed),
                "interval": interval(found, digits, signed),
                **judge(found)._asdict(),
            }
        )
    return {"claim": claim, "quantity": quantity, "published": published, "tests": tests}


def _levels(results: Results) -> Iterator[Claim]:
    for method, table in [
        ("GP-IBC", 1),
        ("L-IBC", 1),
        ("LRS-IBC", 3),
        ("SVM-P", 1),
        ("GP", 2),
        ("L", 2),
    ]:
        published = results.published_mean(method)
        subject = f"The {method} pool alone" if table == 2 else method
        yield _claim(
            f"{subject} reaches the AUC of Table {table}.",
            "Mean AUC",
            number(published),
            partial(results.mean, results.compared, method),
            partial(matches, published=published),
            [m for m in MEASURES if results.has(results.compared[0], method, m)],
            signed=False,
        )


def _comparisons(results: Results) -> Iterator[Claim]:
    comparisons: list[tuple[str, str, str, Callable[[Estimate], Verdict]]] = [
        ("IBC improves on the pool of trees.", "GP-IBC", "GP", above),
        ("IBC improves on the linear pool.", "L-IBC", "L", above),
        ("Alone, the linear pool beats the trees.", "L", "GP", above),
        ("Combined, the trees beat the linear pool.", "GP-IBC", "L-IBC", above),
        (
            "A pool that was never evolved serves IBC about as well.",
            "LRS-IBC",
            "GP-IBC",
            about_zero,
        ),
        (
            "GP-IBC comes close to the pool of SVMs.",
            "GP-IBC",
            "SVM-P",
            partial(above, bound=-MARGIN),
        ),
    ]
    for claim, method, rival, judge in comparisons:
        yield _claim(
            claim,
            f"{method} minus {rival}",
            number(results.published_mean(method) - results.published_mean(rival), signed=True),
            partial(results.gain, results.compared, method, rival),
            judge,
            MEASURES if method.endswith("IBC") else MEASURES[:2],
        )


def _training(results: Results) -> Iterator[Claim]:
    def difference(*terms: tuple[int, str, str]) -> Estimate:
        return results.estimate(
            np.sum([sign * results.values(name, *key) for sign, *key in terms], axis=0)
            for name in results.compared
        )

    hulls = {"auc": "auc_hull", "auc_stored_front": "auc_stored_hull"}
    published = results.published_mean("GP-IBC-hull") - results.published_mean("GP-IBC")
    yield _claim(
        "The convex hull of GP-IBC's test curve lies as far above it as in Table 4.",
        "The hull's area minus the curve's",
        number(published, signed=True),
        lambda measure: difference((1, "GP-IBC", hulls[measure]), (-1, "GP-IBC", measure)),
        partial(matches, published=published),
        list(hulls),
    )
    yield _claim(
        "IBC overfits: it gains more over its pool in training than in testing.",
        "GP-IBC's gain on training rows minus its gain on test rows",
        "above 0 (Figures 6 and 7)",
        lambda measure: difference(
            (1, "GP-IBC", "train_auc"),
            (-1, "GP", "train_auc"),
            (-1, "GP-IBC", measure),
            (1, "GP", measure),
        ),
        above,
        MEASURES[:2],
    )
    yield _claim(
        "IBC converges within three passes.",
        "Mean passes of GP-IBC, with the last, which gains too little",
        "2 or 3",
        partial(results.mean, results.compared, "GP-IBC"),
        partial(at_most, bound=3),
        ["passes"],
        signed=False,
    )


def _sweeps(results: Results) -> Iterator[Claim]:
    def grid(method: str, measure: str) -> pd.DataFrame:
        """Return percent AUC, with a row per budget and a column per fold."""
        rows = results.sweep.query("method == @method and measure == @measure")
        return 100 * rows.pivot_table("value", ["population", "generations"], "fold")

    settings = results.config["sweeps"]
    steps = sorted(set(settings["generations"]))
    on = results.title(results.sweep["dataset"].iloc[0])

    def late_minus_early(measure: str) -> Estimate:
        runs = grid("GP-IBC", measure).loc[settings["fixed_population"]].loc[steps]
        half = len(steps) // 2
        return results.estimate([runs.iloc[-half:].mean() - runs.iloc[:half].mean()])

    def correlations(measure: str) -> Estimate:
        with np.errstate(invalid="ignore", divide="ignore"):
            linear, tree = (
                grid(pool, measure).corrwith(grid(f"{pool}-IBC", measure)).fillna(0)
                for pool in ("L", "GP")
            )
        return results.estimate([linear - tree])

    if len(steps) > 1:
        yield _claim(
            "More generations do not help GP-IBC.",
            f"The later half of the sweep minus the earlier, on {on}",
            "about 0 (Figure 5)",
            late_minus_early,
            partial(at_most, bound=MARGIN),
        )
    if len(grid("L", "auc")) > 2:
        yield _claim(
            "Across budgets, IBC follows the linear pool more closely than it follows the trees.",
            f"The correlation of L with L-IBC minus that of GP with GP-IBC, on {on}",
            "above 0 (Figure 5)",
            correlations,
            above,
            MEASURES[:2],
            digits=2,
        )
