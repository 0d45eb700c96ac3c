"""Read and edit a model's saved JSON, and evaluate its rules without the library."""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from reference_ibc import FUNCTIONS

import rocfront


def document_of(thing):
    """Return the JSON that `rocfront.save` writes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saved.json"
        rocfront.save(thing, path)
        return json.loads(path.read_text(encoding="utf-8"))


def load_document(document):
    """Load an edited document, with a checksum that matches it."""
    header = ("format", "format_version", "sha256")
    content = {key: value for key, value in document.items() if key not in header}
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saved.json"
        path.write_text(json.dumps(document | {"sha256": checksum}), encoding="utf-8")
        return rocfront.load(path)


def conditions_of(rule):
    return [condition for step in rule["steps"] for condition in step["conditions"]]


def chains_of(document):
    """Return the steps of each of a combiner's chains. The first two are never and always."""
    chains = [[], []]
    for node in document["state"]["nodes"]:
        chains.append([*chains[node["parent"]], node])
    return chains


def responses(document, X):
    """Return whether each saved candidate fires on each row, with shape (candidates, rows)."""
    columns = _encoded_columns(document, X)
    state = document["state"]
    if "rules" in state:
        return np.array([_rule_fires(rule, columns) for rule in state["rules"]])
    fired = [np.full(len(X), False), np.full(len(X), True)]
    for node in state["nodes"]:
        passes = columns[node["member"]] >= float(node["threshold"])
        fired.append(FUNCTIONS[node["function"]](fired[node["parent"]], passes))
    return np.array(fired)[document["candidates"]["choices"]]


def _encoded_columns(document, X):
    columns = []
    cells = (column for _, column in pd.DataFrame(X).items())
    for column, known in zip(cells, document["columns"]["categories"], strict=True):
        if known is None:
            columns.append(column.to_numpy(float, na_value=np.nan))
        else:
            codes = [np.nan if pd.isna(cell) else known.index(cell) for cell in column]
            columns.append(np.array(codes, dtype=float))
    return columns


def _rule_fires(rule, columns):
    fired = np.full(len(columns[0]), rule["start"])
    for step in rule["steps"]:
        passed = [_passes(one, columns[one["column"]]) for one in step["conditions"]]
        if step["operator"] == "and":
            fired &= np.any(passed, axis=0)
        elif step["operator"] == "or":
            fired |= np.all(passed, axis=0)
        else:
            fired ^= np.all(passed, axis=0)
    return fired


def _passes(condition, values):
    if "categories" in condition:
        holds = np.isin(values, condition["categories"])
    else:
        holds = values >= float(condition["threshold"])
    return np.where(np.isnan(values), condition["missing"], holds != condition["negated"])
