"""What the speed and scale benchmarks share: the clock, the data and the account of the machine."""

import os
import platform
import resource
import sys
from importlib.metadata import version
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parents[1]


class Row(NamedTuple):
    """CPU seconds of one piece of work and of its peer. The target is `faster` or `at_most`."""

    work: str
    peer: str
    ours: float
    theirs: float
    faster: float | None = None
    at_most: float | None = None
    note: str = ""
    within_memory: bool = True

    def met(self):
        if self.faster:
            return self.theirs >= self.faster * self.ours
        return self.ours <= self.at_most * self.theirs and self.within_memory


def timed(function, *arguments, **settings):
    """Return the CPU seconds of one call, and its result."""
    start = process_time()
    result = function(*arguments, **settings)
    return process_time() - start, result


def median_time(function, repeats):
    return float(np.median([timed(function)[0] for _ in range(repeats)]))


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def peak_megabytes():
    """Return the most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():
        # On Linux `ru_maxrss` starts from the parent's peak.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def table(rows, columns):
    """Draw noisy labels from linear terms, a product and a step. About 45% are positive."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    signal = X[:, :6] @ np.linspace(1, 0.2, 6) + X[:, 6] * X[:, 7] + 1.5 * (X[:, 8] > 0.5)
    return X, signal + rng.standard_normal(rows) > 0.7


def detectors(rows, columns):
    """Draw the scores of weak detectors that share part of their noise."""
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.45
    scores = rng.standard_normal((rows, columns))
    scores += (y + 0.7 * rng.standard_normal(rows))[:, None]
    return scores, y


def australian():
    """Return four fifths of Australian, the size of a training fold."""
    from rocfront.study.data.catalogue import catalogue
    from rocfront.study.data.uci import parse_uci

    entry = catalogue()["australian"]
    for folder in filter(None, [os.environ.get("ROCFRONT_DATA_MIRROR"), ROOT / "data/downloads"]):
        if (path := Path(folder, entry["file"])).is_file():
            X, y = parse_uci(path.read_bytes(), entry, str(path))
            training = np.arange(len(y)) % 5 > 0
            return X[training], y[training]
    sys.exit(f"{entry['file']} is missing. Run `make study`, or set ROCFRONT_DATA_MIRROR.")


def hardware():
    info, name = Path("/proc/cpuinfo"), platform.processor() or platform.machine()
    if info.exists() and "model name" in (text := info.read_text()):
        name = text.split("model name")[1].splitlines()[0].strip("\t :")
        name += " with AVX-512" * ("avx512f" in text)
    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "numba", "deap", "scikit-learn"))
    return f"One core of {name}; Python {platform.python_version()}, {libraries}"
