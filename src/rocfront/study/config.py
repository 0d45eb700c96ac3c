"""The study's settings. config/config.yaml shows the same defaults, with advice on each."""

import re
from collections.abc import Callable, Mapping
from math import ceil
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainSerializer,
    StrictBool,
    StrictInt,
    Tag,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema

from rocfront.errors import RocfrontError
from rocfront.study.contenders import FOLDS
from rocfront.study.data import urls
from rocfront.study.method import Entry, Method, entry_with_paths
from rocfront.study.sections import (
    IBC,
    NAME,
    SVM,
    Bounds,
    Count,
    Linear,
    NonNegative,
    OpenShare,
    Preprocessing,
    Section,
    Several,
    Share,
    Subspace,
    Tree,
)

_ColumnNames = list[StrictInt | str] | StrictInt | str
_STEPS = list(range(100, 1001, 100))


class OwnData(Section):
    """A user's table, or a folder of them. The keys after `title` are options of `read_table`."""

    path: Annotated[str, Field(min_length=1)] | None = None
    url: Annotated[str, AfterValidator(urls.valid), PlainSerializer(urls.public)] | None = None
    sha256: str | None = None
    openml: Count | None = None
    target: StrictInt | str | None = None
    positive: StrictBool | str | list[StrictBool | str] | None = None
    group: StrictInt | str | None = None
    name: str | None = None
    title: Annotated[str, Field(min_length=1)] | None = None
    features: _ColumnNames | None = None
    drop: _ColumnNames | None = None
    keep: _ColumnNames | None = None
    categorical: _ColumnNames | None = None
    ordered: dict[str, list[str]] | None = None
    missing: list[str] | str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    dayfirst: bool | None = None
    century: int | None = None
    sheet: StrictInt | str | None = None

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(NAME, name):
            raise ValueError(
                "it names a folder, so use up to 64 ASCII letters, digits, '_', '-' and '.'. "
                "`title` takes any text."
            )
        return name

    @field_validator("sha256")
    @classmethod
    def _checksum(cls, given: str | None) -> str | None:
        if given is not None and not re.fullmatch("[0-9a-fA-F]{64}", given):
            raise ValueError(
                f"{given!r} is not 64 hexadecimal digits. Leave it out to be told the file's."
            )
        return given and given.lower()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [key for key in ("path", "url", "openml") if getattr(self, key)]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of path, url and openml{found}.")
        if self.sha256 and not self.url:
            raise ValueError("sha256 goes with url only. Take it out.")
        return self


_DatasetOrName = Annotated[
    Annotated[str, Tag("name")] | Annotated[OwnData, Tag("table")],
    Discriminator(lambda given: "table" if isinstance(given, Mapping | OwnData) else "name"),
]


class Ablations(Section):
    enabled: bool | None = None
    validation: OpenShare = 0.3


class Estimators(Section):
    max_conditions: Annotated[int, Field(ge=1, le=10)] = 5
    max_fpr: Share = 0.1
    max_steps: Count = 3


class Sweeps(Section):
    enabled: bool | None = None
    dataset: str = "australian"
    generations: Annotated[list[Count], Field(min_length=1)] = _STEPS
    fixed_population: Several = 100
    populations: Annotated[list[Several], Field(min_length=1)] = _STEPS
    fixed_generations: Count = 100


class Readings(Section):
    enabled: bool | None = None


class Control(Section):
    enabled: bool | None = None
    dataset: str = "australian"


def _name(entry: str | Method) -> str:
    return entry if isinstance(entry, str) else entry.name


