"""Compare the current public surface with a release's: additions pass, and nothing else does."""

import csv
import json
from pathlib import Path

SNAPSHOT = Path(__file__).resolve().parents[1] / "release/surface.json"
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def released(section):
    """Return one section of the release's snapshot."""
    return json.loads(SNAPSHOT.read_text())[section]


def breaking_changes(old, new, path=()):
    """Return a sentence for each part of the description `old` that `new` removes or changes."""
    if isinstance(old, dict) and isinstance(new, dict):
        changes = []
        for key, value in old.items():
            if key in new:
                changes += breaking_changes(value, new[key], (*path, key))
            else:
                changes.append(f"{' > '.join((*path, key))} was removed")
        return changes
    if COMPATIBLE.get(path[-1], is_equal)(old, new):
        return []
    return [f"{' > '.join(path)} changed from {old!r} to {new!r}"]


def is_equal(old, new):
    return old == new


def is_subsequence(old, new):
    remaining = iter(new)
    return all(item in remaining for item in old)


def accepts_the_same_calls(old, new):
    """Whether every call that fits the signature `old` means the same under `new`."""
    positions = {name: position for position, (name, *_) in enumerate(new)}
    for position, (name, kind, *default) in enumerate(old):
        if kind in VARIADIC:
            if kind not in [parameter[1] for parameter in new]:
                return False
            continue
        if name not in positions:
            return False
        _, new_kind, *new_default = new[positions[name]]
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD") or (default and default != new_default):
            return False
        if kind in POSITIONAL and positions[name] != position:
            return False
    known = {name for name, *_ in old}
    return all(name in known or default or kind in VARIADIC for name, kind, *default in new)


COMPATIBLE = {
    "signature": accepts_the_same_calls,
    "bases": lambda old, new: set(old) <= set(new),
    "choices": lambda old, new: new is None or (old is not None and set(old) <= set(new)),
    "required": lambda old, new: set(new) <= set(old),
    "columns": is_subsequence,
    "index": is_subsequence,
}


def describe_tables(folder):
    """Return the columns of each of a study's tables, and the titles of its data sets."""
    tables, datasets = {}, []
    for path in sorted(Path(folder).glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            reader = csv.reader(file)
            tables[path.name] = {"columns": next(reader, [])}
            if path.name == "data.csv":
                datasets = [row[0] for row in reader]
    return {"tables": tables, "datasets": datasets}


def breaking_table_changes(folder):
    """Return a sentence for each released table or column that the tables in `folder` lack.

    The study must have every stage enabled, and one of the paper's data sets. Columns that are
    named after a data set are expected only if the study has it, and their mean only if it has two.
    """
    old, new = released("study"), describe_tables(folder)
    absent = set(old["datasets"]) - set(new["datasets"])
    absent |= {"Mean"} if len(new["datasets"]) == 1 else set()
    skipped = {title + suffix for title in absent for suffix in ("", " low", " high")}
    expected = {
        name: {"columns": [column for column in table["columns"] if column not in skipped]}
        for name, table in old["tables"].items()
    }
    # The methods stand in the order of their ranks, which changes with the results.
    for tables in (expected, new["tables"]):
        tables.get("wins.csv", {"columns": []})["columns"].sort()
    return breaking_changes(expected, new["tables"])
