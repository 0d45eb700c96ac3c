"""The stage that gathers the files for reports/published/, if the run is a full one."""

import re

from rocfront.documents import read_json
from rocfront.errors import RocfrontError
from rocfront.study.home import PUBLISHED
from rocfront.study.runner.job import Job

_PARTS = ["tables/*.csv", "evolved/*.csv", "figures/*.svg", "report.html"]
_MAX_BYTES = 10_000_000


def run(job: Job) -> None:
    summary = read_json(job.input("summary"))
    config, entries = summary["study"]["config"], summary["study"]["entries"]
    reasons = [f"{notice['lead']} {notice['text']}" for notice in summary["notices"]]
    if not summary["compared"] or any("reading" in entry for entry in entries.values()):
        reasons.append("It is not the paper's data sets alone. Share it with the target `bundle`.")
    if not summary["has_default_methods"]:
        reasons.append("Its `methods` are not the default ones. Share it with the target `bundle`.")
    off = [
        key
        for key, part in config.items()
        if isinstance(part, dict) and part.get("enabled") is False
    ]
    reasons += [f"`{key}` is turned off." for key in off]
    if reasons:
        raise RocfrontError(f"Only a full run can be published. {' '.join(reasons)}")
    source = job.input("page").parent
    files = {
        path.relative_to(source).as_posix(): path.read_bytes()
        for pattern in _PARTS
        for path in sorted(source.glob(pattern))
    }
    files["report.html"] = re.sub(
        rb'(<p id="published">)[^<]*', rb"\1This is the published run.", files["report.html"]
    )
    if (size := sum(map(len, files.values()))) > _MAX_BYTES:
        raise RocfrontError(
            f"The run takes {size / 1e6:.1f} MB, and {PUBLISHED} is kept under "
            f"{_MAX_BYTES / 1e6:g} MB because it is committed. Publish fewer data sets or repeats."
        )
    job.fill("publication", files)
