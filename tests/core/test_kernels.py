"""Parts of fitting and choosing that no public name reaches, against their definitions."""

import inspect
import pickle
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
import pytest
from estimator_cases import KINDS, estimator, gaussians, two_kinds_of_positives
from numpy.testing import assert_allclose, assert_array_equal
from saved_models import document_of, load_document, responses

from rocfront import BooleanCombiner, RocfrontError
from rocfront.core.classifier import fit_encoded
from rocfront.core.duplicates import TrainingSet
from rocfront.core.goal import LIMITS, Goal, Limit
from rocfront.core.model import fitted_model
from rocfront.core.selection import best_position, choose_point
from rocfront.core.training import encode_training
from rocfront.ensemble import members
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.schema.schema import Schema
from rocfront.study.budgets import by_best_point
from rocfront.threads import single_threaded_blas


def test_a_computed_limit_gives_the_point_of_its_decimal():
    steps = np.arange(11)
    for k in range(11):
        for limit in (1 - (10 - k) / 10, k * 0.1):
            assert by_best_point(steps, steps, 10, np.tri(11, dtype=bool).T, [limit]).sum() == (
                k and k + 1
            )


def draw(seed, rows):
    return gaussians(np.random.default_rng(seed), rows)


X, Y = draw(1, 600)


GROUPS = 1000 + np.arange(600) // 3


@pytest.fixture(scope="module", params=["rules", "ensemble"])
def model(request):
    return estimator(request.param).fit(*draw(0, 300), groups=np.arange(300) // 2)


def test_a_point_counts_and_keeps_the_amount_that_it_catches(model):
    sample = Sample(Y, 0.1 + np.abs(X[:, 2]), GROUPS, np.exp(X[:, 1]))
    point = choose_point(model, Goal(max_alert_rate=0.2, prevalence=0.1), X, sample)
    caught = (sample.weights * sample.amounts)[point.predict(X) & Y].sum()
    assert point.counts.amount_caught == pytest.approx(caught)
    for copy in load_document(document_of(point)), pickle.loads(pickle.dumps(point)):
        assert copy.counts == point.counts


def test_every_limit_is_a_field_and_an_argument():
    others = ["cost_fp", "cost_fn", "prevalence", "confidence"]
    assert [field.name for field in fields(Goal)] == [*LIMITS, *others]
    shares = [name for name, limit in LIMITS.items() if not limit.per_day]
    arguments = inspect.signature(estimator("rules").operating_point).parameters
    assert [*arguments] == [*shares, *others, "calibration"]


def test_with_amounts_every_goal_goes_for_money():
    fp, tp, amounts = np.array([[0, 4, 5, 100], [0, 20, 10, 40], [0, 200, 900, 1200]])
    candidates = Candidates(fp, tp, 100, 40, "rows", [0, 1, 2, 3], np.arange(4), amounts)
    goals = {"max_fpr": 0.1, "max_alert_rate": 0.2, "min_precision": 0.4}
    for name, value in (goals | {"cost_fp": 10}).items():
        assert best_position(candidates, Goal(**{name: value})) == 2


def test_a_daily_limit_becomes_a_share_of_the_rows():
    goal = Goal(max_alerts_per_day=5, prevalence=0.1)
    assert goal.at_volume(200) == Goal(max_alert_rate=0.025, prevalence=0.1)
    assert goal.at_volume(2).max_alert_rate == 1
    with pytest.raises(RocfrontError, match="needs dates"):
        goal.at_volume(None)


@pytest.mark.parametrize("alerts", [0, 200, 500])
def test_a_guarantee_refuses_a_daily_limit_by_its_own_name(alerts):
    with pytest.raises(RocfrontError, match=r"`max_alerts_per_day` must lie .* about 200 rows"):
        Goal(max_alerts_per_day=alerts, confidence=0.9).at_volume(200)


@dataclass(frozen=True, kw_only=True)
class NewGoal(Goal):
    min_npv: float | None = None


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_a_new_kind_of_limit_needs_only_its_entry(model, confidence, monkeypatch):
    monkeypatch.setitem(LIMITS, "min_npv", Limit("min_npv", "npv", True, "an NPV of {:g}", ""))
    goal, sample = NewGoal(min_npv=0.85, confidence=confidence), Sample(Y, groups=np.arange(600))
    assert goal.describe() == "the lowest FPR at an NPV of 0.85"
    point = choose_point(model, goal, X, sample, held_out=True)
    assert point.evaluate(*draw(2, 5000)).npv >= 0.85
    assert point.fpr < 0.9
    assert confidence is not None or point.npv < 0.9
    assert confidence is None or "the true NPV is at least 0.85" in point.guarantee
    with pytest.raises(RocfrontError, match=r"NPV is at least 0\.999"):
        choose_point(model, replace(goal, min_npv=0.999), X, sample, held_out=True)


def test_a_float_array_is_not_copied():
    X = np.ones((5, 2))
    assert Schema.fit(X).transform(X) is X


@pytest.mark.filterwarnings("ignore:Categories that training never saw")
@pytest.mark.parametrize("kind", ["rules", "ensemble"])
def test_a_fold_of_encoded_rows_gives_the_model_of_its_own_table(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=300), "town": rng.geometric(0.08, 300)})
    y = X["x"] + X["town"] % 2 + rng.normal(size=300) > 1
    X["town"] = "t" + X["town"].astype(str)
    data, own = encode_training(X, y, None), estimator(kind).fit(X[:150], y[:150])
    encoded = estimator(kind)
    fit_encoded(encoded, data.rows(np.arange(150)))
    model = fitted_model(encoded)
    assert model.to_dict() == fitted_model(own).to_dict()
    scores = model.scores(model.encoding.recode(data.matrix, data.schema))
    assert_array_equal(scores, own.decision_function(X))


