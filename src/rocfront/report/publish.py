"""The stage that copies a full run to reports/published/."""

import re
from pathlib import Path

from rocfront.errors import RocfrontError
from rocfront.io.documents import read_json
from rocfront.study.home import PUBLISHED
from rocfront.study.runner.job import Job

_PARTS = {"tables": "*.csv", "evolved": "*.csv", "figures": "*.svg", ".": "report.html"}
_MAX_BYTES = 5_000_000


def run(job: Job) -> None:
    summary = read_json(job.input("summary"))
    config, entries = summary["study"]["config"], summary["study"]["entries"]
    reasons = [f"{notice['lead']} {notice['text']}" for notice in summary["notices"]]
    if not summary["compared"] or any("reading" in entry for entry in entries.values()):
        reasons.append("It is not the paper's data sets alone. Share it with the target `bundle`.")
    off = [
        key
        for key, part in config.items()
        if isinstance(part, dict) and part.get("enabled") is False
    ]
    reasons += [f"`{key}` is turned off." for key in off]
    if reasons:
        raise RocfrontError(f"Only a full run can be published. {' '.join(reasons)}")
    source = Path(job.context["reports"])
    folders = {
        folder: {path.name: path.read_bytes() for path in sorted((source / folder).glob(pattern))}
        for folder, pattern in _PARTS.items()
    }
    folders["."]["report.html"] = re.sub(
        rb'(<p id="published">)[^<]*', rb"\1This is the published run.", folders["."]["report.html"]
    )
    size = sum(len(content) for files in folders.values() for content in files.values())
    if size > _MAX_BYTES:
        raise RocfrontError(
            f"The run takes {size / 1e6:.1f} MB, and {PUBLISHED} is kept under "
            f"{_MAX_BYTES / 1e6:g} MB because it is committed. Publish fewer data sets or repeats."
        )
    for folder, files in folders.items():
        job.fill(PUBLISHED / folder, _PARTS[folder], files)
