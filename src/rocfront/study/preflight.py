"""What is settled in the study's folder before a run starts.

``make study`` and ``rocfront run`` unlock it after a killed run, and the workflow protects the
user's own files from a new study that has the same name as their folder.
"""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from rocfront.errors import RocfrontError

_REPORT_MARK = b'<p class="kicker">rocfront report'


def refuse_foreign_files(results: str, outputs: list[str]) -> None:
    """Raise if one of a report's files exists, though the study has never run in this folder."""
    existing = [path for path in map(Path, outputs) if path.is_file()]
    pages = [path for path in existing if path.name == "report.html"]
    has_run = Path(results, "jobs").is_dir() or any(_REPORT_MARK in p.read_bytes() for p in pages)
    if existing and not has_run:
        raise RocfrontError(
            f"The study replaces {existing[0]}, and did not write it. Move that file, or give the "
            "study another `name`."
        )


def unlock_after_kill() -> None:
    """Unlock the current folder if the Snakemake that locked it is no longer running here.

    A Snakemake that is killed leaves its folder locked, and its jobs may still be running.
    """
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
