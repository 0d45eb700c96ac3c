"""A user's file as a data set of the study. It is read and validated before any job starts."""

import hashlib
import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

from rocfront.documents import read_json, write_json
from rocfront.files import sha256
from rocfront.messages import counted
from rocfront.study.plan_cache import cache_file
from rocfront.study.runner.fingerprint import fingerprint


def short_hash(text: str | Path) -> str:
    """Return six characters that tell similar names apart."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:6]


def name_after(path: str) -> str:
    """Return a name for folders and tables, made of the file's."""
    unnamed = f"data_{short_hash(Path(path).name)}"
    stem = unicodedata.normalize("NFKD", Path(path).name.removesuffix(".gz")).encode(
        "ascii", "ignore"
    )
    return re.sub(r"[^A-Za-z0-9]+", "_", stem.decode().rsplit(".", 1)[0]).strip("_")[:50] or unnamed


def describe(path: Path, entry: dict[str, Any], brief: bool) -> dict[str, Any]:
    """Read the file of `entry`, say what it holds, and return its counts.

    A cache spares later runs the reading. `brief` says it in one line.
    """
    reading = entry["reading"]
    cached = cache_file(sha256(path), reading, fingerprint("rocfront.study.data.own_rows"))
    if cached.exists():
        return read_json(cached)

    from rocfront.study.data.own_rows import read_with_units

    dataset = read_with_units(path, reading)
    y, described = dataset.y, dataset.describe()
    found = {
        "rows": len(y),
        "positives": int(y.sum()),
        "meaning": f"{described['target']} = {described['positive']}",
    }
    if dataset.roles.groups is not None and len(set(dataset.roles.groups)) < len(y):
        found["groups"] = [len(set(dataset.roles.groups[rows])) for rows in (y, ~y)]
    warnings = len(described["warnings"]) + len(described["dropped"])
    line = (
        f"Read {entry['title']!r}: {len(y):,} rows, {counted(len(dataset.schema), 'feature')}, "
        f"{found['meaning']!r} in {y.mean():.1%}."
    ) + f" The report has {counted(warnings, 'remark')} on it." * bool(warnings)
    print(line if brief else dataset.summary(), file=sys.stderr)
    cached.parent.mkdir(parents=True, exist_ok=True)
    write_json(cached, found)
    return found
