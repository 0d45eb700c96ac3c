"""Loading pickles that rocfront 0.1.0 wrote.

Those pickles name the private modules and classes of 0.1.0, and hold raw instance dictionaries.

1. An import hook in ``rocfront/__init__.py`` calls `find_spec` for a module that does not exist.
   The substitute module maps each public name to the current object, and each private class to a
   record that only holds the data.
2. An estimator, operating point or pool that receives such a state passes it to one of the
   ``convert`` functions. They translate it to the saved state of format 1 for the normal loader.

This module thus describes two fixed things, the objects of 0.1.0 and format 1, and its names and
constants are theirs. It must not follow changes in the rest of the package. The exception is
`_MODULES`, which gains the old path of any public class that moves: a pickled reference to a class
names its defining module in every version.
"""

import math
from collections import namedtuple
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from rocfront.pickling import SAVED_STATE, stable_class

State = dict[str, Any]

# The names that pickles take from each module. A module that still exists is imported as usual.
_MODULES = {
    "rocfront.combination.binning": ["Bins"],
    "rocfront.combination.conditions": ["Condition", "Step"],
    "rocfront.combination.ensemble": ["Ensemble", "Node"],
    "rocfront.combination.operating": ["Candidates"],
    "rocfront.combination.rules": ["Rule"],
    "rocfront.combination.search": ["Found"],
    "rocfront.combination.votes": ["Votes"],
    "rocfront.errors": ["RocfrontError"],
    "rocfront.estimators.columns": ["CellError", "Columns"],
    "rocfront.estimators.combiner": ["BooleanCombiner"],
    "rocfront.estimators.displays": ["CostCurveDisplay", "ROCDisplay"],
    "rocfront.estimators.ensemble": ["ROCEnsembleClassifier"],
    "rocfront.estimators.members": ["Discriminant", "Members"],
    "rocfront.estimators.points": ["OperatingPoint"],
    "rocfront.estimators.short_rules": ["BooleanRuleClassifier"],
    "rocfront.estimators.views": ["Number", "Views"],
    "rocfront.evolution.pools": ["evolve_pool"],
    "rocfront.io.models": ["load", "save"],
    "rocfront.io.tables.reader": ["read_table"],
    "rocfront.scorers.linear": ["LinearScorers"],
    "rocfront.scorers.pool": ["Pool"],
    "rocfront.scorers.scaling": ["Scaling"],
    "rocfront.scorers.trees": ["TreeScorers"],
    "rocfront.synthesis.complexity.measures": ["complexity_measures"],
    "rocfront.synthesis.datasets": ["EvolvedDataset", "evolve_dataset"],
}


class _Record:
    """Holds the attributes of an instance of a private class."""


Bins = namedtuple("Bins", "codes sizes ordered incomplete contents")
Discriminant = namedtuple("Discriminant", "view gamma weights intercept")
Node = namedtuple("Node", "parent function member threshold fp tp")
Number = namedtuple("Number", "column gaps median mean deviation knots ranks")
Step = namedtuple("Step", "operator conditions")

_RECORD_TYPES: dict[str, type] = {
    **{named.__name__: named for named in (Bins, Discriminant, Node, Number, Step)},
    **dict.fromkeys(("Candidates", "Columns", "Condition", "Ensemble", "Found", "Rule"), _Record),
    **dict.fromkeys(("LinearScorers", "Members", "TreeScorers", "Views", "Votes"), _Record),
}

# The private attributes of every estimator, and those of each kind.
_SHARED_ATTRIBUTES = ("_columns", "_candidates", "_training_digest", "_source")
_OWN_ATTRIBUTES = {
    "boolean-combiner": ("_ensemble",),
    "boolean-rule-classifier": ("_rules", "_balanced"),
    "roc-ensemble-classifier": ("_members", "_votes", "_importances"),
}

_BOOLEAN_FUNCTIONS = (
    *("a and b", "not a and b", "a and not b", "not (a and b)"),
    *("a or b", "not a or b", "a or not b", "not (a or b)"),
    *("a xor b", "not (a xor b)"),
)
_TREE_CONSTANT, _TREE_OPERATORS = -1, {-2: "+", -3: "-", -4: "*", -5: "/"}
# How a line of a rule's table is linked to the lines above it.
_LINK_AND, _LINK_SAME_STEP = 0, 2


