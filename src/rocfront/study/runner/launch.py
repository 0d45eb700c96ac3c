"""The script that runs one job: ``launch.py TICKET KEY in.NAME=PATH out.NAME=PATH ...``.

It loads the package that it lies in by path. A job in a conda environment therefore gets this
code, and none of the other packages that are installed beside it.
"""

import gc
import importlib
import importlib.util
import os
import platform
import resource
import sys
import time
import traceback
from contextlib import AbstractContextManager, nullcontext, redirect_stderr, redirect_stdout
from itertools import chain
from pathlib import Path
from typing import Any

_CORE = {"numpy", "numba", "deap", "tqdm"}
_PACKAGE = Path(__file__).resolve().parents[2]


def main(ticket_path: str, key: str, *files: str) -> int:
    """Run the job, write its log and then its receipt, and return the exit code."""
    # Every job takes one core. One thread in BLAS also keeps sums in a fixed order.
    for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    # Imports make many objects and little garbage, so collecting among them only costs time.
    gc.disable()
    _load_package()
    from rocfront.errors import RocfrontError
    from rocfront.io.documents import read_json, write_json
    from rocfront.io.files import remove_partial, sha256
    from rocfront.study.runner.job import Job
    from rocfront.study.runner.locks import hold

    folder, ticket = Path(ticket_path).parent, read_json(ticket_path)
    job = Job(ticket["settings"], {}, {}, ticket["wildcards"], ticket["context"])
    for argument in files:
        role, _, path = argument.partition("=")
        side, _, name = role.partition(".")
        (job.inputs if side == "in" else job.outputs).setdefault(name, []).append(Path(path))

    def hashes(*groups: list[Path]) -> dict[str, str]:
        return {str(path): sha256(path) for paths in groups for path in paths}

    try:
        # The jobs of a killed run may outlive it. This one waits for its twin, then writes last.
        hold(folder / "lock", wait=True)
        for output in chain(*job.outputs.values(), [folder / "receipt.json"]):
            remove_partial(output)
        with (
            (folder / "log.txt").open("w", buffering=1) as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            try:
                if ticket["key"] != key:
                    raise RocfrontError("Another run changed this study's settings. Run again.")
                read = hashes(*job.inputs.values())
                if set(ticket["libraries"]) <= _CORE:
                    # numba would import SciPy's linear algebra, which no kernel uses.
                    sys.modules["scipy"] = None  # type: ignore[assignment]
                stage = importlib.import_module(ticket["module"])
                gc.freeze()
                gc.enable()
                loading: list[float] = []
                compiling: list[float] = []
                started = time.perf_counter()
                with _timed("numba:compiler_lock", loading), _timed("numba:compile", compiling):
                    stage.run(job)
            except Exception:
                traceback.print_exc()
                raise
            costs = _costs(time.perf_counter() - started - sum(loading), sum(compiling))
            print(f"Done in {costs['seconds']} s.")
        # Code that was edited after the ticket was issued leaves a receipt that matches no key.
        unedited = all(sha256(_PACKAGE / name) == was for name, was in ticket["code"].items())
        written = hashes(*job.outputs.values(), job.extra_outputs)
        receipt = {"key": key if unedited else None, "read": read, "written": written, **costs}
        write_json(folder / "receipt.json", receipt)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        place = job.wildcards | ({} if job.fold is None else {"fold": str(job.fold)})
        where = ", ".join(f"{name} {value}" for name, value in place.items())
        cause = (
            str(error) if isinstance(error, RocfrontError) else f"{type(error).__name__}: {error}"
        )
        print(
            f"\nrocfront: {ticket['rule']} failed{where and f' ({where})'}. {cause}\n",
            file=sys.stderr,
        )
        return 1
    return 0


def _load_package() -> None:
    spec = importlib.util.spec_from_file_location("rocfront", _PACKAGE / "__init__.py")
    assert spec and spec.loader
    sys.modules["rocfront"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["rocfront"])


def _timed(kind: str, seconds: list[float]) -> AbstractContextManager[Any]:
    """Time one of numba's events. Loading and compiling kernels does not count as computing."""
    if events := sys.modules.get("numba.core.event"):
        return events.install_timer(kind, seconds.append)
    return nullcontext()


def _costs(seconds: float, compiling: float) -> dict[str, Any]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(seconds, 3),
        "compile_seconds": round(compiling, 3),
        "cpu_seconds": round(time.process_time(), 3),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        "prefix": sys.prefix,
        "host": platform.node(),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


if __name__ == "__main__":
    code = main(*sys.argv[1:])
    sys.stderr.flush()
    # Every file is closed. Tearing down numba and scikit-learn would take longer than some jobs.
    os._exit(code)
