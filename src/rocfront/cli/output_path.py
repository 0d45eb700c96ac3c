"""Checking that an output destroys nothing, and holding it back until it is complete."""

import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Literal

from rocfront.errors import RocfrontError
from rocfront.escaping import csv_text
from rocfront.files import atomic, expanded, is_stream

Kind = Literal["model", "model card", "table of predictions", "export"]

_SPOOL_BYTES = 2**26
_HEAD_BYTES = 2**20
# How each kind of output begins. An existing file is replaced only if it begins in the same way.
_BEGINNINGS: dict[Kind, tuple[str, ...]] = {
    "model": (r'\s*\{.*"format":\s*"rocfront\.(?!pool)',),
    "model card": (r'\s*<!doctype html>.*<p class="kicker">rocfront model card',),
    "table of predictions": (
        r'((?>"[^"]*"|[^"\n])*,)?prediction,(probability|score)(,reason_\d+)*\r?\n',
    ),
    "export": (
        # A rule on one line, as text or SQL.
        r"(?!\{|(?i:select|with|create) )[^\n]* (>=|<|=|is|in|IS|IN) [^\n]*\n\Z",
        r"(always|never)\n\Z",
        r"From the top, join each line|this sum of log-odds|the log-odds are the sum",
        r"(the total is the sum of )?the points of the lines that hold",
        r"(\(|CASE |COALESCE\(|NOT ).* (AND|OR|THEN|IS|IN) ",
        r'(import|from|def) .*?"""Return (whether the r|the log-odds|the total points)',
    ),
}


class _AbortWrite(Exception):
    """Aborts a trial write, so that its temporary file is removed."""


def check_output_path(path: str, *inputs: str, kind: Kind = "model", flag: str = "-o") -> None:
    """Raise a `RocfrontError` unless `path` can be written without the loss of anything.

    It may name a stream, a new or empty file, or an earlier output of this `kind` that is none of
    the `inputs`.
    """
    file = expanded(path)
    if not path or path.endswith("/") or file.is_dir():
        raise RocfrontError(f"Cannot write {path!r}: it names a folder. Give {flag} a file's name.")
    for source in map(expanded, inputs):
        if file.is_file() and source.exists() and file.samefile(source):
            raise RocfrontError(f"Writing {path} would replace an input. Give {flag} another name.")
    if is_stream(file):
        # A trial write could block.
        return
    if file.exists() and file.stat().st_size and not _is_earlier_output(file, kind):
        raise RocfrontError(
            f"{path} exists, and is no {kind} that rocfront wrote. Give {flag} another name, or "
            "delete that file first."
        )
    with suppress(_AbortWrite), atomic(path):
        raise _AbortWrite


@contextmanager
def staged_output(path: str | None) -> Iterator[IO[bytes]]:
    """Open a file whose content reaches `path` only if the block raises no exception.

    With None, the file is temporary, and can be read.
    """
    with _exit_on_termination():
        if path is not None and not is_stream(path):
            with atomic(path) as stream:
                yield stream
            return
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            yield spool
            if path is not None:
                spool.seek(0)
                with atomic(path) as stream:
                    shutil.copyfileobj(spool, stream)


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an ordinary exit, which removes temporary files."""

    def stop(number: int, _: object) -> None:
        # After a hang-up, the terminal may be gone.
        with suppress(OSError):
            os.write(2, f"rocfront: stopped by {signal.Signals(number).name}\n".encode())
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                # A signal that is ignored, as under nohup, stays so.
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        yield


def _is_earlier_output(file: Path, kind: Kind) -> bool:
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    if head.startswith("PAR1") and kind == "table of predictions":
        head = _parquet_header(file)
    return any(re.match(pattern, head, re.DOTALL) for pattern in _BEGINNINGS[kind])


def _parquet_header(file: Path) -> str:
    """Return a Parquet file's column names as a line of CSV, or nothing if it is damaged."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return csv_text(pq.read_schema(file).names, [])
    except (pa.ArrowException, OSError):
        return ""
