"""A file whose content was spoilt, and whose checksum was then renewed, is not misread."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest

import rocfront

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = ["fit-rule", "fit-ibc", "ensemble-guaranteed", "fit-compact", "linear-pool"]
# Here null has a meaning, or the number is data that is kept as it is.
FREE = {"parameters", "classes", "categories", "goal", "record", "gamma", "typical", "flags"}


@pytest.fixture(scope="module")
def documents():
    with tarfile.open(FIXTURES / "stored-format-3.tar.xz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive}
    return {name: json.loads(files[f"{name}.json"]) for name in NAMES}


def numbers(container, keys=()):
    """Yield the keys that lead to each number, with its container and its place in that."""
    is_object = isinstance(container, dict)
    for place, value in container.items() if is_object else enumerate(container):
        inner = (*keys, place) if is_object else keys
        if isinstance(value, dict | list):
            yield from numbers(value, inner)
        elif type(value) in (int, float):
            yield inner, container, place


def write_with_new_checksum(document, path):
    header = ("format", "format_version", "sha256")
    content = {key: value for key, value in document.items() if key not in header}
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(document | {"sha256": checksum}))


def loads(document, path):
    write_with_new_checksum(document, path)
    try:
        rocfront.load(path)
    except rocfront.RocfrontError:
        return False
    return True


@pytest.mark.parametrize("name", NAMES)
def test_no_number_can_be_replaced_with_nan(documents, name, tmp_path):
    document, path = documents[name], tmp_path / "spoilt.json"
    assert loads(document, path)
    one_of_each_key = {keys: (container, place) for keys, container, place in numbers(document)}
    accepted = []
    for keys, (container, place) in one_of_each_key.items():
        original = container[place]
        for spoilt in ["nan"] if FREE.intersection(keys) else ["nan", None]:
            container[place] = spoilt
            if not {"parameters", "record"}.intersection(keys) and loads(document, path):
                accepted.append((".".join(keys), spoilt))
        container[place] = original
    assert accepted == []


def test_a_literal_nan_is_refused(documents, tmp_path):
    document = json.loads(json.dumps(documents["ensemble-guaranteed"]))
    document["model"]["state"]["members"]["views"]["numbers"][0]["mean"] = float("nan")
    assert not loads(document, tmp_path / "spoilt.json")
