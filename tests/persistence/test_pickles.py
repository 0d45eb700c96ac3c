"""Stored pickles keep loading, and new ones name nothing that a reorganisation could move."""

import copy
import inspect
import io
import json
import os
import pickle
import pickletools
import subprocess
import sys
import tarfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from estimator_cases import KINDS, donors
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from pickle_cases import observe, training_rows
from sklearn.base import clone

import rocfront
from rocfront.core.model import fitted_model


def read_archive(name):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / f"pickles-{name}.tar.xz") as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


RELEASE = "0.1.0"
ARCHIVES = {name: read_archive(name) for name in (RELEASE, "format-1", "evolved-pool")}
EXPECTED = {name: json.loads(files.pop("expected.json")) for name, files in ARCHIVES.items()}
FILES = [(name, file) for name, files in ARCHIVES.items() for file in files]
# Pickle always names the defining module of a bare class object.
NAMES = [(RELEASE, name) for name in EXPECTED[RELEASE] if name != "classes"]
NAMES += [("evolved-pool", name) for name in EXPECTED["evolved-pool"]]
# The archives also recorded the wording of a point and the bytes of a new file.
FREE_TO_CHANGE = {"repr", "sql", "checksum"}


def load(archive, file):
    stream = io.BytesIO(ARCHIVES[archive][file])
    return (joblib if file.endswith(".joblib") else pickle).load(stream)


def assert_same(actual, expected, where="object"):
    """Compare JSON data. Floats may differ in their last bits, which depend on the processor."""
    if isinstance(expected, dict):
        for key in expected.keys() - FREE_TO_CHANGE:
            assert_same(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-9), where
    else:
        assert actual == expected, where


def rocfront_modules(data):
    """Return the modules of rocfront that a pickle names, in any protocol."""
    words = (text.split(" ")[0] for _, text, _ in pickletools.genops(data) if isinstance(text, str))
    return {word for word in words if word.partition(".")[0] == "rocfront"}


@pytest.mark.parametrize(("archive", "file"), [f for f in FILES if "command-line" in f[1]])
def test_a_stored_pickle_from_the_command_line_keeps_its_file_schema(archive, file):
    point, expected = load(archive, file), EXPECTED[archive]["command-line-point"]
    assert fitted_model(point.model).encoding.columns.layout.target == "gave"
    X = donors("any", 12, seed=1)[0]
    as_text = X.assign(member=X["member"].astype(str))
    assert_array_equal(point.model.decision_function(X), point.model.decision_function(as_text))
    # When these outputs were recorded, a Boolean did not match the file's "True" or "False".
    with pytest.warns(UserWarning, match="never saw"):
        scores = point.model.decision_function(X.assign(member="unseen"))
    assert_same(scores.tolist(), expected["attributes"]["model"]["decision_function"])


@pytest.mark.parametrize(("archive", "file"), [f for f in FILES if "command-line" not in f[1]])
def test_a_stored_pickle_loads_and_behaves_as_the_original_did(archive, file):
    assert_same(observe(load(archive, file)), EXPECTED[archive][file.partition(".")[0]])


@pytest.mark.parametrize(("archive", "name"), NAMES)
def test_a_new_pickle_names_no_private_module_and_restores_everything(archive, name):
    obj = load(archive, f"{name}.pickle")
    expected = observe(obj)
    for protocol in (0, pickle.HIGHEST_PROTOCOL):
        data = pickle.dumps(obj, protocol)
        assert rocfront_modules(data) <= {"rocfront"}
        obj = pickle.loads(data)
    assert observe(copy.copy(copy.deepcopy(obj))) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_model_is_the_same_to_the_last_bit_after_pickling(kind):
    model = load(RELEASE, f"{kind}-unfitted.pickle").fit(*donors(kind))
    data = pickle.dumps(model)
    assert rocfront_modules(data) == {"rocfront"}
    assert observe(pickle.loads(data)) == observe(model)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_the_release_can_be_fitted_again(kind):
    model, (X, y) = load(RELEASE, f"{kind}.pickle"), donors(kind, 80, seed=3)
    with pytest.raises(rocfront.RocfrontError, match="are the training rows"):
        model.operating_point(calibration=training_rows(kind))
    fresh = clone(model).fit(X, y)
    # A parameter that the release lacked has its default in the class.
    assert {*vars(model), *model.get_params()} == vars(fresh).keys()
    assert_array_equal(model.fit(X, y).decision_function(X), fresh.decision_function(X))


