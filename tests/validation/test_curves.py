"""The curves of the model card, against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics

from rocfront.roc.counts import Sample
from rocfront.validation.curves import calibration, precision_band, roc_bands


@pytest.fixture
def scored():
    rng = np.random.default_rng(0)
    probabilities = rng.beta(1, 3, 300)
    return rng.random(300) < probabilities, probabilities, rng.integers(0, 4, 300).astype(float)


def test_the_roc_curve_is_read_off_at_points_several_rows_apart(scored):
    y, scores, weights = scored
    (band,) = roc_bands(Sample(y, weights), [scores])
    fpr, tpr, _ = metrics.roc_curve(y, scores, sample_weight=weights)
    assert band.y == pytest.approx([tpr[fpr <= x + 1e-12].max() for x in band.x])
    assert (band.low <= band.y).all() and (band.y <= band.high).all()
    assert band.x[0] == 0 and band.x[-1] == 1 and (np.diff(band.x) > 0).all()
    assert len(band.x) < (~y).sum() / 3


def test_the_precision_is_that_of_the_highest_threshold_that_reaches_each_recall(scored):
    y, scores, weights = scored
    band = precision_band(Sample(y, weights), scores)
    kept = weights > 0
    precision, recall, _ = metrics.precision_recall_curve(
        y[kept], scores[kept], sample_weight=weights[kept]
    )
    assert band.y == pytest.approx([precision[recall >= x - 1e-12][-1] for x in band.x])
    assert len(band.x) <= y.sum() / 3


def test_calibration_bins_hold_enough_rows_and_add_up(scored):
    y, probabilities, _ = scored
    found = calibration(Sample(y), probabilities)
    assert min(found.rows) >= 20 and sum(found.rows) == len(y) and len(found.rows) > 3
    assert np.average(found.band.y, weights=found.rows) == pytest.approx(y.mean())
    assert np.average(found.band.x, weights=found.rows) == pytest.approx(probabilities.mean())
    assert found.brier == pytest.approx(metrics.brier_score_loss(y, probabilities))
    assert calibration(Sample(y[:25]), probabilities[:25]).rows == [25]
