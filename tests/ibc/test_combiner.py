"""BooleanCombiner on detectors of every sort, and its exports."""

import copy
import sqlite3

import numpy as np
import pandas as pd
import pytest
from estimator_cases import donors, gaussians
from numpy.testing import assert_array_equal
from reference_ibc import reference_ibc
from saved_models import chains_of, document_of, load_document
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from rocfront import BooleanCombiner, RocfrontError


def draw(seed, rows, **options):
    return gaussians(np.random.default_rng(seed), rows, **options)


def area(model):
    return np.trapezoid(model.roc_.tpr, model.roc_.fpr)


def by_sql(point, frame):
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("rows", database, index=False)
        return [
            bool(fired)
            for (fired,) in database.execute(f"SELECT {point.to_sql('sqlite')} FROM rows")
        ]


def by_python(point, frame):
    space = {}
    exec(point.to_python(), space)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [bool(space["predict"](row)) for row in rows]


def test_a_number_of_thresholds_gives_the_papers_ibc():
    X, y = draw(0, 300)
    roc = BooleanCombiner(thresholds=100).fit(X, y).roc_
    expected = [(fp / (~y).sum(), tp / y.sum()) for fp, tp, *_ in reference_ibc(X, y).vertices]
    assert_array_equal(roc, expected)


def test_fusion_beats_each_detector_on_new_rows():
    model, (X, y) = BooleanCombiner().fit(*draw(0, 2000)), draw(1, 5000)
    best = max(max(auc := roc_auc_score(y, column), 1 - auc) for column in X.T)
    assert roc_auc_score(y, model.decision_function(X)) > best + 0.02


def test_predict_is_the_vertex_with_the_best_balanced_accuracy():
    X, y = draw(0, 300)
    model = BooleanCombiner().fit(X, y)
    best = (model.roc_.tpr + 1 - model.roc_.fpr).max() / 2
    assert balanced_accuracy_score(y, model.predict(X)) == pytest.approx(best)


def test_nested_rules_rank_rows_as_the_hull_does():
    X, y = draw(0, 300, shifts=[2.0])
    X = X.round().clip(-1, 3)
    model = BooleanCombiner(max_steps=1).fit(X, y)
    assert roc_auc_score(y, model.decision_function(X)) == pytest.approx(area(model))


def test_scale_does_not_matter():
    X, y = draw(0, 200)
    warped = np.column_stack([np.exp(X[:, 0]) * 1e200, X[:, 1] * 1e-200, X[:, 2] ** 3])
    plain, other = BooleanCombiner().fit(X, y), BooleanCombiner().fit(warped, y)
    assert_array_equal(plain.decision_function(X), other.decision_function(warped))


def test_crisp_and_inverted_detectors():
    X = pd.DataFrame({"alarm": [False, False, True, True], "cleared": [0, 1, 0, 1]})
    assert BooleanCombiner().fit(X, [0, 0, 1, 0]).predict(X).tolist() == [0, 0, 1, 0]


def test_no_vertex_lies_inside_a_tie():
    model = BooleanCombiner().fit([[9], [9], [5], [5]], [1, 0, 1, 0])
    assert model.roc_.to_numpy().tolist() == [[0, 0], [1, 1]]


def test_limited_chains_start_from_the_best_detectors():
    X, y = draw(0, 600, shifts=[0.2, 0.2, 0.2, 1.5, -1.5])
    model = BooleanCombiner(100, max_steps=2).fit(X, y)
    assert area(model) > area(BooleanCombiner(max_steps=2, order="given").fit(X, y))
    assert area(model) == area(BooleanCombiner(100, max_steps=2).fit(X[:, ::-1], y))
    assert max(map(len, chains_of(document_of(model)))) == 2


@pytest.mark.parametrize(("thresholds", "max_steps"), [(100, 2), (100, None), ("auto", None)])
def test_exports_decide_as_the_model_does(thresholds, max_steps):
    X, y = donors("combiner")
    X.loc[:9, "a b"], X.loc[10:19, "a b"] = np.inf, -np.inf
    model = BooleanCombiner(thresholds, max_steps=max_steps, pos_label="donated").fit(X, y)
    rows = pd.concat([X, donors("combiner", seed=1)[0]])
    points = [model.operating_point(max_fpr=limit) for limit in (0.05, 0.2, 0.5)]
    for point in [*points, model.operating_point(min_tpr=0), model.operating_point(max_fpr=1)]:
        fired = (point.predict(rows) == "donated").tolist()
        assert by_sql(point, rows) == by_python(point, rows) == fired
        assert point.to_text()


def test_a_threshold_is_exported_to_the_last_bit():
    X = pd.DataFrame({"s": [0.3, 0.1 + 0.2]})
    point = BooleanCombiner().fit(X, [0, 1]).operating_point()
    assert by_sql(point, X) == by_python(point, X) == [False, True]


def test_the_corners_export():
    X = pd.DataFrame({"s": [1.0, 1.0]})
    model = BooleanCombiner().fit(X, [0, 1])
    for fired, point in enumerate(model.operating_point(cost_fn=cost) for cost in (0.5, 2)):
        assert by_sql(point, X) == by_python(point, X) == [fired, fired]


def test_text_is_no_score():
    with pytest.raises(RocfrontError, match="'town' of X has 'A' in row 0, but must hold numbers"):
        BooleanCombiner().fit(pd.DataFrame({"town": ["A", "B"]}), [0, 1])


@pytest.mark.parametrize(
    "parameters",
    [
        {"thresholds": 1},
        {"thresholds": "all"},
        {"max_steps": 0},
        {"max_passes": 0},
        {"tolerance": -1},
        {"order": "bets"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(RocfrontError, match=f"{next(iter(parameters))} is"):
        BooleanCombiner(**parameters).fit([[0], [1]], [0, 1])


@pytest.fixture(scope="module")
def intact():
    document = document_of(BooleanCombiner(100).fit(*draw(7, 150, shifts=[0.6, 0.6])))
    assert document_of(load_document(document)) == document
    return document


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.pop("nodes"),
        lambda data: data.update(nodes=[3]),
        lambda data: data.update(negatives=0),
        lambda data: data.update(vertices=[]),
        lambda data: data.update(vertices=[0, 10**6, 1]),
        lambda data: data.update(vertices=[0, *data["vertices"][-2:0:-1], 1]),
        lambda data: data.update(stored=[0, 1]),
        lambda data: data.update(history="high"),
        lambda data: data["nodes"][0].update(parent=2),
        lambda data: data["nodes"][0].update(function="nand"),
        lambda data: data["nodes"][0].update(function="a or b"),
        lambda data: data["nodes"][0].update(member=-1),
        lambda data: data["nodes"][0].update(threshold="nan"),
        lambda data: data["nodes"][0].update(threshold=10**400),
        lambda data: data["nodes"][0].update(tp=10**6),
    ],
)
def test_damaged_chains_are_refused(intact, damage):
    document = copy.deepcopy(intact)
    damage(document["state"])
    with pytest.raises(RocfrontError, match="damaged"):
        load_document(document)
