"""What a stage is given: its settings, its files and its place in the study."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocfront.files import write_file


@dataclass
class Job:
    """One run of a stage.

    `settings` is the slice of the config on which the outputs depend. `context` holds what may
    change without changing them, such as the path of a file whose checksum is a param.
    """

    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    wildcards: dict[str, str] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    fold: int | None = None
    """The current fold, for the message if the job fails."""
    fit_seconds: list[float] = field(default_factory=list)
    """The CPU time of each fit, for the receipt."""

    def __post_init__(self) -> None:
        # A stage sees the setting "evolution/GP" as "evolution".
        self.settings = {key.partition("/")[0]: value for key, value in self.settings.items()}

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def output(self, name: str) -> Path:
        (path,) = self.outputs[name]
        return path

    @property
    def folds(self) -> list[int]:
        """The folds that this job serves: the one that it is named after, or all."""
        named = self.wildcards.get("fold")
        return list(range(self.settings["folds"])) if named is None else [int(named)]

    def label(self, fold: int) -> dict[str, Any]:
        """Return the coordinates that seed a fold's work and head its files."""
        return {
            "dataset": self.wildcards["dataset"],
            "repeat": int(self.wildcards.get("repeat", 0)),
            "fold": fold,
            "method": self.wildcards["method"],
        }

    @contextmanager
    def timed_fit(self) -> Iterator[None]:
        """Record the CPU time of the block as that of one fit."""
        started = time.process_time()
        yield
        self.fit_seconds.append(round(time.process_time() - started, 4))

    def fill(self, name: str, files: Mapping[str, str | bytes]) -> None:
        """Write `files` into the output `name`, which is a folder."""
        for file, content in files.items():
            (self.output(name) / file).parent.mkdir(parents=True, exist_ok=True)
            write_file(self.output(name) / file, content)
        self.output(name).mkdir(parents=True, exist_ok=True)
