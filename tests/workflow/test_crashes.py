"""Interrupted runs, a full disk, two runs at once, and use as a module of another workflow."""

import fcntl
import re
import resource
import shutil
import subprocess

import pytest
from kills import WAYS, check_resumed, killed_run
from running import ROOT, TINY, command, environment, receipts, snakemake, tables

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("crashes")]
PARTIAL = TINY | {"datasets": ["wdbc", "heart"]}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The study as a module of another workflow, which is also the reference for the rest."""
    folder = tmp_path_factory.mktemp("outer")
    (folder / "Snakefile").write_text(
        f"module rocfront:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {PARTIAL!r}\n\n"
        "use rule * from rocfront as roc_*\n\n"
        "rule lines:\n    input: rules.roc_make_tables.output.auc, rules.roc_report.output.page\n"
        "    output: 'lines.txt'\n"
        "    default_target: True\n    shell: 'wc -l < {input[0]} > {output}'\n"
    )
    (folder / "src").symlink_to(ROOT / "src")
    (folder / "run.log").write_text(snakemake(folder, home=folder))
    return folder


def test_another_workflow_can_use_this_one_as_a_module(undisturbed):
    lines = tables(undisturbed)["auc.csv"].count(b"\n")
    assert int((undisturbed / "lines.txt").read_text()) == lines > 50
    assert "missing: Heart" in (undisturbed / "run.log").read_text()


def test_a_module_takes_the_lock(undisturbed):
    with (undisturbed / "results/tiny/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output = snakemake(undisturbed, "--nolock", "--forceall", home=undisturbed, fails=True)
    assert "Another run of the study 'tiny'" in output


def test_a_kill_during_a_change_of_settings_leaves_no_stale_result(undisturbed, tmp_path):
    # As after Ctrl-C: the job's outputs and metadata are gone, and what follows it is still there.
    shutil.copytree(undisturbed, tmp_path, symlinks=True, dirs_exist_ok=True)
    lost = ["results/tiny/datasets/wdbc/repeat0/GP/ibc.json"]
    lost += ["results/tiny/jobs/combine_pool/wdbc/0/GP/receipt.json"]
    snakemake(tmp_path, "--cleanup-metadata", *lost, home=tmp_path)
    for path in lost:
        (tmp_path / path).unlink()
    output = snakemake(tmp_path, "--dry-run", home=tmp_path)
    assert re.findall(r"Job \d+: (?:Combining|Testing) (\S+)", output) == ["GP", "GP"]


def test_one_core_resumes_after_a_full_disk_and_kills_to_the_results_of_two_cores(
    undisturbed, tmp_path
):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (130_000, 130_000))

    line = command(tmp_path, config=PARTIAL)
    full = subprocess.run(
        line,
        cwd=tmp_path,
        env=environment(),
        preexec_fn=little_room,
        capture_output=True,
        text=True,
    )
    assert full.returncode
    assert "rocfront: prepare failed (dataset wdbc). Cannot write results/tiny" in full.stderr
    assert "Traceback" not in full.stderr

    finished = receipts(tmp_path)
    for way, jobs in zip(WAYS, (5, 9, 13), strict=True):
        finished = killed_run(tmp_path, way, jobs, 0.3, [], PARTIAL, cores=1) | finished
    assert len(finished) >= 8
    check_resumed(tmp_path, finished, tables(undisturbed), [], PARTIAL, cores=1)
    pages = [(one / "reports/tiny/report.html").read_text() for one in (tmp_path, undisturbed)]
    first, second = (re.sub(r'(?s)<section class="timed">.*?</section>', "", p) for p in pages)
    assert first == second != pages[0]
    assert str(tmp_path) not in pages[0]


def test_a_second_run_is_turned_away(tmp_path):
    (tmp_path / "results/tiny").mkdir(parents=True)
    with (tmp_path / "results/tiny/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run of the study 'tiny'" in snakemake(tmp_path, config=TINY, fails=True)
    assert not receipts(tmp_path)


def test_a_failing_job_names_the_data_set_the_fold_and_the_cause(tmp_path):
    broken = tmp_path / "broken/deap"
    broken.mkdir(parents=True)
    (broken / "__init__.py").write_text("raise MemoryError('no room')")
    target = "results/tiny/datasets/wdbc/repeat0/GP/fold0.pool.json"
    path = f"{broken.parent}:{ROOT / 'src'}"
    output = snakemake(tmp_path, target, config=TINY, fails=True, PYTHONPATH=path)
    assert (
        "evolve_pool failed (dataset wdbc, repeat 0, method GP, fold 0). MemoryError: no room"
        in output
    )
