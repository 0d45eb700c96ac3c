"""Operating points are attained, are the best on offer, and keep their guarantees."""

import warnings

import numpy as np
import pytest
from estimator_cases import KINDS, donors, estimator, gaussians
from first_column import first_column
from numpy.testing import assert_array_equal
from saved_models import document_of, responses
from scipy import stats

from rocfront import BooleanCombiner, BooleanRuleClassifier, RocfrontError


def draw(seed, rows):
    return gaussians(np.random.default_rng(seed), rows)


def rates(fired, y):
    return fired[~y].mean(), fired[y].mean()


def every_rate(model, X, y):
    """The rates of every rule or threshold of the model, counted plainly."""
    if isinstance(model, BooleanCombiner | BooleanRuleClassifier):
        fired = responses(document_of(model), X)
    else:
        scores = model.decision_function(X)
        fired = [scores >= threshold for threshold in [np.inf, *scores]]
    return np.array([rates(one, y) for one in fired]).T


@pytest.fixture(scope="module", params=["first column", *KINDS])
def model(request):
    unfitted = first_column() if request.param == "first column" else estimator(request.param)
    return unfitted.fit(*draw(0, 400))


def test_a_limit_is_kept_and_nearly_spent_on_calibration_rows(model):
    X, y = draw(1, 300)
    fpr, tpr = every_rate(model, X, y)
    for limit in (0.05, 0.1, 0.37, 0.8):
        strict = model.operating_point(max_fpr=limit, calibration=(X, y))
        loose = model.operating_point(min_tpr=limit, calibration=(X, y))
        assert strict.fpr <= limit <= loose.tpr
        assert strict.tpr > tpr[fpr <= limit].max() - 0.2
        assert loose.fpr < fpr[tpr >= limit].min() + 0.2
        for point in (strict, loose):
            assert rates(point.predict(X), y) == (point.fpr, point.tpr)
            assert (point.estimated_on, point.optimistic) == ("calibration rows", False)


def test_costs_take_the_cheapest_threshold_and_state_a_cost_without_its_luck():
    model, (X, y) = first_column().fit(*draw(0, 400)), draw(1, 300)
    fpr, tpr = every_rate(model, X, y)
    for fp, fn, p in [(1, 1, 0.3), (1, 20, 0.01), (5, 1, 0.5), (0, 1, 0.3), (1, 0, 0.3)]:
        point = model.operating_point(cost_fp=fp, cost_fn=fn, prevalence=p, calibration=(X, y))
        weights = np.array([fp * (1 - p), -fn * p])
        lowest = (weights @ [fpr, tpr]).min()
        assert weights @ rates(point.predict(X), y) == pytest.approx(lowest)
        assert weights @ [point.fpr, point.tpr] >= lowest - 1e-12
    new, truth = draw(2, 50_000)
    excess = np.zeros(2)
    for seed in range(10, 110):
        X, y = draw(seed, 150)
        point = model.operating_point(prevalence=0.5, calibration=(X, y))
        true = np.diff(rates(point.predict(new), truth))[0]
        excess += np.diff(rates(point.predict(X), y))[0] - true, point.tpr - point.fpr - true
    counted, stated = excess / 100
    assert counted > 0.04 and abs(stated) < counted / 2


@pytest.mark.parametrize(
    ("goal", "remedy"),
    [
        ({"max_fpr": 0.001}, "it takes at least 1,000"),
        ({"max_fpr": 0}, "no number of them"),
        ({"min_tpr": 0.999}, "it takes at least 1,000"),
        ({"max_alert_rate": 0.002}, "it takes at least 500"),
    ],
)
def test_a_limit_of_less_than_one_error_is_refused_with_one_that_works(model, goal, remedy):
    with pytest.raises(RocfrontError, match=f"too small.*{remedy}") as refusal:
        model.operating_point(**goal)
    name, looser = str(refusal.value).rstrip(".").split()[-3::2]
    with warnings.catch_warnings(action="ignore"):
        assert model.operating_point(**{name.strip("`"): float(looser)}).negatives == 257


def test_intervals_are_exact_and_say_when_they_flatter(model):
    point = model.operating_point(max_fpr=0.1)
    assert not point.optimistic
    X, y = draw(2, 500)
    fair = point.evaluate(X, y)
    assert (fair.fpr, fair.tpr) == rates(point.predict(X), y)
    assert "optimistic" not in repr(fair)
    assert "optimistic" in repr(point.evaluate(*draw(0, 400)))
    assert not model.operating_point(calibration=(X, y)).optimistic
    exact = stats.binomtest(fair.fp, (~y).sum()).proportion_ci()
    assert fair.fpr_interval == pytest.approx(tuple(exact))
    exact = stats.binomtest(fair.tp, y.sum()).proportion_ci()
    assert fair.tpr_interval == pytest.approx(tuple(exact))


@pytest.mark.parametrize("kind", KINDS)
def test_a_point_outlives_a_refit(kind):
    X, y = donors(kind, 80)
    fitted = estimator(kind, pos_label="donated").fit(X, y)
    point = fitted.operating_point(max_fpr=0.2)
    before = point.predict(X)
    fitted.fit(*donors(kind, 40, seed=5))
    assert_array_equal(point.predict(X), before)


