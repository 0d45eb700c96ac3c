"""The notice and the second process of a first fit."""

import sys

import numba
import numpy as np
import pytest
from numba.extending import is_jitted

import rocfront
from rocfront.cli.compiling import LATE_KERNELS, compiling_in_parallel


def uncached_kernel():
    def double(x):
        return x + x

    double.__module__ = "rocfront.example"
    return numba.njit(double)


def test_a_log_is_told_once_and_only_if_there_is_something_to_compile(capsys):
    double = uncached_kernel()
    with compiling_in_parallel("rule"):
        assert (double(1), double(0.5)) == (2, 1.0)
    assert capsys.readouterr().err.count("compiling") == 1
    with compiling_in_parallel("rule"):
        assert double(2) == 4
    assert capsys.readouterr().err == ""


def loaded_signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("rocfront.")]
    kernels = [value for module in modules for value in vars(module).values() if is_jitted(value)]
    return {(kernel, signature) for kernel in kernels for signature in kernel.signatures}


@pytest.mark.parametrize(
    ("model", "estimator"),
    [("rule", rocfront.BooleanRuleClassifier), ("ensemble", rocfront.ROCEnsembleClassifier)],
)
def test_the_second_process_compiles_only_what_the_model_needs(model, estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=200) > 0
    estimator(random_state=0).fit(X, y).contributions(X[:2])
    needed = loaded_signatures()
    LATE_KERNELS[model]()
    assert loaded_signatures() == needed
