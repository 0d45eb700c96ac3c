"""The layout of the catalogue's files: no header, numbers, one label, `?` for a missing value."""

from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError


def parse_uci(content: bytes, entry: dict[str, Any], name: str) -> tuple[Floats, Booleans]:
    """Return the features and labels of a file, which must have the shape that `entry` states."""
    width = entry["features"] + 1 + ("id_column" in entry)
    expected = f"{entry['title']} has {entry['rows']} rows of {width} values and no header"
    text = content.decode("utf-8-sig", errors="replace").replace(",", " ")
    rows = [line.split() for line in text.splitlines() if line.strip()]
    if len(rows) != entry["rows"] or any(len(row) != width for row in rows):
        raise RocfrontError(
            f"{name} has {len(rows)} rows of up to {max(map(len, rows), default=0)} values, but "
            f"{expected}. Name a copy in that form."
        )
    cells = np.array(rows)
    labels = cells[:, entry["target"]]
    features = np.delete(cells, [entry["target"], entry.get("id_column", entry["target"])], axis=1)
    try:
        X = np.where(features == "?", "nan", features).astype(np.float64)
    except ValueError as error:
        raise RocfrontError(
            f"{name} holds text where {entry['title']} has numbers ({error}). Correct it."
        ) from None
    if np.isinf(X).any() or len(set(labels)) != 2 or entry["positive"] not in labels:
        raise RocfrontError(
            f"{name} must hold finite numbers, and in column {entry['target'] + 1} two labels of "
            f"which one is {entry['positive']}. Name a copy in that form."
        )
    y = labels == entry["positive"]
    if y.sum() != entry["positives"]:
        raise RocfrontError(
            f"{name} has {y.sum()} positive rows, but {entry['title']} has {entry['positives']}. "
            "Name a copy of that data set."
        )
    return X, y
