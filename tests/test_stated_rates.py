"""Stated rates are true on new rows, for every model and goal."""

import numpy as np
import pandas as pd
import pytest
from public_surface import output_of
from rate_simulation import DESIGNS, draw, simulate
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import rocfront


@pytest.mark.parametrize(
    "model", ["rule", "combiner", "ibc", "ensemble", "compact", "scorecard", "sgd"]
)
def test_limits_hold_and_intervals_cover_in_a_simulation(model):
    seeds = range(1 if model in ("ensemble", "compact") else 2)
    results = simulate([model], DESIGNS, [600], seeds)
    assert results.query("goal == 'max_fpr=0.001'").refused.all()
    limits = results.query("goal not in ('max_fpr=0.001', 'min_precision=0.5')")
    assert not limits.refused.any()
    assert 0.6 < limits.error.mean() <= 1.15
    assert limits[["fpr", "tpr"]].mean().min() >= 0.88
    assert results.query("design == 'noise' and goal == 'min_precision=0.5'").refused.all()


def risks(rows, table, seed):
    """Rows of discrete columns, where `table` has the risk of each combination of values."""
    rng, table = np.random.default_rng(seed), np.array(table)
    X = np.column_stack([rng.integers(size, size=rows) for size in table.shape])
    return X, rng.random(rows) < table[tuple(X.T)]


@pytest.mark.parametrize(
    "model",
    [
        rocfront.ROCEnsembleClassifier(random_state=0),
        rocfront.ROCEnsembleClassifier(max_rules=10, random_state=0),
        rocfront.ScorecardClassifier(),
        rocfront.ThresholdClassifier(LogisticRegression()),
    ],
    ids=["ensemble", "compact", "scorecard", "logistic"],
)
@pytest.mark.parametrize("table", [[0.02, 0.15, 0.35, 0.6, 0.85], [[0.03, 0.2], [0.5, 0.85]]])
def test_no_point_splits_equal_rows(model, table):
    X, y = risks(1000, table, 0)
    model.fit(X, y)
    for limit in (0.09, 0.13, 0.3):
        point = model.operating_point(max_fpr=limit)
        flagged = point.predict(X)
        assert (point.fp, point.tp) == ((flagged & ~y).sum(), (flagged & y).sum())
        assert 0 < point.fp <= limit * (~y).sum()


class Unnormalised(ClassifierMixin, BaseEstimator):
    """A linear score that grows with the number of training rows."""

    def fit(self, X, y):
        self.classes_, self.coef_ = np.unique(y), X[y].sum(axis=0) * len(X) ** 2
        return self

    def decision_function(self, X):
        return X @ self.coef_

    def predict(self, X):
        return self.decision_function(X) > 0


def test_a_threshold_carries_over_to_a_refitted_model_on_another_scale():
    rng = np.random.default_rng(0)
    model = rocfront.ThresholdClassifier(Unnormalised()).fit(*draw("normal", 3000, rng))
    new = model.operating_point(max_fpr=0.05).evaluate(*draw("normal", 30_000, rng))
    assert new.fpr == pytest.approx(0.05, abs=0.012)


@pytest.mark.parametrize("model", [rocfront.BooleanRuleClassifier(), rocfront.BooleanCombiner()])
def test_a_rule_on_one_marker_leaves_the_noise_out(model):
    texts = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        y = rng.random(1000) < 0.25
        X = pd.DataFrame({"marker": rng.normal(1.5 * y), "noise": rng.normal(size=1000)})
        texts.append(model.fit(X, y).operating_point(max_fpr=0.05).to_text())
    assert sum("noise" not in text for text in texts) >= 4


def test_a_separating_point_of_a_tiny_table_says_that_the_table_is_too_small():
    model = rocfront.BooleanCombiner().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    with pytest.warns(UserWarning, match="separates the classes.*too small"):
        point = model.operating_point(max_fpr=0.1)
    assert point.optimistic and point.predict([[2], [3]]).tolist() == [0, 1]