@pytest.mark.filterwarnings("ignore:The best point")
@pytest.mark.parametrize("goal", [{"max_fpr": 0.15}, {"min_tpr": 0.8}], ids=str)
def test_the_guarantee_fails_no_more_often_than_it_allows(model, goal):
    trials, confidence = 150, 0.8
    X, y = draw(3, 30_000)
    scores, found, known = model.decision_function(X), [], {}
    for trial in range(trials):
        rows = draw(100 + trial, 250)
        point = model.operating_point(**goal, confidence=confidence, calibration=rows)
        if point.threshold is not None:
            found.append(rates(scores >= point.threshold, y))
            continue
        if point.choice not in known:
            known[point.choice] = rates(point.predict(X), y)
        found.append(known[point.choice])
    fpr, tpr = np.array(found).T
    failures = (fpr > 0.15).sum() if "max_fpr" in goal else (tpr < 0.8).sum()
    assert failures <= stats.binom.ppf(0.99, trials, 1 - confidence)
    assert (tpr - fpr).mean() > 0.4


def test_the_order_statistic_spends_its_whole_allowance():
    fitted, rng = first_column().fit(*draw(0, 50)), np.random.default_rng(0)
    y = np.arange(110) >= 100
    # Six false positives in 100 pass, and a seventh would fail more than 15% of the time.
    assert stats.binom.cdf(6, 100, 0.1) < 0.15 < stats.binom.cdf(7, 100, 0.1)
    # The first of these is the chance that the seventh highest negative has a true FPR above 0.1.
    for _ in range(50):
        X = rng.normal(size=(110, 3)) + 9 * y[:, None]
        point = fitted.operating_point(max_fpr=0.1, confidence=0.85, calibration=(X, y))
        assert 0 < point.threshold - np.sort(X[~y, 0])[-7] < 1e-5


def test_ties_at_the_order_statistic_do_not_fire():
    fitted = first_column().fit([[0], [1]], [0, 1])
    X, y = [[1]] * 50 + [[2]] * 5, [0] * 50 + [1] * 5
    point = fitted.operating_point(max_fpr=0.3, confidence=0.9, calibration=(X, y))
    assert (point.fpr, point.tpr) == (0, 1)


@pytest.mark.filterwarnings("ignore:The best point")
@pytest.mark.parametrize(
    ("goal", "label", "noun"), [({"max_fpr": 0.01}, 0, "negatives"), ({"min_tpr": 0.99}, 1, "pos")]
)
def test_too_few_rows_are_refused_with_the_number_it_takes(model, goal, label, noun):
    def ask(rows):
        calibration = draw(1, rows + 10)[0], [label] * rows + [1 - label] * 10
        return model.operating_point(**goal, confidence=0.95, calibration=calibration)

    assert 0.99**299 < 0.05 < 0.99**298
    for rows in (20, 298):
        with pytest.raises(RocfrontError, match=f"at least 299 {noun}.* have {rows}"):
            ask(rows)
    assert "With confidence 0.95" in repr(ask(299))


def test_a_useless_guaranteed_point_is_pointed_out():
    fitted = first_column().fit([[0], [1]], [0, 1])
    rows = [[1]] * 50 + [[0]], [0] * 50 + [1]
    with pytest.warns(UserWarning, match="finds none of the positives"):
        fitted.operating_point(max_fpr=0.2, confidence=0.9, calibration=rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_fpr": 5}, "max_fpr is 5"),
        ({"min_tpr": float("nan")}, "min_tpr is nan"),
        ({"max_fpr": 0.1, "cost_fp": 2}, "only one goal"),
        ({"cost_fp": -1}, "cost_fp is -1"),
        ({"cost_fp": 0, "cost_fn": 0}, "both 0"),
        ({"prevalence": 0}, "strictly between"),
        ({"cost_fp": 1, "confidence": 0.9}, "applies to a limit"),
        ({"max_fpr": 0.1, "confidence": 95}, "confidence is 95"),
        ({"max_fpr": 0, "confidence": 0.9}, "strictly between"),
        ({"max_fpr": 0.1, "confidence": 0.9}, "no part in fitting"),
        ({"calibration": draw(0, 400)}, "are the training rows"),
        ({"calibration": np.ones((2, 3))}, "must be a pair"),
        ({"calibration": (np.ones((2, 3)), [0, 0])}, "both classes"),
        ({"calibration": (np.ones((2, 3)), ["no", "yes"])}, "label 'no'"),
    ],
)
def test_a_bad_request_is_refused(model, arguments, message):
    with pytest.raises(RocfrontError, match=message):
        model.operating_point(**arguments)


@pytest.mark.parametrize("export", ["to_text", "to_sql", "to_python"])
def test_a_threshold_on_a_score_names_the_ways_to_deploy(export):
    point = estimator("ensemble").fit(*draw(0, 40)).operating_point()
    with pytest.raises(RocfrontError, match=r"saved model.*max_rules.*a rule"):
        getattr(point, export)()


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_the_rows_that_chose_a_point_give_no_unbiased_estimate(model, confidence):
    (X, y), (new, new_y) = draw(1, 300), draw(2, 300)
    point = model.operating_point(max_fpr=0.2, confidence=confidence, calibration=(X, y))
    same, mixed = point.evaluate(X[::-1], y[::-1]), point.evaluate([*X, *new], [*y, *new_y])
    assert (same.estimated_on, same.optimistic) == ("calibration rows", True)
    assert (mixed.estimated_on, mixed.optimistic) == ("rows that include calibration rows", True)
    assert not same.evaluate(new, new_y).optimistic


def test_an_error_level_in_place_of_a_confidence_is_noticed(model):
    with pytest.warns(UserWarning, match="for an error level of 0.05, give 0.95"):
        model.operating_point(max_fpr=0.2, confidence=0.05, calibration=draw(1, 300))
