"""Exactly which jobs each change causes. The workflow runs from a copy that the tests may edit."""

import ast
import fcntl
import os
import re
import shlex
import shutil
from contextlib import ExitStack, contextmanager, suppress

import pandas as pd
import pytest
from running import (
    ROOT,
    TINY,
    environment,
    receipts,
    run_command,
    snakemake,
    tables,
    write_pima_like,
)

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("reruns")]

CONFIG = TINY | {"datasets": ["wdbc", "pima"], "pima_file": "pima.csv"}
SETS, POOLS = ["wdbc", "pima"], ["L", "GP", "LRS"]
PAGE = {"report"}
SUMMARY = {"make_tables", "draw_figures", *PAGE}
CHECK = {"check_results", *SUMMARY}
GATHER = {"estimate_hulls", *CHECK}


def jobs(rules, datasets=SETS, methods=POOLS, repeat=0):
    return {f"{r}/{d}/{repeat}/{m}" for r in rules.split() for d in datasets for m in methods}


def whole_repeat(datasets, repeat=0):
    return {f"split/{name}/{repeat}" for name in datasets}.union(
        jobs("take_hull combine_pool evaluate_ensembles", datasets, POOLS, repeat),
        jobs("evolve_pool", datasets, ["L", "GP"], repeat),
        jobs("fit_subspace_pool", datasets, ["LRS"], repeat),
        jobs("evolve_svms evaluate_svms", datasets, ["SVM-P"], repeat),
        jobs("fit_estimators evaluate_scores", datasets, ["Rule", "Logistic"], repeat),
    )


def whole_dataset(name):
    return {f"download/{name}", f"prepare/{name}", *whole_repeat([name])}


TRACES = jobs("trace_fold", methods=["GP"])
AFTER_IBC = jobs("combine_pool evaluate_ensembles") | TRACES | {"illustrate_method"} | GATHER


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
    output = snakemake(home, "-n", "-p", *arguments, config=CONFIG | changes, home=home)
    return set(re.findall(r">results/tiny/jobs/(\S+)/log\.txt", output))


def really_run(home, *arguments, **changes):
    before = receipts(home)
    snakemake(home, *arguments, config=CONFIG | changes, home=home)
    return {job for job, written in receipts(home).items() if written != before.get(job)}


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


def refused_then_mended(home, *arguments, **changes):
    """Return the refusal, and the jobs that the command in it runs."""
    before, page = receipts(home), (home / "reports/tiny/report.html").read_bytes()
    output = snakemake(home, *arguments, config=CONFIG | changes, home=home, fails=True)
    assert (home / "reports/tiny/report.html").read_bytes() == page
    mending = shlex.split(re.search(r"To compute them again, run:\n(.*)", output)[1])
    assert run_command(mending, home, environment(home))[0] == 0
    return output, {job for job, written in receipts(home).items() if written != before.get(job)}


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
        return b"# A comment.\n" + b"".join(lines).replace(b"Fuse the members", b"Join them")

    files = [*home.glob("src/**/*.py"), *home.glob("workflow/rules/*"), home / "config/config.yaml"]
    with ExitStack() as stack:
        for path in files:
            stack.enter_context(edited(path, reworded))
        assert planned(home) == set()


