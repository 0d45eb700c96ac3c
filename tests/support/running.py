"""Running the workflow as a user does, in a folder of the test's own."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).resolve().parents[2]
TINY = {
    "name": "tiny",
    "repeats": 1,
    "folds": 2,
    "datasets": ["wdbc"],
    "methods": ["L", "L-IBC", "GP", "GP-IBC", "LRS", "LRS-IBC", "SVM-P", "Rule", "Logistic"],
    "linear": {"population": 7, "generations": 2},
    "tree": {"population": 10, "generations": 2},
    "subspace": {"members": 5},
    "ibc": {"thresholds": 8},
    "svm": {"population": 4, "generations": 1},
    "ablations": {"enabled": False},
    "sweeps": {"enabled": False},
    "readings": {"enabled": False},
    "control": {"enabled": False},
    "synthesis": {"enabled": False},
}


def environment(home=ROOT, **variables):
    """Offline and without a mirror, unless `variables` say otherwise."""
    inherited = {key: value for key, value in os.environ.items() if "ROCFRONT" not in key}
    if home != ROOT:
        # Every job in a copy of the source would compile it again.
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    chosen = {"ROCFRONT_OFFLINE": "1", "PYTHONPATH": home / "src", **variables}
    return inherited | {key: str(value) for key, value in chosen.items()}


def command(folder, *arguments, config=None, home=ROOT, cores=2):
    folder.mkdir(parents=True, exist_ok=True)
    line = [sys.executable, "-m", "snakemake", *arguments, "--cores", cores]
    if config is not None:
        (folder / "study.yaml").write_text(yaml.safe_dump(config))
        line += ["--configfile", "study.yaml"]
    return [str(part) for part in [*line, "--snakefile", home / "Snakefile"]]


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("snakemake_server.py")],
        env=environment(PYTHONPATH=""),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.communicate)
    return server


def run_command(line, folder, variables):
    """Return the exit code of ``python -m MODULE ...``, and all that it printed."""
    with tempfile.NamedTemporaryFile("r") as log:
        request = {"command": line, "folder": str(folder), "environment": variables}
        print(json.dumps(request | {"log": log.name}), file=_server().stdin, flush=True)
        code = int(_server().stdout.readline())
        printed = log.read()
    assert "Traceback" not in printed, printed[-6000:]
    return code, printed


def snakemake(folder, *arguments, config=None, home=ROOT, cores=2, fails=False, **variables):
    """Return what the run printed."""
    line = command(folder, *arguments, config=config, home=home, cores=cores)
    code, printed = run_command(line, folder, environment(home, **variables))
    assert bool(code) == fails, printed[-6000:]
    return printed


def rocfront(folder, *arguments, status=0):
    """Return what the command printed."""
    line = [sys.executable, "-m", "rocfront", *arguments]
    code, printed = run_command(line, folder, environment())
    assert code == status, printed[-6000:]
    return printed


def finished(folder):
    """Map each finished job, as rule/wildcards, to the time at which its benchmark was written."""
    return {
        path.parent.as_posix().rpartition("/jobs/")[2]: path.stat().st_mtime_ns
        for path in folder.glob("results/*/jobs/**/benchmark.tsv")
    }


def due(folder, *arguments, **options):
    """Return the jobs that a run would start, as rule/wildcards, or by output if they are new."""
    lines = snakemake(folder, "--summary", *arguments, **options).splitlines()
    rows = [line.split("\t") for line in lines if line.endswith("\tupdate pending")]
    return {
        log.rpartition("/jobs/")[2].removesuffix("/log.txt") if "/jobs/" in log else output
        for output, _, _, log, *_ in rows
    }


def tables(folder):
    found = {path.name: path.read_bytes() for path in folder.glob("reports/*/tables/*.csv")}
    assert "auc.csv" in found
    return found


def read(path):
    return json.loads(Path(path).read_text())


def write_pima_like(path, seed=0, positives=268):
    """Generated rows in the layout of the Pima file."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(768) < positives
    X = rng.normal(size=(768, 8)) + 0.5 * y[:, None]
    np.savetxt(path, np.column_stack([X, y]), fmt="%.4g", delimiter=",")
    return path
