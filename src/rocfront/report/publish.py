"""The stage that copies a full run to reports/published/."""

import re
from pathlib import Path

from rocfront.errors import RocfrontError
from rocfront.io.documents import read_json
from rocfront.study.home import PUBLISHED
from rocfront.study.job import Job

_PARTS = {"tables": "*.csv", "evolved": "*.csv", "figures": "*.svg", ".": "report.html"}
_MAX_BYTES = 5_000_000


def run(job: Job) -> None:
    if notices := read_json(job.input("summary"))["notices"]:
        reasons = " ".join(f"{notice['lead']} {notice['text']}" for notice in notices)
        raise RocfrontError(f"Only a full run can be published, and this is not one. {reasons}")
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
