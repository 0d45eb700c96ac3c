"""The fast paths, with the estimators' own predictions and `cross_val_score` as the oracles."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from rocfront import BooleanRuleClassifier
from rocfront.fast_paths import Checked
from rocfront.study.contender_models import build_contender
from rocfront.study.contenders import CONTENDERS
from rocfront.synthesis.fitness import ClassifierEvaluator, stratified_folds


def fast_path(model):
    return ClassifierEvaluator(model).predict.fast


def points(seed, classes=2, on_grid=False):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, size=(30 + seed, 1 + seed % 3))
    return X.round() if on_grid else X, rng.permutation(len(X)) % classes


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(), 2),
        (SVC(kernel="linear", C=0.3), 3),
        (SVC(kernel="poly", degree=2, gamma="auto", coef0=1.0, tol=0.1), 3),
        (SVC(kernel="sigmoid", gamma=0.4), 2),
        (KNeighborsClassifier(), 2),
        (KNeighborsClassifier(4), 3),
        (DecisionTreeClassifier(random_state=0), 2),
        (DecisionTreeClassifier(criterion="entropy", max_depth=2, random_state=1), 3),
        (DecisionTreeClassifier(splitter="random", random_state=2), 3),
        (BooleanRuleClassifier(), 2),
        (BooleanRuleClassifier(2, random_state=5), 2),
    ],
    ids=str,
)
def test_predictions_and_scores_are_the_estimators_own(model, classes):
    evaluator = ClassifierEvaluator(model)
    path = evaluator.predict.fast
    for seed in range(4):
        X, y = points(seed, classes, on_grid=seed == 3)
        splits = stratified_folds(y, 5, seed)
        expected = cross_val_score(model, X, y, cv=splits).mean()
        assert evaluator.score(X, y, splits, seed)[0] == expected
        if seed < 3:
            unseen = np.random.default_rng(9).uniform(-3, 3, size=(200, X.shape[1]))
            predicted = path(X, y, unseen, seed)
            np.testing.assert_array_equal(predicted, model.fit(X, y).predict(unseen))
    assert evaluator.predict.fast is path


def test_a_tree_without_a_seed_takes_the_one_given():
    X, y = points(2)
    model = DecisionTreeClassifier(splitter="random")
    predicted = fast_path(model)(X, y, -X, 7)
    expected = model.set_params(random_state=7).fit(X, y).predict(-X)
    np.testing.assert_array_equal(predicted, expected)


def test_equally_distant_neighbours_are_left_to_scikit_learn():
    model, X = KNeighborsClassifier(1), np.array([[-1.0], [1.0], [5.0]])
    assert fast_path(model)(X, np.array([0, 1, 1]), np.zeros((1, 1)), 0) is None


@pytest.mark.parametrize(
    "model",
    [
        SVC(class_weight="balanced"),
        KNeighborsClassifier(p=1),
        DecisionTreeClassifier(max_features=1),
        DecisionTreeClassifier(min_samples_leaf=1.0),
        DecisionTreeClassifier(random_state=np.random.RandomState(0)),
        ExtraTreeClassifier(),
        BooleanRuleClassifier(pos_label=0),
        type("BooleanRuleClassifier", (SVC,), {})(),
    ],
)
def test_subclasses_and_other_parameters_have_no_fast_path(model):
    assert fast_path(model) is None


@pytest.mark.parametrize(
    ("fast", "kinds"),
    [
        (float, [int, int, int, float]),
        (lambda x: None if x == 2 else float(x), [int, int, int, int]),
        (lambda x: float(min(x, 2)), [int, int, int, int]),
        (len, [int, int, int, int]),
    ],
    ids=["agrees", "declines", "disagrees", "fails"],
)
def test_a_path_is_used_only_after_it_has_agreed_three_times(fast, kinds):
    found = list(map(Checked(fast, int), [1, 2, 3, 4]))
    assert found == [1, 2, 3, 4]
    assert list(map(type, found)) == kinds


@pytest.mark.parametrize("name", ["linear_svm", "rbf_svm", "knn", "tree", "rule"])
def test_the_studys_contenders_keep_their_fast_paths(name):
    assert fast_path(build_contender(CONTENDERS[name])) is not None
