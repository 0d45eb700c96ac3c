"""The classifiers that the section `synthesis` names, resolved into declarations."""

from collections.abc import Iterable
from typing import Any

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study.config import Synthesis, read_config
from rocfront.study.contenders import CONTENDERS, PAPER_PAIR, SEVERAL, own_errors
from rocfront.study.declarations import Declared, class_name, is_path
from rocfront.study.lineup import Lineup
from rocfront.study.methods import METHODS
from rocfront.study.user_code import Inspected, inspect_declarations

_KEYS = ("estimator", "params", "encoding")


class Roster:
    """The contenders of a study. `section` is its section `synthesis`.

    A name is that of a built-in contender, of a method in `lineup`, or of an entry that the section
    declares anywhere. If the section is `enabled`, the code that they name is imported and tried.
    """

    def __init__(
        self, given: Synthesis, lineup: Lineup, enabled: bool = True, in_conda: bool = False
    ) -> None:
        self._known = {name: one.values for name, one in lineup.known.items()} | CONTENDERS
        self._used = {name: CONTENDERS[name] for name in PAPER_PAIR}
        self._refuses_environments = enabled and in_conda
        given.with_entries(self._declare)
        named = given.with_entries(self._use)
        # An import path has a name only now, so the checks for repeated names run again.
        self.section = read_config({"synthesis": named}).synthesis
        self.classifiers: list[str] = named["classifiers"]
        self.pairs: list[list[str]] = named["pairs"]
        self.favoured: str = named["proposals"]["favoured"]
        self.rivals: list[str] = named["proposals"]["rivals"]
        self.inspected: dict[str, Inspected] = inspect_declarations(
            {name: self._declaration(name) for name in self._used if enabled},
            in_conda,
            trusted=CONTENDERS.keys() | METHODS.keys(),
            role="the classifier",
        )

    def settings(self, names: Iterable[str]) -> dict[str, Any]:
        """Return what a job needs to build these contenders, and to run again if they change."""
        declared = {name: self._declaration(name) for name in names}
        code = {name: self.inspected[name].code for name in declared if name in self.inspected}
        return {"estimators": declared, "code": code}

    def describe(self) -> Document:
        """Return what the report says of the contenders."""
        return {
            "matrix": self.classifiers,
            "titles": {name: self._title(name) for name in self._used},
            "own_errors": {name: own_errors(one) for name, one in self._used.items()},
        }

    def _declaration(self, name: str) -> Document:
        return {key: value for key, value in self._used[name].items() if key in _KEYS}

    def _title(self, name: str) -> str:
        return self._known[name].get("title", name)

    def _declare(self, key: str, entry: str | Declared) -> None:
        if isinstance(entry, str):
            return
        values = {part: value for part, value in entry.given().items() if part != "name"}
        if foreign := sorted(values.keys() - {*_KEYS}):
            raise _refusal(
                key,
                f"`{foreign[0]}` does not apply to {entry.name!r} here. Give it only "
                f"{', '.join(_KEYS)}, or name a classifier of `methods`.",
            )
        if self._known.setdefault(entry.name, values) != values:
            raise _refusal(key, f"the name {entry.name!r} is taken. Give it another `name`.")

    def _use(self, key: str, entry: str | Declared) -> str:
        if isinstance(entry, str) and entry not in self._known:
            last = class_name(entry).lstrip("_")
            if not (is_path(entry) and last.isascii() and last.isidentifier()):
                choices = [name for name, one in self._known.items() if "estimator" in one]
                raise _refusal(key, f"{entry!r} is unknown. {suggest(entry, choices)}")
            self._declare(key, entry := Declared(name=last, estimator=entry))
        name = entry if isinstance(entry, str) else entry.name
        values = self._known[name]
        if "estimator" not in values:
            raise _refusal(key, f"{name!r} is a pool. Name a method that has an `estimator`.")
        if "conda" in values and self._refuses_environments:
            raise _refusal(
                key,
                f"{name!r} has its own conda environment, and rivals must share one. Install it "
                "beside rocfront and run without --sdm conda, or take it out.",
            )
        # Names become folders, and some file systems ignore case.
        words = {name.lower(), self._title(name).lower()}
        for other in self._used.keys() - {name}:
            if words & {other.lower(), self._title(other).lower()}:
                raise _refusal(
                    key,
                    f"{name!r} cannot be told from {other!r}, which the section also uses. Use "
                    "one of them throughout, or another `name`.",
                )
        if SEVERAL in words:
            raise _refusal(key, f"the name {name!r} is taken. Give it another `name`.")
        self._used[name] = values
        return name


def _refusal(key: str, problem: str) -> RocfrontError:
    return RocfrontError(f"In the config, synthesis.{key}: {problem}")
