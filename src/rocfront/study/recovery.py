"""Resuming after a killed run, for ``make study`` and ``rocfront run``.

A Snakemake that is killed leaves its folder locked, and its jobs may still be running.
"""

import os
import subprocess
import sys
from pathlib import Path

import psutil


def unlock_after_kill() -> None:
    """Unlock the current folder if the Snakemake that locked it is no longer running here."""
    state = Path.cwd() / ".snakemake"
    if not any(state.glob("locks/*")):
        return
    processes = [
        process
        for process in psutil.process_iter(["cwd", "cmdline", "open_files"])
        if process.info["cwd"] == str(Path.cwd())
    ]
    # A running Snakemake keeps its log open.
    open_files = [file.path for one in processes for file in one.info["open_files"] or ()]
    if any(Path(file).parent == (state / "log").resolve() for file in open_files):
        return

    jobs = [
        one for one in processes if ".snakemake/scripts/" in " ".join(one.info["cmdline"] or ())
    ]
    if jobs:
        print("rocfront: waiting for the jobs of a killed run to end.", file=sys.stderr)
        psutil.wait_procs(jobs)
    unlock = ["--unlock", "--snakefile", os.devnull, "--workflow-profile", "none"]
    subprocess.run([sys.executable, "-P", "-m", "snakemake", *unlock], capture_output=True)


if __name__ == "__main__":
    unlock_after_kill()
