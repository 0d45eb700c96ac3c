"""One object of every kind that a user can pickle, and what can be observed of each.

Only the public interface is used, so that rocfront 0.1.0 can run `objects` too.
"""

import copy
import datetime
import functools
import json
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir, suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from estimator_cases import KINDS, donors, estimator, gaussians
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import rocfront

FUNCTIONS = ["complexity_measures", "evolve_dataset", "evolve_pool", "load", "read_table", "save"]
CLASSES = ["BooleanCombiner", "BooleanRuleClassifier", "ROCEnsembleClassifier", "RocfrontError"]
# Labels that `save` refuses.
ODD_LABELS = {
    "combiner": (b"no", b"yes"),
    "rules": (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    "ensemble": (Decimal("0.5"), Decimal("Infinity")),
}


class Annotated(rocfront.BooleanRuleClassifier):
    """A user's subclass with a parameter and a fitted attribute of its own."""

    def __init__(self, max_conditions=2, *, note="", pos_label=None, random_state=0):
        super().__init__(max_conditions, pos_label=pos_label, random_state=random_state)
        self.note = note

    def fit(self, X, y):
        self.rows_ = len(y)
        return super().fit(X, y)


class OwnState(rocfront.BooleanCombiner):
    """A user's subclass whose pickling methods bypass those of its base class."""

    def __getstate__(self):
        return dict(self.__dict__)

    def __setstate__(self, state):
        self.__dict__.update(state)


def training_rows(kind):
    return donors(kind, 50)


def objects():
    """Return the objects by name."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return dict([*_estimators(), *_subclasses(), *_composites(), *_others(), *_command_line()])


def transformers():
    """Return the objects that hold an `EvolvedPool`, by name."""
    small = functools.partial(rocfront.EvolvedPool, population=4, generations=2, random_state=0)
    cases = {
        f"{kind}-transformer": small(kind, pos_label="donated").fit(*training_rows("rules"))
        for kind in ("tree", "linear", "subspace")
    }
    cases["linear-transformer"].set_output(transform="pandas")
    pipeline = make_pipeline(small(), estimator("combiner"))
    pipeline.fit(*gaussians(np.random.default_rng(0), 50))
    return cases | {"unfitted-transformer": small(), "pool-pipeline": pipeline}


def _estimators():
    for kind in KINDS:
        X, y = training_rows(kind)
        yield f"{kind}-unfitted", estimator(kind, pos_label="donated")
        model = estimator(kind, pos_label="donated").fit(X, y)
        yield kind, copy.deepcopy(model)
        yield f"{kind}-default-point", copy.deepcopy(model).operating_point()
        calibration = donors(kind, 200, seed=2)
        point = model.operating_point(max_fpr=0.3, confidence=0.8, calibration=calibration)
        yield f"{kind}-guaranteed-point", point
        rocfront.save(model.operating_point(min_tpr=0), "point.json")
        yield f"{kind}-loaded-point", rocfront.load("point.json")
        labels = np.array(ODD_LABELS[kind], dtype=object)[(y == "donated").to_numpy(dtype=int)]
        yield f"{kind}-odd-labels", estimator(kind, pos_label=ODD_LABELS[kind][1]).fit(X, labels)
        failed = copy.deepcopy(model)
        bad = {"combiner": "max_steps", "rules": "max_conditions", "ensemble": "max_chains"}[kind]
        with suppress(rocfront.RocfrontError):
            failed.set_params(**{bad: 0}).fit(X, y)
        yield f"{kind}-failed-fit", failed

    X, y = training_rows("ensemble")
    X["code"] = [f"c{row % 12}" for row in range(len(X))]
    model = estimator("ensemble", pos_label="donated").fit(X, y)
    assert model.feature_importances_.any()
    yield "ensemble-importances-read", model
    generator = np.random.default_rng(5)
    model = estimator("rules", pos_label="donated", random_state=generator).fit(X, y)
    yield "rules-generator", model
    model = rocfront.BooleanRuleClassifier(8, pos_label="donated").fit(*donors("rules", 400))
    yield "rules-long", model

    model = estimator("combiner", pos_label="donated").fit(*training_rows("combiner"))
    model.set_params(max_steps=1, pos_label="not donated").owner = "fraud team"
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_score_request(sample_weight="weight")
    yield "combiner-changed-after-fit", model
    point = model.operating_point(max_fpr=0.2)
    point.source = "a user's own attribute"
    yield "combiner-point-with-attribute", point


def _subclasses():
    yield "subclass", Annotated(note="mine", pos_label="donated").fit(*training_rows("rules"))
    model = OwnState(pos_label="donated").fit(*training_rows("combiner"))
    yield "subclass-with-own-state", model
    yield "subclass-point", model.operating_point(max_fpr=0.2)


def _composites():
    X, y = gaussians(np.random.default_rng(0), 50)
    yield "pipeline", make_pipeline(StandardScaler(), estimator("combiner")).fit(X, y)
    yield "grid-search", GridSearchCV(estimator("rules"), {"max_conditions": [1, 2]}).fit(X, y)


def _others():
    X, y = training_rows("combiner")
    for kind in ("linear", "tree"):
        budget = {"population": 4, "generations": 2, "random_state": 0}
        pool = rocfront.evolve_pool(X, y == "donated", kind=kind, **budget)
        pool.owner = "fraud team"
        yield f"{kind}-pool", pool
    yield "scaling", pool.scaling
    rivals = GaussianNB(), DecisionTreeClassifier()
    yield "evolved-dataset", rocfront.evolve_dataset(*rivals, 12, 2, 0, generations=1, repeats=2)
    Path("loans.csv").write_text("amount,job,late\n1200.5,clerk,yes\n80.25,?,no\n")
    yield "table", rocfront.read_table("loans.csv", target="late")
    yield "roc-display", rocfront.ROCDisplay(fpr=[0, 0.2, 1], tpr=[0, 0.9, 1], name="a")
    yield "cost-display", rocfront.CostCurveDisplay(probability_cost=[0, 1], cost=[0, 0.2])
    for name, rows in ("error", [[1], [np.inf]]), ("cell-error", pd.DataFrame({"a": [{}, {}]})):
        try:
            estimator("rules").fit(rows, [0, 1])
        except rocfront.RocfrontError as error:
            error.add_note("A user's note.")
            yield name, error
    yield "functions", [getattr(rocfront, name) for name in FUNCTIONS]
    yield "partial", functools.partial(rocfront.evolve_pool, kind="tree")


def _command_line():
    X, y = donors("rules", 80)
    X.assign(gave=y).to_csv("donors.csv", index=False)
    options = ["--target", "gave", "--positive", "donated", "--model", "rule", "--folds", "3"]
    command = [sys.executable, "-m", "rocfront", "fit", "donors.csv", *options, "-o", "cli.json"]
    subprocess.run(command, check=True, capture_output=True)
    yield "command-line-point", rocfront.load("cli.json")


def observe(obj):
    """Return the type, attributes and outputs of `obj` as JSON data."""
    with warnings.catch_warnings(action="ignore"):
        return json.loads(json.dumps(_observe(obj)))


def _observe(obj):
    if isinstance(obj, list | tuple):
        return [_observe(part) for part in obj]
    if isinstance(obj, np.ndarray | pd.DataFrame | pd.Series):
        return _observe(np.asarray(obj).tolist())
    if obj is None or isinstance(obj, str | int | float):
        return "nan" if obj != obj else obj
    if isinstance(obj, np.random.Generator):
        return copy.deepcopy(obj).integers(1000, size=3).tolist()
    if isinstance(obj, functools.partial):
        return [_observe(obj.func), obj.keywords]
    if isinstance(obj, Pipeline | GridSearchCV):
        return _observe(obj.decision_function(gaussians(np.random.default_rng(1), 12)[0]))
    if callable(obj):
        return [obj.__name__, obj is getattr(rocfront, obj.__name__)]
    if not hasattr(obj, "__dict__"):
        return repr(obj)
    if hasattr(obj, "pool_"):
        return _transformer_outputs(obj)
    names = {name for name in vars(obj) if name[0] != "_"}
    if type(obj).__name__ == "OperatingPoint":
        names -= {"choice", "counts", "goal", "record"}
        names |= {"fp", "tp", "negatives", "positives"}
    public = {name: _observe(getattr(obj, name)) for name in sorted(names)}
    return {"type": type(obj).__name__, "attributes": public, **_outputs(obj)}


def _transformer_outputs(obj):
    scores = obj.transform(donors("any", 12, seed=1)[0])
    return {
        "parameters": obj.get_params(),
        "names": _observe([obj.feature_names_in_, obj.get_feature_names_out()]),
        "labels": _observe([obj.classes_, obj.pos_label_]),
        "scores": [type(scores).__name__, _observe(scores)],
    }


def _outputs(obj):
    if isinstance(obj, Exception):
        return {"text": str(obj), "notes": obj.__notes__, "TypeError": isinstance(obj, TypeError)}
    X = donors("any", 12, seed=1)[0].assign(code="c1")
    if hasattr(obj, "scores"):
        return {"scores": _observe(obj.scores(X))}
    if hasattr(obj, "to_sql"):
        return _point_outputs(obj, X)
    if not hasattr(obj, "operating_point") or not obj.__sklearn_is_fitted__():
        return {}
    return {
        "predict": _observe(obj.predict(X)),
        "decision_function": _observe(obj.decision_function(X)),
        "importances": _observe(getattr(obj, "feature_importances_", None)),
        "point": _point_outputs(obj.operating_point(min_tpr=0.8), X),
        "score_request": obj.get_metadata_routing().score.requests,
    }


def _point_outputs(point, X):
    return {"predict": _observe(point.predict(X))}
