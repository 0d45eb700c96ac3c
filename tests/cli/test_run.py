"""`rocfront run` on a user's own table."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from running import TINY, environment, finished, rocfront, tables

from rocfront.cli.main import main

FILE = "it's {a} $(touch pwned) <b>.csv"
BUDGETS = {key: TINY[key] for key in ("folds", "linear", "tree", "subspace", "ibc", "svm")}
ARGUMENTS = [FILE, "--target", "=out come", "--positive", "<i>ill", "--group", "person"]
own_group = pytest.mark.xdist_group("own")


@pytest.mark.parametrize(
    ("line", "theirs", "cores", "configs"),
    [
        ("a.csv --target y -n", "-n", "all", [{"path": "a.csv", "target": "y"}]),
        ("-n a.csv -c4", "-n", "4", [{"path": "a.csv"}]),
        ("--sdm conda --cores 2", "--sdm conda", "2", []),
        ("--config seed=1 repeats=2 --configfile f", "--config seed=1 repeats=2", "all", ["f"]),
        ("a.csv bundle --target report", "bundle", "all", [{"path": "a.csv", "target": "report"}]),
        ("a.csv -R report --target=y", "-R report", "all", [{"path": "a.csv", "target": "y"}]),
        (
            "a.csv --target -1 --positive -1",
            "",
            "all",
            [{"path": "a.csv", "target": "-1", "positive": "-1"}],
        ),
        ("reports/a.csv --target y", "", "all", [{"path": "reports/a.csv", "target": "y"}]),
        ("-np a.csv all", "all -np", "all", [{"path": "a.csv"}]),
        ("-n -c2 -- make_tables", "make_tables -n", "2", []),
        ("--configfile a.yaml b.yaml", "", "all", ["a.yaml", "b.yaml"]),
        ("--configfile a.yaml results/a/b.json", "results/a/b.json", "all", ["a.yaml"]),
        ("reports/paper/tables/auc.csv", "reports/paper/tables/auc.csv", "all", []),
    ],
)
def test_snakemakes_arguments_are_passed_on(line, theirs, cores, configs, tmp_path, monkeypatch):
    def described(path):
        """Return the table of a config that the command wrote, or else the config's name."""
        if Path(path).parent.name != ".snakemake":
            return os.path.relpath(path)
        (dataset,) = yaml.safe_load(Path(path).read_text())["datasets"]
        return dataset | {"path": os.path.relpath(dataset["path"])}

    monkeypatch.chdir(tmp_path)
    for name in ("f", "a.yaml", "b.yaml"):
        Path(name).write_text("seed: 1")
    given = []
    monkeypatch.setitem(sys.modules, "snakemake.cli", SimpleNamespace(main=given.extend))
    assert main(["run", *line.split()]) == 0
    start, end = given.index("--workflow-profile") + 2, given.index("--cores")
    assert (given[start:end], given[end + 1]) == (theirs.split(), cores)
    assert list(map(described, given[end + 4 :])) == configs


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: " + "[" * 5000 + "]" * 5000, "nested over 50 levels"),
        ("methods: &itself [*itself]", "aliases expand"),
        (ALIASES, "aliases expand"),
        ("name: 2024-13-45", "Put it in quotes"),
        ("seed: a: b", "not valid YAML at line 1"),
        (None, "too large"),
    ],
    ids=["deep", "circular", "exponential", "date", "syntax", "endless"],
)
def test_an_unusable_config_file_gets_one_message(tmp_path, capsys, content, message):
    path = tmp_path / "config.yaml"
    if content is None:
        path.symlink_to("/dev/zero")
    else:
        path.write_text(content)
    assert main(["run", "--configfile", str(path)]) == 1
    assert message in capsys.readouterr().err


def rocfront_run(folder, *arguments, status=0):
    (folder / "quick.yaml").write_text(
        yaml.safe_dump(BUDGETS | {"name": "mine", "threshold_folds": 1})
    )
    return rocfront(folder, "run", "--configfile", "quick.yaml", *arguments, status=status)


@pytest.mark.workflow
def test_ctrl_c_exits_with_130_and_reports_no_error(tmp_path):
    (tmp_path / "slow.yaml").write_text(yaml.safe_dump(TINY | {"linear": {"generations": 10**6}}))
    target = "results/tiny/datasets/wdbc/repeat0/L/fold0.pool.json"
    run = subprocess.Popen(
        [sys.executable, "-m", "rocfront", "run", target, "--configfile", "slow.yaml"],
        cwd=tmp_path,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while run.poll() is None and not list(
        tmp_path.glob("results/tiny/jobs/evolve_pool/**/log.txt")
    ):
        time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)
    printed = run.communicate(timeout=120)[1]
    assert run.returncode == 130
    assert printed.splitlines()[-1] == "rocfront: interrupted"
    assert "Error" not in printed


