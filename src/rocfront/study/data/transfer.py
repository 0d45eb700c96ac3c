"""Downloading a file, with retries, and verifying its checksum."""

import hashlib
import socket
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from rocfront.errors import RocfrontError

TIMEOUT = 15.0
PAUSES = (0.0, 1.0, 3.0)


class UnavailableError(Exception):
    """The file cannot be had now. The study goes on without it, unless `strict` is set."""


def get(url: str | Request, max_bytes: int) -> bytes:
    """Return the content at `url`. A failure that may pass is tried again."""
    for attempt, pause in enumerate(PAUSES, 1):
        time.sleep(pause)
        try:
            with urlopen(url, timeout=TIMEOUT) as response:
                content = response.read(max_bytes)
                if response.length:
                    raise HTTPException("the transfer was cut short")
                return content
        except (OSError, HTTPException) as error:
            refused = isinstance(error, HTTPError) and error.code < 500 and error.code != 429
            no_network = isinstance(getattr(error, "reason", None), socket.gaierror)
            if refused or no_network or attempt == len(PAUSES):
                raise
    raise AssertionError("unreachable")


def checked(content: bytes, wanted: str, where: str, remedy: str) -> bytes:
    """Return `content` if its SHA-256 is `wanted`."""
    found = hashlib.sha256(content).hexdigest()
    if found != wanted:
        raise RocfrontError(
            f"{where} has the wrong checksum: SHA-256 {found}, not {wanted}. {remedy}"
        )
    return content
