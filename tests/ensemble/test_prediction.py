"""The compiled model against plain NumPy."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_forest import plain_votes
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.exceptions import NotFittedError

import rocfront
from rocfront import ROCEnsembleClassifier
from rocfront.core.model import fitted_model
from rocfront.core.reasons import rescore_replacing
from rocfront.ensemble.discriminants import Discriminant, DiscriminantScorer
from rocfront.ensemble.forest import LEAF, Forest
from rocfront.ensemble.formulas import evaluate_all
from rocfront.ensemble.model import EnsembleModel, EnsemblePredictor
from rocfront.ensemble.weighted_rules import AdditiveRuleModel, RuleTables, Thresholds
from rocfront.trees.target_encoding import Cross


def plain_scores(members, matrix):
    """Return every member's score, in shape (rows, members)."""
    standardised = members.preprocessor.scaled(matrix)[0]
    return np.column_stack(
        [
            *members.preprocessor.unscaled(matrix),
            *(encoding.scores(matrix) for encoding in members.encodings),
            *members.discriminant_scores(matrix),
            *(pool.scores(standardised, chosen) for pool, chosen in members.trees),
            *(cross.scores(matrix) for cross in members.crosses),
            *evaluate_all(members.formulas, matrix),
        ]
    )


@pytest.fixture(scope="module")
def fitted():
    """A model with members of every family, random rules and trees on most, and some rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    X = X.assign(
        b=X["b"].mask(X["d"] > 1),
        town=pd.Categorical(rng.integers(12, size=300)),
        kind=pd.Categorical(rng.choice(["p", "q", None], 300)),
    )
    y = (X["a"] * X["c"] > 0).to_numpy()
    model = fitted_model(ROCEnsembleClassifier(max_chains=1, random_state=0).fit(X, y))
    matrix = model.encoding.columns.transform(X)
    members = model.predictor.members
    pool = rocfront.evolve_pool(
        members.preprocessor.scaled(matrix)[0], y, kind="tree", generations=1, random_state=0
    )
    levels = [np.arange(11.0), np.array([-np.inf, 0, 1])]
    cross = Cross([4, 5], levels, np.arange(0, 33, 2), rng.random(18))
    members = replace(members, trees=[(pool, np.arange(9))], crosses=[cross])
    scores = plain_scores(members, matrix)
    member = rng.choice(np.delete(np.arange(scores.shape[1]), np.s_[2::5]), 900)
    threshold = np.nan_to_num(scores[rng.integers(300, size=900), member]) + 1e-7
    splits = member, threshold, rng.random(900) < 0.5, rng.normal(size=900) / 9
    rules = AdditiveRuleModel(0.5, np.full(300, 3), *splits)
    nodes = np.where(np.tile([1, 0, 1, 0, 0], 40), rng.choice(member, 200), LEAF)
    cuts = np.nan_to_num(scores[rng.integers(300, size=80), nodes[nodes != LEAF]]) + 1e-7
    forest = Forest(np.full(40, 5), nodes, cuts, rng.integers(1001, size=120), 0.7)
    return replace(model, predictor=EnsemblePredictor(members, rules, forest)), matrix


def compiled_log_odds(rules, scores):
    tests = Thresholds(rules.member, rules.threshold)
    bins = tests.bins(scores.T.copy(), tests.members)
    return RuleTables(rules, tests.source, tests.cut).log_odds(bins)


def plain_log_odds(rules, scores):
    total, split = np.full(len(scores), rules.intercept), 0
    for length in rules.lengths:
        fires = True
        for s in range(split, split + length):
            fires &= (scores[:, rules.member[s]] >= rules.threshold[s]) == rules.at_least[s]
            total += rules.weight[s] * fires
        split += length
    return total


@pytest.mark.parametrize("rows", [1, 7, 300])
def test_tables_give_the_sum_over_prefixes_and_untabulated_rules_its_very_bits(rows):
    rng = np.random.default_rng(rows)
    lengths = np.append(rng.integers(0, 12, 300), 255)
    count, scores = lengths.sum(), rng.integers(700, size=(rows, 3)).astype(float)
    scores[rng.random(scores.shape) < 0.1] = np.nan
    # Each tested member has more thresholds than a byte can count.
    tests = 2 * rng.integers(2, size=count), rng.integers(700, size=count) * 1.0
    rules = AdditiveRuleModel(0.5, lengths, *tests, rng.random(count) < 0.5, rng.normal(size=count))
    expected = plain_log_odds(rules, scores)
    found, saved = compiled_log_odds(rules, scores), rules.to_dict()
    assert_allclose(found, expected, atol=1e-12)
    assert_array_equal(compiled_log_odds(AdditiveRuleModel.from_dict(saved, 3), scores), found)
    del saved["tabulated"]
    assert_array_equal(compiled_log_odds(AdditiveRuleModel.from_dict(saved, 3), scores), expected)


def test_discriminants_equal_their_definition():
    rng = np.random.default_rng(0)
    rows, centres = rng.normal(size=(2, 31, 200)), rng.normal(size=(2, 31, 9))
    centres[rng.random(centres.shape) < 0.3] = 0
    kinds = [(0, None), (1, None), (0, 0.01), (0, 0.04), (1, 0.16), (1, 0.03), (1, 50.0)]
    models = [Discriminant(s, g, rng.normal(size=9 if g else 31), 0.3) for s, g in kinds]
    expected = [
        (np.exp(-g * cdist(rows[s].T, centres[s].T, "sqeuclidean")) if g else rows[s].T) @ w + b
        for s, g, w, b in models
    ]
    assert_allclose(DiscriminantScorer(models, centres).scores(rows), expected, rtol=0, atol=1e-13)


def test_scalings_equal_their_definition(fitted):
    model, matrix = fitted
    standardised, ranked = model.predictor.members.preprocessor.scaled(2 * matrix)
    for feature, stats in enumerate(model.predictor.members.preprocessor.numeric):
        values = np.nan_to_num(2 * matrix[:, stats.column], nan=stats.median)
        assert_allclose(
            standardised[:, feature], ((values - stats.mean) / stats.deviation).clip(-4, 4)
        )
        assert_allclose(ranked[:, feature], np.interp(values, stats.knots, stats.ranks))


def test_a_formula_is_missing_where_it_is_not_finite():
    matrix = np.array([[6.0, 2], [1, 0], [np.nan, 1], [1e308, -1e308]])
    formulas = [1, ("-", 0, 1), ("/", 1, ("/", 0, 1)), ("*", ("+", 0, 1), 0)]
    nan = np.nan
    expected = [matrix[:, 1], [4, 1, nan, nan], [2 / 3, nan, nan, 1e308], [48, 1, nan, 0]]
    assert_array_equal(evaluate_all(formulas, matrix), expected)


def test_a_score_is_the_rules_and_trees_on_the_members_whatever_the_other_rows(fitted):
    model, matrix = fitted
    scores, members = model.scores(matrix), plain_scores(model.predictor.members, matrix)
    voted = 0.7 * logit(0.01 + 0.98 * plain_votes(model.predictor.forest, members)).round(6)
    assert_allclose(scores, plain_log_odds(model.predictor.rules, members) + voted, atol=1e-12)
    assert_array_equal(model.scores(np.tile(matrix, (4, 1))), np.tile(scores, 4))
    assert_array_equal([model.scores(row[None])[0] for row in matrix[:20]], scores[:20])


@pytest.mark.parametrize("rows", [1, 140])
def test_replacing_a_cell_equals_scoring_the_changed_row(fitted, rows):
    model, matrix = fitted
    pair = matrix[:rows], matrix[-rows:]
    assert_allclose(
        model.scores_replacing(*pair), rescore_replacing(model.scores, *pair), atol=1e-12
    )


def test_threads_all_read_the_permutation_importances(fitted):
    model, rng, expected = replace(fitted[0]), np.random.default_rng(0), []
    rows = model.predictor.members.probes
    for j in range(rows.shape[1]):
        permuted = rows.copy()
        permuted[:, j] = rng.permutation(rows[:, j])
        expected.append(
            np.abs(expit(fitted[0].scores(permuted)) - expit(fitted[0].scores(rows))).mean()
        )
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: model.importances, range(4)))
    assert_allclose(found, [expected] * 4)


def numbers_in(state, path=()):
    """Yield the path to the first float of each list or key of a saved state."""
    if isinstance(state, float):
        yield path
    elif isinstance(state, dict):
        for key, value in state.items():
            yield from numbers_in(value, (*path, key))
    elif isinstance(state, list):
        for index, value in list(enumerate(state))[:2]:
            yield from numbers_in(value, (*path, index))


def test_no_saved_number_may_be_nan(fitted):
    model = fitted[0]
    state = model.to_state()
    EnsembleModel.from_state(model.encoding, model.candidates, state)
    paths = list(numbers_in(state))
    assert {"mean", "means", "rates", "landmarks", "weight"} <= {key for p in paths for key in p}
    for *parents, key in paths:
        holder = reduce(getitem, parents, state)
        original, holder[key] = holder[key], "nan"
        with pytest.raises(ValueError):
            EnsembleModel.from_state(model.encoding, model.candidates, state)
        holder[key] = original


def test_importances_need_a_fit():
    assert not hasattr(ROCEnsembleClassifier(), "feature_importances_")
    with pytest.raises(NotFittedError):
        _ = ROCEnsembleClassifier().feature_importances_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-320, 1.7e308])
def test_a_fit_on_extreme_values_can_be_saved(unit, tmp_path):
    values = np.random.default_rng(0).uniform(-1, 1, (120, 3))
    values[:, 1:] = np.sign(values[:, 1:])
    X, y = values * unit, (values[:, 1] == values[:, 2]) & (values[:, 0] > -0.5)
    model = ROCEnsembleClassifier(max_chains=20, random_state=0).fit(X, y)
    rocfront.save(model, tmp_path / "model.json")
    loaded = rocfront.load(tmp_path / "model.json")
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert loaded.score(X, y) > 0.9
