"""Training rows are recognised among calibration rows, and chance duplicates are not."""

import io
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from estimator_cases import KINDS, donors, estimator
from saved_models import document_of, load_document

import rocfront
from rocfront import RocfrontError


@pytest.mark.parametrize("kind", KINDS)
def test_training_rows_are_refused_however_they_come_back(kind, tmp_path):
    (X, y), (new, new_y) = donors(kind), donors(kind, seed=1)
    fitted = estimator(kind, pos_label="donated").fit(X, y)
    rocfront.save(fitted, tmp_path / "model")
    shuffled = X.sample(frac=1, random_state=0)
    labels = y[shuffled.index]
    single = shuffled.astype(dict.fromkeys(X.select_dtypes("float64"), "float32"))
    text = pd.read_csv(io.StringIO(single.to_csv()))
    mixed = pd.concat([shuffled[:50], new[50:]]), pd.concat([labels[:50], new_y[50:]])
    for model in (fitted, rocfront.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        for rows in (shuffled, single, text[text.columns[::-1]]):
            with pytest.raises(RocfrontError, match="are the training rows"):
                model.operating_point(max_fpr=0.2, confidence=0.9, calibration=(rows, labels))
        for calibration in (mixed, (shuffled[:40], labels[:40])):
            with pytest.raises(RocfrontError, match="include training rows"):
                model.operating_point(max_fpr=0.2, calibration=calibration)
        point = model.operating_point(max_fpr=0.2, calibration=(new, new_y))
        assert point.evaluate(new, new_y).estimated_on == "calibration rows"
        assert not model.operating_point().evaluate(new, new_y).optimistic
        assert point.evaluate(*mixed).optimistic
        assert point.evaluate(shuffled, labels).estimated_on == "training rows"


def test_a_few_training_rows_get_a_warning():
    X, y = np.random.default_rng(0).normal(size=(4000, 2)), np.arange(4000) % 2
    model = rocfront.BooleanCombiner(max_steps=1).fit(X[:2000], y[:2000])
    with pytest.warns(UserWarning, match="A few of the calibration rows are training rows"):
        model.operating_point(calibration=(X[1960:], y[1960:]))


def cheap_fit(X, y):
    return rocfront.BooleanCombiner(2, max_steps=1, max_passes=1).fit(X, y)


def assert_taken_as_new(model, X, y):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*training rows")
        assert not model.operating_point(calibration=(X, y)).optimistic


def discrete(rng, rows, columns, skewed, prevalence=0.3):
    shape, y = (rows, columns), rng.random(rows) < prevalence
    X = rng.geometric(0.5, shape) if skewed else rng.integers(0, 4, shape)
    return X + 1.0 * (y & (rng.random(rows) < 0.5))[:, None], y


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("columns", [1, 3, 5, 7])
def test_duplicates_expected_by_chance_pass(columns, skewed):
    rng = np.random.default_rng(columns)
    for _ in range(5):
        X, y = discrete(rng, 1500, columns, skewed)
        first = np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1]
        model, deduplicated = cheap_fit(X, y), cheap_fit(X[first], y[first])
        for rows, prevalence in [(60, 0.3), (1500, 0.3), (1500, 0.8), (6000, 0.02)]:
            new = discrete(rng, rows, columns, skewed, prevalence)
            assert_taken_as_new(model, *new)
            assert_taken_as_new(deduplicated, *new)
        with pytest.raises(RocfrontError, match="are the training rows"):
            model.operating_point(calibration=(X[::-1], y[::-1]))
        if columns >= 5:
            with pytest.raises(RocfrontError, match="about 100% of them"):
                model.operating_point(calibration=(X[:700], y[:700]))


def test_one_class_that_comes_back_is_found():
    X, y = np.random.default_rng(0).normal(size=(4000, 2)), np.arange(4000) < 30
    new = np.r_[:30, 2000:4000]
    with pytest.raises(RocfrontError, match="in one class, about 100% of them"):
        cheap_fit(X[:2000], y[:2000]).operating_point(calibration=(X[new], y[new]))


def test_the_sketch_of_a_large_table_is_small_and_estimates_the_share():
    X, y = np.random.default_rng(0).normal(size=(120_000, 2)), np.arange(120_000) % 2 == 0
    document = document_of(cheap_fit(X[:100_000], y[:100_000]))
    assert len(json.dumps(document["training_sketch"])) < 22.5 * 1024
    model = load_document(document)
    assert_taken_as_new(model, X[100_000:], y[100_000:])
    with pytest.raises(RocfrontError, match=r"about 2\d% of them"):
        model.operating_point(calibration=(X[95_000:115_000], y[95_000:115_000]))


def test_the_hash_stays_that_of_saved_models():
    X = np.array([[0.1, np.nan], [-0.0, 1e300], [3, -2]])
    document = document_of(cheap_fit(X, [False, True, True]))
    assert document["training_sketch"]["total"] == "485c9c1b23371451"
