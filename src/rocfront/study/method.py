"""The one description of a method, and how the config's entries are resolved into such.

An entry of the config, a built-in method and a contender for the evolved data sets are all a
`Method`. `resolve_methods` completes each from the method that it is like and from the config.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study import methods as built_in
from rocfront.study.importing import is_declaration, split_file
from rocfront.study.sections import (
    IBC,
    NAME,
    OPERATORS,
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


class _Operators(Section):
    select: str | None = None
    objectives: str | None = None


class _Linear(_Operators, Linear):
    pass


class _Tree(_Operators, Tree):
    pass


class _IBC(IBC):
    max_steps: Count | None = None


class _Fusion(Section):
    estimator: str
    params: dict[str, JsonValue] = Field(default_factory=dict)


SECTIONS: dict[str, type[Section]] = {
    "preprocessing": Preprocessing,
    "linear": _Linear,
    "tree": _Tree,
    "bounds": Bounds,
    "subspace": Subspace,
    "svm": SVM,
    "ibc": _IBC,
}
"""The sections of the config of which a method may change some keys for itself."""

_BUILT_IN_POOLS = ("linear", "tree", "subspace", "svm")
_EVOLVED = {"preprocessing", "bounds", "proposal", "ibc"}
_IMPORTED = {"params", "encoding", "conda", "decimals"}
_KEYS = {
    "linear": {"linear", *_EVOLVED},
    "tree": {"tree", *_EVOLVED},
    "subspace": {"subspace", "preprocessing", "ibc"},
    "svm": {"svm", "preprocessing"},
    "generator": {*_IMPORTED, "ibc"},
    "model": {*_IMPORTED, "threshold_folds", "scores_of"},
}
"""The keys that apply to each kind of method."""
_FUSING_KEYS = {"ibc", "fusion"}
_NAMING_KEYS = {"name", "about", "like", "estimator", "pool"}


class Method(Section):
    """A method. docs/study.md explains the keys.

    Once it is resolved, it has every setting of its kind, at most one of `ibc` and `fusion` is set,
    and `like` is set only if it shares the fitted pool of that method.
    """

    name: str
    about: str | None = None
    like: str | None = None
    estimator: str | None = None
    pool: str | None = None
    params: dict[str, JsonValue] | None = None
    scores_of: list[str] | None = None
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
    fusion: dict[str, Any] | None = None

    @property
    def kind(self) -> str:
        """One of linear, tree, subspace and svm; generator for a user's pool; or model."""
        if self.pool is None:
            return "model"
        return self.pool if self.pool in _BUILT_IN_POOLS else "generator"

    @property
    def fused_by(self) -> str | None:
        """How its pool becomes operating points: "hull", "ibc" or "own". None without a pool."""
        if not built_in.is_fusable(self.pool):
            return None
        if self.fusion is not None:
            return "own"
        return "hull" if self.ibc is None else "ibc"

    @property
    def operators(self) -> dict[str, str]:
        """The paths of its own `select` and `objectives`, if it has any."""
        return _operators_in(self.linear or self.tree or {})

    @property
    def fitted_by(self) -> str:
        """The method whose job fits its pool or model."""
        return self.like or self.name

    @property
    def folder(self) -> str:
        """The wildcard `method` of its jobs. A pool's hull and its IBC share theirs."""
        is_pools_ibc = self.fused_by == "ibc" and self.name == self.fitted_by + built_in.FUSED
        return self.fitted_by if is_pools_ibc else self.name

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

    @field_validator("fusion", mode="before", json_schema_input_type=str | _Fusion | None)
    @classmethod
    def _declaration(cls, given: Any) -> Any:
        declared = {"estimator": given} if isinstance(given, str) else given
        return given and _Fusion.model_validate(_with_numbers(declared)).model_dump()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.like, self.estimator, self.pool)) != 1:
            raise ValueError(f"give {self.name!r} exactly one of `like`, `estimator` and `pool`.")
        return self


Entry = Annotated[
    Annotated[str, Tag("declared")] | Annotated[Method, Tag("table")],
    Discriminator(lambda given: "table" if isinstance(given, Mapping | Method) else "declared"),
]


def resolve_methods(
    entries: list[str | Method], only: list[str] | None, config: Document, ablations: bool
) -> tuple[dict[str, Method], list[str]]:
    """Return every built-in or declared method by name, and the names of those selected.

    `config` holds the study's settings. `ablations` says whether ``default`` includes those.
    """
    known: dict[str, Method] = {}
    estimators = config["estimators"]
    from_config = {
        "Rule": {"max_conditions": estimators["max_conditions"]},
        "Combiner": {"max_steps": estimators["max_steps"]},
    }
    for given in built_in.BUILT_IN:
        if given["name"] in from_config:
            given = given | {"params": given["params"] | from_config[given["name"]]}
        _declare(Method(**given), known, config)
    default = [name for name, method in known.items() if ablations or not method.proposal]

    successors = {given["name"]: Method(**given) for given in built_in.SUCCESSORS}

    def select(entry: str | Method, where: str) -> list[str]:
        wanted = entry if isinstance(entry, str) else entry.like or ""
        successor = successors.get(wanted.removesuffix(built_in.FUSED))
        if successor and successor.name not in known:
            _declare(successor, known, config)
        if isinstance(entry, Method):
            return _declare(entry, known, config)
        if entry == "default":
            return default
        if entry in known:
            return [entry]
        method = named_by_path(entry)
        if method is None:
            raise RocfrontError(
                f"In {where}: {entry!r} is unknown. {suggest(entry, known | successors)} "
                "docs/study.md shows how to declare a method."
            )
        if method.name in known and known[method.name].estimator == entry:
            return [method.name]
        return _declare(method, known, config)

    selected = [name for entry in entries for name in select(entry, "the config, methods")]
    if only:
        selected = [name for entry in only for name in select(entry, "--methods")]
    return known, list(dict.fromkeys(selected))


