"""An entry of the config's `methods`: a name, or the declaration of a new method."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, JsonValue, Tag, ValidationInfo, field_validator, model_validator

from rocfront.study.importing import is_declaration, split_file
from rocfront.study.sections import (
    IBC,
    NAME,
    SVM,
    Bounds,
    Count,
    Linear,
    NonNegative,
    Preprocessing,
    Section,
    Subspace,
    Tree,
)


class _Fusion(IBC):
    max_steps: Count | None = None


SECTIONS: dict[str, type[Section]] = {
    "preprocessing": Preprocessing,
    "linear": Linear,
    "tree": Tree,
    "bounds": Bounds,
    "subspace": Subspace,
    "svm": SVM,
    "ibc": _Fusion,
}
"""The sections of the config of which a method may change some keys for itself."""


class Declared(Section):
    """A method. docs/extending.md explains the keys."""

    name: str
    about: str | None = None
    like: str | None = None
    estimator: str | None = None
    pool: str | None = None
    params: dict[str, JsonValue] | None = None
    encoding: Literal["onehot", "frame"] | None = None
    conda: str | None = None
    decimals: NonNegative | None = None
    threshold_folds: NonNegative | None = None
    proposal: Literal["validation", "diversity"] | None = None
    preprocessing: dict[str, Any] | None = None
    linear: dict[str, Any] | None = None
    tree: dict[str, Any] | None = None
    bounds: dict[str, Any] | None = None
    subspace: dict[str, Any] | None = None
    svm: dict[str, Any] | None = None
    ibc: dict[str, Any] | None = None

    def given(self) -> dict[str, Any]:
        """Return the keys that are set."""
        return {key: value for key, value in self.model_dump().items() if value is not None}

    def with_paths(self, place: Callable[[str], str | None]) -> dict[str, Any]:
        """Return the keys that are set, with `place(path)` for the path of each file."""
        given = map_paths(self.given(), lambda path: moved(path, place))
        return given | ({"conda": place(self.conda)} if self.conda else {})

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_class(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and "name" not in given:
            path = given.get("estimator") or given.get("pool")
            if isinstance(path, str) and is_path(path):
                return {**given, "name": class_name(path)}
        return given

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        if not re.fullmatch(NAME, name):
            raise ValueError(
                f"{name!r} names a folder, so use up to 64 letters, digits, '_', '-' and '.'."
            )
        return name

    @field_validator("params", mode="before")
    @classmethod
    def _numbers(cls, given: Any) -> Any:
        return _with_numbers(given)

    @field_validator(*SECTIONS, mode="before")
    @classmethod
    def _part_of_section(cls, given: Any, info: ValidationInfo) -> Any:
        section = SECTIONS[str(info.field_name)]
        return given and section.model_validate(given).model_dump(exclude_unset=True)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.like, self.estimator, self.pool)) != 1:
            raise ValueError(f"give {self.name!r} exactly one of `like`, `estimator` and `pool`.")
        return self


Entry = Annotated[
    Annotated[str, Tag("declared")] | Annotated[Declared, Tag("table")],
    Discriminator(lambda given: "table" if isinstance(given, Mapping | Declared) else "declared"),
]


def entry_with_paths(entry: str | Declared, place: Callable[[str], str | None]) -> Any:
    """Return an entry, which may be just FILE.py:CLASS, with `place(path)` for each file's path."""
    return moved(entry, place) if isinstance(entry, str) else entry.with_paths(place)


def is_path(text: str) -> bool:
    """Say whether `text` can be an import path, or a name in a file."""
    return "." in text or ":" in text


def class_name(path: str) -> str:
    """Return the last name in an import path, or the name after a file."""
    return re.split("[.:]", path)[-1]


def map_paths(declaration: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Return a declaration with `change` applied to its path, and to those of inner estimators."""

    def inner(value: Any) -> Any:
        if is_declaration(value):
            return map_paths(value, change)
        return [*map(inner, value)] if isinstance(value, list) else value

    changed = dict(declaration)
    for key in ("estimator", "pool"):
        if key in changed and (key == "estimator" or is_path(changed[key])):
            changed[key] = change(changed[key])
    if isinstance(changed.get("params"), dict):
        changed["params"] = {key: inner(value) for key, value in changed["params"].items()}
    return changed


def moved(path: str, place: Callable[[str], str | None]) -> str:
    """Return ``FILE.py:NAME`` with `place(FILE.py)` for its file, and an import path as it is."""
    file, name = split_file(path)
    return path if file is None else f"{place(file)}:{name}"


def _with_numbers(value: Any) -> Any:
    """YAML 1.1 reads 1e-3 as text, and JSON would turn the key 1 of `class_weight` into text."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value):
        return float(value)
    if isinstance(value, Mapping):
        return {
            str(int(k) if isinstance(k, bool) else k): _with_numbers(v) for k, v in value.items()
        }
    return [*map(_with_numbers, value)] if isinstance(value, list) else value