class Proposals(Section):
    """Raway et al.'s future work. Each of `samples`, `features` and `balance` is [low, high]."""

    run: list[Literal["shape", "recombination", "rivals"]] = ["shape", "recombination", "rivals"]
    favoured: Entry = "rbf_svm"
    rivals: Annotated[list[Entry], Field(min_length=1)] = ["linear_svm", "knn", "tree"]
    samples: list[Count] | None = None
    features: list[Count] = [1, 4]
    balance: list[OpenShare] = [0.3, 0.7]
    recombination: Annotated[float, Field(gt=0, le=1)] = 0.5

    @property
    def fewest_samples(self) -> int:
        """The size at which the rarest class that `balance` allows has a point in every fold."""
        return ceil(round(FOLDS / min(self.balance[0], 1 - self.balance[1]), 9))

    @field_validator("rivals")
    @classmethod
    def _distinct_rivals(cls, entries: list[Entry]) -> list[Entry]:
        if len(set(map(_name, entries))) < len(entries):
            raise ValueError("name each once.")
        return entries

    @field_validator("samples", "features", "balance", mode="wrap")
    @classmethod
    def _range(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        is_pair = isinstance(given, list | tuple) and len(given) == 2
        ends = validate(given) if is_pair or given is None else None
        if given is not None and (ends is None or ends[0] > ends[1]):
            raise ValueError(f"{given!r} will not do. Give [low, high], the smaller first.")
        return ends

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        favoured = _name(self.favoured)
        if favoured in map(_name, self.rivals):
            raise ValueError(f"{favoured!r} is both favoured and a rival. Take it out of rivals.")
        if "rivals" in self.run and len(self.rivals) < 2:
            raise ValueError(
                "the proposal 'rivals' needs two or more of them. Add one, or take it out of run."
            )
        if self.samples and self.samples[0] < self.fewest_samples:
            raise ValueError(
                f"with {self.samples[0]} samples and a balance of {self.balance}, a class can be "
                f"too small for {FOLDS} folds. Start samples at {self.fewest_samples}, or narrow "
                "balance."
            )
        return self


class Synthesis(Section):
    enabled: bool | None = None
    classifiers: list[Entry] = ["linear_svm", "rbf_svm", "knn", "tree"]
    pairs: list[Annotated[list[Entry], Field(max_length=2)]] = [["rule", "rbf_svm"]]
    samples: Annotated[int, Field(ge=10)] = 40
    replicates: Several = 6
    controls: Several = 40
    generations: Count = 30
    parents: Count = 2
    children: Count = 4
    figure1_factor: Several = 4
    proposals: Proposals = Proposals()

    def with_entries(self, change: Callable[[str, str | Method], Any]) -> dict[str, Any]:
        """Return the settings, with `change(key, entry)` for each entry that names a classifier."""
        proposals = {
            "favoured": change("proposals.favoured", self.proposals.favoured),
            "rivals": [change("proposals.rivals", one) for one in self.proposals.rivals],
        }
        return self.model_dump() | {
            "classifiers": [change("classifiers", one) for one in self.classifiers],
            "pairs": [[change("pairs", one) for one in pair] for pair in self.pairs],
            "proposals": self.proposals.model_dump() | proposals,
        }

    @field_validator("classifiers")
    @classmethod
    def _distinct_classifiers(cls, entries: list[Entry]) -> list[Entry]:
        if len(set(map(_name, entries))) < max(len(entries), 2):
            raise ValueError("name at least two, each once.")
        return entries

    @field_validator("pairs")
    @classmethod
    def _distinct_pairs(cls, pairs: list[list[Entry]]) -> list[list[Entry]]:
        return [cls._distinct_classifiers(pair) for pair in pairs]


class Bundle(Section):
    private_data: bool = False


class Config(Section):
    name: str = "paper"
    seed: Annotated[int, Field(ge=0)] = 0
    repeats: Annotated[Count, WithJsonSchema({"type": ["integer", "null"], "minimum": 1})] = 3
    folds: Several = 5
    strict: bool = False
    datasets: Annotated[list[_DatasetOrName], Field(min_length=1)] = [
        "australian",
        "wdbc",
        "breast_cancer",
        "ionosphere",
        "heart",
        "pima",
        "german",
    ]
    pima_file: str | None = None
    methods: Annotated[list[Entry], Field(min_length=1)] = ["default"]
    only: Annotated[list[str], Field(min_length=1)] | None = None
    fpr_budgets: Annotated[list[OpenShare], Field(min_length=1)] = [0.001, 0.01, 0.05]
    threshold_folds: NonNegative = 3
    extra_tables: list[Annotated[str, Field(pattern=f"^{NAME}$")]] = []
    preprocessing: Preprocessing = Preprocessing()
    linear: Linear = Linear()
    tree: Tree = Tree()
    bounds: Bounds = Bounds()
    subspace: Subspace = Subspace()
    ibc: IBC = IBC()
    svm: SVM = SVM()
    estimators: Estimators = Estimators()
    ablations: Ablations = Ablations()
    sweeps: Sweeps = Sweeps()
    readings: Readings = Readings()
    control: Control = Control()
    synthesis: Synthesis = Synthesis()
    bundle: Bundle = Bundle()

    def with_paths(self, place: Callable[[str], str | None]) -> dict[str, Any]:
        """Return the settings as others may see them, with `place(path)` for each file's path."""
        return self.model_dump() | {
            "pima_file": self.pima_file and place(self.pima_file),
            "synthesis": self.synthesis.with_entries(lambda _, one: entry_with_paths(one, place)),
            "methods": [entry_with_paths(one, place) for one in self.methods],
            "datasets": [
                given
                if isinstance(given, str)
                else given.model_dump(exclude_none=True)
                | ({"path": place(given.path)} if given.path else {})
                for given in self.datasets
            ],
        }

    @model_validator(mode="before")
    @classmethod
    def _default_repeats(cls, given: Any) -> Any:
        """A study of the user's tables alone, which may be large, has one repeat unless it says."""
        if not isinstance(given, Mapping) or given.get("repeats") is not None:
            return given
        datasets = cls._one_or_many(given.get("datasets", ""))
        own = isinstance(datasets, list) and not any(isinstance(one, str) for one in datasets)
        return {**given, "repeats": 1 if own else 3}

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        if not re.fullmatch(NAME, name):
            raise ValueError("it names a folder, so use letters, digits, '_', '-' and '.' only.")
        if name.lower() == "published":
            raise ValueError("reports/published is kept for `publish`. Choose another name.")
        return name

    @field_validator("datasets", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | Mapping) else given

    @field_validator("datasets", mode="before")
    @classmethod
    def _not_empty(cls, given: Any) -> Any:
        if given == []:
            raise ValueError("the list is empty. Name a data set, or leave the key out.")
        return given

    @field_validator("methods", "only", mode="before")
    @classmethod
    def _separated_by_commas(cls, given: Any) -> Any:
        if isinstance(given, str):
            return [name.strip() for name in given.split(",") if name.strip()]
        return [given] if isinstance(given, Mapping) else given

    @field_validator("fpr_budgets", mode="wrap")
    @classmethod
    def _ascending(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        return sorted(set(validate([given] if isinstance(given, float | str) else given)))


def read_config(given: Mapping[str, Any]) -> Config:
    """Validate the settings, and word every problem with its key."""
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(
                str(part) for part in problem["loc"] if part not in ("table", "declared")
            )
            if problem["type"] == "value_error":
                text = str(problem["ctx"]["error"])
            elif problem["type"] == "missing":
                text = "this key is needed."
            elif problem["type"] == "model_type":
                text = f"{problem['input']!r} will not do. Give indented `key: value` lines."
            else:
                text = f"{problem['input']!r} will not do. {problem['msg']}."
            problems.append(f"{key}: {text}" if key else text)
        raise RocfrontError(
            f"In the config, {' '.join(problems)} config/README.md lists the settings."
        ) from None


class _NumbersAsText(GenerateJsonSchema):
    """A section takes a number wherever it takes text, as in ``positive: 2``."""

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": ["string", "number"]}


def json_schema() -> str:
    """Return the text of workflow/schemas/config.schema.yaml."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema |= Config.model_json_schema(schema_generator=_NumbersAsText)
    heading = "# `make schema` writes this file from src/rocfront/study/config.py.\n"
    return heading + yaml.safe_dump(schema, sort_keys=False, default_flow_style=None, width=100)


if __name__ == "__main__":
    print(json_schema(), end="")
