"""A bundle's metadata files: ro-crate-metadata.json, .zenodo.json and README.md.

The argument `citation` is the content of CITATION.cff, from `citation.read_citation`.
"""

import json
import mimetypes
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocfront.documents import Document
from rocfront.study.bundles.archive import Content, digest
from rocfront.study.bundles.citation import authors, text, text_list

_SPECIFICATION = "https://w3id.org/ro/crate/1.3"
_SPDX = "https://spdx.org/licenses"
_DATA_LICENCES = {"MIT": f"{_SPDX}/MIT", "CC BY 4.0": f"{_SPDX}/CC-BY-4.0"}
_MEDIA_TYPES = mimetypes.MimeTypes()
_CONTENTS = {
    "report/": "The report, its tables and its figures",
    "results/": "Every stage's outputs",
    "data/": "The data files, under the licences below",
    "source/": "The code and the workflow that ran, under the MIT licence",
    "code/": "The author's own methods and their environments, if the config names any",
    "config.yaml": "Every setting of the run",
    "environment/": "The exact versions of what was installed",
    "provenance.html": "Snakemake's record of the jobs",
    "SHA256SUMS": "The checksum of every other file",
}


def readme(name: str, entries: Mapping[str, Document], left_out: Mapping[str, Document]) -> bytes:
    """Return README.md: the bundle's layout, and the source and licence of each data set."""
    lines = [
        f"# The rocfront study `{name}`\n",
        "Start with report/report.html. `rocfront verify bundle.zip` checks every checksum. With",
        "`--rerun` it runs this bundle's code and compares the tables.\n",
        "| Path | Content |\n|---|---|",
        *(f"| `{path}` | {content} |" for path, content in _CONTENTS.items()),
        "\n## Data\n",
    ]
    for dataset, entry in entries.items():
        credit = "{citation}. Licence: {licence}.".format_map(entry) if "citation" in entry else ""
        credit = f"From {entry['remote']}." if "remote" in entry else credit
        absent = "Left out, with every file that holds its rows." * (dataset in left_out)
        lines.append(
            f"- `{dataset}`: {credit or 'Supplied by the author of this run.'} {absent}".strip()
        )
    return "\n".join([*lines, ""]).encode()


def zenodo(name: str, date: str, citation: Document, private: bool) -> bytes:
    """Return Zenodo's deposit metadata. The creators are those of CITATION.cff."""
    creators = [
        _without_empty(
            {"name": author.inverted_name, "affiliation": author.affiliation, "orcid": author.orcid}
        )
        for author in authors(citation)
    ]
    deposit = {
        "title": _title(name),
        "description": _description(citation),
        "upload_type": "workflow",
        "publication_date": date[:10],
        "creators": creators,
        "access_right": "closed" if private else "open",
        # Zenodo takes one licence. Those of a CFF list are alternatives, so the first is valid.
        "license": next(iter(_licences(citation))),
        "keywords": text_list(citation, "keywords"),
        "version": text(citation, "version"),
    }
    return _json(_without_empty(deposit))


