"""Measure how time and peak memory grow with the table, and how long first calls take.

    python benchmarks/scale.py [--only growth | first-calls]

Each case runs in a process of its own, on one core, and times are CPU seconds. The exit code is 1
if a case's time or memory grows more than `SLACK` times as fast as its input, or if the first
`rocfront fit` takes more than `FIRST_FIT_RATIO` times as long as a later one. That command uses two
cores, so its ratio is of wall times, and needs an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from measuring import detectors, duration, hardware, peak_megabytes, table, timed

import rocfront

USUAL = np.array([550, 14, 500])
# Multiples of the usual rows, columns and population.
SIZES = {
    "Usual": (1, 1, 1),
    "10 x rows": (10, 1, 1),
    "100 x rows": (100, 1, 1),
    "10 x columns": (1, 10, 1),
    "10 x population": (1, 1, 10),
}
# Sorting, comparing pairs and outgrowing the processor's cache all cost more than proportionally.
SLACK = 3
# Less memory than this is lost among the allocator's reserves.
LEAST_MEGABYTES = 10
GENERATIONS = 20
FIRST_FIT_RATIO = 2.5
FITS = ["ensemble", "ensemble --max-rules 50", "scorecard", "rule", "combiner"]


def evolution(kind, rows, columns, population):
    X, y = table(rows, columns)
    return partial(rocfront.evolve_pool, X, y, kind, population, GENERATIONS, 0)


def hull(rows, _, population):
    from rocfront.ibc.chains import pool_hull

    return partial(pool_hull, *detectors(rows, population))


def combination(rows, _, population):
    from rocfront.ibc.algorithm import ibc

    return partial(ibc, *detectors(rows, population))


def estimator(name, data, rows, columns, _):
    model = getattr(rocfront, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return partial(model.fit, *data(rows, columns))


# What prepares each job, and the size that does not apply to it.
JOBS = {
    "Linear generation": (partial(evolution, "linear"), None),
    "Tree generation": (partial(evolution, "tree"), None),
    "Pool hull": (hull, "10 x columns"),
    "IBC": (combination, "10 x columns"),
} | {
    name: (partial(estimator, name, data), "10 x population")
    for name, data in [
        ("BooleanCombiner", detectors),
        ("BooleanRuleClassifier", table),
        ("ROCEnsembleClassifier", table),
    ]
}


def measure(name, size):
    """Return the seconds, the peak megabytes, and how many of those the job and its data added."""
    warnings.filterwarnings("ignore", "Evolution uses")
    prepare, _ = JOBS[name]
    prepare(60, 9, 20)()
    before = peak_megabytes()
    seconds, _ = timed(prepare(*(USUAL * SIZES[size]).tolist()))
    peak = peak_megabytes()
    return seconds / (GENERATIONS if "generation" in name else 1), peak, peak - before


def in_subprocess(function, *arguments, **environment):
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    with (
        mock.patch.dict(os.environ, threads | environment),
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
        return process.submit(function, *arguments).result()


def growth():
    """Print the table, and return whether anything grows too fast."""
    print(f"\n| Job | {' | '.join(SIZES)} |\n{'|---' * (len(SIZES) + 1)}|")
    missed = False
    for name, (_, skipped) in JOBS.items():
        found = {size: in_subprocess(measure, name, size) for size in SIZES if size != skipped}
        usual_seconds, _, usual_added = found["Usual"]
        cells = dict.fromkeys(SIZES, "")
        for size, (seconds, peak, added) in found.items():
            grown = max(seconds / usual_seconds, added / max(usual_added, LEAST_MEGABYTES))
            too_fast = grown > SLACK * max(SIZES[size])
            cells[size] = f"{duration(seconds)}, {peak:.0f} MB{' MISSED' * too_fast}"
            missed |= too_fast
        print(f"| {name} | {' | '.join(cells.values())} |", flush=True)
    return missed


def fit_and_predict(name, X, y):
    getattr(rocfront, name)().fit(X, y).predict(X)


def evolve_briefly(kind, X, y):
    rocfront.evolve_pool(X, y, kind, 20, 5, 0).scores(X)


def evolve_data(*_):
    from sklearn.svm import SVC

    rocfront.evolve_dataset(SVC(), SVC(kernel="linear"), random_state=0, generations=1)


def read(X, y):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, np.column_stack([X, y]), fmt="%g", delimiter=",")
        rocfront.read_table(path)


FIRST_CALLS = {
    "evolve_pool, linear": partial(evolve_briefly, "linear"),
    "evolve_pool, tree": partial(evolve_briefly, "tree"),
    **{name: partial(fit_and_predict, name) for name in JOBS if name in rocfront.__all__},
    "complexity_measures": lambda X, y: rocfront.complexity_measures(X, y),
    "evolve_dataset": evolve_data,
    "read_table": read,
}


def first_call(name):
    warnings.simplefilter("ignore")
    return timed(FIRST_CALLS[name], *table(100, 9))[0]


def first_calls():
    """Print the time of a small call, imports included, with an empty and a filled kernel cache."""
    print("\n| Call | First ever | First of a later process |\n|---|---|---|")
    for name in FIRST_CALLS:
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (in_subprocess(first_call, name, NUMBA_CACHE_DIR=cache) for _ in range(2))
        print(f"| {name} | {cold:.1f} s | {warm:.1f} s |", flush=True)


def fit_command(folder, model):
    """Return the wall and CPU seconds of `rocfront fit`, whose table and cache are in `folder`."""
    flags = f"fit table.csv --target y --max-fpr 0.05 -o model.json --model {model}"
    command = [sys.executable, "-m", "rocfront", *flags.split()]
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    wall, after = time.perf_counter() - start, os.times()
    user = after.children_user - before.children_user
    return wall, user + after.children_system - before.children_system


def first_fits():
    """Print the times of a fit of 500 x 9, and return whether a first one is too slow."""
    print("\n| --model | First ever | Later | Ratio |\n|---|---|---|---|")
    X, y = table(500, 9)
    frame = pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y.astype(int))
    missed = False
    for model in FITS:
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(Path(folder, "table.csv"), index=False)
            first, later = fit_command(folder, model), fit_command(folder, model)
        ratio = first[0] / later[0]
        verdict = "" if ratio <= FIRST_FIT_RATIO else " MISSED"
        times = [f"{wall:.1f} s ({cpu:.1f} s of CPU)" for wall, cpu in (first, later)]
        print(f"| {model} | {' | '.join(times)} | {ratio:.2f}{verdict} |", flush=True)
        missed |= ratio > FIRST_FIT_RATIO
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["growth", "first-calls"])
    only = parser.parse_args().only
    print(hardware())
    missed = only != "first-calls" and growth()
    if only != "growth":
        missed |= first_fits()
        first_calls()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
