"""Where the workflow's own files are: in the installed package, or else in the checkout."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]


def snakemake_command(*arguments: str, home: Path = HOME) -> list[str]:
    """Return the command that runs the workflow in `home` on the current folder."""
    named = any(argument.startswith("--workflow-profile") for argument in arguments)
    profile = [] if named else ["--workflow-profile", str(home / "workflow/profiles/default")]
    snakefile = ["--snakefile", str(home / "Snakefile")]
    return [sys.executable, "-P", "-m", "snakemake", *snakefile, *profile, *arguments]