def table():
    rng = np.random.default_rng(0)
    ill = rng.random(60).repeat(3) < 0.4
    return pd.DataFrame(
        {
            "person": np.arange(60).repeat(3),
            "<b>dose</b> {x}": np.where(rng.random(180) < 0.1, np.nan, rng.normal(2 * ill)),
            '=ward "a"': np.where(rng.random(180) < 0.2 + 0.6 * ill, "<u>$(x)", "=1+1"),
            "empty": np.nan,
            "=out come": np.where(ill, "<i>ill", "well"),
        }
    )


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "my {own} folder"
    folder.mkdir()
    rows = table().to_csv(index=False, sep=";", decimal=",")
    (folder / FILE).write_text(f"Confidential: Dr Roe's clinic\n\n{rows}")
    methods = "GP-IBC,LRS,Ensemble,Rule,Boosting"
    return folder, rocfront_run(folder, *ARGUMENTS, "--methods", methods)


@pytest.mark.workflow
@own_group
def test_the_report_is_about_the_users_table_and_its_text_stays_text(own):
    folder, printed = own
    page = "".join(path.read_text() for path in folder.glob("reports/mine/*.html"))
    assert "180 rows" in printed
    assert "Confidential" in printed
    assert "&lt;b&gt;dose&lt;/b&gt; {x}" in page
    assert not any(
        text in page
        for text in ["Confidential", "<b>dose", "<i>ill", "<u>", "Table 1", "Published"]
    )
    assert str(folder) not in page
    assert not list(folder.rglob("pwned"))
    written = tables(folder)
    assert "table1.csv" not in written
    assert b",'=out come" in written["data.csv"]
    auc = pd.read_csv(folder / "reports/mine/tables/auc.csv").query("measure == 'auc'")
    assert auc.groupby("method").value.mean()[["Ensemble", "Rule", "LRS", "Boosting"]].min() > 0.8


@pytest.mark.workflow
@own_group
def test_a_groups_rows_stay_in_one_fold(own):
    (path,) = own[0].glob("results/mine/datasets/*/repeat0/splits.csv")
    assert (pd.read_csv(path).fold.groupby(table().person).nunique() == 1).all()


@pytest.mark.workflow
@own_group
@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (0, ARGUMENTS[1:], "bad.csv"),
        (180, ["--target", "=outcome"], "Did you mean '=out come'?"),
        (12, ARGUMENTS[1:], "folds need at least"),
    ],
)
def test_a_bad_table_leaves_the_earlier_report_intact(own, rows, arguments, message):
    folder = own[0]
    (folder / "bad.csv").write_text(table()[:rows].to_csv(index=False) if rows else "")
    before = finished(folder), (folder / "reports/mine/report.html").read_bytes()
    printed = rocfront_run(folder, "bad.csv", *arguments, status=1)
    assert message in printed.splitlines()[-1]
    assert (finished(folder), (folder / "reports/mine/report.html").read_bytes()) == before


@pytest.mark.workflow
@own_group
def test_a_study_leaves_the_users_own_files_and_drops_its_outdated_tables(own):
    folder = own[0] / "reports/mine/tables"
    (folder / "notes.csv").write_text("a,b\n1,2\n")
    assert (folder / "pairs.csv").exists()
    rocfront_run(own[0], *ARGUMENTS, "--methods", "Rule", "--", "make_tables")
    assert (folder / "notes.csv").read_text() == "a,b\n1,2\n"
    assert not (folder / "pairs.csv").exists()


@pytest.mark.workflow
def test_a_first_run_replaces_no_file_and_ignores_another_workflows_config(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    for name in ("config/config.yaml", "reports/mine/report.html"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("samples: mine")
    printed = rocfront_run(tmp_path, "t.csv", *ARGUMENTS[1:], status=1)
    assert "did not write it" in printed.splitlines()[-1]
    assert (tmp_path / "reports/mine/report.html").read_text() == "samples: mine"


@pytest.mark.workflow
@pytest.mark.slow
def test_groups_reach_the_inner_splits_that_keep_a_budget(tmp_path):
    # The label is noise that each family shares, which ungrouped inner splits would learn.
    rng, family = np.random.default_rng(0), np.arange(150).repeat(5)
    X = rng.normal(size=(150, 8))[family] + rng.normal(0, 0.5, (750, 8))
    rows = pd.DataFrame(X).add_prefix("x").assign(family=family, y=(rng.random(150) < 0.4)[family])
    rows.to_csv(tmp_path / "t.csv", index=False)
    arguments = ["t.csv", "--target", "y", "--group", "family", "--methods", "Ensemble"]
    rocfront_run(tmp_path, *arguments, "--", "make_tables")
    counts = pd.read_csv(tmp_path / "reports/mine/tables/budget_counts.csv")
    spent = counts[counts.max_fpr == 0.05]
    assert spent.fp.sum() / spent.negatives.sum() < 0.12
