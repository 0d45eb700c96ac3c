"""A user's own workflow, which loads ours from a git URL."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from running import ROOT, due, finished, snakemake

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("module")]

SNAKEFILE = """
rule all:
    input: "manuscript/best.txt", "manuscript/figure.svg", "reports/mine/tables/sizes.csv"

rule simulate:
    output: "data/simulated.csv"
    params: shift=config.get("shift", 1)
    shell: "{python} simulate.py {{params.shift}} {{output}}"

module rocfront:
    snakefile:
        gitfile({repository!r}, path="workflow/Snakefile", ref="main")
    config:
      {{
        "name": "mine",
        "folds": config.get("folds", 2),
        "datasets": [{{"path": "data/simulated.csv", "target": "ill"}}],
        "methods": ["LRS-IBC", "Logistic"],
        "subspace": {{"members": config.get("members", 5)}},
    }}

use rule * from rocfront as rocfront_*

rule best:
    input: "reports/mine/tables/ranking.csv"
    output: "manuscript/best.txt"
    shell: "cp {{input}} {{output}}"

rule figure:
    input: "reports/mine/figures/roc.svg", rules.rocfront_make_tables.output.auc
    output: "manuscript/figure.svg"
    shell: "cp {{input[0]}} {{output}}"

rule count_sizes:
    input: "results/mine/datasets/{{dataset}}/repeat0/splits.csv"
    output: "results/mine/datasets/{{dataset}}/sizes.csv"
    shell: "(echo rows; tail -n +2 {{input}} | wc -l) > {{output}}"
"""
SIMULATE = """
import random, sys
rng = random.Random(0)
with open(sys.argv[2], "w") as file:
    print("dose,age,ill", file=file)
    for ill in [0, 1] * 40:
        dose = rng.gauss(ill * float(sys.argv[1]), 1)
        print(f"{dose:.3f},{rng.gauss(50, 9):.3f},{ill}", file=file)
"""
DOWNSTREAM = {"manuscript/best.txt", "manuscript/figure.svg"}
SUMMARIES = {"gather_measures", "make_tables", "draw_figures"}
POOL = {f"{rule}/simulated/LRS" for rule in ("fit_subspace_pool", "combine_pool", "evaluate_pool")}
LOGISTIC = {"fit_estimators/simulated/Logistic", "evaluate_scores/simulated/Logistic"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    for name in ("workflow", "config"):
        shutil.copytree(ROOT / name, repository / name)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add the workflow"]):
        subprocess.run([*git, *command], cwd=repository, check=True, capture_output=True)
    folder = tmp_path_factory.mktemp("project")
    (folder / "src").symlink_to(ROOT / "src")
    (folder / "Snakefile").write_text(
        SNAKEFILE.format(repository=str(repository), python="python3")
    )
    (folder / "simulate.py").write_text(SIMULATE)
    snakemake(folder, home=folder)
    return folder


def planned(project, *settings):
    return due(project, *(["--config", *settings] if settings else []), home=project)


def test_the_users_rules_read_a_table_and_a_figure_of_their_own_data(project):
    ranking = pd.read_csv(project / "manuscript/best.txt")
    assert ranking["Method"].tolist() == ["LRS-IBC", "Logistic"]
    assert re.search(r">Logistic[^<]*</text>", (project / "manuscript/figure.svg").read_text())
    sizes = pd.read_csv(project / "reports/mine/tables/sizes.csv")
    assert sizes.to_dict("records") == [{"dataset": "simulated", "rows": 80}]
    assert planned(project) == set()


def test_a_changed_setting_reruns_exactly_what_it_requires(project):
    assert planned(project, "members=6") == POOL | SUMMARIES | DOWNSTREAM
    every_fit = {"split/simulated", *POOL, *LOGISTIC}
    added = {"results/mine/datasets/simulated/repeat0/LRS/fold2.pool.json"}
    sizes = {"results/mine/datasets/simulated/sizes.csv", "collect_table/sizes"}
    assert planned(project, "folds=3") == every_fit | added | sizes | SUMMARIES | DOWNSTREAM


def test_a_bad_target_is_named_in_the_terminal(project, tmp_path):
    (tmp_path / "src").symlink_to(ROOT / "src")
    shutil.copy(project / "simulate.py", tmp_path)
    (tmp_path / "Snakefile").write_text(
        (project / "Snakefile").read_text().replace('"ill"', '"il"')
    )
    printed = snakemake(tmp_path, "--until", "rocfront_prepare_table", home=tmp_path, fails=True)
    assert "(dataset simulated). simulated.csv: There is no column 'il'" in printed


@pytest.mark.slow
def test_a_change_in_the_users_rule_reaches_the_manuscript_in_one_run(project):
    before, jobs = (project / "manuscript/best.txt").read_text(), finished(project)
    snakemake(project, "--config", "shift=3", home=project)
    assert (project / "manuscript/best.txt").read_text() != before
    assert finished(project)["record_environment/core"] == jobs["record_environment/core"]
    assert planned(project, "shift=3") == set()
