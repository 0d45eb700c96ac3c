"""Reading the pickles of release 510c502, which hold raw instance dictionaries of private classes.

`substitute` gives a record that only holds the data in place of each such class. The records are
then translated to the saved state of format 1, which goes through `migrate` like any other.

This module describes two fixed things, the objects of that release and format 1. Its names and
constants are theirs, and must not follow changes in the rest of the package.
"""

import math
from collections import namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any

from rocfront.persistence.pickles import IncomingPoint, unpickle_model
from rocfront.pickling import SAVED_STATE, stable_class

State = dict[str, Any]

_PRIVATE_CLASSES = (
    *("Candidates", "Columns", "Condition", "Ensemble", "Found", "LinearScorers", "Members"),
    *("Rule", "TreeScorers", "Views", "Votes"),
)
_NAMED_TUPLES = {
    "Bins": "codes sizes ordered incomplete contents",
    "Discriminant": "view gamma weights intercept",
    "Node": "parent function member threshold fp tp",
    "Number": "column gaps median mean deviation knots ranks",
    "Step": "operator conditions",
}
_ESTIMATOR_ATTRIBUTES = (
    *("_columns", "_candidates", "_training_digest", "_source"),
    *("_ensemble", "_rules", "_balanced", "_members", "_votes", "_importances"),
)
_BOOLEAN_FUNCTIONS = (
    *("a and b", "not a and b", "a and not b", "not (a and b)"),
    *("a or b", "not a or b", "a or not b", "not (a or b)"),
    *("a xor b", "not (a xor b)"),
)
_TREE_CONSTANT, _TREE_OPERATORS = -1, {-2: "+", -3: "-", -4: "*", -5: "/"}
# How a line of a rule's table is linked to the lines above it.
_LINK_AND, _LINK_SAME_STEP = 0, 2


@cache
def substitute(module: str, name: str) -> Any:
    """Return the class that receives the raw state of a class of that release, if it needs one."""
    if module == "rocfront.estimators.points" and name == "OperatingPoint":
        return _RawPoint
    if module == "rocfront.scorers.pool" and name == "Pool":
        return _RawPool
    if name == "Columns":
        # Every fitted estimator has one.
        _convert_estimators()
    # Under its former module's name, a record that is pickled again can be read again.
    if name in _NAMED_TUPLES:
        return namedtuple(name, _NAMED_TUPLES[name], module=module)
    if name in _PRIVATE_CLASSES:
        return type(name, (), {"__module__": module})
    return None


class _RawPoint(IncomingPoint):
    """Receives the instance dictionary of an operating point, and becomes that point."""

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        saved = {
            "format_version": 1,
            "choice": _number(state.pop("_choice")),
            "source": state.pop("_source", None),
        }
        super().__setstate__(state | {SAVED_STATE: saved})


class _RawPool:
    """Receives the instance dictionary of a pool, and becomes that pool."""

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        pool = {"kind": state.pop("kind"), "scaling": state.pop("scaling").to_dict()}
        scorers = state.pop("_scorers")
        if pool["kind"] == "tree":
            pool["trees"] = _trees(scorers)
        else:
            pool |= _lists(vars(scorers))
        self.__class__ = stable_class("Pool")
        self.__setstate__(state | {SAVED_STATE: {"format_version": 1, "pool": pool}})


def _convert_estimators() -> None:
    """Make the estimators' base class convert the instance dictionaries of that release.

    A substitute class cannot do this, since a pickle of a user's subclass names only the subclass.
    """
    from rocfront.core.classifier import ROCClassifier

    set_state = ROCClassifier.__setstate__

    def set_state_and_convert(estimator: Any, state: State) -> None:
        set_state(estimator, state)
        _convert_estimator(vars(estimator), type(estimator).__name__)

    base: Any = ROCClassifier
    base.__setstate__ = set_state_and_convert
    base._fitted_model = _ConvertedOnUse()  # noqa: SLF001


class _ConvertedOnUse:
    """The model of an estimator whose own ``__setstate__`` bypassed that of the base class.

    Python consults this descriptor only if the instance has no attribute of its name.
    """

    def __get__(self, estimator: Any, owner: type) -> Any:
        attributes = {} if estimator is None else vars(estimator)
        _convert_estimator(attributes, owner.__name__)
        if "_fitted_model" not in attributes:
            raise AttributeError("_fitted_model")
        return attributes["_fitted_model"]


def _convert_estimator(attributes: State, owner: str) -> None:
    """Replace the private attributes of that release, if there are any, with a fitted model."""
    if "_training_digest" not in attributes:
        return
    old = {name: attributes.pop(name) for name in _ESTIMATOR_ATTRIBUTES if name in attributes}
    if "_candidates" not in old:
        # The last `fit` failed.
        return

    if "_ensemble" in old:
        kind = "boolean-combiner"
        state = _chains(old["_ensemble"])
    elif "_rules" in old:
        kind = "boolean-rule-classifier"
        state = {"rules": _rules(old["_rules"]), "balanced": old["_balanced"]}
    else:
        kind = "roc-ensemble-classifier"
        state = {"members": _members(old["_members"]), "votes": _lists(vars(old["_votes"]))}

    columns = old["_columns"]
    classes = attributes["classes_"].tolist()
    candidates = _lists(vars(old["_candidates"]))
    candidates["choices"] = [_number(choice) for choice in candidates["choices"]]
    saved = {
        "columns": {
            "names": list(columns.names),
            "categories": [None if known is None else list(known) for known in columns.categories],
            "named": columns.named,
            "scores": columns.scores,
        },
        "classes": classes,
        "positive": classes.index(attributes["pos_label_"]),
        "training_digest": old["_training_digest"],
        "candidates": candidates,
        "state": state,
    }
    attributes["_fitted_model"] = unpickle_model(kind, 1, saved, owner)


