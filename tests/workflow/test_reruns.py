"""Exactly which jobs each change causes. The workflow runs from a copy that the tests may edit."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest
from running import ROOT, TINY, receipts, snakemake, tables, write_pima_like

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("reruns")]

CONFIG = TINY | {"datasets": ["wdbc", "pima"], "pima_file": "pima.csv"}
SETS, POOLS = ["wdbc", "pima"], ["L", "GP", "LRS"]
PAGE = {"report"}
SUMMARY = {"make_tables", "draw_figures", *PAGE}
GATHER = {"estimate_hulls", *SUMMARY}


def jobs(rules, datasets=SETS, methods=POOLS, repeat=0):
    return {f"{r}/{d}/{repeat}/{m}" for r in rules.split() for d in datasets for m in methods}


def whole_repeat(datasets, repeat=0):
    return {f"split/{name}/{repeat}" for name in datasets}.union(
        jobs("take_hull combine_pool evaluate_ensembles", datasets, POOLS, repeat),
        jobs("evolve_pool", datasets, ["L", "GP"], repeat),
        jobs("fit_subspace_pool", datasets, ["LRS"], repeat),
        jobs("evolve_svms evaluate_svms", datasets, ["SVM-P"], repeat),
        jobs("fit_estimators evaluate_scores", datasets, ["estimators"], repeat),
        jobs("fit_baselines evaluate_scores", datasets, ["baselines"], repeat),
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


def planned(home, **changes):
    output = snakemake(home, "-n", "-p", config=CONFIG | changes, home=home)
    return set(re.findall(r"launch\.py results/tiny/jobs/(\S+)/ticket\.json", output))


def really_run(home, **changes):
    before = receipts(home)
    snakemake(home, config=CONFIG | changes, home=home)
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


def commented(content):
    return content + b"\n# An edit.\n"


def test_nothing_changed(home):
    assert planned(home) == set()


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
    # The study's Combiner is IBC too.
    estimators = jobs("fit_estimators evaluate_scores", methods=["estimators"])
    with edited(home / "src/rocfront/ibc/threshold_search.py", commented):
        assert planned(home) == AFTER_IBC | estimators


def test_code_that_no_stage_uses_edited(home):
    with edited(home / "src/rocfront/cli/fit.py", commented):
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


@pytest.mark.parametrize("damage", ["deleted", "replaced"])
def test_one_folds_output_is_rebuilt(home, damage):
    before, pool = tables(home), home / "results/tiny/datasets/wdbc/repeat0/L/fold1.pool.json"
    content = pool.read_bytes()
    pool.unlink()
    if damage == "replaced":
        shutil.copy2(pool.with_name("fold0.pool.json"), pool)
    linear = jobs("evolve_pool take_hull combine_pool evaluate_ensembles", ["wdbc"], ["L"])
    assert (really_run(home) if damage == "replaced" else planned(home)) == linear | GATHER
    pool.write_bytes(content) if damage == "deleted" else None
    assert (pool.read_bytes(), tables(home)) == (content, before)


def test_a_change_is_seen_without_snakemakes_records(home):
    shutil.rmtree(home / ".snakemake")
    assert planned(home, ibc={"thresholds": 9}) >= AFTER_IBC
    assert "estimate_hulls" in really_run(home, datasets=["wdbc"])
    assert b"pima" not in tables(home)["auc.csv"]
