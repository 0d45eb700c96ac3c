"""Read CITATION.cff (Citation File Format 1.2), which names a bundle's authors and licence."""

import os
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import yaml

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study.yaml_files import read_yaml

# The keys of CFF's two kinds of author: the person, and the entity, which has a `name`.
_CONTACT_KEYS = "address alias city country email fax orcid post-code region tel website"
_PERSON_KEYS = f"family-names given-names name-particle name-suffix affiliation {_CONTACT_KEYS}"
_ENTITY_KEYS = f"name location date-start date-end {_CONTACT_KEYS}"
_ORCID = re.compile(r"(?:(?:https?://)?(?:www\.)?orcid\.org/)?((?:[0-9]{4}-){3}[0-9]{3}[0-9X])/?")


@dataclass(frozen=True)
class Author:
    """A person or an organisation. Whatever the file does not give is an empty string."""

    name: str
    is_organisation: bool
    given_names: str
    family_names: str  # with the particle, as in "van Beethoven"
    suffix: str
    alias: str
    affiliation: str
    orcid: str  # the bare identifier, not its URL

    @property
    def inverted_name(self) -> str:
        """The name as "Family, Given" if it has both parts, and otherwise as it is."""
        if self.given_names and self.family_names:
            return f"{_join(self.family_names, self.suffix)}, {self.given_names}"
        return self.name


class _TextLoader(yaml.SafeLoader):
    """Keeps scalars as text. PyYAML would read version 1.10 as 1.1, and the name No as False."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_citation(path: str | os.PathLike[str]) -> Document:
    """Return the content of a CITATION.cff, after checking the keys that a bundle uses.

    Raises
    ------
    RocfrontError
        If the file cannot be read or used. The message names the file and the entry.
    """
    name = os.fspath(path)
    citation = read_yaml(path, _TextLoader)
    try:
        if not isinstance(citation, dict):
            raise RocfrontError("It holds no keys. Give at least 'authors'.")
        authors(citation)
        for key in ("abstract", "version", "license-url"):
            text(citation, key)
        for key in ("keywords", "license"):
            text_list(citation, key)
    except RocfrontError as error:
        raise RocfrontError(f"Cannot use {name}. {error}") from None
    return citation


def authors(citation: Document) -> list[Author]:
    """Return the authors, in the file's order."""
    entries = citation.get("authors")
    if not isinstance(entries, list) or not entries:
        raise RocfrontError(
            "It has no list of 'authors'. Give at least one, as in '- family-names: Curie'."
        )
    found = []
    for number, entry in enumerate(entries, 1):
        try:
            found.append(_parse_author(entry))
        except RocfrontError as error:
            raise RocfrontError(f"Author {number}: {error}") from None
    return found


def text(mapping: Document, key: str) -> str:
    """Return an optional scalar as text, which is empty if the key is absent."""
    value = mapping.get(key)
    if isinstance(value, list | dict):
        raise RocfrontError(f"{key!r} holds a list or keys where text is expected. Quote the text.")
    return "" if value is None else str(value).strip()


def text_list(mapping: Document, key: str) -> list[str]:
    """Return an optional scalar, or a list of them, as a list of texts."""
    value = mapping.get(key)
    items = [text({key: item}, key) for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if item]


def _parse_author(entry: object) -> Author:
    if not isinstance(entry, dict):
        raise RocfrontError(
            f"{entry or ''!r} has no keys. Give 'family-names' and 'given-names' for a person, "
            "or 'name' for an organisation."
        )
    # A misspelt key would otherwise drop part of a name without notice.
    known = dict.fromkeys(f"{_PERSON_KEYS} {_ENTITY_KEYS}".split())
    for key in entry:
        if key not in known:
            raise RocfrontError(f"{key!r} is not a key of an author. {suggest(key, known)}")
    orcid = ""
    if written := text(entry, "orcid"):
        if not (match := _ORCID.fullmatch(written)):
            raise RocfrontError(
                f"{written!r} is not an ORCID. Write it as https://orcid.org/0000-0002-1825-0097."
            )
        orcid = match[1]
    given, suffix, alias = (text(entry, key) for key in ("given-names", "name-suffix", "alias"))
    family = _join(text(entry, "name-particle"), text(entry, "family-names"))
    personal_name = _join(given, family, suffix) if given or family else ""
    organisation = "" if personal_name else text(entry, "name")
    # CFF requires no key of a person, but Zenodo and RO-Crate both need a name.
    name = personal_name or organisation or alias or orcid or text(entry, "email") or "Anonymous"
    return Author(
        name=name,
        is_organisation=bool(organisation),
        given_names=given,
        family_names=family,
        suffix=suffix,
        alias=alias,
        affiliation=text(entry, "affiliation"),
        orcid=orcid,
    )


def _join(*parts: str) -> str:
    return " ".join(filter(None, parts))