def named_by_path(entry: str) -> Method | None:
    """Return the classifier at its defaults that an import path names, or None for other text."""
    name = class_name(entry).lstrip("_")
    if is_path(entry) and name.isidentifier() and re.fullmatch(NAME, name):
        return Method(name=name, estimator=entry)
    return None


def refusal(name: str, problem: str) -> RocfrontError:
    return RocfrontError(f"In the config, the method {name!r}: {problem}")


def _declare(entry: Method, known: dict[str, Method], config: Document) -> list[str]:
    """Add the methods of an entry to those `known`, and return their names."""
    made = _variant(entry, known) if entry.like else _original(entry, config)
    allowed = _KEYS[made[0].kind]
    if entry.like and made[0].fused_by:
        allowed = allowed | {"fusion"}
        if known[entry.like].fused_by != "ibc" or entry.fusion:
            allowed = allowed - {"ibc"}
    foreign = sorted(entry.given().keys() - allowed - _NAMING_KEYS)
    if foreign:
        takes = ", ".join(sorted(allowed))
        raise refusal(entry.name, f"`{foreign[0]}` does not apply to it. It takes {takes}.")
    if made[0].operators and made[0].proposal == "diversity":
        raise refusal(
            entry.name,
            "`diversity` is a selection of its own. Leave out `select` and `objectives`.",
        )
    for method in made:
        # Some file systems ignore case.
        if method.name.lower() in ("default", *map(str.lower, known)):
            raise refusal(entry.name, f"the name {method.name!r} is taken. Give it another `name`.")
        known[method.name] = method
    return [method.name for method in made]


def _original(entry: Method, config: Document) -> list[Method]:
    """Complete an entry from the config. A pool of scores gives its hull, and then its IBC."""
    if entry.kind == "generator" and not is_path(str(entry.pool)):
        raise refusal(
            entry.name,
            f"the pool {entry.pool!r} is unknown. {suggest(entry.pool, _BUILT_IN_POOLS)} "
            "Or give the import path of a transformer.",
        )
    defaults = {key: config[key] for key in [*SECTIONS, "threshold_folds"]}
    defaults |= {"params": {}, "encoding": "onehot"}
    inherited = {key: value for key, value in defaults.items() if key in _KEYS[entry.kind]}
    method = _completed(entry, inherited)
    if method.fused_by is None:
        return [method]
    about = built_in.FUSED_ABOUT.format(entry.name)
    fused = {"name": entry.name + built_in.FUSED, "about": about, "like": entry.name}
    return [method.model_copy(update={"ibc": None}), method.model_copy(update=fused)]


def _variant(entry: Method, known: dict[str, Method]) -> list[Method]:
    """Complete an entry from the method that it is like. A change of fusion keeps the pool."""
    if entry.like not in known:
        hint = suggest(entry.like, known)
        raise refusal(entry.name, f"no method before it is called {entry.like!r}. {hint}")
    base = known[entry.like]
    shares_pool = base.fused_by and entry.given().keys() <= _NAMING_KEYS | _FUSING_KEYS
    changes: Document = {"like": base.fitted_by if shares_pool else None}
    if entry.fusion:
        changes["ibc"] = None
    return [_completed(entry, base.given()).model_copy(update=changes)]


def _completed(entry: Method, inherited: Document) -> Method:
    values = dict(inherited)
    for key, value in entry.given().items():
        values[key] = inherited.get(key, {}) | value if isinstance(value, dict) else value
    return entry.model_copy(update=values | {"about": entry.about or _about(entry)})


def _about(entry: Method) -> str:
    """Describe a method by its entry, as in "GP-IBC, with max_steps=2"."""
    given = entry.with_paths(lambda path: Path(path).name)
    changes = [
        f"{key}={value!r}"
        for section in ("params", *SECTIONS)
        for key, value in given.get(section, {}).items()
    ]
    if "fusion" in given:
        fusion = given["fusion"]
        changes.append(f"fusion={fusion['estimator']!r}")
        changes += [f"{key}={value!r}" for key, value in fusion["params"].items()]
    source = entry.like or given.get("estimator") or f"a pool from {given['pool']}"
    return f"{source}, with {', '.join(changes)}" if changes else source


def entry_with_paths(entry: str | Method, place: Callable[[str], str | None]) -> Any:
    """Return an entry, which may be just FILE.py:CLASS, with `place(path)` for each file's path."""
    return moved(entry, place) if isinstance(entry, str) else entry.with_paths(place)


def is_path(text: str) -> bool:
    """Say whether `text` can be an import path, or a name in a file."""
    return "." in text or ":" in text


def class_name(path: str) -> str:
    """Return the last name in an import path, or the name after a file."""
    return re.split("[.:]", path)[-1]


def map_paths(declaration: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Return a declaration with `change` applied to every path of code that it holds."""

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
    if "fusion" in changed:
        changed["fusion"] = map_paths(changed["fusion"], change)
    for section in changed.keys() & {"linear", "tree", "operators"}:
        paths = {key: change(path) for key, path in _operators_in(changed[section]).items()}
        changed[section] = changed[section] | paths
    return changed


def _operators_in(section: Document) -> dict[str, str]:
    return {key: section[key] for key in OPERATORS if section.get(key)}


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