@pytest.mark.parametrize("option", ["--dry-run", "--dag", "--summary"])
def test_looking_writes_nothing_and_leaves_a_running_study_alone(home, option):
    (home / "new.csv").write_text("a,b\n" + "".join(f"{i % 5},{i % 2}\n" for i in range(40)))
    before, other = snapshot(home), {"seed": 5, "datasets": [*SETS, {"path": "new.csv"}]}
    with (home / "results/tiny/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "evolve_pool" in snakemake(home, option, config=CONFIG | other, home=home)
    assert snapshot(home) == before


def test_list_changes_names_the_outputs_whose_params_changed(home):
    def listed(**changes):
        output = snakemake(home, "--list-changes", "params", config=CONFIG | changes, home=home)
        return {line for line in output.splitlines() if re.match(r"re\w+/tiny/", line)}

    assert listed() == set()
    changed = listed(svm=TINY["svm"] | {"holdout": 0.4})
    assert "results/tiny/datasets/pima/repeat0/SVM-P/fold1.machines.json" in changed
    rules = {found[1] for path in changed if (found := re.search(r"/jobs/(\w+)", path))}
    assert rules == {"evolve_svms", "make_tables"}


def test_forcerun_runs_a_rule_and_all_that_follows(home):
    assert planned(home, "-R", "evaluate_svms") == jobs("evaluate_svms", SETS, ["SVM-P"]) | GATHER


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
    trees = jobs("evolve_pool take_hull combine_pool evaluate_ensembles", methods=["GP"])
    assert planned(home, tree=TINY["tree"] | {"max_height": 3}) == trees | TRACES | GATHER


def test_one_data_set_added(home):
    (home / "more.csv").write_text("a,b\n" + "".join(f"{i % 7},{i % 2}\n" for i in range(40)))
    assert planned(home, datasets=[*SETS, {"path": "more.csv"}]) == whole_dataset("more") | GATHER


def test_one_data_file_changed(home):
    with edited(home / "pima.csv", lambda text: b"9" + text.lstrip(b"-")):
        assert planned(home) == whole_dataset("pima") | {"trace_fold/pima/0/GP"} | GATHER


def test_repeats_raised(home):
    assert planned(home, repeats=2) == whole_repeat(SETS, repeat=1) | GATHER


def test_the_seed_changed(home):
    assert planned(home, seed=1) == whole_repeat(SETS) | TRACES | GATHER


POOL = "results/tiny/datasets/wdbc/repeat0/L/fold1.pool.json"
LINEAR = jobs("evolve_pool take_hull combine_pool evaluate_ensembles", ["wdbc"], ["L"])


def test_a_deleted_file_is_rebuilt(home):
    (home / POOL).rename(home / "kept")
    assert planned(home) == LINEAR | GATHER
    (home / "kept").rename(home / POOL)


def test_an_altered_table_is_rebuilt(home):
    with edited(home / "reports/tiny/tables/held_out.csv", lambda text: text + b"\n"):
        assert planned(home) == SUMMARY


def test_an_older_file_put_back_is_refused_with_the_command_that_mends_it(home):
    before, pool = tables(home), home / POOL
    content = pool.read_bytes()
    shutil.copy2(pool.with_name("fold0.pool.json"), pool)
    os.utime(pool, (1e9, 1e9))
    refusal, ran = refused_then_mended(home)
    assert f"{POOL} is not the file that it wrote" in refusal
    assert ran == LINEAR | GATHER
    assert (pool.read_bytes(), tables(home)) == (content, before)


# The tests from here on leave their changes behind.


def test_a_restored_report_is_made_again(home):
    old = {path: path.read_bytes() for path in home.glob("re*/tiny/**/report*/receipt.json")}
    page = home / "reports/tiny/report.html"
    old[page] = page.read_bytes()
    with (home / "src/rocfront/report/templates/style.css").open("a") as style:
        style.write("b { color: red; }\n")
    assert really_run(home) == PAGE
    for path, content in old.items():
        path.write_bytes(content)
    assert planned(home) == PAGE
    assert really_run(home) == PAGE


def test_touch_declares_the_jobs_up_to_date_and_the_report_says_so(home):
    page, before = home / "reports/tiny/report.html", tables(home)
    assert "--touch" not in page.read_text()
    stage = home / "src/rocfront/study/stages/svm.py"
    stage.write_bytes(with_code(stage.read_bytes()))
    snakemake(home, "--touch", "--until", "evolve_svms", config=CONFIG, home=home)
    assert re.search(r"--touch declared .*: evolve_svms\.", page.read_text())
    stage.write_bytes(with_code(stage.read_bytes()))
    snakemake(home, "--touch", config=CONFIG, home=home)
    assert planned(home) == set()
    assert tables(home) == before
    assert re.search(r"--touch declared .* evolve_svms", page.read_text())
    assert really_run(home, "-R", "report") == PAGE
    assert re.search(r"--touch declared .* evolve_svms", page.read_text())


def test_a_hidden_change_is_refused(home):
    changes = {"datasets": ["wdbc"], "subspace": {"members": 6}}
    refusal, ran = refused_then_mended(home, "--rerun-triggers", "mtime", **changes)
    assert "fit_subspace_pool/wdbc/0/LRS is stale: its settings changed (subspace/LRS)" in refusal
    rules = "fit_subspace_pool take_hull combine_pool evaluate_ensembles"
    assert ran == jobs(rules, ["wdbc"], ["LRS"]) | GATHER
    assert b"pima" not in tables(home)["auc.csv"]


def test_a_change_is_seen_without_snakemakes_metadata(home):
    shutil.rmtree(home / ".snakemake")
    # Without its checksums Snakemake goes by file times, which another test has shuffled.
    for path in home.glob("re*/**/*"):
        os.utime(path, (2e9, 2e9))
    settings = {"datasets": ["wdbc"], "subspace": {"members": 6}}
    assert planned(home, **settings) == set()
    svms = jobs("evolve_svms evaluate_svms", ["wdbc"], ["SVM-P"])
    assert planned(home, svm=TINY["svm"] | {"holdout": 0.4}, **settings) == svms | GATHER


def test_delete_all_output_leaves_only_logs_and_locks(home):
    snakemake(home, "--delete-all-output", config=CONFIG, home=home)
    left = {path.name for path in home.glob("re*/**/*") if path.is_file()}
    assert left == {"log.txt", "lock"}
