"""The parts that all fitted models share, as plain data."""

import math
from typing import Any

import numpy as np

from rocfront.core.encoding import Encoding
from rocfront.core.group_sketch import GroupSketch
from rocfront.core.labels import class_array
from rocfront.core.overlap import TrainingSketch
from rocfront.core.profile import profile_from_state
from rocfront.documents import Document
from rocfront.errors import RocfrontError, check_count, check_number
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import as_count
from rocfront.schema.schema import Schema


def shared_to_state(encoding: Encoding, candidates: Candidates) -> Document:
    """Return data that are strict JSON, provided that the two labels are."""
    sketch, groups = encoding.training_sketch, encoding.training_groups
    in_sample = candidates.in_sample
    return {
        "columns": encoding.columns.to_dict(),
        "classes": encoding.classes.tolist(),
        "positive": encoding.positive_index,
        "training_digest": encoding.training_checksum,
        **({} if sketch is None else {"training_sketch": sketch.to_dict()}),
        **({"profile": [c.to_dict() for c in encoding.profile]} if encoding.profile else {}),
        **({} if groups is None else {"training_groups": groups.to_text()}),
        "candidates": {
            "fp": candidates.fp.tolist(),
            "tp": candidates.tp.tolist(),
            "negatives": as_count(candidates.negatives),
            "positives": as_count(candidates.positives),
            "estimated_on": candidates.estimated_on,
            "choices": [choice_to_state(choice) for choice in candidates.choices],
            "order": candidates.order.tolist(),
            "units": list(candidates.units),
            "optimistic": candidates.optimistic,
            **({} if in_sample is None else {"in_sample": in_sample.tolist()}),
            **({} if candidates.amounts is None else {"amounts": candidates.amounts.tolist()}),
            **({} if candidates.sizes is None else {"sizes": candidates.sizes}),
        },
    }


def shared_from_state(saved: Document, estimator_name: str) -> tuple[Encoding, Candidates]:
    """Invert `shared_to_state`."""
    classes, columns = saved["classes"], Schema.from_dict(saved["columns"])
    groups = saved.get("training_groups")
    encoding = Encoding(
        columns,
        class_array(classes),
        classes[saved["positive"]],
        saved["training_digest"],
        estimator_name,
        TrainingSketch.from_dict(saved["training_sketch"]) if "training_sketch" in saved else None,
        None if groups is None else GroupSketch.from_text(groups),
        profile_from_state(saved.get("profile"), columns),
    )
    return encoding, _candidates(saved["candidates"])


def choice_to_state(choice: Any) -> Any:
    """Return a threshold or a rule's index as strict JSON, which has no infinity."""
    choice = choice.item() if isinstance(choice, np.generic) else choice
    return str(choice) if choice in (math.inf, -math.inf) else choice


def choice_from_state(saved: Any) -> Any:
    """Invert `choice_to_state`."""
    return float(saved) if saved in ("inf", "-inf") else saved


def _candidates(saved: Document) -> Candidates:
    fp, tp = (np.array(saved[key]) for key in ("fp", "tp"))
    negatives, positives = (
        as_count(check_number(key, saved[key], math.ulp(0), math.inf))
        for key in ("negatives", "positives")
    )
    choices = [choice_from_state(choice) for choice in saved["choices"]]
    ranges = fp.min(), tp.min(), fp.max(), tp.max()
    if not fp.shape == tp.shape == (len(choices),) or ranges != (0, 0, negatives, positives):
        raise RocfrontError("The counts of its operating points do not agree.")
    in_sample = np.array(saved["in_sample"]) if "in_sample" in saved else None
    if in_sample is not None and (in_sample.shape != (2, len(fp)) or not (in_sample >= 0).all()):
        raise RocfrontError("The training counts of its operating points are damaged.")
    order = np.array([check_count("A position", one, 0) for one in saved["order"]], dtype=np.int64)
    ends = fp[order[[0, -1]]].tolist(), tp[order[[0, -1]]].tolist()
    if order.max() >= len(fp) or ends != ([0, negatives], [0, positives]):
        raise RocfrontError("The order of its operating points is damaged.")
    amounts = np.array(saved["amounts"], dtype=float) if "amounts" in saved else None
    if amounts is not None and (amounts.shape != fp.shape or not (amounts >= 0).all()):
        raise RocfrontError("The amounts of its operating points are damaged.")
    sizes = {k: check_number(k, v, 0, math.inf) for k, v in saved.get("sizes", {}).items()} or None
    estimated_on = str(saved["estimated_on"])
    negative, positive = (check_number("A unit", u, math.ulp(0), math.inf) for u in saved["units"])
    return Candidates(
        fp,
        tp,
        negatives,
        positives,
        estimated_on,
        choices,
        order,
        amounts,
        sizes,
        (negative, positive),
        in_sample,
        bool(saved["optimistic"]),
    )
