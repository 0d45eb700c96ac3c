"""The methods of a study: its entries resolved against the built-in ones, and each one's settings.

A *folder* under a repeat holds the work of one declaration. A pool's folder serves two methods, its
hull and its IBC. Rules have the folder's name as their wildcard `method`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study import methods as built_in
from rocfront.study.config import Config
from rocfront.study.declarations import SECTIONS, Declared, class_name, is_path
from rocfront.study.user_code import Inspected, inspect_declarations

_EVOLVED = {"preprocessing", "bounds", "proposal", "ibc"}
_IMPORTED = {"params", "encoding", "conda", "decimals"}
_KEYS = {
    "linear": {"linear", *_EVOLVED},
    "tree": {"tree", *_EVOLVED},
    "subspace": {"subspace", "preprocessing", "ibc"},
    "svm": {"svm", "preprocessing"},
    "generator": {*_IMPORTED, "ibc"},
    "model": {*_IMPORTED, "threshold_folds"},
}
"""The keys that apply to each kind of declaration."""
_BUILT_IN_POOLS = ("linear", "tree", "subspace", "svm")
_LABELS = {"name", "about", "like"}


class Method(NamedTuple):
    name: str
    about: str
    folder: str
    fusion: str | None
    """"hull", "ibc", or None for a method that has no pool of scores."""
    owner: str
    """The folder in which its pool or model is fitted."""
    values: Document
    """Its declaration, with all that it takes from the method that it is like."""
    entry: Declared
    root: str
    """The folder of the declaration at the end of its chain of `like`."""

    @property
    def kind(self) -> str:
        """A key of `_KEYS`."""
        pool = self.values.get("pool")
        return "model" if pool is None else pool if pool in _BUILT_IN_POOLS else "generator"


class Lineup:
    """The methods that a config selects, by name and in its order, are `methods`.

    Constructing it refuses a bad declaration, for which it imports the code that one names.
    """

    def __init__(self, config: Config, ablations: bool, in_conda: bool = False) -> None:
        self._config, self.known = config, dict[str, Method]()
        from_config = {"Rule": "max_conditions", "Combiner": "max_steps"}
        for given in built_in.BUILT_IN:
            if key := from_config.get(given["name"]):
                params = given.get("params", {}) | {key: getattr(config.estimators, key)}
                given = given | {"params": params}
            self._declare(Declared(**given))
        self._default = [
            name
            for name, method in self.known.items()
            if ablations or method.folder not in built_in.ABLATIONS
        ]
        chosen = [name for entry in config.methods for name in self._select(entry, "methods")]
        if config.only:
            chosen = [name for entry in config.only for name in self._select(entry, "--methods")]
        self.methods = {name: self.known[name] for name in chosen}
        needed = {*built_in.METHODS, *chosen, *(one.owner for one in self.methods.values())}
        self._folders = {name: one for name, one in self.known.items() if name in needed}
        self._folders = {name: one for name, one in self._folders.items() if name == one.folder}
        imported = {
            name: one.values
            for name, one in self._folders.items()
            if one.kind in ("model", "generator") and one.owner == name
        }
        self.inspected: dict[str, Inspected] = inspect_declarations(
            imported, in_conda, trusted=built_in.METHODS
        )

    # What the rules ask

    def folders(self, *kinds: str) -> list[str]:
        """Return the folders of some kinds. One that shares another's pool is of kind "fusion"."""
        return [
            name
            for name, one in self._folders.items()
            if (one.kind if one.owner == name else "fusion") in kinds
        ]

    def selected_folders(self) -> list[str]:
        return list(dict.fromkeys(method.folder for method in self.methods.values()))

    def owner(self, folder: str) -> str:
        return self.known[folder].owner

    def fusions(self, folder: str) -> dict[str, Method]:
        """Return the method of each fusion that a folder holds."""
        return {
            one.fusion: one for one in self.known.values() if one.fusion and one.folder == folder
        }

    def environment(self, folder: str) -> str | None:
        """Return the file of a method's own conda environment, if it names one."""
        given = self.known[folder].values.get("conda")
        return given and str(Path(given).expanduser().absolute())

    def settings(self) -> dict[str, Callable[[], Any]]:
        """Return the settings of every folder's jobs, unevaluated, as FAMILY/FOLDER."""
        families: dict[str, tuple[Callable[[str], Any], list[str]]] = {
            "evolution": (self.evolution, self.folders("linear", "tree")),
            "budgets": (self._budgets, self.folders("linear", "tree")),
            "subspace": (self._subspace, self.folders("subspace")),
            "svm": (self._svm, self.folders("svm")),
            "model": (self._model, self.folders("model", "generator")),
            "fusion": (self._fusion, [one for one in self._folders if "ibc" in self.fusions(one)]),
        }
        return {
            f"{family}/{folder}": partial(derive, folder)
            for family, (derive, folders) in families.items()
            for folder in folders
        }

    def evolution(self, folder: str) -> Document:
        """Return the arguments of `snapshots`, less the population and the generations."""
        method = self.known[folder]
        search = self._section(folder, method.kind)
        del search["population"], search["generations"]
        proposals: dict[str | None, Document] = {
            "validation": {"validation": self._config.ablations.validation},
            "diversity": {"diversity": True},
        }
        proposal = proposals.get(method.values.get("proposal"), {})
        shared = self._section(folder, "bounds") | self._section(folder, "preprocessing")
        return {"kind": method.kind, **search, **shared, **proposal}

    def describe(self) -> dict[str, Document]:
        """Return what the report says of each selected method."""
        return {
            name: {
                "about": one.about,
                "kind": "pool" if one.fusion else one.kind,
                "fusion": one.fusion,
                "pool": one.owner if one.fusion else None,
                "folder": one.folder,
                "built_in": name in built_in.METHODS,
                "declared": one.entry.with_paths(lambda path: Path(path).name),
                "libraries": found.libraries if (found := self.inspected.get(one.owner)) else [],
            }
            for name, one in self.methods.items()
        }

    # The settings of the jobs

    def _section(self, folder: str, section: str) -> Document:
        own = self.known[folder].values.get(section, {})
        return getattr(self._config, section).model_dump() | own

    def _budgets(self, folder: str) -> list[tuple[int, int]]:
        search = self._section(folder, self.known[folder].kind)
        return [(search["population"], search["generations"])]

    def _subspace(self, folder: str) -> Document:
        return self._section(folder, "subspace") | self._section(folder, "preprocessing")

    def _svm(self, folder: str) -> Document:
        scaling = self._section(folder, "preprocessing")
        return {"search": self._section(folder, "svm"), "preprocessing": scaling}

    def _fusion(self, folder: str) -> Document:
        return {"method": self.fusions(folder)["ibc"].name, "ibc": self._section(folder, "ibc")}

    def _model(self, folder: str) -> Document:
        method, config, found = self.known[folder], self._config, self.inspected[folder]
        values: Document = {"params": {}, "encoding": "onehot", "decimals": None, **method.values}
        settings = {key: values[key] for key in ("params", "encoding", "decimals")}
        settings |= {"estimator": values.get("estimator") or values["pool"], "code": found.code}
        if method.kind == "generator":
            return settings
        # A job depends only on what it uses, so other budgets refit no plain classifier.
        if found.chooses_points is not False:
            rule_fpr = config.estimators.max_fpr if method.root == "Rule" else None
            settings |= {"max_fpr": config.fpr_budgets, "rule_fpr": rule_fpr}
        if found.chooses_points is not True:
            settings["threshold_folds"] = values.get("threshold_folds", config.threshold_folds)
        return settings | {"as_points": folder in built_in.KNOWN_AUC}

    # Resolving the entries

    def _select(self, entry: str | Declared, key: str) -> list[str]:
        if isinstance(entry, Declared):
            return self._declare(entry)
        if entry == "default":
            return self._default
        if entry in self.known:
            return [entry]
        if is_path(entry) and (last := class_name(entry)).isidentifier():
            if last in self.known and self.known[last].entry.estimator == entry:
                return [last]
            return self._declare(Declared(name=last.lstrip("_"), estimator=entry))
        raise RocfrontError(
            f"In {'the config, ' * (key == 'methods')}{key}: {entry!r} is unknown. "
            f"{suggest(entry, self.known)} docs/extending.md shows how to declare a method."
        )

    def _declare(self, entry: Declared) -> list[str]:
        """Add the methods of a declaration to those known, and return their names."""
        name, given = entry.name, entry.given()
        own = {key: value for key, value in given.items() if key not in _LABELS}
        if entry.like is None:
            if entry.pool and entry.pool not in _BUILT_IN_POOLS and not is_path(entry.pool):
                raise _refusal(
                    name,
                    f"the pool {entry.pool!r} is unknown. {suggest(entry.pool, _BUILT_IN_POOLS)} "
                    "Or give the import path of a transformer.",
                )
            fusion = "hull" if built_in.is_fusable(given) else None
            about = entry.about or _about(entry)
            made = [Method(name, about, name, fusion, name, own, entry, name)]
            if fusion:
                fused = name + built_in.FUSED
                made.append(made[0]._replace(name=fused, about=built_in.FUSED_ABOUT, fusion="ibc"))
        else:
            made = [self._variant(entry, entry.like, own)]
        allowed = _KEYS[made[0].kind] - ({"ibc"} if made[-1].fusion == "hull" else set())
        if foreign := sorted(own.keys() - allowed - {"estimator", "pool"}):
            raise _refusal(
                name, f"`{foreign[0]}` does not apply to it. It takes {', '.join(sorted(allowed))}."
            )
        for method in made:
            # Some file systems ignore case.
            if method.name.lower() in ("default", *map(str.lower, self.known)):
                raise _refusal(name, f"the name {method.name!r} is taken. Give it another `name`.")
            self.known[method.name] = method
        return [method.name for method in made]

    def _variant(self, entry: Declared, like: str, own: Document) -> Method:
        if like not in self.known:
            raise _refusal(
                entry.name,
                f"no method before it is called {like!r}. {suggest(like, self.known)}",
            )
        base = self.known[like]
        values = base.values | {
            key: base.values.get(key, {}) | value if key in ("params", *SECTIONS) else value
            for key, value in own.items()
        }
        shares_pool = base.fusion is not None and own.keys() <= {"ibc"}
        owner, about = base.owner if shares_pool else entry.name, entry.about or _about(entry)
        return Method(entry.name, about, entry.name, base.fusion, owner, values, entry, base.root)


def _about(entry: Declared) -> str:
    """Describe a method by its declaration, as in "GP-IBC, with max_steps=2"."""
    given = entry.with_paths(lambda path: Path(path).name)
    changes = [
        f"{key}={value!r}"
        for section in ("params", *SECTIONS)
        for key, value in given.get(section, {}).items()
    ]
    source = entry.like or given.get("estimator") or f"a pool from {given['pool']}"
    return f"{source}, with {', '.join(changes)}" if changes else source


def _refusal(name: str, problem: str) -> RocfrontError:
    return RocfrontError(f"In the config, the method {name!r}: {problem}")