@pytest.mark.parametrize(
    ("archive", "file"),
    [(RELEASE, "ensemble-guaranteed-point.joblib"), ("format-1", "rules.pickle")],
)
def test_a_fresh_process_needs_no_import_before_loading(archive, file, tmp_path):
    (tmp_path / file).write_bytes(ARCHIVES[archive][file])
    loader = file.partition(".")[2]
    code = (
        f"import json, {loader}; obj = {loader}.load(open({file!r}, 'rb'));"
        "from pickle_cases import observe; print(json.dumps(observe(obj)))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert_same(json.loads(output), EXPECTED[archive][file.partition(".")[0]])


def test_memory_mapped_arrays_of_the_release_load(tmp_path):
    path = tmp_path / "ensemble.joblib"
    path.write_bytes(ARCHIVES[RELEASE][path.name])
    assert_same(observe(joblib.load(path, mmap_mode="r")), EXPECTED[RELEASE]["ensemble"])


FORMER_CLASSES = """
    estimators.combiner.BooleanCombiner estimators.displays.CostCurveDisplay
    estimators.displays.ROCDisplay estimators.ensemble.ROCEnsembleClassifier
    estimators.short_rules.BooleanRuleClassifier errors.RocfrontError
    base.displays.cost_curve.CostCurveDisplay base.displays.roc_curve.ROCDisplay
    base.operating_point.OperatingPoint ensemble.classifier.ROCEnsembleClassifier
    evolution.scorers.pool.Pool evolution.transformer.EvolvedPool ibc.combiner.BooleanCombiner
    rule_search.classifier.BooleanRuleClassifier synthesis.datasets.EvolvedDataset
    thresholding.classifier.ThresholdClassifier
"""


@pytest.mark.parametrize("path", FORMER_CLASSES.split())
def test_a_reference_to_a_class_of_an_earlier_release_is_that_class(path):
    module, _, name = path.rpartition(".")
    assert pickle.loads(f"crocfront.{module}\n{name}\n.".encode()) is getattr(rocfront, name)


def test_an_error_of_a_private_class_is_pickled_without_its_module():
    model = load(RELEASE, "combiner.pickle")
    with pytest.raises(rocfront.RocfrontError) as raised:
        model.operating_point(max_fpr=0.001, confidence=0.99, calibration=donors("combiner", 50, 1))
    data = pickle.dumps(raised.value)
    assert rocfront_modules(data) == {"rocfront"}
    assert str(pickle.loads(data)) == str(raised.value)


def test_the_import_hook_loads_nothing_and_hides_no_import_error():
    code = (
        "import sys, rocfront; assert [m for m in sys.modules if 'rocfront' in m] == ['rocfront']"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    with pytest.raises(ModuleNotFoundError):
        import rocfront.estimators.absent  # noqa: F401
    with pytest.raises(ImportError):
        from rocfront.estimators.combiner import absent  # noqa: F401


def test_copies_and_points_share_one_fitted_model():
    model = load(RELEASE, "ensemble.pickle")
    points = [model.operating_point(max_fpr=limit) for limit in np.linspace(0.2, 1, 20)]
    for duplicate in (copy.copy(model), copy.deepcopy(model), points[0].model):
        assert duplicate is not model
        assert fitted_model(duplicate) is fitted_model(model)
    assert len(pickle.dumps(points)) < 1.5 * len(pickle.dumps(model))


def test_a_drawn_display_can_be_pickled():
    model = load(RELEASE, "combiner.pickle")
    display = rocfront.ROCDisplay.from_estimator(model, ax=Figure().subplots())
    data = pickle.dumps(display)
    assert rocfront_modules(data) == {"rocfront"}
    assert_array_equal(pickle.loads(data).line_.get_xdata(), display.fpr)


@pytest.mark.parametrize("name", ["tree-pool", "rules-default-point"])
def test_a_pickle_of_a_newer_format_is_refused(name):
    obj = load(RELEASE, f"{name}.pickle")
    state = obj.__getstate__()
    state["__saved_state__"]["format_version"] = 99
    with pytest.raises(rocfront.RocfrontError, match=r"format version 99.*Upgrade"):
        rocfront.unpickle_instance(type(obj).__name__).__setstate__(state)


def test_a_pickled_model_of_a_newer_format_is_refused():
    with pytest.raises(rocfront.RocfrontError, match=r"format version 99.*Upgrade"):
        rocfront.unpickle_model("boolean-combiner", 99, {}, "BooleanCombiner")


@pytest.mark.parametrize("name", rocfront.__all__)
def test_the_source_of_a_public_name_can_be_inspected(name):
    source = inspect.getsource(getattr(rocfront, name))
    assert f"def {name}(" in source or f"class {name}" in source
