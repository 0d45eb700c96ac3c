"""Saved state that was spoilt is refused, even if its checksum was then renewed."""

import hashlib
import json
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

import rocfront

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Null is a valid value of these.
NULLABLE = {"gamma", "typical", "flags", "prevalence"}
# These hold the user's own values, or are read only on use.
UNCHECKED = {"parameters", "format_version", "record", "goal", "categories"}


@pytest.fixture(scope="module")
def files():
    with tarfile.open(FIXTURES / "stored-format-3.tar.xz") as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


def numbers(container, keys=()):
    """Yield the keys that lead to each number, with its container and its place in that."""
    is_object = isinstance(container, dict)
    for place, value in container.items() if is_object else enumerate(container):
        inner = (*keys, place) if is_object else keys
        if place in UNCHECKED:
            continue
        if isinstance(value, dict | list):
            yield from numbers(value, inner)
        elif type(value) in (int, float):
            yield inner, container, place


def accepted_nans(saved, load):
    """Spoil one number under each key in turn, and return the keys at which `load` accepts that."""
    load()
    one_of_each_key = {keys: (container, place) for keys, container, place in numbers(saved)}
    accepted = []
    for keys, (container, place) in one_of_each_key.items():
        original = container[place]
        # NumPy converts both to NaN.
        container[place] = "nan" if keys[-1] in NULLABLE else None
        with suppress(rocfront.RocfrontError):
            load()
            accepted.append(".".join(keys))
        container[place] = original
    return accepted


def load_with_new_checksum(document, path):
    header = ("format", "format_version", "sha256")
    content = {key: value for key, value in document.items() if key not in header}
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(document | {"sha256": checksum}))
    return rocfront.load(path)


@pytest.mark.parametrize("name", ["fit-rule", "ensemble-guaranteed", "fit-compact"])
def test_no_number_of_a_model_can_be_nan(files, name):
    point = json.loads(files[f"{name}.json"])
    kind, model = point["model_kind"], point["model"]
    assert accepted_nans(model, lambda: rocfront.unpickle_model(kind, 3, model, "Estimator")) == []


@pytest.mark.parametrize("name", ["fit-stepwise", "linear-pool"])
def test_no_number_of_a_file_can_be_nan(files, name, tmp_path):
    document = json.loads(files[f"{name}.json"])
    path = tmp_path / "spoilt.json"
    assert accepted_nans(document, lambda: load_with_new_checksum(document, path)) == []


@pytest.mark.parametrize("mean", [float("nan"), None, "nan"])
def test_an_ensemble_with_a_mean_of_nan_is_refused(files, mean, tmp_path):
    document = json.loads(files["ensemble.json"])
    document["state"]["members"]["views"]["numbers"][0]["mean"] = mean
    with pytest.raises(rocfront.RocfrontError, match=r"spoilt\.json is damaged"):
        load_with_new_checksum(document, tmp_path / "spoilt.json")
