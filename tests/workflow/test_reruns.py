"""Exactly which jobs each change causes. The workflow runs from a copy that the tests may edit."""

import ast
import os
import re
import shutil
from contextlib import ExitStack, contextmanager, suppress

import pandas as pd
import pytest
from running import ROOT, TINY, due, finished, snakemake, tables, write_pima_like

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("reruns")]

CONFIG = TINY | {"datasets": ["wdbc", "pima"], "pima_file": "pima.csv"}
SETS, POOLS = ["wdbc", "pima"], ["L", "GP", "LRS"]
PAGE = {"report"}
SUMMARY = {"make_tables", "draw_figures", *PAGE}
GATHER = {"gather_measures", *SUMMARY}


def jobs(rules, datasets=SETS, methods=POOLS):
    return {f"{r}/{d}/{m}" for r in rules.split() for d in datasets for m in methods}


def from_the_split(datasets):
    return {f"split/{name}" for name in datasets}.union(
        jobs("combine_pool evaluate_pool", datasets, POOLS),
        jobs("evolve_pool", datasets, ["L", "GP"]),
        jobs("fit_subspace_pool", datasets, ["LRS"]),
        jobs("evolve_svms evaluate_scores", datasets, ["SVM-P"]),
        jobs("fit_estimators evaluate_scores", datasets, ["Rule", "Logistic"]),
    )


TRACES = jobs("trace_fold", methods=["GP"])
AFTER_IBC = jobs("combine_pool evaluate_pool") | TRACES | {"illustrate_method"} | GATHER


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("src", "workflow", "profiles", "config", "envs", "data"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("downloads"))
    shutil.copy(ROOT / "Snakefile", folder)
    write_pima_like(folder / "pima.csv")
    snakemake(folder, config=CONFIG, home=folder)
    return folder


def planned(home, *arguments, **changes):
    return due(home, *arguments, config=CONFIG | changes, home=home)


def really_run(home, *arguments, **changes):
    before = finished(home)
    snakemake(home, *arguments, config=CONFIG | changes, home=home)
    return {job for job, written in finished(home).items() if written != before.get(job)}


@contextmanager
def edited(path, change):
    """Change a file and make it look old, as a restored backup would; then put it back."""
    original, status = path.read_bytes(), path.stat()
    path.write_bytes(change(original))
    os.utime(path, (1e9, 1e9))
    try:
        yield
    finally:
        path.write_bytes(original)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def with_code(content):
    return content + b"\nEDITED = True\n"


def snapshot(home):
    return {path: path.stat().st_mtime_ns for path in home.glob("re*/**/*")}


def test_a_users_copy_of_pima_fills_its_rows_of_the_papers_table(home):
    table = pd.read_csv(home / "reports/tiny/tables/table3.csv")
    assert table.dropna(subset="auc").Data.tolist() == ["WDBC", "WDBC", "Pima", "Pima"]


def test_nothing_changed(home):
    assert planned(home) == set()


def test_comments_and_docstrings_edited_everywhere(home):
    def reworded(content):
        lines = content.splitlines(keepends=True)
        with suppress(SyntaxError):  # Rules and the config are not Python.
            for node in ast.walk(ast.parse(content)):
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                    lines[node.lineno - 1] = lines[node.lineno - 1].replace(b'"""', b'"""New\n', 1)
        return b"# A comment.\n" + b"".join(lines).replace(b"Evolve linear", b"Breed linear")

    files = [
        *home.glob("src/**/*.py"),
        *home.glob("workflow/rules/*"),
        *home.glob("workflow/scripts/*.py"),
        home / "config/config.yaml",
    ]
    with ExitStack() as stack:
        for path in files:
            stack.enter_context(edited(path, reworded))
            path.touch()
        assert planned(home) == set()


@pytest.mark.parametrize("option", ["--dry-run", "--dag", "--summary"])
def test_looking_writes_nothing(home, option):
    (home / "new.csv").write_text("a,b\n" + "".join(f"{i % 5},{i % 2}\n" for i in range(40)))
    before, other = snapshot(home), {"seed": 5, "datasets": [*SETS, {"path": "new.csv"}]}
    assert "evolve_pool" in snakemake(home, option, config=CONFIG | other, home=home)
    assert snapshot(home) == before


def test_forcerun_runs_a_rule_and_all_that_follows(home):
    assert planned(home, "-R", "evaluate_pool") == jobs("evaluate_pool") | GATHER


