"""Evolved data sets, with `cross_val_score` as the oracle."""

import runpy
import warnings

import numpy as np
import pandas as pd
import pytest
from running import ROOT
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from rocfront import RocfrontError, evolve_dataset
from rocfront.synthesis.fitness import ClassifierEvaluator, chance_score, stratified_folds
from rocfront.synthesis.strategy import SearchSpace, recombine

RBF, LINEAR = SVC(), SVC(kernel="linear")
TREE, STUMP = DecisionTreeClassifier(), DecisionTreeClassifier(max_depth=1)


def quick(favoured=TREE, rival=STUMP, **settings):
    small = {"generations": 3, "parents": 2, "children": 2, "repeats": 3, "random_state": 0}
    return evolve_dataset(favoured, rival, **small | settings)


def rescored(model, found, repeats=10):
    shuffles = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=99)
    return cross_val_score(model, found.X, found.y, cv=shuffles).mean()


def noise(classes=2):
    return np.random.default_rng(0).normal(size=(43, 3)), np.arange(43) % classes


class Fussy(ClassifierMixin, BaseEstimator):
    """Warns on every fit, and raises when the first feature's mean is above `limit`."""

    def __init__(self, limit=0.2):
        self.limit = limit

    def fit(self, X, y):
        warnings.warn("fussing", stacklevel=1)
        if X[:, 0].mean() > self.limit:
            raise ArithmeticError("too far right")
        return self

    def predict(self, X):
        return (X[:, 1] > 0).astype(int)


def test_rbf_beats_linear_on_new_shuffles_with_the_defaults():
    found = evolve_dataset(RBF, LINEAR, random_state=0)
    favoured, rival = rescored(RBF, found), rescored(LINEAR, found)
    assert favoured - rival >= 0.45
    assert (found.favoured_score, found.rival_score) == pytest.approx((favoured, rival), abs=0.04)
    assert found.gap == found.favoured_score - found.rival_score
    assert found.X.shape == (40, 2) and np.abs(found.X).max() <= 3
    assert np.bincount(found.y).tolist() == [20, 20] and found.chance == 0.5


@pytest.mark.parametrize(
    ("model", "scoring", "classes"),
    [
        (RBF, "accuracy", 3),
        (LINEAR, "roc_auc", 2),
        (KNeighborsClassifier(4), "accuracy", 3),
        (KNeighborsClassifier(weights="distance"), "accuracy", 2),
        (DecisionTreeClassifier(max_features=1, random_state=3), "accuracy", 3),
        (RandomForestClassifier(2, warm_start=True, random_state=0), "accuracy", 2),
        (make_pipeline(StandardScaler(), LogisticRegression()), "neg_log_loss", 3),
        (GaussianNB(), lambda model, X, y: model.score(X, y) ** 2, 2),
    ],
)
def test_scores_equal_cross_val_score(model, scoring, classes):
    X, y = noise(classes)
    splits = stratified_folds(y, 5, 1)
    expected = cross_val_score(model, X, y, cv=splits, scoring=scoring).mean()
    assert ClassifierEvaluator(model, scoring).score(X, y, splits, seed=0)[0] == expected


def test_the_benchmark_finds_equal_scores():
    measure = runpy.run_path(str(ROOT / "benchmarks/candidate_cost.py"))["measure"]
    assert len(measure(candidates=2)) == 2


def test_folds_are_a_stratified_partition():
    _, y = noise(3)
    splits = stratified_folds(y, 5, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(43))
    assert all(sorted([*train, *test]) == list(range(43)) for train, test in splits)
    assert np.ptp([np.bincount(y[test]) for _, test in splits], axis=0).max() <= 1


def test_fixed_folds_never_lose_fitness_and_overstate_the_gap():
    found = quick(STUMP, TREE, generations=40, redraw_folds=False, repeats=20)
    assert found.history["fitness"].is_monotonic_increasing
    assert found.gap_seen == found.history["gap"].iloc[-1] > found.gap


def test_a_rival_below_chance_earns_nothing_when_asked():
    history = quick(RBF, LINEAR, generations=10, credit_below_chance=False).history
    assert (history["rival_score"] < 0.5).any()
    expected = history["favoured_score"] - history["rival_score"].clip(lower=0.5)
    np.testing.assert_allclose(history["fitness"], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [("accuracy", 0.75), ("balanced_accuracy", 0.5), ("roc_auc", 0.5), ("f1", 0.4)],
)
def test_chance_follows_the_scorer(scoring, expected):
    assert chance_score(np.repeat([0, 1], [30, 10]), scoring) == pytest.approx(expected)


def test_sigma_follows_the_one_fifth_rule_within_its_limits():
    history = quick(generations=20, children=3, sigma=0.3, min_sigma=0.2).history
    step = 1.1 ** np.sign(history["survival"] - 0.2)
    expected = (history["sigma"].shift() * step).clip(0.2, 0.3)
    np.testing.assert_allclose(history["sigma"][1:], expected[1:])
    assert history["sigma"].nunique() > 1


def test_no_generations_give_a_set_that_the_classifiers_did_not_choose():
    first, second = quick(generations=0), quick(STUMP, TREE, generations=0)
    np.testing.assert_array_equal(first.X, second.X)
    assert len(first.history) == 1 and first.gap == -second.gap


