"""Where the workflow's own files are: in the installed package, or else in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
