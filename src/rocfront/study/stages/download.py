"""Fetch one data set's file and check it, or record why it is missing."""

import io
import zipfile
from http.client import HTTPException
from typing import Any

from rocfront.documents import write_json
from rocfront.errors import RocfrontError
from rocfront.files import write_file
from rocfront.study.data import sources
from rocfront.study.data.transfer import UnavailableError, checked, get
from rocfront.study.runner.job import Job

_MAX_BYTES = 50_000_000


def run(job: Job) -> None:
    entry = job.context
    try:
        content, source = _obtain(entry), {"origin": "file", "sha256": entry["sha256"]}
    except UnavailableError as error:
        if job.wildcards["dataset"] == "wdbc":
            content, source = _bundled_wdbc(), {"origin": "scikit-learn"}
        else:
            content, source = b"", {"missing": str(error)}
    write_file(job.output("raw"), content)
    write_json(job.output("source"), source)


def _obtain(entry: dict[str, Any]) -> bytes:
    if path := sources.local_copy(entry):
        remedy = "Replace it with UCI's file, or delete it."
        if "path" in entry:
            remedy = "It changed during the run. Run again."
        return checked(path.read_bytes(), entry["sha256"], str(path), remedy)
    if sources.mirror():
        raise UnavailableError(f"the mirror has no {entry['file']}")
    if not sources.may_download():
        raise UnavailableError("ROCFRONT_OFFLINE is set")
    content = _download(entry)
    sources.DOWNLOADS.mkdir(parents=True, exist_ok=True)
    write_file(sources.DOWNLOADS / entry["file"], content)
    return content


def _download(entry: dict[str, Any]) -> bytes:
    """Try the file's address, then the archive's. Wrong content is an error if neither is right."""
    failure: Exception | None = None
    for url in (entry["file_url"], entry["zip_url"]):
        try:
            content = get(url, _MAX_BYTES)
            if url == entry["zip_url"]:
                with zipfile.ZipFile(io.BytesIO(content)) as archive:
                    names = {name.rpartition("/")[2]: name for name in archive.namelist()}
                    content = archive.open(names[entry["file"]]).read(_MAX_BYTES)
            remedy = "Set ROCFRONT_DATA_MIRROR to a folder that holds the original file."
            return checked(content, entry["sha256"], url, remedy)
        except (OSError, HTTPException, zipfile.BadZipFile, KeyError, RocfrontError) as error:
            print(f"{url}: {error}")
            failure = failure if isinstance(failure, RocfrontError) else error
    if isinstance(failure, RocfrontError):
        raise failure
    raise UnavailableError("UCI could not be reached")


def _bundled_wdbc() -> bytes:
    """Write scikit-learn's copy of WDBC in UCI's layout. It lacks only the ID column."""
    from sklearn.datasets import load_breast_cancer

    X, benign = load_breast_cancer(return_X_y=True)
    lines = [
        ",".join(["0", "B" if label else "M", *map(repr, row)])
        for row, label in zip(X.tolist(), benign, strict=True)
    ]
    return "\n".join(lines).encode()
