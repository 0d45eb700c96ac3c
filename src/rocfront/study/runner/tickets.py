"""Deciding, by content, whether a job has to run again.

Every job has two small files. Its *ticket* is an input: the stage, its slice of the config and
the fingerprint of its code, hashed into a key. Its *receipt* is an output, written last: that key
and the hash of every file that the job read or wrote. A job is current while its receipt matches
both the key and the files. If it does not, the ticket is written afresh, and any tool that looks
at its inputs then runs the job. This needs no state outside results/, and trusts no file's age.
"""

import hashlib
import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from rocfront.errors import RocfrontError
from rocfront.io.documents import read_json, write_json
from rocfront.io.files import sha256
from rocfront.study.home import PACKAGE
from rocfront.study.runner.fingerprint import fingerprint

P = ParamSpec("P")
R = TypeVar("R")
Wildcards = Mapping[str, str]
Slice = Callable[[Wildcards], dict[str, Any]]


def plainly(function: Callable[P, R]) -> Callable[P, R]:
    """Make bad input end the run with its message. Snakemake would wrap it in a traceback."""

    @wraps(function)
    def wrapped(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except RocfrontError as error:
            print(f"rocfront: {error}", file=sys.stderr)
            raise SystemExit(1) from None

    return wrapped


@dataclass
class Stage:
    """The ticket, receipt, log and command line of one rule's jobs."""

    rule: str
    module: Callable[[Wildcards], str]
    folder: str
    """Each job's own folder, with a `{wildcard}` for each coordinate."""
    settings: Slice
    python: str
    writes: bool
    """False in the process that starts one job on a cluster node, which only reads tickets."""
    context: Slice = lambda _: {}
    retry: Callable[[Wildcards], bool] = lambda _: False
    """Says that a current job should run all the same."""
    _keys: dict[Path, str] = field(default_factory=dict)

    @property
    def receipt(self) -> str:
        return f"{self.folder}/receipt.json"

    @property
    def log(self) -> str:
        return f"{self.folder}/log.txt"

    def ticket(self, wildcards: Wildcards) -> str:
        """Bring a job's ticket up to date, and return its path."""
        values = dict(wildcards.items())
        path = Path(self.folder.format_map(values)) / "ticket.json"
        if path not in self._keys:
            self._keys[path] = self._issue(path, values) if self.writes else read_json(path)["key"]
        return str(path)

    def command(self, wildcards: Wildcards, input: Any, output: Any) -> str:
        """Return the shell command for a job whose rule has these named inputs and outputs."""
        ticket = self.ticket(wildcards)
        files = [
            f"{side}.{name}={path}"
            for side, named in (("in", input), ("out", output))
            for name, paths in named.items()
            if name not in ("ticket", "receipt")
            for path in ([paths] if isinstance(paths, str) else paths)
        ]
        launcher = str(PACKAGE / "study" / "runner" / "launch.py")
        key = self._keys[Path(ticket)]
        return shlex.join([self.python, "-P", launcher, ticket, key, *files])

    def is_current(self, wildcards: Wildcards) -> bool:
        """Say whether the job's outputs come from today's settings, code and inputs."""
        receipt = _read(Path(self.receipt.format_map(wildcards)))
        return receipt.get("key") == self._order(wildcards)["key"] and all(
            _hash(path) == digest
            for side in ("read", "written")
            for path, digest in receipt.get(side, {}).items()
        )

    def _order(self, wildcards: Wildcards) -> dict[str, Any]:
        code, libraries = fingerprint(self.module(wildcards))
        order = {
            "module": self.module(wildcards),
            "wildcards": wildcards,
            "settings": self.settings(wildcards),
            "code": code,
            "libraries": libraries,
        }
        text = json.dumps(order, sort_keys=True)
        return {
            "key": hashlib.sha256(text.encode()).hexdigest()[:24],
            **json.loads(json.dumps(order)),
        }

    @plainly
    def _issue(self, path: Path, wildcards: Wildcards) -> str:
        ticket = {"rule": self.rule, **self._order(wildcards), "context": self.context(wildcards)}
        with suppress(OSError):  # Writing the ticket then fails, and names the cause.
            path.parent.mkdir(parents=True, exist_ok=True)
        if not self.is_current(wildcards) or self.retry(wildcards):
            # Snakemake overlooks a newer input whose content it has seen before.
            write_json(path, ticket | {"issued": time.time_ns()})
            return ticket["key"]
        held = _read(path)
        if held != ticket | {"issued": held.get("issued")}:
            write_json(path, ticket | {"issued": 0})
        # An old ticket starts no job, whatever Snakemake remembers.
        if path.stat().st_mtime > 1:
            os.utime(path, (1, 1))
        return ticket["key"]


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(read_json(path))
    except (OSError, ValueError, TypeError):
        return {}


def _hash(path: str) -> str | None:
    try:
        status = Path(path).stat()
        return _hash_once(path, status.st_ino, status.st_ctime_ns)
    except OSError:
        return None


@cache
def _hash_once(path: str, *_version: int) -> str:
    return sha256(path)
