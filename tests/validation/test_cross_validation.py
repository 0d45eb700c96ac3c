"""Parallel cross-validation, against a sequential loop over the public interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import rocfront
from rocfront.core.request import Request
from rocfront.roc.counts import Sample
from rocfront.validation import cross_validation
from rocfront.validation.partitions import make_partitions

REQUEST = Request(0.1, None, None, None)


@pytest.mark.parametrize("cores", [1, 3])
def test_folds_equal_a_sequential_loop_on_any_number_of_cores(cores, monkeypatch):
    monkeypatch.setattr(cross_validation, "cpu_count", lambda: cores)
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    y = (X["a"] + rng.normal(size=200) > 0).to_numpy()
    model, parts = rocfront.BooleanRuleClassifier(2), make_partitions(y, None, 2, REQUEST, 0)
    fits = [cross_validation.PlannedFit(part, REQUEST, [Request(0.3)]) for part in parts]
    _, folds = cross_validation.cross_validate(model, X, y, Sample(y), fits)
    for (train, _, test), fold in zip(parts[1:], folds, strict=True):
        fitted = clone(model).fit(X.iloc[train], y[train])
        assert (fold.scores == fitted.decision_function(X.iloc[test])).all()
        for limit, alerts in ((0.1, fold.alerts), (0.3, *fold.alternatives)):
            assert (alerts == fitted.operating_point(max_fpr=limit).predict(X.iloc[test])).all()
