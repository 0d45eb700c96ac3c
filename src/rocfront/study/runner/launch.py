"""The script that every rule's ``shell`` calls. It runs one stage, then writes the job's receipt.

Standard output is the job's log. A job that fails gives one message.
"""

import argparse
import gc
import importlib
import json
import os
import platform
import resource
import signal
import sys
import time
import traceback
from contextlib import AbstractContextManager, nullcontext, redirect_stderr
from importlib.machinery import ModuleSpec, PathFinder
from itertools import chain
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[2]


class _ThisPackage:
    """Finds rocfront by path. PYTHONPATH would also hand a conda job the packages beside it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_PACKAGE.parent)]) if name == "rocfront" else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", help="a module of rocfront.study.stages, or report.MODULE")
    # Linux limits each argument to 128 kB, which the files or settings of a large study exceed.
    for side in ("--input", "--output"):
        parser.add_argument(side, nargs="+", action="append", default=[], metavar=("NAME", "FILE"))
    for name in ("wildcards", "settings", "code", "data", "context"):
        parser.add_argument(f"--{name}", type=_json, default={}, help="JSON, or - to read it")
    given = parser.parse_args()

    from rocfront.documents import write_json
    from rocfront.errors import RocfrontError
    from rocfront.files import remove_partial
    from rocfront.study.runner.job import Job
    from rocfront.study.runner.locks import hold
    from rocfront.study.runner.receipts import checksums, stage_module

    inputs, outputs = (
        {name: [*map(Path, paths)] for name, *paths in side if paths}
        for side in (given.input, given.output)
    )
    (receipt,) = outputs.pop("receipt")
    job = Job(given.settings, inputs, outputs, given.wildcards, given.context)
    try:
        # The jobs of a killed run may outlive it. Wait for such an orphan, and write last.
        hold(receipt.with_name("lock"), wait=True)
        for output in chain(*outputs.values(), [receipt]):
            remove_partial(output)
        read = checksums(chain(*inputs.values()))
        with redirect_stderr(sys.stdout):
            costs = _run(stage_module(given.stage), job)
        params = {"settings": given.settings, "code": _as_run(given.code), "data": given.data}
        written = checksums(chain(*outputs.values()))
        write_json(receipt, {"params": params, "read": read, "written": written, **costs})
        print(f"Done in {costs['seconds']} s.")
    except Exception as error:
        traceback.print_exc(file=sys.stdout)
        place = job.wildcards | ({} if job.fold is None else {"fold": str(job.fold)})
        where = ", ".join(f"{name} {value}" for name, value in place.items())
        cause = error if isinstance(error, RocfrontError) else f"{type(error).__name__}: {error}"
        rule = receipt.parts[-2 - len(job.wildcards)]
        message = f"{rule} failed{where and f' ({where})'}. {cause}{_users_line(error)}"
        _report(f"{message}\nIts log is {receipt.with_name('log.txt')}.")
        return 1
    return 0


def _users_line(error: Exception) -> str:
    """Say where in the user's own code an error arose, if it did."""
    ours = (str(_PACKAGE), sys.prefix, sys.base_prefix, "<")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if (
            file.is_file()
            and not frame.filename.startswith(ours)
            and "site-packages" not in file.parts
        ):
            return f" (in {file.name}, line {frame.lineno})"
    return ""


def _report(message: str) -> None:
    """Leave a failure for the end of the run to print, where Snakemake's output cannot bury it."""
    try:
        with Path(os.environ["ROCFRONT_FAILURES"]).open("a") as failures:
            failures.write(f"\nrocfront: {message}\n")
    except (KeyError, OSError):
        print(f"\nrocfront: {message}\n", file=sys.stderr)


def _json(text: str) -> Any:
    return json.loads(sys.stdin.read() if text == "-" else text)


def _run(module: str, job: Any) -> dict[str, Any]:
    """Run a stage and return its costs. Loading and compiling kernels is not computing."""
    stage = importlib.import_module(module)
    gc.freeze()
    gc.enable()
    loading: list[float] = []
    compiling: list[float] = []
    started = time.perf_counter()
    with _timed("numba:compiler_lock", loading), _timed("numba:compile", compiling):
        stage.run(job)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(time.perf_counter() - started - sum(loading), 3),
        "compile_seconds": round(sum(compiling), 3),
        "cpu_seconds": round(time.process_time(), 3),
        "fit_seconds": job.fit_seconds,
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        "prefix": sys.prefix,
        "host": platform.node(),
        "simd": _simd_extensions(),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def _simd_extensions() -> list[str]:
    """Return the optional instruction sets that NumPy used, if the stage imported it."""
    if "numpy" not in sys.modules:
        return []
    return sys.modules["numpy"].show_config("dicts").get("SIMD Extensions", {}).get("found", [])


def _timed(event: str, seconds: list[float]) -> AbstractContextManager[Any]:
    if "numba" not in sys.modules:
        return nullcontext()
    from numba.core.event import install_timer

    return install_timer(event, seconds.append)


def _as_run(code: dict[str, str]) -> dict[str, str]:
    """Return the fingerprints, computed anew if a module was edited since Snakemake took them."""
    taken = float(os.environ.get("ROCFRONT_STARTED", "inf"))
    files = (getattr(m, "__file__", None) for n, m in sys.modules.items() if "rocfront" in n)
    if all(Path(file).stat().st_ctime < taken for file in files if file):
        return code
    from rocfront.study.runner.fingerprint import fingerprint

    return {module: fingerprint(module) for module in code}


if __name__ == "__main__":
    # Every job takes one core. One thread in BLAS also keeps sums in a fixed order.
    for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    # Imports make many objects and little garbage, so collecting among them only costs time.
    gc.disable()
    sys.meta_path.insert(0, _ThisPackage())
    # Ctrl-C ends a job at once. As an exception, it can surface as another error during an import.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = main()
    sys.stdout.flush()
    # Every file is closed. Tearing down numba and scikit-learn would take longer than some jobs.
    os._exit(status)
