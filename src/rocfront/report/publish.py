"""The files of reports/published/, which only a full run may replace."""

import re

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.study.home import PUBLISHED

_MAX_BYTES = 10_000_000


def publication(summary: Document, files: dict[str, bytes]) -> dict[str, bytes]:
    """Return the report's `files` as they are committed, or raise if the run is not a full one."""
    config, entries = summary["study"]["config"], summary["study"]["entries"]
    reasons = [f"`{one['key']}` is below the paper's budget." for one in summary["reduced"]]
    if summary["study"]["missing"]:
        reasons.append(summary["study"]["missing"])
    reasons += [f"The config leaves out {title}." for title in summary["left_out"]]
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
    files = dict(files)
    files["report.html"] = re.sub(
        rb'(<p id="published">)[^<]*', rb"\1This is the published run.", files["report.html"]
    )
    size = sum(map(len, files.values()))
    if size > _MAX_BYTES:
        raise RocfrontError(
            f"The run takes {size / 1e6:.1f} MB, and {PUBLISHED} is kept under "
            f"{_MAX_BYTES / 1e6:g} MB because it is committed. Publish fewer data sets or repeats."
        )
    return files
