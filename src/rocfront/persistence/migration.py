"""From the earlier formats of models and operating points to the current one, as plain data.

Format 1 is that of release 510c502, and format 2 that of 5c345cd. Pools have had one format only.

A model that was loaded and saved again has the newer version number and may still lack the newer
keys. So each step looks at the keys, and leaves a part that is up to date as it is. The constants
here are those of the earlier releases, and must not follow changes in the rest of the package.
"""

import base64
from typing import Any

import numpy as np

from rocfront.documents import Document
from rocfront.roc.curves import non_dominated
from rocfront.saved_values import read_floats, require

_MISSING_MARKERS = (
    *("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"),
    *("NULL", "null", "<null>", "\\N"),
)
_DAY_FIRST = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]
_MONTH_FIRST = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"]


def migrate(saved: Document) -> Document:
    """Return a saved model, operating point or pool in the current format, as a new dictionary.

    It may also be a part of a model, with some of its keys.
    """
    migrated = dict(saved)
    if "model" in saved:
        migrated["model"] = migrate(saved["model"])
        return _point(migrated)
    if "columns" in saved:
        migrated["columns"] = _schema(saved["columns"])
    if "candidates" in saved:
        migrated["candidates"] = _candidates(saved["candidates"])
    if "training_sketch" in saved:
        migrated["training_sketch"] = _training_sketch(saved["training_sketch"])
    if "profile" in saved:
        migrated["profile"] = _profile(saved["profile"], saved["columns"])
    if "members" in saved.get("state", ()):
        migrated["state"] = _ensemble(saved["state"])
    return migrated


def _point(saved: Document) -> Document:
    """Migrate what an operating point holds besides its model."""
    point = dict(saved)
    schema = saved["model"]["columns"]
    training_file = point.pop("source", None)
    if training_file:
        point["model"] = saved["model"] | {"columns": _with_training_file(schema, training_file)}

    if "record" in saved:
        record = dict(saved["record"])
        if record.get("sketch"):
            record["sketch"] = _training_sketch(record["sketch"])
        if record.get("profile"):
            record["profile"] = _profile(record["profile"], schema)
        point["record"] = record
    return point


def _schema(saved: Document) -> Document:
    """Describe each column of format 1, which recorded only its name and its categories."""
    if "sources" in saved:
        return saved
    return saved | {"sources": [_column(categories) for categories in saved["categories"]]}


def _column(categories: list[Any] | None) -> Document:
    if categories is None:
        # These numbers may have stood for dates or percentages.
        return {"kind": "number", "either_form": True}
    spelt = {str(category).strip() for category in categories}
    return {
        "kind": "category",
        "storage": _storage(categories),
        "missing": [marker for marker in _MISSING_MARKERS if marker not in spelt],
        "case_sensitive": True,
    }


def _storage(categories: list[Any]) -> str:
    types = {type(category) for category in categories}
    if types == {bool}:
        return "boolean"
    if types == {int}:
        return "integer"
    if types and types <= {int, float}:
        return "float"
    return "text"


def _with_training_file(schema: Document, file: Document) -> Document:
    """Move the record of the training file into the schema.

    In format 1, ``rocfront fit`` saved that record beside the model.
    """
    by_name = {column["name"]: column for column in file["columns"]}
    layout = {
        key: file[key] for key in ("names", "named", "target", "labels", "group", "separator")
    }
    return schema | {
        "sources": [_file_column(by_name[str(name)], file) for name in schema["names"]],
        "layout": layout | {"encoding": None, "subheaders": None, "positive": None},
    }


