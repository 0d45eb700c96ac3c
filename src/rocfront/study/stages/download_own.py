"""Fetch a table from a user's URL or from OpenML, or record why it is missing."""

import hashlib
import os
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from rocfront import limits
from rocfront.documents import write_json
from rocfront.errors import RocfrontError
from rocfront.files import write_file
from rocfront.study.data import remote, sources, transfer, urls
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    entry = job.context
    try:
        content = _obtain(entry)
        source = {"origin": "file", "sha256": hashlib.sha256(content).hexdigest()}
    except transfer.UnavailableError as error:
        content, source = b"", {"missing": str(error)}
    write_file(job.output("raw"), content)
    write_json(job.output("source"), source | {"wanted": entry["sha256"]})


def _obtain(entry: dict[str, Any]) -> bytes:
    if path := remote.local_copy(entry):
        return remote.verified(path.read_bytes(), entry, str(path))
    if sources.mirror():
        raise transfer.UnavailableError(f"the mirror has no {entry['file_name']}")
    if not sources.may_download():
        raise transfer.UnavailableError("ROCFRONT_OFFLINE is set")
    try:
        if "openml" in entry:
            content = _from_openml(entry["openml"])
        else:
            content = transfer.get(urls.request(os.environ[entry["variable"]]), limits.BYTES)
    # The text of these errors may quote the URL.
    except HTTPError as error:
        error.close()
        raise transfer.UnavailableError(f"{entry['remote']} answered HTTP {error.code}") from None
    except (OSError, HTTPException, UnicodeError):
        raise transfer.UnavailableError(f"{entry['remote']} could not be reached") from None
    remote.verified(content, entry, entry["remote"])
    sources.DOWNLOADS.mkdir(parents=True, exist_ok=True)
    write_file(sources.DOWNLOADS / remote.cache_name(entry), content)
    return content


def _from_openml(number: int) -> bytes:
    """Return the data set as Parquet, with OpenML's default target as the last column."""
    import pandas as pd
    from sklearn.datasets import fetch_openml

    try:
        found = fetch_openml(data_id=number, cache=False)
    except ValueError as error:
        raise RocfrontError(
            f"OpenML {number} cannot be loaded: {str(error).rstrip('.')}. Give the id of a data "
            "set, not of a task."
        ) from None
    if (frame := found.frame) is None:
        limits.check_shape(*found.data.shape)
        frame = pd.DataFrame(found.data.toarray(), columns=found.feature_names)
        if found.target_names:
            frame[found.target_names] = found.target.reshape(len(frame), -1)
    return frame[[*found.feature_names, *found.target_names]].to_parquet(index=False)
