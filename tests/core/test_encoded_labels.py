"""Meta-estimators that encode the labels before `fit` still get the right class."""

import numpy as np
import pytest
from estimator_cases import KINDS, estimator, gaussians
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from rocfront import BooleanRuleClassifier, ROCDisplay, RocfrontError

pytestmark = pytest.mark.filterwarnings("ignore:pos_label is .* the codes 0 and 1")

X, POSITIVE = gaussians(np.random.default_rng(0), 160)


@pytest.mark.parametrize("other", ["clean", "ok"])
@pytest.mark.parametrize("kind", KINDS)
def test_scores_follow_the_sorted_classes(kind, other):
    y, model = np.where(POSITIVE, "fraud", other), estimator(kind, pos_label="fraud")
    assert roc_auc_score(y, cross_val_predict(model, X, y, cv=2, method="decision_function")) > 0.7


@pytest.mark.parametrize(
    "combine",
    [
        lambda model: VotingClassifier([("mine", model)]),
        lambda model: StackingClassifier([("mine", model)], LogisticRegression(), cv=2),
        lambda model: BaggingClassifier(model, 3, random_state=0),
    ],
)
def test_voting_stacking_and_bagging(combine):
    y = np.where(POSITIVE, "fraud", "ok")
    assert combine(estimator("rules", pos_label="fraud")).fit(X, y).score(X, y) > 0.7


def test_one_against_the_rest():
    y = np.array(["low", "middle", "high"])[np.digitize(X[:, 0], [0, 1])]
    assert OneVsRestClassifier(estimator("rules")).fit(X, y).score(X, y) > 0.9


def test_what_needs_the_positive_class_says_so():
    codes, remedy = POSITIVE.astype(int), "y == 'fraud'"
    with pytest.warns(UserWarning, match=remedy):
        model = estimator("combiner", pos_label="fraud").fit(X, codes)
    constrained = BooleanRuleClassifier(monotonic_cst=[1] * X.shape[1], pos_label="fraud")
    for refused in (
        model.operating_point,
        lambda: ROCDisplay.from_estimator(model),
        lambda: constrained.fit(X, codes),
    ):
        with pytest.raises(RocfrontError, match=remedy):
            refused()
    with pytest.raises(RocfrontError, match="no label in y"):
        estimator("combiner", pos_label="1").fit(X, codes)
