"""Each claim of Lévesque et al., in our words, with the quantity that tests it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.report.intervals import Estimate, Reported, independent_mean
from rocfront.report.replication.readings import HULL
from rocfront.report.replication.verdicts import (
    MARGIN,
    Claim,
    Verdict,
    about_zero,
    above,
    at_most,
    matches,
)
from rocfront.report.results import COUNTERPARTS, Results
from rocfront.report.wording import number
from rocfront.study.measures import FAIR, LABEL_FREE, MEASURES
from rocfront.study.methods import MODELS, POOLS

_POOL_MEASURES = ["auc", FAIR, "auc_hull", "auc_members_hull"]
_OWN_HULLS = {"auc": "auc_hull", "auc_stored": "auc_stored_hull"}
_EXPONENT_MARGIN = 0.25


def claim_groups(results: Results) -> dict[str, list[Claim]]:
    """Return the claims in groups that rest on the same results."""
    if not results.compared:
        return {}
    return {
        "How well IBC does": list(_ibc_levels(results)),
        "The pools alone": [*_pools(results), *_pools_across_budgets(results)],
        "What combining adds": list(_gains(results)),
        "Overfitting and Table 4": list(_overfitting(results)),
        "Diversity": list(_diversity(results)),
        "Budgets": [_passes(results), *_budgets(results)],
        "The protocol": list(_protocol(results)),
        "Cost": list(_cost(results)),
        "The pool of SVMs": list(_svm_pool(results)),
    }


def _level(results: Results, statement: str, method: str, published: str = "") -> Claim:
    """A mean AUC against a published one, by default that of the same method."""
    reported = results.reported(published or method)

    def difference(measure: str, confidence: float) -> Estimate:
        samples = (results.values(name, method, measure) for name in results.compared)
        return results.estimate(samples, confidence, reported)

    return Claim(
        statement,
        "Mean AUC",
        number(results.published_mean(published or method)),
        partial(results.mean, results.compared, method),
        matches,
        [m for m in MEASURES if results.has(results.compared[0], method, m)],
        difference,
        signed=False,
    )


def _comparison(
    results: Results,
    statement: str,
    method: str,
    rival: str,
    judge: Callable[[Estimate], Verdict] = above,
) -> Claim:
    measures = list(MEASURES) if method.endswith("IBC") else _POOL_MEASURES
    if method.endswith("IBC") and rival in POOLS:
        # A pool has no front of stored points, and its final points would be no match for one.
        measures.remove("auc_stored_front")
    return Claim(
        statement,
        f"{method} minus {rival}",
        number(results.published_mean(method) - results.published_mean(rival), signed=True),
        partial(results.gain, results.compared, method, rival),
        judge,
        measures,
    )


def _against_published_gain(
    results: Results, claim: Claim, high: str, low: str, terms: Callable[..., Floats]
) -> Claim:
    """Judge `claim` by the published difference between `high` and `low`, taken as independent."""
    negated = (Reported(-one.mean, *one[1:]) for one in results.reported(low))
    reported = [*results.reported(high), *negated]

    def estimate(minus: list[Reported], measure: str, confidence: float) -> Estimate:
        samples = (terms(name, measure=measure) for name in results.compared)
        return results.estimate(samples, confidence, minus)

    gain = results.published_mean(high) - results.published_mean(low)
    return claim._replace(
        published=number(gain, signed=True),
        ours=partial(estimate, []),
        difference=partial(estimate, reported),
        judge=matches,
    )


def _ibc_levels(results: Results) -> Iterator[Claim]:
    for method, table in [("GP-IBC", 1), ("L-IBC", 1), ("LRS-IBC", 3)]:
        statement = f"{method} reaches the AUC of Table {table}."
        yield _level(results, statement, method)._replace(key="level" if method == "GP-IBC" else "")
    yield _level(
        results,
        "GP-IBC is comparable with the best single classifiers that Table 1 quotes.",
        "GP-IBC",
        "single",
    )
    baselines = [name for name in MODELS["baselines"] if name in results.methods]
    if not baselines:
        return
    best = max(baselines, key=lambda name: results.mean(results.compared, name).mean)
    yield Claim(
        "GP-IBC is comparable with the best standard classifier on the same folds.",
        f"GP-IBC minus {best}, the best of our baselines on these test rows, both as whole curves",
        "about 0",
        partial(results.gain, results.compared, "GP-IBC", best),
        partial(above, bound=-MARGIN),
        [FAIR],
    )


def _pools(results: Results) -> Iterator[Claim]:
    for method in ("GP", "L"):
        statement = f"The {method} pool alone is as weak as in Table 2."
        yield _level(results, statement, method)._replace(key="pool" if method == "GP" else "")
    statement = "Alone, the linear pool beats the trees."
    yield _comparison(results, statement, "L", "GP")


def _gains(results: Results) -> Iterator[Claim]:
    for pool, noun in [("GP", "the pool of trees"), ("L", "the linear pool")]:
        fused = f"{pool}-IBC"
        claim = _comparison(results, f"IBC improves on {noun}.", fused, pool)
        yield claim

        sized = claim._replace(
            statement=f"IBC adds as much to {noun} as in Table 2.",
            key="gain" if pool == "GP" else "",
        )
        gain = partial(results.differences, method=fused, rival=pool)
        yield _against_published_gain(results, sized, fused, pool, gain)
    statement = "Combined, the trees beat the linear pool."
    yield _comparison(results, statement, "GP-IBC", "L-IBC")._replace(key="trees_lead")


def _overfitting(results: Results) -> Iterator[Claim]:
    statement = "The hull of GP-IBC's test curve has the AUC of Table 4."
    hull = _level(results, statement, "GP-IBC", HULL)
    of_pool = _level(results, statement, "GP", HULL)

    def behind(measure: str) -> Claim:
        """The hull of all members is taken of the pool, to show that it needs no IBC."""
        return of_pool if measure == "auc_members_hull" else hull

    def difference(measure: str, confidence: float) -> Estimate:
        minus_published = behind(measure).difference
        assert minus_published is not None
        return minus_published(measure, confidence)

    yield hull._replace(
        ours=lambda measure, confidence: behind(measure).ours(measure, confidence),
        difference=difference,
        measures=[*_OWN_HULLS.values(), "auc_members_hull"],
        described="auc_hull",
        key="hull",
    )

    def room(name: str, measure: str) -> Floats:
        own_hull = results.values(name, "GP-IBC", _OWN_HULLS[measure])
        return own_hull - results.values(name, "GP-IBC", measure)

    gap = hull._replace(
        statement="The convex hull of GP-IBC's test curve lies as far above it as in Table 4.",
        quantity="Each curve's own hull minus that curve",
        measures=list(_OWN_HULLS),
        signed=True,
    )
    yield _against_published_gain(results, gap, HULL, "GP-IBC", room)

    def lost(measure: str, confidence: float) -> Estimate:
        samples = (
            results.differences(name, "GP-IBC", "GP", "train_auc")
            - results.differences(name, "GP-IBC", "GP", measure)
            for name in results.compared
        )
        return results.estimate(samples, confidence)

    yield Claim(
        "IBC overfits: it gains more over its pool in training than in testing.",
        "GP-IBC's gain on training rows minus its gain on test rows",
        "above 0",
        lost,
        above,
        LABEL_FREE,
        key="overfits",
    )


def _diversity(results: Results) -> Iterator[Claim]:
    yield _comparison(
        results,
        "A pool that was never evolved serves IBC about as well.",
        "LRS-IBC",
        "GP-IBC",
        about_zero,
    )._replace(key="unevolved")
    yield Claim(
        "The pool of trees is more diverse than the linear pool.",
        "The percentage of decisions on which two members differ at equal false positive rates, "
        "for GP minus that for L",
        "above 0 (section 6.1)",
        partial(results.gain, results.compared, "GP", "L"),
        above,
        ["diversity"],
    )


def _passes(results: Results) -> Claim:
    return Claim(
        "IBC converges within three passes.",
        "Mean passes of GP-IBC, with the last, at our tolerance; the paper gives none",
        "2 or 3",
        partial(results.mean, results.compared, "GP-IBC"),
        partial(at_most, bound=3),
        ["passes"],
        signed=False,
    )


def _pools_across_budgets(results: Results) -> Iterator[Claim]:
    if len(results.sweep):
        yield Claim(
            "Across the budgets of Figure 5, the linear pool beats the trees.",
            f"L minus GP over all budgets, on {results.title(results.study['swept'])}",
            "above 0 (Figure 5)",
            partial(_lead, results, "L", "GP"),
            above,
            _POOL_MEASURES,
            key="linear_across_budgets",
        )


def _budgets(results: Results) -> Iterator[Claim]:
    if not len(results.sweep):
        return
    on = results.title(results.study["swept"])
    if len(set(results.config["sweeps"]["generations"])) > 1:
        yield Claim(
            "More generations do not help GP-IBC.",
            f"The later half of the sweep minus the earlier, on {on}",
            "about 0 (Figure 5)",
            partial(_late_minus_early, results),
            partial(at_most, bound=MARGIN),
            key="generations",
        )
    yield Claim(
        "Across budgets, GP-IBC is often ahead of L-IBC.",
        f"GP-IBC minus L-IBC over all budgets, on {on}",
        "0 or more (Figure 5)",
        partial(_lead, results, "GP-IBC", "L-IBC"),
        above,
    )
    if len(_by_budget(results, "L", "auc")) > 2:
        yield Claim(
            "Across budgets, IBC follows the linear pool more closely than it follows the trees.",
            f"The correlation of L with L-IBC minus that of GP with GP-IBC, on {on}",
            "above 0 (Figure 5)",
            partial(_correlation_gap, results),
            above,
            LABEL_FREE,
            digits=2,
        )


def _protocol(results: Results) -> Iterator[Claim]:
    split = [name for name in results.compared if results.has(name, "split", FAIR)]
    small = [name for name in results.compared if results.has(name, "ten_folds", FAIR)]

    def first_repeat(name: str, measure: str) -> Floats:
        return results.values(name, "GP-IBC", measure)[: results.folds]

    def split_gain(measure: str, confidence: float) -> Estimate:
        samples = (
            results.values(name, "split", measure) - first_repeat(name, measure) for name in split
        )
        return results.estimate(samples, confidence)

    def ten_fold_gain(measure: str, confidence: float) -> Estimate:
        five = (first_repeat(name, measure) for name in small)
        minus = [Reported(values.mean(), values.std(ddof=1), len(values)) for values in five]
        ten = [results.values(name, "ten_folds", measure) for name in small]
        return results.estimate(ten, confidence, minus, folds=10)

    if split:
        yield Claim(
            "Splitting the training rows between evolution and IBC brings no gain.",
            "GP-IBC with half of the rows for each step, minus GP-IBC",
            "about 0 (section 5)",
            split_gain,
            partial(at_most, bound=MARGIN),
            LABEL_FREE,
        )
    if small:
        yield Claim(
            "Ten folds might suit the two smallest data sets better.",
            f"GP-IBC with 10 folds minus with {results.folds}, on "
            + " and ".join(map(results.title, small)),
            "above 0 (a conjecture in section 5.3)",
            ten_fold_gain,
            above,
            LABEL_FREE,
        )


def _cost(results: Results) -> Iterator[Claim]:
    exponents = partial(_exponents, results.study["scaling"])

    def claim(
        statement: str,
        quantity: str,
        published: str,
        values: Floats,
        judge: Callable[[Estimate], Verdict],
    ) -> Claim:
        def ours(_: str, confidence: float) -> Estimate:
            return independent_mean(values, confidence)

        return Claim(
            statement, quantity, published, ours, judge, ["exponent"], signed=False, digits=2
        )

    def bounded(exponent: float) -> Callable[[Estimate], Verdict]:
        return partial(at_most, bound=exponent + _EXPONENT_MARGIN)

    yield claim(
        "The method's cost hardly grows with the number of rows.",
        "The exponent of the rows for evolution and IBC, without our bounds",
        "about 0",
        exponents("method_rows"),
        bounded(0),
    )
    yield claim(
        "It grows more slowly than that of a pool of SVMs.",
        "The exponent for fitting SVMs minus that for the method",
        "above 0",
        exponents("svm_rows") - exponents("method_rows"),
        above,
    )
    for work, subject, growth, noun, limit in [
        ("ibc_members", "IBC's cost", "linear", "members", 1),
        ("ibc_thresholds", "IBC's cost", "quadratic", "thresholds", 2),
        ("predict_members", "The cost of prediction", "linear", "members", 1),
    ]:
        yield claim(
            f"{subject} is at most {growth} in the {noun}.",
            f"The exponent of the {noun}",
            f"at most {limit}",
            exponents(work),
            bounded(limit),
        )


def _svm_pool(results: Results) -> Iterator[Claim]:
    if "SVM-P" not in results.methods:
        return
    # The paper says that these values are areas under the front of the test rows.
    level = _level(
        results, "SVM-P, measured on the test rows' front, has the AUC of Table 1.", "SVM-P"
    )
    yield level._replace(
        measures=["auc_members_hull", FAIR], described="auc_members_hull", key="svm"
    )
    statement = "GP-IBC comes close to the pool of SVMs."
    yield _comparison(results, statement, "GP-IBC", "SVM-P", partial(above, bound=-MARGIN))


def _by_budget(results: Results, method: str, measure: str) -> pd.DataFrame:
    """Return percent AUC, with a row per budget and a column per fold."""
    rows = results.sweep[results.sweep["method"] == method]
    if measure not in set(rows["measure"]):
        measure = COUNTERPARTS[measure]
    rows = rows[rows["measure"] == measure]
    return 100 * rows.pivot_table("value", ["population", "generations"], "fold")


def _lead(results: Results, method: str, rival: str, measure: str, confidence: float) -> Estimate:
    """Return one method minus another, over all budgets."""
    gaps = _by_budget(results, method, measure) - _by_budget(results, rival, measure)
    return results.estimate([gaps.mean().to_numpy()], confidence)


def _late_minus_early(results: Results, measure: str, confidence: float) -> Estimate:
    """Return GP-IBC in the later half of the generations minus the earlier half."""
    settings = results.config["sweeps"]
    steps = sorted(set(settings["generations"]))
    runs = _by_budget(results, "GP-IBC", measure).loc[settings["fixed_population"]].loc[steps]
    half = len(steps) // 2
    return results.estimate([runs.iloc[-half:].mean() - runs.iloc[:half].mean()], confidence)


def _correlation_gap(results: Results, measure: str, confidence: float) -> Estimate:
    """Return the correlation of L with L-IBC over the budgets, minus that of GP with GP-IBC."""
    with np.errstate(invalid="ignore", divide="ignore"):
        linear, tree = (
            _by_budget(results, pool, measure).corrwith(_by_budget(results, f"{pool}-IBC", measure))
            for pool in ("L", "GP")
        )
    return results.estimate([linear.fillna(0) - tree.fillna(0)], confidence).clipped(-2, 2)


def _exponents(rows: list[dict[str, str]], work: str) -> Floats:
    """Return each replicate's slope of log time against log size, for one kind of work."""
    timings = pd.DataFrame(rows).astype({"size": float, "seconds": float})
    logs = timings[timings["work"] == work].groupby("replicate")[["size", "seconds"]]
    return logs.apply(lambda t: np.log(t).cov().iloc[0, 1] / np.log(t["size"]).var()).to_numpy()
