"""What every script of the workflow does first, and how a job's failure reaches the terminal."""

import atexit
import gc
import os
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rocfront.errors import RocfrontError
from rocfront.files import remove_partial

ANNOUNCED = "ROCFRONT_FAILURES_ANNOUNCED"
"""Set in the environment if the run ends with its `failures`, which a module's cannot."""

_FAILURE = "rocfront: "
_current_fold: dict[str, int] = {}


def start_job(snakemake: Any) -> None:
    """Send all output to the rule's log, and end the log with one message if the job fails."""
    log = os.open(snakemake.log[0], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    terminal = os.dup(sys.stderr.fileno())
    os.dup2(log, sys.stdout.fileno())
    os.dup2(log, sys.stderr.fileno())

    def report_failure(_: object, error: BaseException, __: object) -> None:
        sys.stdout.flush()
        traceback.print_exception(error)
        if isinstance(error, KeyboardInterrupt):
            return
        message = f"{_FAILURE}{snakemake.rule} failed{_place(snakemake)}. {_cause(error)}"
        print(message)
        if ANNOUNCED not in os.environ:
            os.write(terminal, f"\n{message}\n\n".encode(errors="replace"))

    sys.excepthook = report_failure
    for output in snakemake.output:
        remove_partial(Path(output))

    # Imports make many objects and little garbage. Collecting among them at the start and at the
    # exit takes longer than a short job's work.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def start_fold(repeat: int, fold: int) -> None:
    """Remember the fold that the job works on, for the message if it fails."""
    _current_fold.update(repeat=repeat, fold=fold)


def failures(folder: Path, since: float) -> Iterator[str]:
    """Yield the message of each job with a log in `folder` that has failed `since` that time."""
    for log in sorted(folder.rglob("log.txt")):
        if log.stat().st_mtime < since:
            continue
        _, marker, message = log.read_text(errors="replace").rpartition(f"\n{_FAILURE}")
        if marker:
            yield f"{_FAILURE}{message}Its log is {log}."


class Stopwatch:
    """The CPU time of each fit, by its kind. Times stay out of the results, which must not vary."""

    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, kind: str = "fit") -> Iterator[None]:
        started = time.process_time()
        yield
        self.seconds[kind].append(round(time.process_time() - started, 4))


def _place(snakemake: Any) -> str:
    coordinates = dict(snakemake.wildcards.items()) | _current_fold
    listed = ", ".join(f"{name} {value}" for name, value in coordinates.items())
    return f" ({listed})" if listed else ""


def _cause(error: BaseException) -> str:
    """Word an error, with the last line of the user's own code that it passed through."""
    if isinstance(error, RocfrontError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"{error}. Install it, or run with --sdm conda if the method names an environment."
    cause = f"{type(error).__name__}: {error}"
    installed = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix)
    # The first frame is the script.
    for frame in reversed(traceback.extract_tb(error.__traceback__)[1:]):
        file = Path(frame.filename)
        is_installed = frame.filename.startswith(installed) or "site-packages" in file.parts
        if file.is_file() and not is_installed:
            return f"{cause} (in {file.name}, line {frame.lineno})"
    return cause
