"""A user's file as a data set of the study. It is read and validated before any job starts."""

import hashlib
import json
import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

from rocfront.io.documents import read_json, write_json
from rocfront.io.files import sha256
from rocfront.study.runner.fingerprint import fingerprint

_CACHE = Path(".snakemake", "rocfront")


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


def user_entry(path: Path, reading: dict[str, Any]) -> dict[str, Any]:
    """Return the catalogue entry of a user's file. A cache spares later runs the reading."""
    entry = {"title": path.name, "path": str(path), "sha256": sha256(path), "reading": reading}
    key = json.dumps([entry, fingerprint("rocfront.tables.reader")], sort_keys=True)
    cached = _CACHE / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
    if cached.exists():
        return entry | read_json(cached)

    from rocfront.tables.reader import read_dataset

    dataset = read_dataset(path, **reading)
    print(dataset.summary(), file=sys.stderr)
    y, described = dataset.y.to_numpy(), dataset.description
    found = {
        "rows": len(y),
        "positives": int(y.sum()),
        "meaning": f"{described['target']} = {described['positive']}",
    }
    if dataset.groups is not None:
        found["groups"] = [len(set(dataset.groups[rows])) for rows in (y, ~y)]
    _CACHE.mkdir(parents=True, exist_ok=True)
    write_json(cached, found)
    return entry | found
