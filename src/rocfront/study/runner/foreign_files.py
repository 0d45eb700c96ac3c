"""Protecting the user's own files from a study, which replaces its report's folders whole."""

from pathlib import Path

from rocfront.errors import RocfrontError
from rocfront.study.runner.receipts import read_receipts

_OUTPUTS = ("tables", "figures", "evolved", "report.html", "timings.csv", "bundle.zip")
_REPORT_MARK = b'<p class="kicker">rocfront report'


def refuse_foreign_files(results: Path, reports: Path) -> None:
    """Raise if a run would replace or delete a file in `reports` that no run of the study wrote."""
    page = reports / "report.html"
    has_run = (results / "lock").exists() or (page.is_file() and _REPORT_MARK in page.read_bytes())
    receipts = read_receipts(results).values()
    written = {Path(file) for receipt in receipts for file in receipt["written"]}
    for output in (reports / name for name in _OUTPUTS):
        # A job that was killed, or whose results were deleted, leaves its files without a receipt.
        if has_run and not any(output in file.parents for file in written):
            continue
        for file in sorted([output, *output.rglob("[!.]*")]):
            if file.is_file() and file not in written:
                raise RocfrontError(
                    f"The study replaces {output}, and did not write {file}. Move that file, or "
                    "give the study another `name`."
                )
