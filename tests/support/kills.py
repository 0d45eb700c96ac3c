"""Kill the smoke study at random moments, and check that it always resumes to the same tables.

    python tests/support/kills.py [--kills 20] [--per-run 1] [--seed 0] [--reference FOLDER]

A run is killed `--per-run` times, resumed after each, and then left to finish.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import yaml
from running import ROOT, environment, finished, rocfront, snakemake, tables

SMOKE = yaml.safe_load((ROOT / "config/smoke.yaml").read_text())
WAYS = {
    "kill -9 of Snakemake, whose jobs live on": lambda pid: os.kill(pid, signal.SIGKILL),
    "kill -9 of everything": lambda pid: os.killpg(pid, signal.SIGKILL),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
}


def arguments_of_run(folder, config, cores):
    folder.mkdir(exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return ["run", "--configfile", "study.yaml", "--cores", str(cores)]


def killed_run(folder, way, jobs, delay, config=SMOKE, cores=2):
    """Kill a run `delay` seconds after the study's `jobs`-th job. Return the finished jobs."""
    line = [sys.executable, "-m", "rocfront", *arguments_of_run(folder, config, cores)]
    with (folder / "killed.log").open("w") as log:
        run = subprocess.Popen(
            line,
            cwd=folder,
            env=environment(),
            stdout=log,
            stderr=log,
            start_new_session=True,
            # A shell starts background commands with Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while run.poll() is None and len(finished(folder)) < jobs:
            time.sleep(0.1)
        time.sleep(delay)
        killed_at = time.time_ns()
        with suppress(ProcessLookupError):
            WAYS[way](run.pid)
        assert run.wait(timeout=300) != 0, "the run ended before it was killed"
    # A job writes its benchmark just before Snakemake records it as finished.
    return {job: at for job, at in finished(folder).items() if at < killed_at - 10**9}


def check_resumed(folder, kept, expected, config=SMOKE, cores=2):
    rocfront(folder, *arguments_of_run(folder, config, cores))
    assert tables(folder) == expected
    assert kept.items() <= finished(folder).items(), "a finished job ran again"
    assert not list(folder.glob("re*/**/.*.partial"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--per-run", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reference", type=Path, help="where the smoke study ran offline, whole")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        reference = arguments.reference or Path(scratch, "undisturbed")
        snakemake(reference, config=SMOKE)
        moments = range(len(finished(reference)) - 3)
        for first in range(0, arguments.kills, arguments.per_run):
            folder, kept = Path(scratch, str(first)), {}
            count = min(arguments.per_run, arguments.kills - first)
            for kill, jobs in enumerate(sorted(rng.sample(moments, count)), first):
                way = list(WAYS)[kill % len(WAYS)]
                kept = killed_run(folder, way, jobs, rng.uniform(0, 2)) | kept
                print(f"{kill + 1}: {way}, after {len(finished(folder))} jobs", flush=True)
            check_resumed(folder, kept, tables(reference))
            print(f"Resumed to identical tables, and kept {len(kept)} finished jobs.")


if __name__ == "__main__":
    main()
