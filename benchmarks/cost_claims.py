"""Time what the complexity claims of Lévesque et al. are about, and write data/timings.csv.

    python benchmarks/cost_claims.py

The report fits an exponent to these times. They are committed, so that its tables stay identical
from run to run. Each replicate has its own generated data, and each time is CPU time on one thread.
"""

import time
from functools import partial

import numpy as np
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from rocfront import evolve_pool
from rocfront.escaping import csv_text
from rocfront.files import write_file
from rocfront.ibc.algorithm import ibc
from rocfront.study.home import TIMINGS

REPLICATES = 8
ROWS, MEMBERS, THRESHOLDS = (500, 1000, 2000, 4000), (125, 250, 500, 1000), (25, 50, 100, 200)


def generated(rows, rng):
    y = rng.random(rows) < 0.45
    return rng.normal(size=(rows, 14)) + 0.5 * y[:, None], y


def pool_of(X, y, members, generations):
    unbounded = {"max_rows": None, "max_bins": None}
    return evolve_pool(X, y, "tree", members, generations, random_state=0, **unbounded)


def method(X, y):
    ibc(pool_of(X, y, 200, 10).scores(X), y)


def predict(pool, forest, X):
    forest.responses(pool.scores(X), forest.vertices)


def workloads(rng):
    """Yield the name of the work, its size, and a function that does it."""
    for rows in ROWS:
        X, y = generated(rows, rng)
        yield "method_rows", rows, partial(method, X, y)
        yield "svm_rows", rows, partial(SVC().fit, X, y)
    X, y = generated(550, rng)
    for members in MEMBERS:
        pool = pool_of(X, y, members, 5)
        scores = pool.scores(X)
        yield "ibc_members", members, partial(ibc, scores, y)
        yield "predict_members", members, partial(predict, pool, ibc(scores, y), np.tile(X, (4, 1)))
    for count in THRESHOLDS:
        yield "ibc_thresholds", count, partial(ibc, scores, y, thresholds=count)


def main():
    method(*generated(100, np.random.default_rng(0)))
    rows = []
    for replicate in range(REPLICATES):
        for work, size, function in workloads(np.random.default_rng(replicate)):
            started = time.process_time()
            function()
            rows.append((work, size, replicate, float(f"{time.process_time() - started:.3g}")))
    write_file(TIMINGS, csv_text(["work", "size", "replicate", "seconds"], sorted(rows)))
    print(f"Wrote {len(rows)} timings to {TIMINGS}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
