"""Kill the smoke study at random moments, and check that it always resumes to the same tables.

    python tests/support/kills.py [--kills 20] [--per-run 1] [--seed 0] [--reference FOLDER]

A run is killed `--per-run` times, resumed after each, and then left to finish.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from running import ROOT, command, environment, receipts, snakemake, tables

SMOKE = ["--configfile", ROOT / "config/smoke.yaml"]
WAYS = {
    "kill -9 of Snakemake, whose jobs live on": lambda pid: os.kill(pid, signal.SIGKILL),
    "kill -9 of everything": lambda pid: os.killpg(pid, signal.SIGKILL),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
}


def killed_run(folder, way, jobs, delay, arguments=SMOKE, config=None, cores=2):
    """Kill a run `delay` seconds after the study's `jobs`-th job. Return the finished jobs."""
    line = command(folder, "-p", *arguments, config=config, cores=cores)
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
        while run.poll() is None and len(receipts(folder)) < jobs:
            time.sleep(0.1)
        time.sleep(delay)
        with suppress(ProcessLookupError):
            WAYS[way](run.pid)
        assert run.wait(timeout=300) != 0, "the run ended before it was killed"
    output = (folder / "killed.log").read_text()
    started = dict(re.findall(r"Job (\d+):.*?/jobs/(\S+)/log\.txt", output, re.S))
    finished = {started[job] for job in re.findall(r"Finished jobid: (\d+)", output)}
    return {job: written for job, written in receipts(folder).items() if job in finished}


def check_resumed(folder, finished, expected, arguments=SMOKE, config=None, cores=2):
    snakemake(folder, *arguments, config=config, cores=cores)
    assert tables(folder) == expected
    assert finished.items() <= receipts(folder).items(), "a finished job ran again"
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
        snakemake(reference, *SMOKE)
        moments = range(len(receipts(reference)) - 3)
        for first in range(0, arguments.kills, arguments.per_run):
            folder, finished = Path(scratch, str(first)), {}
            count = min(arguments.per_run, arguments.kills - first)
            for kill, jobs in enumerate(sorted(rng.sample(moments, count)), first):
                way = list(WAYS)[kill % len(WAYS)]
                finished = killed_run(folder, way, jobs, rng.uniform(0, 2)) | finished
                print(f"{kill + 1}: {way}, after {len(receipts(folder))} jobs", flush=True)
            check_resumed(folder, finished, tables(reference))
            print(f"Resumed to identical tables, and kept {len(finished)} finished jobs.")


if __name__ == "__main__":
    main()
