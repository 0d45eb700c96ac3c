"""Time the default study from nothing, and say which rules take the time.

    python benchmarks/study.py [FOLDER] [--cores 2]

It runs in FOLDER, by default a temporary one, with an empty cache of kernels. A job's time includes
starting Python and compiling kernels. The exit code is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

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
        jobs = pd.concat(
            pd.read_csv(path, sep="\t", na_values="NA").assign(rule=path.relative_to(root).parts[0])
            for path in root.rglob("benchmark.tsv")
        )
    rules = jobs.groupby("rule").agg(
        jobs=("s", "size"), seconds=("s", "sum"), peak_mb=("max_rss", "max")
    )
    print(rules.sort_values("seconds", ascending=False).round(1).to_string())
    busy = jobs["s"].sum() / (arguments.cores * wall)
    print(f"{len(jobs)} jobs take {jobs['s'].sum():.0f} s, which is {busy:.0%} of the cores' time.")
    largest = jobs["max_rss"].max()
    targets = [
        (f"Wall time {wall / 60:.1f} min (at most 10)", wall <= 600),
        (f"Largest job {largest:.0f} MB (at most 1,000)", largest <= 1000),
    ]
    for title, met in targets:
        print(f"{title}: {'met' if met else 'MISSED'}")
    return not all(met for _, met in targets)


if __name__ == "__main__":
    sys.exit(main())
