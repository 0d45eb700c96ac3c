"""The stages as plain functions, on generated data."""

import json

import numpy as np
import pytest
from running import TINY, read

from rocfront.ibc.chains import ChainForest
from rocfront.study.data.folds import numeric_fold
from rocfront.study.plan import Plan
from rocfront.study.runner.job import Job
from rocfront.study.stages import (
    combine,
    evaluate,
    evaluate_svm,
    evolve,
    hull,
    split,
    subspace,
    svm,
)
from rocfront.study.stages.stored import read_pool

ROWS = 150


def generated():
    rng = np.random.default_rng(0)
    y = rng.random(ROWS) < 0.4
    X = rng.normal(size=(ROWS, 4)) + y[:, None]
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


def fit_everything(folder, X, y):
    """Run every stage that fits something on fold 0, which tests the first third of the rows."""
    folder.mkdir()
    np.savez(folder / "data.npz", X=X, y=y, columns=json.dumps(dict.fromkeys("abcd")))
    rows = "".join(f"{row},{3 * row // ROWS}\n" for row in range(ROWS))
    (folder / "splits.csv").write_text(f"row,fold\n{rows}")
    plan = Plan(TINY, print)
    budgets, fusing = plan.settings("fpr_budgets"), plan.settings("fusion/{method}")
    evolution = plan.settings("seed", "folds", "evolution/{method}", "budgets/{method}")

    def run(stage, method, settings, output, **inputs):
        wildcards = {"dataset": "set", "repeat": "0", "method": method, "fold": "0"}
        inputs |= {"data": "data.npz", "splits": "splits.csv"}
        files = {name: [folder / path] for name, path in inputs.items()}
        job = Job(settings(wildcards), files, {output[0]: [folder / output[1]]}, wildcards)
        stage.run(job)
        return job

    for method, stage, settings in [
        ("L", evolve, evolution),
        ("GP", evolve, evolution),
        ("LRS", subspace, plan.settings("seed", "subspace/{method}")),
    ]:
        pool = f"{method}.pool"
        run(stage, method, settings, ("pools", pool))
        for name, fusion in [("hull", hull), ("ibc", combine)]:
            stored = f"{method}.{name}"
            run(fusion, method, fusing, ("ensembles", stored), pools=pool)
        fused = {name: f"{method}.{name}" for name in ("hull", "ibc")}
        run(evaluate, method, budgets, ("points", f"{method}.points"), pools=pool, **fused)
    run(svm, "SVM-P", plan.settings("seed", "svm/{method}"), ("machines", "svm"))
    return run(evaluate_svm, "SVM-P", budgets, ("points", "svm.points"), machines="svm")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages") / "plain"
    return folder, fit_everything(folder, *generated())


@pytest.mark.parametrize("changed", ["labels", "features"])
def test_the_test_rows_change_nothing_that_is_fitted(fitted, tmp_path, changed):
    X, y = generated()
    if changed == "labels":
        y[: ROWS // 3] ^= True
    else:
        X[: ROWS // 3] += 3
    fit_everything(tmp_path / "other", X, y)
    names = {path.name for path in fitted[0].iterdir()} - {"data.npz", "splits.csv"}
    same = {
        n for n in names if (fitted[0] / n).read_bytes() == (tmp_path / "other" / n).read_bytes()
    }
    assert same == {name for name in names if not name.endswith(".points")}
    assert len(same) == 10


@pytest.mark.parametrize("name", ["L.hull", "L.ibc", "GP.hull", "GP.ibc", "LRS.hull", "LRS.ibc"])
def test_a_stored_ensemble_gives_its_recorded_counts(fitted, name):
    folder, job = fitted
    _, pool = read_pool((folder / name).with_suffix(".pool"))
    ensemble = ChainForest.from_dict(read(folder / name)["ensembles"][0]["ensemble"])
    X, y, *_ = numeric_fold(job, 0)
    fp, tp = ensemble.counts(pool.scores(X), y, ensemble.stored)
    assert fp.tolist() == ensemble.fp[ensemble.stored].tolist()
    assert tp.tolist() == ensemble.tp[ensemble.stored].tolist()


def test_splits_are_stratified_and_differ_between_repeats(tmp_path):
    X, y = generated()
    np.savez(tmp_path / "data.npz", X=X, y=y)
    dealt = []
    for repeat in "010":
        files = {"data": [tmp_path / "data.npz"]}, {"splits": [tmp_path / "splits.csv"]}
        split.run(Job({"seed": 0, "folds": 5}, *files, {"dataset": "set", "repeat": repeat}))
        folds = np.loadtxt(tmp_path / "splits.csv", delimiter=",", skiprows=1, dtype=int)[:, 1]
        assert np.ptp(np.bincount(folds[y])) <= 1
        assert np.ptp(np.bincount(folds[~y])) <= 1
        dealt.append(folds.tolist())
    assert dealt[0] == dealt[2] != dealt[1]