def metadata(
    name: str,
    date: str,
    citation: Document,
    files: Mapping[str, Content],
    entries: Mapping[str, Document],
) -> bytes:
    """Return ro-crate-metadata.json, with an entity for each file and each author."""
    parts: dict[str, Document] = {
        path: {
            "@id": quote(path),
            "@type": "File",
            "name": path,
            "contentSize": str(
                content.stat().st_size if isinstance(content, Path) else len(content)
            ),
            "encodingFormat": _MEDIA_TYPES.guess_type(path)[0] or "application/octet-stream",
            "sha256": digest(content),
        }
        for path, content in sorted(files.items())
    }
    for entry in entries.values():
        if (path := f"data/{entry.get('file')}") in parts:
            parts[path] |= {
                "license": _link(_DATA_LICENCES[entry["licence"]]),
                "creditText": entry["citation"],
                "identifier": f"https://doi.org/{entry['doi']}",
            }
    parts["source/Snakefile"] |= {
        "@type": ["File", "SoftwareSourceCode", "ComputationalWorkflow"],
        "programmingLanguage": _link("#snakemake"),
    }
    author_entities, affiliations = _author_entities(citation)
    licences = _licences(citation)
    licence_names = {url: title for title, url in (_DATA_LICENCES | licences).items()}
    graph = [
        {
            "@id": "ro-crate-metadata.json",
            "@type": "CreativeWork",
            "conformsTo": _link(_SPECIFICATION),
            "about": _link("./"),
        },
        {
            "@id": "./",
            "@type": "Dataset",
            "name": _title(name),
            "description": _description(citation),
            "datePublished": date,
            "author": _links(entity["@id"] for entity in author_entities),
            "license": _links(licences.values()),
            "mainEntity": _link("source/Snakefile"),
            "mentions": _link("#run"),
            "hasPart": [_link(part["@id"]) for part in parts.values()],
        },
        {
            "@id": "#run",
            "@type": "CreateAction",
            "name": "The run",
            "endTime": date,
            "instrument": _link("source/Snakefile"),
            "object": _link("config.yaml"),
            "result": _link("report/report.html"),
        },
        {
            "@id": "#snakemake",
            "@type": "ComputerLanguage",
            "name": "Snakemake",
            "url": "https://snakemake.readthedocs.io",
            "version": "9",
        },
        *author_entities,
        *affiliations,
        *(
            {"@id": url, "@type": "CreativeWork", "name": title}
            for url, title in licence_names.items()
        ),
        *parts.values(),
    ]
    return _json({"@context": f"{_SPECIFICATION}/context", "@graph": graph})


def _author_entities(citation: Document) -> tuple[list[Document], list[Document]]:
    """Return an entity for each author, and one for each distinct affiliation."""
    entities: dict[str, Document] = {}
    affiliations: dict[str, str] = {}
    for number, author in enumerate(authors(citation), 1):
        identifier = f"https://orcid.org/{author.orcid}"
        # Entities with one @id would merge, and a template's placeholder ORCID is often repeated.
        if not author.orcid or identifier in entities:
            identifier = f"#author-{number}"
        entity: Document = {
            "@id": identifier,
            "@type": "Organization" if author.is_organisation else "Person",
            "name": author.name,
            "givenName": author.given_names,
            "familyName": author.family_names,
            "alternateName": author.alias,
        }
        if author.affiliation:
            affiliations.setdefault(author.affiliation, f"#affiliation-{len(affiliations) + 1}")
            entity["affiliation"] = _link(affiliations[author.affiliation])
        entities[identifier] = _without_empty(entity)
    return list(entities.values()), [
        {"@id": identifier, "@type": "Organization", "name": name}
        for name, identifier in affiliations.items()
    ]


def _licences(citation: Document) -> dict[str, str]:
    """Return the URL of each licence, by its identifier. Without any, that of LICENSE applies."""
    identifiers = text_list(citation, "license")
    if not identifiers and (url := text(citation, "license-url")):
        return {"other-open": url}  # Zenodo's identifier for a licence that SPDX does not list
    return {identifier: f"{_SPDX}/{quote(identifier)}" for identifier in identifiers or ["MIT"]}


def _title(name: str) -> str:
    return f"The rocfront study {name}"


def _description(citation: Document) -> str:
    abstract = text(citation, "abstract")
    return f"The code, settings, data and results of one run of rocfront. {abstract}".strip()


def _link(target: str) -> dict[str, str]:
    return {"@id": target}


def _links(targets: Iterable[str]) -> dict[str, str] | list[dict[str, str]]:
    """Return references in compacted JSON-LD, where a single one is not wrapped in a list."""
    links = [_link(target) for target in targets]
    return links[0] if len(links) == 1 else links


def _without_empty(mapping: Document) -> Document:
    return {key: value for key, value in mapping.items() if value}


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()
