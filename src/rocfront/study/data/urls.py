"""A user's URL. Any part of it but the host and the file's name may hold a secret."""

import re
from base64 import b64encode
from string import punctuation
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request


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


def request(url: str) -> Request:
    """Return the request for `url`. Its user name and password do not follow a redirect."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    path, query = (quote(text, safe=punctuation) for text in (parts.path, parts.query))
    made = Request(parts._replace(netloc=host, path=path, query=query).geturl())
    if login:
        pair = unquote(f"{parts.username}:{parts.password or ''}")
        made.add_unredirected_header("Authorization", f"Basic {b64encode(pair.encode()).decode()}")
    return made
