"""The plots show the model's own rates and costs."""

import numpy as np
import pytest
from estimator_cases import KINDS, estimator, gaussians
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rocfront import CostCurveDisplay, ROCDisplay, RocfrontError

TRAIN, TEST = (gaussians(np.random.default_rng(seed), 200) for seed in (0, 1))


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return estimator(request.param).fit(*TRAIN)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_without_rows_the_curve_is_the_hull(model, ax):
    display = ROCDisplay.from_estimator(model, ax=ax, name="mine", color="red")
    assert_array_equal(display.line_.get_xydata(), model.roc_)
    assert (display.ax_, display.figure_, display.line_.get_color()) == (ax, ax.figure, "red")
    assert ax.get_legend().get_texts()[0].get_text().startswith("mine (AUC 0.")


def test_given_rows_do_not_choose_the_points(model, ax):
    X, y = TEST
    assert ROCDisplay.from_estimator(model, X, y, ax=ax).roc_auc > 0.75
    assert ROCDisplay.from_estimator(model, X, ~y, ax=ax).roc_auc < 0.25


def test_the_cost_curve_is_the_lower_envelope(model, ax):
    display = CostCurveDisplay.from_estimator(model, ax=ax)
    x = np.linspace(0, 1, 101)
    lines = np.outer(1 - model.roc_.tpr, x) + np.outer(model.roc_.fpr, 1 - x)
    assert_allclose(np.interp(x, *display.line_.get_xydata().T), lines.min(axis=0), atol=1e-12)


@pytest.mark.parametrize("x", [0.2137, 0.5171, 0.8313])
def test_on_given_rows_the_cost_is_that_of_the_chosen_point(model, ax, x):
    X, y = TEST
    display = CostCurveDisplay.from_estimator(model, X, y, ax=ax)
    fired = model.operating_point(prevalence=x).predict(X)
    cost = x * (~fired[y]).mean() + (1 - x) * fired[~y].mean()
    assert np.interp(x, display.probability_cost, display.cost) == pytest.approx(cost)


@pytest.mark.parametrize("display", [ROCDisplay, CostCurveDisplay])
def test_a_pipeline_a_new_figure_and_bad_input(display, ax):
    pipeline = make_pipeline(StandardScaler(), estimator("combiner")).fit(*TRAIN)
    drawn = display.from_estimator(pipeline, *TEST)
    pyplot.close(drawn.figure_)
    assert drawn.plot(ax).ax_ is ax
    with pytest.raises(RocfrontError, match="both X and y"):
        display.from_estimator(pipeline, TEST[0])
    with pytest.raises(RocfrontError, match="Cannot plot a LogisticRegression"):
        display.from_estimator(LogisticRegression())