def _lists(values: Mapping[str, Any]) -> State:
    """Replace NumPy's arrays and scalars with Python's lists and numbers."""
    return {key: v.tolist() if hasattr(v, "tolist") else v for key, v in values.items()}


def _number(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return str(value) if math.isinf(value) else value


def _trees(scorers: Any) -> list[str]:
    tokens = [
        repr(constant) if code == _TREE_CONSTANT else _TREE_OPERATORS.get(code, f"x{code}")
        for code, constant in zip(scorers.codes.tolist(), scorers.constants.tolist(), strict=True)
    ]
    starts = scorers.starts.tolist()
    return [" ".join(tokens[starts[tree] : starts[tree + 1]]) for tree in range(len(starts) - 1)]


def _chains(ensemble: Any) -> State:
    nodes = [
        node._asdict()
        | {"function": _BOOLEAN_FUNCTIONS[node.function], "threshold": _number(node.threshold)}
        for node in ensemble.nodes[2:]
    ]
    return {
        "negatives": ensemble.negatives,
        "positives": ensemble.positives,
        "nodes": nodes,
        "vertices": ensemble.vertices.tolist(),
        "stored": ensemble.stored.tolist(),
        "history": list(ensemble.history),
    }


def _members(members: Any) -> State:
    return {
        "views": {
            "numbers": [number._asdict() for number in members.views.numbers],
            "flags": [list(flag) for flag in members.views.flags],
        },
        "prototypes": [
            [None if math.isnan(value) else value for value in row]
            for row in members.prototypes.tolist()
        ],
        "rates": [[column, rates.tolist()] for column, rates in members.rates],
        "discriminants": [_lists(one._asdict()) for one in members.discriminants],
        "trees": [
            {"pool": pool.to_dict(), "chosen": kept.tolist()} for pool, kept in members.trees
        ],
    }


def _rules(rules: Any) -> list[State]:
    """Convert the list of rules of a loaded classifier, or the bin tables of a fitted one."""
    if isinstance(rules, list):
        return [_rule(rule) for rule in rules]
    constants: list[State] = [{"start": start, "steps": []} for start in (False, True)]
    return constants + [_rule_from_table(table.tolist(), rules.bins) for table in rules.tables]


def _rule(rule: Any) -> State:
    steps = [
        {"operator": operator, "conditions": [_condition(**vars(one)) for one in conditions]}
        for operator, conditions in rule.steps
    ]
    return {"start": rule.start, "steps": steps}


def _condition(
    column: int, threshold: float | None, categories: Any, negated: bool, missing: bool
) -> State:
    test = {"categories": [*categories]} if threshold is None else {"threshold": _number(threshold)}
    return {"column": column, **test, "negated": negated, "missing": missing}


def _rule_from_table(table: list[list[int]], bins: Any) -> State:
    """Decode a rule. Each line has a link, a column, and 1 for each of its bins that passes."""
    # Imported here because a pool is unpickled without pandas.
    from rocfront.rules.rule import Rule

    steps: list[State] = []
    for link, column, *passes in table:
        if link != _LINK_SAME_STEP:
            steps.append({"operator": "and" if link == _LINK_AND else "or", "conditions": []})
        steps[-1]["conditions"].append(_condition_from_bins(column, passes, bins))
    return Rule.from_dict({"start": False, "steps": steps}).simplified().to_dict()


def _condition_from_bins(column: int, passes: list[int], bins: Any) -> State:
    # Bin 0 holds the missing values, and bin 1 the lowest numbers or the rare categories.
    missing, negated = bool(passes[0]), bool(passes[1])
    others = [i for i, passed in enumerate(passes[2 : bins.sizes[column]]) if passed != negated]
    if not others and not bins.incomplete[column]:
        missing = negated
    if not bins.ordered[column]:
        return _condition(column, None, bins.contents[column][others].tolist(), negated, missing)
    if not others:
        return _condition(column, -math.inf, (), not negated, missing)
    threshold = _threshold_between(*bins.contents[column][others[0]].tolist())
    return _condition(column, threshold, (), negated, missing)


def _threshold_between(low: float, high: float) -> float:
    """Return the number with few significant digits that the release chose in ``(low, high]``."""
    if low < 0 <= high:
        return 0.0
    if high.is_integer() and high - low == 1:
        return high
    middle = low / 2 + high / 2
    for digits in range(17):
        for near in (middle, high):
            rounded = float(f"{near:.{digits}e}")
            if low < rounded <= high:
                return rounded
    return high