def test_every_file_touched(home):
    files = [p for p in home.rglob("*") if p.is_file() and ".snakemake" not in p.parts]
    # The newest first, so that every input ends up newer than its outputs.
    for path in sorted(files, key=lambda path: -path.stat().st_mtime):
        path.touch()
    assert really_run(home) == set()


def test_a_template_edited(home):
    with edited(home / "src/rocfront/report/templates/style.css", lambda text: text + b"\n"):
        assert planned(home) == PAGE


def test_the_ibc_code_edited(home):
    with edited(home / "src/rocfront/ibc/threshold_search.py", with_code):
        assert planned(home) == AFTER_IBC


def test_the_code_of_one_estimator_edited(home):
    with edited(home / "src/rocfront/rule_search/classifier.py", with_code):
        assert planned(home) == jobs("fit_estimators evaluate_scores", methods=["Rule"]) | GATHER


def test_code_that_no_stage_uses_edited(home):
    with edited(home / "src/rocfront/cli/fit.py", with_code):
        assert planned(home) == set()


def test_the_ibc_threshold_count_changed(home):
    assert planned(home, ibc={"thresholds": 9}) == AFTER_IBC


def test_tree_settings_changed(home):
    trees = jobs("evolve_pool combine_pool evaluate_pool", methods=["GP"])
    assert planned(home, tree=TINY["tree"] | {"max_height": 3}) == trees | TRACES | GATHER


def test_one_data_set_added(home):
    (home / "more.csv").write_text("a,b\n" + "".join(f"{i % 7},{i % 2}\n" for i in range(40)))
    found = planned(home, datasets=[*SETS, {"path": "more.csv"}])
    assert {one for one in found if not re.search(r"\bmore\b", one)} == GATHER
    assert "results/tiny/datasets/more/repeat0/GP/points.json" in found


def test_one_data_file_changed(home):
    with edited(home / "pima.csv", lambda text: b"9" + text.lstrip(b"-")):
        assert (
            planned(home)
            == {"download/pima", "prepare_uci/pima", "trace_fold/pima/GP"}
            | from_the_split(["pima"])
            | GATHER
        )


def test_repeats_raised(home):
    old = {one for one in planned(home, repeats=2) if "/repeat1/" not in one}
    assert old == from_the_split(SETS) | TRACES | GATHER


def test_the_seed_changed(home):
    assert planned(home, seed=1) == from_the_split(SETS) | TRACES | GATHER


POOL = "results/tiny/datasets/wdbc/repeat0/L/fold1.pool.json"
LINEAR = jobs("evolve_pool combine_pool evaluate_pool", ["wdbc"], ["L"])


def test_a_deleted_file_is_rebuilt(home):
    (home / POOL).rename(home / "kept")
    assert planned(home) == LINEAR | GATHER
    (home / "kept").rename(home / POOL)


# The tests from here on leave their changes behind.


def test_touch_declares_the_jobs_up_to_date(home):
    before, script = tables(home), home / "workflow/scripts/evolve_svms.py"
    script.write_bytes(with_code(script.read_bytes()))
    assert planned(home) == jobs("evolve_svms evaluate_scores", SETS, ["SVM-P"]) | GATHER
    snakemake(home, "--touch", config=CONFIG, home=home)
    assert planned(home) == set()
    assert tables(home) == before


def test_a_stage_that_is_added_as_the_docs_say_gives_a_table(home):
    section = (ROOT / "docs/study.md").read_text().partition("## Add a stage")[2]
    rule, script = re.findall(r"(?s)```\w*\n(.*?)```", section)[:2]
    with (home / "workflow/rules/data.smk").open("a") as rules:
        rules.write(f"\n\n{rule}")
    (home / "workflow/scripts/count_folds.py").write_text(script)
    ran = really_run(home, "reports/tiny/tables/folds.csv")
    assert ran == {"count_folds/wdbc", "count_folds/pima", "collect_table/folds"}
    table = pd.read_csv(home / "reports/tiny/tables/folds.csv")
    assert table.groupby("dataset")["test_rows"].sum().to_dict() == {"wdbc": 569, "pima": 768}


def test_delete_all_output_leaves_only_logs_and_benchmarks(home):
    snakemake(home, "--delete-all-output", config=CONFIG, home=home)
    left = {path.name for path in home.glob("re*/**/*") if path.is_file()} - {"folds.csv"}
    assert left == {"log.txt", "benchmark.tsv"}
