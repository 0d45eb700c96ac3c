"""Goals on precision, alerts and amounts, and calibration rows with weights and groups."""

import inspect
import pickle

import numpy as np
import pytest
from estimator_cases import estimator, gaussians
from numpy.testing import assert_array_equal
from saved_models import document_of, load_document
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rocfront
from rocfront import RocfrontError


def draw(seed, rows):
    return gaussians(np.random.default_rng(seed), rows)


X, Y = draw(1, 600)
GROUPS = 1000 + np.arange(600) // 3


@pytest.fixture(scope="module", params=["rules", "ensemble"])
def model(request):
    return estimator(request.param).fit(*draw(0, 300), groups=np.arange(300) // 2)


@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_alerts_and_precision_keep_their_limits_and_nearly_spend_them(model, prevalence):
    share, options = prevalence or Y.mean(), {"prevalence": prevalence, "calibration": (X, Y)}

    def counted(point):
        fired = point.predict(X)
        true, false = share * fired[Y].mean(), (1 - share) * fired[~Y].mean()
        assert (point.alert_rate, point.precision) == pytest.approx(
            (true + false, true / (true + false))
        )
        return point

    for limit in (0.111, 0.511):
        point = counted(model.operating_point(max_alert_rate=limit, **options))
        assert 0.4 * limit < point.alert_rate <= limit
    point = counted(model.operating_point(min_precision=0.55, **options))
    assert 0.55 <= point.precision < 0.7


def scored(scores, y):
    """A model whose held-out scores are exactly `scores`."""
    column = np.reshape(scores, (-1, 1))
    linear = LogisticRegression().fit([[-1], [1]], [False, True])
    return rocfront.ThresholdClassifier(linear, cv="prefit").fit(column, y)


def test_an_alert_budget_can_end_within_a_run_of_positives():
    model = scored(-np.arange(1.0, 101), np.arange(100) < 30)
    assert model.operating_point(max_alert_rate=0.105).tp == 10


def test_a_lucky_precision_is_refused_with_one_that_can_be_asked_for():
    model = scored(-np.arange(1.0, 301), (np.arange(300) < 3) | (np.arange(300) % 6 == 5))
    # Three of three have an interval from 0.025 ** (1 / 3).
    with pytest.raises(RocfrontError, match=r"most that they show is 0\.292,"):
        model.operating_point(min_precision=0.9)
    assert model.operating_point(min_precision=0.292).precision >= 0.292


@pytest.mark.parametrize("seed", range(3))
def test_rules_fitted_to_noise_reach_no_precision(seed):
    rng = np.random.default_rng(seed)
    fitted = estimator("rules").fit(rng.normal(size=(1000, 5)), rng.random(1000) < 0.08)
    with pytest.raises(RocfrontError, match="most that they show"):
        fitted.operating_point(min_precision=0.6)


def test_the_threshold_applies_to_the_decision_function():
    for positive in (True, False):
        fitted = estimator("ensemble", pos_label=positive).fit(*draw(0, 100))
        point, scores = fitted.operating_point(max_fpr=0.1), fitted.decision_function(X)
        fired = scores >= point.threshold if positive else scores <= point.threshold
        assert_array_equal(point.predict(X) == positive, fired)


def test_a_wrapped_classifier_has_the_goals_and_knows_its_groups():
    fitted = rocfront.ThresholdClassifier(GaussianNB()).fit(X, Y, groups=GROUPS)
    point, (new, y) = fitted.operating_point(min_precision=0.8), draw(5, 600)
    assert_array_equal(point.predict(new), fitted.decision_function(new) >= point.threshold)
    assert point.evaluate(new, y).precision == pytest.approx(0.8, abs=0.07)
    assert point.evaluate(new, y, groups=GROUPS).optimistic


def test_a_point_keeps_its_rates_goal_and_record(model):
    goal = {"max_alert_rate": 0.2, "prevalence": 0.1}
    point = model.operating_point(**goal, calibration=(X, Y, 0.1 + np.abs(X[:, 2]), GROUPS))
    document = document_of(point) | {"record": {"roles": {"time": "day"}}}
    assert document["goal"] == goal
    loaded = load_document(document)
    for copy in loaded, pickle.loads(pickle.dumps(loaded)):
        assert (repr(copy), copy.precision_interval) == (repr(point), point.precision_interval)
        assert document_of(copy) | {"sha256": ""} == document | {"sha256": ""}
        assert copy.evaluate(X, Y, groups=GROUPS - 1000).optimistic


def test_every_limit_is_a_documented_argument(model):
    arguments = [*inspect.signature(model.operating_point).parameters]
    limits = arguments[: arguments.index("cost_fp")]
    assert {"max_fpr", "min_tpr", "min_precision", "max_alert_rate"} <= set(limits)
    assert all(f"\n{name} : float" in model.operating_point.__doc__ for name in limits)
    with pytest.raises(TypeError, match="unexpected keyword argument 'max_alerts_per_day'"):
        model.operating_point(max_alerts_per_day=3)


def test_whole_weights_act_as_repeated_rows(model):
    weights = np.random.default_rng(0).integers(0, 4, len(Y))
    repeated = X.repeat(weights, axis=0), Y.repeat(weights)
    for goal in ({"max_fpr": 0.1}, {"min_precision": 0.8}, {"max_alert_rate": 0.2}, {}):
        a, b = (model.operating_point(**goal, calibration=c) for c in ((X, Y, weights), repeated))
        again = b.evaluate(X, Y, weights)
        assert (a.fp, a.tp, a.threshold) == (b.fp, b.tp, b.threshold)
        assert (again.fp, again.tp, again.precision) == (b.fp, b.tp, b.precision)


@pytest.mark.parametrize("goal", [{"min_precision": 0.7}, {"max_alert_rate": 0.3}], ids=str)
def test_the_guarantee_of_a_rule_holds(goal):
    fitted, (new, y) = estimator("rules").fit(*draw(0, 400)), draw(2, 20_000)
    broken, found = 0, []
    for trial in range(30):
        point = fitted.operating_point(**goal, confidence=0.8, calibration=draw(10 + trial, 400))
        fired = point.predict(new)
        broken += y[fired].mean() < 0.7 if "min_precision" in goal else fired.mean() > 0.3
        found.append(fired[y].mean())
    assert broken <= stats.binom.ppf(0.99, 30, 0.2)
    assert np.mean(found) > 0.45


def test_a_guarantee_over_groups_says_what_it_bounds_and_counts_groups(model):
    point = model.operating_point(max_fpr=0.2, confidence=0.9, calibration=(X, Y, None, GROUPS))
    assert "on average over new groups with a negative" in point.guarantee
    with pytest.raises(RocfrontError, match=r"at least 45 groups with a negative.* have 20"):
        model.operating_point(
            max_fpr=0.05, confidence=0.9, calibration=(X, Y, None, 1000 + GROUPS % 20)
        )
    with pytest.raises(RocfrontError, match=r"most that they could show is about 0\.[5-9]"):
        model.operating_point(min_precision=0.97, confidence=0.9, calibration=(X, Y, None, GROUPS))
    with pytest.raises(RocfrontError, match="fitted on rows in groups"):
        model.operating_point(max_fpr=0.2, confidence=0.9, calibration=(X, Y))


def test_a_guarantee_takes_only_weights_that_cancel(model):
    def ask(weights, **goal):
        return model.operating_point(**goal, confidence=0.9, calibration=(X, Y, weights, GROUPS))

    by_class = np.where(Y, 1, 20)
    assert ask(by_class, max_fpr=0.2).fpr == ask(None, max_fpr=0.2).fpr
    for weights, goal in ((by_class, "min_precision"), (np.exp(X[:, 0]), "max_fpr")):
        with pytest.raises(RocfrontError, match="unequal weight"):
            ask(weights, **{goal: 0.2})


def test_training_groups_do_not_pass_as_held_out(model):
    seen = (GROUPS - 900).astype(str)
    with pytest.raises(RocfrontError, match="About 25% of the calibration groups are training"):
        model.operating_point(max_fpr=0.1, calibration=(X, Y, None, seen))
    point = model.operating_point(max_fpr=0.1)
    assert point.evaluate(X, Y, groups=seen).estimated_on == "rows that include training groups"
    assert not point.evaluate(X, Y, groups=GROUPS).optimistic


@pytest.mark.parametrize(
    ("extras", "message"),
    [
        ((np.ones(3),), "one value per row"),
        ((-np.ones(600),), "is -1.0 in row 0"),
        ((["a"] * 600,), "is 'a' in row 0"),
        ((np.zeros(600),), "zero for every row"),
        ((Y * 1.0,), "0 negatives by weight"),
        ((None, [None] * 600), "groups is missing in row 0"),
    ],
)
def test_bad_weights_and_groups_are_refused(model, extras, message):
    with pytest.raises(RocfrontError, match=message):
        model.operating_point(calibration=(X, Y, *extras))