def _file_column(saved: Document, file: Document) -> Document:
    kind = saved["type"]
    missing = list(file["missing"] or ())
    column = {"kind": kind, "storage": "text", "missing": missing}
    if kind == "category":
        usual = [marker for marker in ("<null>", "?") if marker not in saved["categories"]]
        column["missing"] = list(dict.fromkeys([*saved["markers"], *missing, *usual]))
    elif kind == "number":
        column["number"] = {
            "decimal": file["decimal"] or ".",
            "strict": file["decimal"] is None and file["separator"] == ";",
        }
        if saved.get("percent"):
            column["number"] |= {"suffix": "%", "exponent": -2}
    elif kind == "date" and file["dayfirst"] is not None:
        column["datetime"] = {"formats": _DAY_FIRST if file["dayfirst"] else _MONTH_FIRST}
    return column


def _candidates(saved: Document) -> Document:
    """Order the operating points, which were counted on the training rows.

    Format 2 may add an estimate of the counts on new rows, which is the better one to choose by.
    """
    if "order" in saved:
        return saved
    candidates = dict(saved)
    row_weight = candidates.pop("row_weight", 1.0)
    counts = np.array([saved["fp"], saved["tp"]])
    totals = np.array([[saved["negatives"]], [saved["positives"]]])
    if "expected" in saved:
        expected = read_floats(candidates.pop("expected"), "expected", counts.shape)
        expected = np.clip(expected, 0, totals)
        # The first two rules never and always fire.
        expected[:, :2] = counts[:, :2]
        candidates["in_sample"] = counts.tolist()
        candidates["fp"], candidates["tp"] = expected.tolist()
        counts = expected

    never = int(np.flatnonzero(~counts.any(axis=0))[0])
    always = int(np.flatnonzero((counts == totals).all(axis=0))[0])
    front = [point for point in non_dominated(*counts).tolist() if point not in (never, always)]
    return candidates | {
        "order": [never, *front, always],
        "units": [row_weight, row_weight],
        "optimistic": True,
    }


def _training_sketch(saved: Document) -> Document:
    """Convert the two sketches of format 2, one for each class. They cannot be merged."""
    return saved | {"classes": [_class_sketch(sketch) for sketch in saved["classes"]]}


def _class_sketch(saved: Document) -> Document:
    if "sampled" not in saved:
        return saved
    sketch = dict(saved)
    sampled = sketch.pop("sampled")
    gaps = np.frombuffer(base64.b64decode(saved["gaps"], validate=True), dtype="<u2")
    _, copies = np.unique(np.cumsum(gaps, dtype=np.int64), return_counts=True)
    singletons = np.count_nonzero(copies == 1) / max(sampled, 1)
    return sketch | {"rows": [saved["rows"]], "singletons": [float(singletons)]}


def _profile(saved: list[Document], schema: Document) -> list[Document]:
    """Add to each histogram of format 2 the gaps at its cuts, or the share of unseen categories."""
    profile = []
    for column, categories in zip(saved, schema["categories"], strict=True):
        cuts = column["cuts"]
        other_share = column["shares"][-2]
        added: Document
        if categories is None:
            added = {"gaps": [[cut, cut] for cut in cuts]}
        elif not categories:
            added = {"unseen": other_share}
        else:
            # Each rare category has at most one row that a model without it would not know.
            rare_share = (len(categories) - len(cuts)) / column["rows"]
            added = {"unseen": min(rare_share, other_share)}
        profile.append(added | column)
    return profile


def _ensemble(saved: Document) -> Document:
    """Turn the training rows that formats 1 and 2 kept into landmarks and probes.

    Those formats centred the kernels on the rows, and measured the importances on them.
    """
    members = dict(saved["members"])
    if "prototypes" not in members:
        return saved
    # Imported here because a saved rule loads without numba.
    from rocfront.ensemble.preprocessing import Preprocessor

    rows = members.pop("prototypes")
    columns = np.array(rows, dtype=np.float64).T.copy()
    require(columns.ndim == 2, "The centres of its kernels are not rows.")
    members["landmarks"] = Preprocessor.from_dict(members["views"]).scale(columns).tolist()
    members["probes"] = rows
    return saved | {"members": members}
