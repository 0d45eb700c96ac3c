"""Time the default study from nothing, and say how much of it is computing.

    python benchmarks/study.py [FOLDER] [--cores 2]

It runs in FOLDER, by default a temporary one, with an empty cache of kernels. Computing is the time
inside the stages. Compiling, which happens once per machine, is shown apart. All other core time is
start-up and scheduling: Python, imports, loading kernels, Snakemake, and idle cores. The exit code
is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from rocfront.documents import read_json
from rocfront.study.home import snakemake_command


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        if (folder / "results/paper").exists():
            parser.error(
                f"{folder} holds results already, so the study would not start from nothing"
            )
        environment = os.environ | {"NUMBA_CACHE_DIR": scratch}
        if mirror := os.environ.get("ROCFRONT_DATA_MIRROR"):
            environment["ROCFRONT_DATA_MIRROR"] = str(Path(mirror).resolve())
        command = snakemake_command("--cores", str(arguments.cores), "--config", "strict=True")
        started = time.perf_counter()
        subprocess.run([*command, "--quiet", "rules"], cwd=folder, env=environment, check=True)
        wall = time.perf_counter() - started
        root = folder / "results/paper/jobs"
        jobs = pd.DataFrame(
            read_json(path) | {"rule": path.relative_to(root).parts[0]}
            for path in root.rglob("receipt.json")
        )
    rules = jobs.groupby("rule").agg(
        jobs=("seconds", "size"), computing_s=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    print(rules.sort_values("computing_s", ascending=False).round(1).to_string())
    computing, compiling = jobs[["seconds", "compile_seconds"]].sum()
    overhead = 1 - computing / (arguments.cores * wall - compiling)
    print(f"{len(jobs)} jobs compute for {computing:.0f} s, and compile for {compiling:.0f} s.")
    print(f"With compiling, start-up would be {1 - computing / (arguments.cores * wall):.1%}.")
    targets = [
        (f"Wall time {wall / 60:.1f} min (at most 10)", wall <= 600),
        (f"Start-up and scheduling {overhead:.1%} (under 25%)", overhead < 0.25),
        (f"Largest job {jobs['peak_mb'].max()} MB (at most 1,000)", jobs["peak_mb"].max() <= 1000),
    ]
    for title, met in targets:
        print(f"{title}: {'met' if met else 'MISSED'}")
    return not all(met for _, met in targets)


if __name__ == "__main__":
    sys.exit(main())
