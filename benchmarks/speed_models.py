"""IBC and the estimators beside their peers."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from measuring import Row, australian, detectors, median_time, peak_megabytes, table, timed
from reference_ibc import reference_ibc
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import rocfront
from rocfront.ibc.algorithm import ibc
from rocfront.roc import curves

HELD_OUT = 20_000


def combination():
    X, y = australian()
    scores = rocfront.evolve_pool(X, y, generations=100, random_state=0).scores(X)
    found = ibc(scores, y)
    ours = median_time(lambda: ibc(scores, y), 9)
    theirs, expected = timed(reference_ibc, scores, y, hull=curves.hull, count=count_packed)
    np.testing.assert_array_equal(
        found.responses(scores, found.vertices).T, [p.response for p in expected.vertices]
    )
    note = f"same {len(found.vertices)} vertices and predictions after {len(found.history)} passes"
    work = "IBC, 500 members, 100 thresholds"
    yield Row(work, "Algorithm 2 in vectorised NumPy", ours, theirs, faster=100, note=note)


def count_packed(fired):
    """Count each row's true values, several times faster than `sum` does."""
    return np.einsum("ij->i", np.bitwise_count(np.packbits(fired, axis=1)), dtype=np.int64)


def ensemble(rows, at_most, repeats):
    X, y = table(rows + HELD_OUT, 20)
    rocfront.ROCEnsembleClassifier(max_chains=5).fit(X[:4000], y[:4000])
    models = (
        rocfront.ROCEnsembleClassifier(random_state=0),
        RandomForestClassifier(300, random_state=0),
    )
    turns = [[timed(model.fit, X[:rows], y[:rows])[0] for model in models] for _ in range(repeats)]
    ours, theirs = (roc_auc_score(y[rows:], m.predict_proba(X[rows:])[:, 1]) for m in models)
    note = f"held-out AUC {ours:.4f}, the forest's {theirs:.4f}"
    if ours < theirs - 0.01:
        raise AssertionError(f"The ensemble is less accurate: {note}.")
    work, times = f"ROCEnsembleClassifier.fit, {rows:,} x 20", np.median(turns, axis=0)
    yield Row(work, "300-tree random forest", *times, at_most=at_most, note=note)


def ensemble_prediction():
    X, y = table(10_000 + HELD_OUT, 20)
    models = [
        kind(random_state=0).fit(X[:10_000], y[:10_000])
        for kind in (rocfront.ROCEnsembleClassifier, HistGradientBoostingClassifier)
    ]
    for rows in (X[10_000:], X[-1:]):
        with threadpool_limits(1):
            turns = [[timed(model.predict_proba, rows)[0] for model in models] for _ in range(9)]
        work = f"ROCEnsembleClassifier.predict_proba, {len(rows):,} x 20"
        yield Row(work, "HistGradientBoostingClassifier", *np.median(turns, axis=0), at_most=2)


def combiner():
    for max_steps in (None, 5):
        # A process of its own has a peak of its own.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            ours, theirs, peak = process.submit(_combine, max_steps).result()
        work = "BooleanCombiner.fit, 1,000,000 x 20" + f", max_steps={max_steps}" * bool(max_steps)
        note = f"peak {peak:.0f} MB of 1,000 allowed; predictions give the stated rates"
        peer = "Sorting the columns, in place"
        yield Row(work, peer, ours, theirs, at_most=30, note=note, within_memory=peak < 1000)


def _combine(max_steps):
    scores, y = detectors(1_000_000, 20)
    model = rocfront.BooleanCombiner(max_steps=max_steps).fit(scores[:500], y[:500])
    ours, _ = timed(model.fit, scores, y)
    peak = peak_megabytes()
    theirs = np.median([timed(scores.T.copy().sort)[0] for _ in range(3)])
    point = model.operating_point(max_fpr=0.05)
    fired = point.predict(scores)
    np.testing.assert_allclose(
        [fired[~y].mean(), fired[y].mean()], [point.fpr, point.tpr], atol=0.005
    )
    return ours, theirs, peak
