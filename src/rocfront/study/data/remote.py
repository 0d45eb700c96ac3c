"""A table at a URL or on OpenML: its entry, and where this machine may have a copy."""

import hashlib
import os
from pathlib import Path
from typing import Any

from rocfront.errors import RocfrontError
from rocfront.study.data import sources, urls
from rocfront.study.data.transfer import checked
from rocfront.study.data.user_tables import short_hash


def url_entry(name: str, url: str, sha256: str | None) -> dict[str, Any]:
    """Return the entry of a URL, which holds its public part only.

    The download job gets the whole URL through its environment, since Snakemake records commands.
    """
    variable = f"ROCFRONT_URL_{short_hash(name)}"
    os.environ[variable] = url
    return {
        "remote": urls.public(url),
        "variable": variable,
        "file_name": urls.file_name(url),
        "sha256": sha256 or "",
    }


def openml_entry(number: int) -> dict[str, Any]:
    """Return the entry of an OpenML data set. An id's content is fixed, so it pins the jobs."""
    return {
        "remote": f"OpenML {number}",
        "openml": number,
        "file_name": f"openml-{number}.parquet",
        "sha256": f"openml-{number}",
    }


def cache_name(entry: dict[str, Any]) -> str:
    """Return the file's name among the downloads, where two URLs may both end in data.csv."""
    return ("" if "openml" in entry else f"{entry['sha256'][:12]}-") + entry["file_name"]


def local_copy(entry: dict[str, Any]) -> Path | None:
    """Return the mirror's file or an earlier download. A mirror may also use the URL's name."""
    mirror = sources.mirror()
    paths = [folder / cache_name(entry) for folder in (mirror, sources.DOWNLOADS) if folder]
    paths += [mirror / entry["file_name"]] if mirror else []
    return next((path for path in paths if path.is_file()), None)


def verified(content: bytes, entry: dict[str, Any], where: str) -> bytes:
    """Return `content` if it has the entry's checksum. scikit-learn verifies OpenML's own."""
    if "openml" in entry:
        return content
    if not entry["sha256"]:
        raise RocfrontError(
            f"In the config, datasets: {entry['remote']} needs a checksum. If you trust the file "
            f"that was found, add `sha256: {hashlib.sha256(content).hexdigest()}` to its entry."
        )
    remedy = "If that is the file that you mean, put its checksum in the config."
    return checked(content, entry["sha256"], where, remedy)