def test_the_gap_to_several_rivals_is_to_the_best():
    found = quick(RBF, [DummyClassifier(), KNeighborsClassifier()], generations=6, repeats=10)
    assert found.rival_scores[0] == 0.5
    assert found.rival_scores[1] == pytest.approx(rescored(KNeighborsClassifier(), found), abs=0.06)
    assert found.gap == found.favoured_score - max(found.rival_scores)


def test_shape_and_balance_evolve_within_their_ranges():
    ranges = {"n_samples": (30, 50), "n_features": (1, 4), "balance": (0.2, 0.5)}
    found = quick(generations=10, n_classes=3, recombination=0.5, **ranges)
    for name, (low, high) in ranges.items():
        assert found.history[name].between(low, high).all()
    assert len(found.X) == len(found.y) and np.bincount(found.y).min() >= 5


def test_mutation_reaches_the_ends_of_every_range_and_no_further():
    space, rng = (
        SearchSpace.from_settings((20, 24), (1, 3), 2, (0.25, 0.5), (0, 1), 5),
        np.random.default_rng(0),
    )
    candidate, visited = space.draw(rng), []
    for _ in range(1000):
        X, y = candidate = space.mutate(candidate, 1, 0.5, np.ones(len(candidate.y)), rng)
        assert len(X) == len(y) and 0 <= X.min() <= X.max() <= 1
        visited.append([*X.shape, y.mean()])
    assert np.min(visited, axis=0).tolist() == [20, 1, 0.25]
    assert np.max(visited, axis=0).tolist() == [24, 3, 0.5]


def test_a_fixed_balance_is_the_share_of_the_last_class():
    found = quick(balance=0.25)
    assert np.bincount(found.y).tolist() == [30, 10] and found.chance == 0.75


def test_recombination_copies_points_of_the_same_class():
    space, rng = (
        SearchSpace.from_settings((30, 50), 2, 2, None, (0, 1), 5),
        np.random.default_rng(0),
    )
    first, second = space.draw(rng), space.draw(rng)
    child = recombine(first, second, rng)
    copied = (child.X != first.X).any(axis=1)
    assert 0 < copied.sum() < len(copied)
    assert set(map(tuple, np.column_stack(child)[copied])) <= set(
        map(tuple, np.column_stack(second))
    )


def test_recombination_makes_duplicates_unless_told_not_to():
    def distinct(**settings):
        runs = [
            quick(generations=10, recombination=1, mutation=0, random_state=seed, **settings)
            for seed in range(4)
        ]
        return min(len(np.unique(found.X, axis=0)) for found in runs)

    assert distinct() < distinct(duplicates=False) == 40


def test_results_depend_on_the_seed_alone_and_leave_the_estimators_alone():
    nested = make_pipeline(StandardScaler(), ExtraTreeClassifier())
    first, second = quick(nested), quick(nested, n_jobs=2)
    np.testing.assert_array_equal(first.X, second.X)
    pd.testing.assert_frame_equal(first.history, second.history)
    assert first.gap == second.gap
    assert not np.array_equal(first.X, quick(nested, random_state=1).X)
    assert nested[-1].random_state is None and STUMP.random_state is None
    assert not hasattr(nested[-1], "tree_") and not hasattr(STUMP, "tree_")


def test_an_inner_shuffle_is_seeded():
    search = GridSearchCV(TREE, {"max_depth": [1, 9]}, cv=KFold(2, shuffle=True))
    evaluator, (X, y) = ClassifierEvaluator(search, lambda model, X, y: model.best_score_), noise()
    assert len({evaluator.score(X, y, stratified_folds(y, 5, 0), 0)[0] for _ in range(3)}) == 1
    assert search.cv.random_state is None


def test_failures_are_counted_and_warnings_are_silent(recwarn, capsys):
    found = quick(Fussy(), generations=10)
    assert found.failures >= found.history["failures"].sum() > 0
    assert np.isfinite(found.gap)
    assert not recwarn.list and capsys.readouterr() == ("", "")


def test_progress_shows_a_bar(capsys):
    quick(progress=True)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"favoured": Fussy(-9)}, "All 6 starting.*favoured raised ArithmeticError: too far"),
        ({"rival": [RBF, SVC(C=-1)]}, r"rival\[1\] raised.*'C' parameter"),
        ({"rival": make_pipeline(FunctionTransformer(np.log), SVC())}, "NaN"),
        ({"scoring": lambda model, X, y: np.nan}, "score is nan"),
        ({"favoured": SVC}, r"instance: SVC\(\)"),
        ({"favoured": LinearRegression()}, "Give a scikit-learn classifier"),
        ({"rival": "svm"}, "Give a scikit-learn classifier"),
        ({"rival": []}, "empty"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": accuracy_score}, "make_scorer"),
        ({"n_samples": 9}, "too few for 5 folds"),
        ({"balance": (0.05, 0.5)}, "too few for 5 folds"),
        ({"n_samples": (50, 40)}, "smaller first"),
        ({"n_features": 0}, "n_features is 0"),
        ({"n_classes": 1}, "n_classes is 1"),
        ({"bounds": 3}, "low below high"),
        ({"generations": -1}, "generations is -1"),
        ({"redraw_folds": "no"}, "True or False"),
        ({"recombination": 0.5, "parents": 1}, "two parents"),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_bad_arguments_name_the_cause(settings, message):
    with pytest.raises(RocfrontError, match=message):
        quick(**settings)
