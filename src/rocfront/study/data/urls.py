"""A user's URL. Any part of it but the host and the file's name may hold a secret."""

import re
from urllib.parse import quote, unquote, urlsplit


def valid(url: str) -> str:
    """Return `url` if it can be requested."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("give an address such as https://HOST/FILE. For a file here, use `path`.")
    return url.strip()


def file_name(url: str) -> str:
    """Return the name of the file. A last segment without an extension may be a token."""
    last = unquote(urlsplit(url).path.rpartition("/")[2].partition(";")[0])
    return last if re.fullmatch(r"\w[\w .()+-]{0,99}\.[A-Za-z0-9]{1,8}", last) else "table"


def public(url: str) -> str:
    """Return what may be shown of `url`."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/.../{quote(file_name(url))}"
