"""The saved and the pickled state of an operating point.

`Fields` are the attributes of an `OperatingPoint` by name, as ``vars`` gives them.
"""

from typing import Any

from rocfront.core.goal import Goal
from rocfront.core.state import choice_from_state, choice_to_state
from rocfront.documents import MODEL_FORMAT_VERSION, Document
from rocfront.pickling import SAVED_STATE
from rocfront.roc.counts import Confusion

Fields = dict[str, Any]

_COUNTS = ("fp", "tp", "negatives", "positives")
_PROVENANCE = ("estimated_on", "optimistic", "guarantee")
# The fields that a pickle holds as plain data, so that it names no private class.
_SAVED_APART = ("_choice", "_prevalence", "_amounts", "_sizes", "_request", "_record")


def counts_to_fields(counts: Confusion) -> Fields:
    """Return the fields that hold `counts`."""
    return {name: getattr(counts, name) for name in _COUNTS} | {
        "_prevalence": counts.prevalence,
        "_amounts": (counts.amount_caught, counts.amount_total),
        "_sizes": counts.sizes,
    }


def counts_from_fields(fields: Fields) -> Confusion:
    """Invert `counts_to_fields`."""
    counts = [*(fields[name] for name in _COUNTS), *fields["_amounts"]]
    counts += fields["_sizes"], fields["_prevalence"]
    return Confusion(*counts)


def fields_to_state(fields: Fields) -> Document:
    """Return all but the model and the choice, as strict JSON."""
    request, record = fields["_request"], fields["_record"]
    return {
        **counts_from_fields(fields).to_dict(),
        **{name: fields[name] for name in _PROVENANCE},
        **({} if request is None else {"goal": request.to_dict()}),
        **({"record": record} if record else {}),
    }


def fields_from_state(saved: Document) -> Fields:
    """Invert `fields_to_state`."""
    return {
        **counts_to_fields(Confusion.from_dict(saved)),
        **{name: saved[name] for name in _PROVENANCE},
        "_request": Goal(**saved["goal"]) if "goal" in saved else None,
        "_record": dict(saved["record"]) if "record" in saved else None,
    }


def fields_to_pickle(fields: Fields) -> dict[str, Any]:
    """Return the state to pickle."""
    saved = {
        "format_version": MODEL_FORMAT_VERSION,
        "choice": choice_to_state(fields["_choice"]),
        **fields_to_state(fields),
    }
    return {key: fields[key] for key in fields if key not in _SAVED_APART} | {SAVED_STATE: saved}


def fields_from_pickle(state: dict[str, Any]) -> Fields:
    """Invert `fields_to_pickle`."""
    fields = dict(state)
    saved = fields.pop(SAVED_STATE)
    return fields | {"_choice": choice_from_state(saved["choice"]), **fields_from_state(saved)}
