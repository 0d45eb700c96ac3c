"""What a bundle says about itself: RO-Crate and Zenodo metadata, and a page for people."""

import json
import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocfront.io.documents import Document
from rocfront.study.bundles.archive import Content, digest

_SPECIFICATION = "https://w3id.org/ro/crate/1.3"
_LICENCES = {
    "MIT": "https://spdx.org/licenses/MIT",
    "CC BY 4.0": "https://spdx.org/licenses/CC-BY-4.0",
}
_TYPES = mimetypes.MimeTypes()
_FOLDERS = {
    "report/": "The report, its tables and its figures",
    "results/": "Every stage's outputs",
    "data/": "The data files, under the licences below",
    "source/": "The code and the workflow that ran, under the MIT licence",
    "config.yaml": "Every setting of the run",
    "environment/": "The exact versions of what was installed",
    "provenance.html": "Snakemake's record of the jobs",
    "SHA256SUMS": "The checksum of every other file",
}


def readme(name: str, entries: Mapping[str, Document], left_out: Mapping[str, Document]) -> bytes:
    lines = [
        f"# The rocfront study `{name}`\n",
        "Start with report/report.html. `rocfront verify bundle.zip` checks every checksum. With",
        "`--rerun` it runs this bundle's code and compares the tables.\n",
        "| Path | Content |\n|---|---|",
        *(f"| `{path}` | {content} |" for path, content in _FOLDERS.items()),
        "\n## Data\n",
    ]
    for dataset, entry in entries.items():
        credit = "{citation}. Licence: {licence}.".format_map(entry) if "citation" in entry else ""
        absent = "Left out, with every file that holds its rows." * (dataset in left_out)
        lines.append(
            f"- `{dataset}`: {credit or 'Supplied by the author of this run.'} {absent}".strip()
        )
    return "\n".join([*lines, ""]).encode()


def zenodo(name: str, date: str, citation: Document, private: bool) -> bytes:
    """Return Zenodo's deposit metadata. The creators are those of CITATION.cff."""
    creators = [
        {"name": author.get("name") or f"{author['family-names']}, {author['given-names']}"}
        for author in citation["authors"]
    ]
    return _json(
        {
            "title": _title(name),
            "description": _description(citation),
            "upload_type": "workflow",
            "publication_date": date[:10],
            "creators": creators,
            "access_right": "closed" if private else "open",
            "license": citation["license"],
            "keywords": citation["keywords"],
            "version": citation["version"],
        }
    )


def metadata(
    name: str,
    date: str,
    citation: Document,
    files: Mapping[str, Content],
    entries: Mapping[str, Document],
) -> bytes:
    """Return ro-crate-metadata.json, with an entity for each file."""
    parts: dict[str, Document] = {
        path: {
            "@id": quote(path),
            "@type": "File",
            "name": path,
            "contentSize": str(
                content.stat().st_size if isinstance(content, Path) else len(content)
            ),
            "encodingFormat": _TYPES.guess_type(path)[0] or "application/octet-stream",
            "sha256": digest(content),
        }
        for path, content in sorted(files.items())
    }
    for entry in entries.values():
        if (path := f"data/{entry.get('file')}") in parts:
            parts[path] |= {
                "license": _link(_LICENCES[entry["licence"]]),
                "creditText": entry["citation"],
                "identifier": f"https://doi.org/{entry['doi']}",
            }
    parts["source/Snakefile"] |= {
        "@type": ["File", "SoftwareSourceCode", "ComputationalWorkflow"],
        "programmingLanguage": _link("#snakemake"),
    }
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
            "license": _link(_LICENCES["MIT"]),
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
        *({"@id": url, "@type": "CreativeWork", "name": title} for title, url in _LICENCES.items()),
        *parts.values(),
    ]
    return _json({"@context": f"{_SPECIFICATION}/context", "@graph": graph})


def _title(name: str) -> str:
    return f"The rocfront study {name}"


def _description(citation: Document) -> str:
    return f"The code, settings, data and results of one run of rocfront. {citation['abstract']}"


def _link(target: str) -> dict[str, str]:
    return {"@id": target}


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()
