"""Protecting the user's own files from a new study that has the same name as their folder."""

from pathlib import Path

from rocfront.errors import RocfrontError

_REPORT_MARK = b'<p class="kicker">rocfront report'


def refuse_foreign_files(results: str, outputs: list[str]) -> None:
    """Raise if one of a report's files exists, though the study has never run in this folder."""
    existing = [path for path in map(Path, outputs) if path.is_file()]
    pages = [path for path in existing if path.name == "report.html"]
    has_run = Path(results, "jobs").is_dir() or any(_REPORT_MARK in p.read_bytes() for p in pages)
    if existing and not has_run:
        raise RocfrontError(
            f"The study replaces {existing[0]}, and did not write it. Move that file, or give the "
            "study another `name`."
        )
