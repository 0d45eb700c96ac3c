"""Where the workflow's own files are: in the installed package, or else in the checkout."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
PUBLISHED = Path("reports/published")
PUBLISHED_VALUES = HOME / "data" / "published.csv"
"""The cells of the paper's Tables 1 to 4."""
TIMINGS = HOME / "data" / "timings.csv"
"""What benchmarks/cost_claims.py measured."""
SUCCESSORS = HOME / "data" / "successors.csv"
"""What `make successors` measured."""
QUOTED = (PUBLISHED_VALUES, TIMINGS, SUCCESSORS)
"""The results from elsewhere that the report quotes."""


def snakemake_command(*arguments: str, home: Path = HOME) -> list[str]:
    """Return the command that runs the workflow in `home` on the current folder."""
    return [sys.executable, "-P", "-m", "snakemake", *snakemake_options(*arguments, home=home)]


def snakemake_options(*arguments: str, home: Path = HOME) -> list[str]:
    """Return `arguments` after the options that name the workflow in `home` and its profile."""
    named = any(argument.startswith("--workflow-profile") for argument in arguments)
    profile = [] if named else ["--workflow-profile", str(home / "workflow/profiles/default")]
    # The current folder's config/config.yaml may belong to another workflow.
    workflow = ["--snakefile", str(home / "Snakefile"), "--replace-workflow-config"]
    return [*workflow, *profile, *arguments]


def source_files() -> dict[str, Path]:
    """Return what it takes to install rocfront and run the study, by its place in a checkout."""
    names = ["Snakefile", "Makefile", "pyproject.toml", "README.md", "LICENSE", "CITATION.cff"]
    # config/ may also hold a user's own settings, with their paths.
    names += ["config/config.yaml", "config/smoke.yaml", "config/README.md"]
    names += ["data/catalogue.yaml", "data/benchmark.yaml"]
    names += [path.relative_to(HOME).as_posix() for path in QUOTED]
    found = {name: HOME / name for name in names}
    folders = {name: HOME / name for name in ("envs", "workflow", f"{PUBLISHED}/tables")}
    folders |= {"src/rocfront": PACKAGE, "profiles": HOME / "workflow/profiles"}
    for name, folder in folders.items():
        for path in sorted(folder.rglob("[!.]*[!~]")):
            inside = path.relative_to(folder)
            if path.is_file() and {"__pycache__", "_workflow"}.isdisjoint(inside.parts):
                found[f"{name}/{inside.as_posix()}"] = path
    return found


def published_tables() -> Path:
    """Return the tables of the published run: the current folder's, or else those that ship."""
    return PUBLISHED / "tables" if (PUBLISHED / "tables").is_dir() else HOME / PUBLISHED / "tables"