@pytest.mark.filterwarnings("error")
def test_a_class_of_two_rows_carries_over_without_a_warning():
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = rocfront.ThresholdClassifier(LogisticRegression()).fit(X, np.arange(100) < 2)
    assert model.operating_point().positives == 2


def predicted(folder, table, new, *flags):
    table.to_csv(folder / "train.csv", index=False)
    new.to_csv(folder / "new.csv", index=False)
    model, output = folder / "model.json", folder / "out.csv"
    output_of("fit", folder / "train.csv", "--target", "y", "--folds", 2, *flags, "-o", model)
    output_of("predict", model, folder / "new.csv", "-o", output)
    return pd.read_csv(output).probability


@pytest.mark.parametrize("size", [(), ("--max-rules", 10)])
def test_probabilities_ignore_amounts(size, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=900), "amount": rng.lognormal(4, 1.5, 900)})
    risk = 1 / (1 + np.exp(2.5 - table.x))
    table["y"] = (rng.random(900) < risk).astype(int)
    found = predicted(tmp_path, table, table, "--amount", "amount", "--max-fpr", 0.05, *size)
    large = table.amount > table.amount.quantile(0.8)
    assert found[large].mean() == pytest.approx(risk[large].mean(), abs=0.035)


def test_probabilities_hold_at_the_stated_prevalence(tmp_path):
    rng = np.random.default_rng(0)
    cases, population = (
        pd.DataFrame({"x": rng.normal(1.0 * y), "y": y.astype(int)})
        for y in (np.arange(1000) < 500, np.arange(5000) < 50)
    )
    flags = "--prevalence", 0.01, "--max-fpr", 0.1, "--max-rules", 5
    found = predicted(tmp_path, cases, population, *flags)
    assert found.mean() == pytest.approx(0.01, abs=0.002)
    exported = {}
    exec(rocfront.load(tmp_path / "model.json").to_python(score=True), exported)
    log_odds = exported["score"]({"x": population.x[0]})
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(found[0], rel=0.01)


def rising_risk(first_day, days, rows, seed, days_per_logit=90):
    rng = np.random.default_rng(seed)
    day, marker = first_day + rng.integers(days, size=rows), rng.normal(size=rows)
    X = pd.DataFrame({"seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"), "x": marker})
    return X, rng.random(rows) < 1 / (1 + np.exp(4 - day / days_per_logit - marker))


@pytest.mark.parametrize("name", ["BooleanRuleClassifier", "ROCEnsembleClassifier"])
def test_the_rates_hold_for_later_rows_although_the_risk_has_a_trend(name):
    with pytest.warns(UserWarning, match="Leaving out 'seen'"):
        model = getattr(rocfront, name)(random_state=0).fit(*rising_risk(0, 360, 2000, 0))
    later = model.operating_point(max_fpr=0.05).evaluate(*rising_risk(360, 60, 5000, 1))
    assert later.fpr < 0.06
    assert later.tpr > 0.03


def test_a_trend_too_weak_to_be_significant_does_not_reach_later_rows_either():
    with pytest.warns(UserWarning, match="Leaving out 'seen'"):
        model = rocfront.ROCEnsembleClassifier(random_state=0)
        model.fit(*rising_risk(0, 360, 1500, 0, days_per_logit=600))
    X, y = rising_risk(360, 60, 5000, 1, days_per_logit=600)
    assert model.operating_point(max_fpr=0.05).evaluate(X, y).fpr < 0.06


def test_any_classifier_is_refused_if_it_uses_a_date_with_a_trend():
    X, y = rising_risk(0, 360, 2000, 0)
    X = X.assign(date=X.pop("seen").dt.dayofyear)
    with pytest.raises(rocfront.RocfrontError, match="'date', in which the risk has a trend"):
        rocfront.ThresholdClassifier(LogisticRegression()).fit(X, y)
    rocfront.ThresholdClassifier(LogisticRegression()).fit(X, y, groups=range(len(y)))
    without_date = make_pipeline(
        make_column_transformer(("passthrough", ["x"])), LogisticRegression()
    )
    rocfront.ThresholdClassifier(without_date).fit(X, y)