def find_spec(name: str) -> ModuleSpec | None:
    """Return the spec of a substitute for the module or package `name` of 0.1.0, if it had one."""
    is_package = any(module.startswith(f"{name}.") for module in _MODULES)
    if not is_package and name not in _MODULES:
        return None
    loader: Any = _Loader()
    return ModuleSpec(name, loader, is_package=is_package)


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Names are resolved on use. Otherwise `pickle.whichmodule` and the like could mistake the
        # substitute for an object's own module, and one name would import the libraries of all.
        def resolve(name: str) -> Any:
            if name not in _MODULES.get(module.__name__, ()):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return _RECORD_TYPES.get(name) or stable_class(name)

        vars(module)["__getattr__"] = resolve


def convert_estimator(kind: str, attributes: State) -> State | None:
    """Remove the private attributes of 0.1.0 from `attributes`, and return their saved state.

    Return None if the estimator's last `fit` failed, which left only some of them.
    """
    names = (*_SHARED_ATTRIBUTES, *_OWN_ATTRIBUTES[kind])
    old = {name: attributes.pop(name) for name in names if name in attributes}
    if "_candidates" not in old:
        return None
    columns, candidates = old["_columns"], old["_candidates"]
    classes = attributes["classes_"].tolist()
    if kind == "boolean-combiner":
        state = _chains(old["_ensemble"])
    elif kind == "boolean-rule-classifier":
        state = {"rules": _rules(old["_rules"]), "balanced": old["_balanced"]}
    else:
        state = {"members": _members(old["_members"]), "votes": _lists(vars(old["_votes"]))}
    return {
        "columns": {
            "names": list(columns.names),
            "categories": [None if known is None else list(known) for known in columns.categories],
            "named": columns.named,
            "scores": columns.scores,
        },
        "classes": classes,
        "positive": classes.index(attributes["pos_label_"]),
        "training_digest": old["_training_digest"],
        "candidates": _lists(vars(candidates)) | {"choices": [*map(_number, candidates.choices)]},
        "state": state,
    }


def convert_operating_point(state: State) -> State:
    """Return the pickled state of an operating point in its current form."""
    state = dict(state)
    saved = {"choice": _number(state.pop("_choice")), "source": state.pop("_source", None)}
    return state | {SAVED_STATE: {"format_version": 1, **saved}}


def convert_pool(state: State) -> State:
    """Return the pickled state of a pool in its current form."""
    state = dict(state)
    kind, scaling, scorers = state.pop("kind"), state.pop("scaling"), state.pop("_scorers")
    members = {"trees": _trees(scorers)} if kind == "tree" else _lists(vars(scorers))
    pool = {"kind": kind, "scaling": scaling.to_dict(), **members}
    return state | {SAVED_STATE: {"format_version": 1, "pool": pool}}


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


def _rule_from_table(table: list[list[int]], bins: Bins) -> State:
    """Decode a rule. Each line has a link, a column, and 1 for each of its bins that passes."""
    # Imported here because every failed import under `rocfront` imports this module.
    from rocfront.rules.rule import Rule

    steps: list[State] = []
    for link, column, *passes in table:
        if link != _LINK_SAME_STEP:
            steps.append({"operator": "and" if link == _LINK_AND else "or", "conditions": []})
        steps[-1]["conditions"].append(_condition_from_bins(column, passes, bins))
    return Rule.from_dict({"start": False, "steps": steps}).simplified().to_dict()


def _condition_from_bins(column: int, passes: list[int], bins: Bins) -> State:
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
    """Return the number with few significant digits that 0.1.0 chose in ``(low, high]``."""
    if low < 0 <= high:
        return 0.0
    if high.is_integer() and high - low == 1:
        return high
    middle = low / 2 + high / 2
    for digits in range(17):
        for near in (middle, high):
            if low < (rounded := float(f"{near:.{digits}e}")) <= high:
                return rounded
    return high
