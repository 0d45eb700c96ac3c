"""Interrupted runs, a full disk, two runs at once, and a failing job."""

import re
import resource
import shutil
import subprocess
import time

import pytest
from kills import WAYS, check_resumed, killed_run
from running import ROOT, TINY, command, due, environment, finished, rocfront, snakemake, tables

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("crashes")]
PARTIAL = TINY | {"datasets": ["wdbc", "heart"]}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    snakemake(folder, config=PARTIAL)
    return folder


@pytest.mark.parametrize("target", ["all", "reports/tiny/tables/auc.csv"])
@pytest.mark.slow
def test_a_kill_during_a_change_of_settings_leaves_no_stale_result(undisturbed, tmp_path, target):
    # As after Ctrl-C: the job's outputs and metadata are gone, and what follows it is still there.
    shutil.copytree(undisturbed, tmp_path, symlinks=True, dirs_exist_ok=True)
    lost = [f"results/tiny/datasets/wdbc/repeat0/GP/{name}.json" for name in ("hull", "ibc")]
    lost += ["results/tiny/jobs/seconds/wdbc/GP/fusion.json"]
    snakemake(tmp_path, "--cleanup-metadata", *lost, config=PARTIAL)
    for path in lost:
        (tmp_path / path).unlink()
    changed = PARTIAL | {"estimators": {"max_steps": 2}}
    assert due(tmp_path, target, config=changed) >= {*lost, "evaluate_pool/wdbc/GP"}


@pytest.mark.slow
def test_one_core_resumes_after_a_full_disk_and_kills_to_the_results_of_two_cores(
    undisturbed, tmp_path
):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (130_000, 130_000))

    full = subprocess.run(
        command(tmp_path, config=PARTIAL),
        cwd=tmp_path,
        env=environment(),
        preexec_fn=little_room,
        capture_output=True,
        text=True,
    )
    assert full.returncode
    assert "rocfront: prepare_uci failed (dataset wdbc). Cannot write results/tiny" in full.stderr
    assert "Traceback" not in full.stderr

    kept = {}
    for way, jobs in zip(WAYS, (5, 9, 13), strict=True):
        kept = killed_run(tmp_path, way, jobs, 0.3, PARTIAL, cores=1) | kept
    assert len(kept) >= 8
    check_resumed(tmp_path, kept, tables(undisturbed), PARTIAL, cores=1)
    pages = [
        "".join(path.read_text() for path in sorted(one.glob("reports/tiny/*.html")))
        for one in (tmp_path, undisturbed)
    ]
    first, second = (re.sub(r'(?s)<section class="timed">.*?</section>', "", p) for p in pages)
    assert first == second != pages[0]
    assert str(tmp_path) not in pages[0]


def test_a_second_run_does_not_unlock_one_that_is_going_on(tmp_path):
    endless = TINY | {"linear": {"generations": 10**6}}
    target = "results/tiny/datasets/wdbc/repeat0/L/fold0.pool.json"
    line = command(tmp_path, target, config=endless)
    first = subprocess.Popen(line, cwd=tmp_path, env=environment(), start_new_session=True)
    try:
        while first.poll() is None and not finished(tmp_path):
            time.sleep(0.1)
        printed = rocfront(tmp_path, "run", target, "--configfile", "study.yaml", status=1)
    finally:
        WAYS["kill -9 of everything"](first.pid)
        first.wait()
    assert "Directory cannot be locked" in printed


def test_a_failing_job_names_the_data_set_the_method_and_the_cause(tmp_path):
    broken = tmp_path / "broken/deap"
    broken.mkdir(parents=True)
    (broken / "__init__.py").write_text("raise MemoryError('no room')")
    target = "results/tiny/datasets/wdbc/repeat0/GP/fold0.pool.json"
    path = f"{broken.parent}:{ROOT / 'src'}"
    output = snakemake(tmp_path, target, config=TINY, fails=True, PYTHONPATH=path)
    assert re.search(
        r"evolve_pool failed \(dataset wdbc, method GP.*\). MemoryError: no room", output
    )