def test_no_member_scores_a_row_by_the_labels_of_its_group(monkeypatch):
    # Only the group tells the label, and some of its rows are not among those of the ridge.
    monkeypatch.setattr(members, "_RIDGE_ROWS", 120)
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), 30)
    y, X = groups % 2 == 0, pd.DataFrame(rng.normal(size=(20, 12))[groups])
    X = X.assign(person=pd.Categorical(groups))
    columns = Schema.fit(X)
    training = TrainingSet(columns.transform(X), Sample(y, groups=groups))
    with single_threaded_blas():
        fit, scores = members.fit_members(training, columns, np.ones(13, dtype=bool), rng)
    fitted = np.column_stack(list(scores)[len(fit.preprocessor) :][: 1 + len(fit.discriminants)])
    assert np.ptp(fitted.reshape(20, 30, -1), axis=1).max() < 1e-6
    assert_allclose(fitted[:, 0], 0.5)
    assert (fitted[y].mean(axis=0) - fitted[~y].mean(axis=0)).mean() < 0.2


@pytest.fixture(params=[*KINDS, "ibc"])
def new(request):
    if request.param == "ibc":
        return lambda: BooleanCombiner(thresholds=20)
    return lambda: estimator(request.param)


def test_the_fit_goes_for_the_largest_amounts(new):
    rng = np.random.default_rng(0)
    X, y, few = two_kinds_of_positives(rng)
    sample, model = Sample(y, amounts=np.where(few, 30.5, rng.uniform(1, 2, len(y)))), new()
    fit_encoded(model, replace(encode_training(X, y, None), sample=sample))
    points = [one.operating_point(max_fpr=0.05) for one in (new().fit(X, y), model)]
    if hasattr(model, "predict_proba"):
        assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)
    else:
        fired, candidates = responses(document_of(model), X), fitted_model(model).candidates
        assert_allclose(candidates.in_sample, [fired[:, ~y].sum(axis=1), fired[:, y].sum(axis=1)])
        kept = candidates.amounts / np.maximum(fired @ (sample.amounts * y), 1)
        assert kept.max() == pytest.approx(1) and np.median(kept) > 0.8
    X, _, few = two_kinds_of_positives(rng, 6000)
    assert points[1].predict(X[few]).mean() > points[0].predict(X[few]).mean() + 0.1
