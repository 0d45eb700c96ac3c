"""A researcher follows docs/study.md."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from extending import ADDED, write_example
from running import TINY, due, finished, read, rocfront, snakemake, tables
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from rocfront.ibc.chains import ChainForest

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("extending")]

SUMMARIES = {"gather_measures", "make_tables", "draw_figures", "report"}
ENVIRONMENTS = {f"record_environment/{name}" for name in ("core", "learn", "report")}
QUICK = {key: TINY[key] for key in ("repeats", "folds", "tree", "ibc")} | {"threshold_folds": 1}


def run(folder, config, *arguments):
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return rocfront(folder, "run", "--configfile", "study.yaml", *arguments)


def jobs(rules, method):
    return {f"{rule}/wdbc/{method}" for rule in rules.split()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The folder and the config, and the jobs that ran when the three methods were added."""
    folder = tmp_path_factory.mktemp("extending")
    config = write_example(folder) | QUICK
    run(folder, config | {"methods": config["methods"][:2]}, "results/mine/measures.json")
    before = finished(folder)
    run(folder, config)
    return folder, config, {job for job, at in finished(folder).items() if at != before.get(job)}


def test_added_methods_run_only_their_own_jobs(study):
    first_report = {"trace_fold/wdbc/GP", *ENVIRONMENTS}
    assert study[2] - first_report == SUMMARIES.union(
        jobs("fit_estimators evaluate_scores", "Extra"),
        jobs("fit_estimators evaluate_scores", "Means"),
        jobs("combine_pool evaluate_pool", "Short-IBC"),
    )


def test_they_are_in_every_table_and_figure_that_compares_methods(study):
    figures = {path.name: path.read_bytes() for path in study[0].glob("reports/mine/figures/*.svg")}
    made = tables(study[0]) | figures
    comparing = {
        name: text for name, text in made.items() if b"Logistic" in text and b"GP-IBC" in text
    }
    assert {"auc.csv", "held_out.csv", "headline.svg"} <= comparing.keys()
    assert [(n, m) for n, text in comparing.items() for m in ADDED if m.encode() not in text] == []


def test_the_users_class_gets_the_auc_that_it_has_outside_the_study(study):
    X, benign = load_breast_cancer(return_X_y=True)
    y, folds = benign == 0, pd.read_csv(study[0] / "results/mine/datasets/wdbc/repeat0/splits.csv")
    expected = []
    for test in (folds.fold.to_numpy() == fold for fold in (0, 1)):
        Z = StandardScaler().fit(X[~test]).transform(X)
        direction = Z[~test & y].mean(axis=0) - Z[~test & ~y].mean(axis=0)
        expected.append(roc_auc_score(y[test], Z[test] @ direction))
    auc = pd.read_csv(study[0] / "reports/mine/tables/auc.csv")
    found = auc.query("method == 'Means' and measure == 'auc'").value
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_variant_has_its_own_setting(study):
    def depths(folder):
        saved = read(study[0] / f"results/mine/datasets/wdbc/repeat0/{folder}/ibc.json")
        return max(ChainForest.from_dict(e["ensemble"]).depths().max() for e in saved["ensembles"])

    assert depths("Short-IBC") == 2 < depths("GP")


def test_editing_the_file_runs_its_method_again(study):
    folder, config, _ = study
    text = (file := folder / "my_models.py").read_text()
    file.write_text(text.replace("X @", "2 * X @"))
    try:
        assert (
            due(folder, config=config)
            == jobs("fit_estimators evaluate_scores", "Means") | SUMMARIES
        )
    finally:
        file.write_text(text)


def test_selecting_methods_fits_nothing(study):
    assert due(study[0], config=study[1] | {"only": "Means,Extra"}) == SUMMARIES


def test_a_run_that_fails_in_the_users_code_ends_with_its_line(study):
    folder, config, _ = study
    (folder / "bad.py").write_text("class Bad:\n  def fit(self, X, y): 1 / 0\n  predict = fit")
    target = "results/mine/datasets/wdbc/repeat0/Bad/scores.json"
    output = snakemake(folder, target, config=config | {"methods": "bad.py:Bad"}, fails=True)
    # Snakemake closes with a few lines of its own.
    assert output.partition("Complete log")[0].splitlines()[-2:] == [
        "rocfront: fit_estimators failed (dataset wdbc, method Bad, repeat 0, fold 0). "
        "ZeroDivisionError: division by zero (in bad.py, line 2)",
        "Its log is results/mine/jobs/fit_estimators/wdbc/Bad/log.txt.",
    ]


@pytest.mark.slow
def test_own_operators_and_a_fusion_run_only_their_own_jobs(study):
    folder = study[0]
    before = finished(folder)
    run(folder, yaml.safe_load((folder / "operators.yaml").read_text()) | QUICK)
    ran = {job for job, at in finished(folder).items() if at != before.get(job)}
    assert ran == SUMMARIES.union(
        jobs("evolve_pool combine_pool evaluate_pool", "Spea"),
        jobs("evolve_pool combine_pool evaluate_pool", "Small"),
        jobs("fuse_pool evaluate_fused", "Votes"),
    )


@pytest.mark.slow
def test_a_bundle_carries_the_file_and_can_be_rerun_without_the_original(study):
    folder, config, _ = study
    run(folder, config, "bundle", "--methods", "Means")
    with zipfile.ZipFile(folder / "reports/mine/bundle.zip") as bundle:
        assert bundle.read("code/1/my_models.py") == (folder / "my_models.py").read_bytes()
        assert b"code/1/my_models.py:MeanDifference" in bundle.read("config.yaml")
    (folder / "my_models.py").unlink()
    compared = rocfront(folder, "verify", "reports/mine/bundle.zip", "--rerun")
    assert re.search(r"\bauc\.csv +identical", compared)
