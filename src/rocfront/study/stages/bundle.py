"""Pack a run with everything that it takes to check it."""

import json
from pathlib import Path

import yaml

from rocfront.documents import FORMAT_VERSION, Document, read_json
from rocfront.study.bundles import crate
from rocfront.study.bundles.archive import Content, write_archive
from rocfront.study.bundles.citation import read_citation
from rocfront.study.home import HOME, source_files
from rocfront.study.methods import CONTROL
from rocfront.study.runner.job import Job
from rocfront.study.runner.receipts import lineage, read_receipts


def run(job: Job) -> None:
    results, summary = job.input("summary").parent, read_json(job.input("summary"))
    page = job.input("page")
    study, config = summary["study"], job.settings["config"]
    entries = {name: study["entries"][name] for name in summary["datasets"]}
    private = {name: entry for name, entry in entries.items() if "file" not in entry}
    left_out = {} if config["bundle"]["private_data"] else private
    hidden = {*left_out, *([CONTROL] if study["control"] in left_out else [])}

    files: dict[str, Content] = {f"source/{name}": path for name, path in source_files().items()}
    files |= {place: Path(job.context[place]) for place in job.settings["code"]}
    # Only what lies behind the page is packed, and so nothing from an earlier config.
    receipts = list(lineage([page], read_receipts(results))[0].values())
    (date,) = (receipt["finished"] for receipt in receipts if str(page) in receipt["written"])
    for path in (Path(file) for receipt in receipts for file in receipt["written"]):
        if path.is_relative_to(results):
            parts = path.relative_to(results).parts
            if path.name != "raw" and not (parts[0] == "datasets" and parts[1] in hidden):
                files["/".join(["results", *parts])] = path
        else:
            files[f"report/{path.relative_to(page.parent).as_posix()}"] = path
    for name, entry in entries.items():
        if name not in left_out and summary["sources"][name]["origin"] == "file":
            place = job.settings["places"].get(name) or f"data/{entry['file']}"
            files[place] = results / "datasets" / name / "raw"

    description = {
        "format": "rocfront.bundle",
        "format_version": FORMAT_VERSION,
        "versions": study["versions"],
        "left_out": [
            {"path": job.settings["places"][name], "sha256": summary["sources"][name]["sha256"]}
            for name in left_out
        ],
    }
    citation = read_citation(HOME / "CITATION.cff")
    files |= {
        "bundle.json": json.dumps(description, indent=1).encode(),
        "config.yaml": yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode(),
        "environment/pip.txt": "".join(f"{line}\n" for line in job.settings["installed"]).encode(),
        **(_conda_environments(receipts) if job.settings["conda"] else {}),
        "provenance.html": job.input("provenance"),
        "README.md": crate.readme(config["name"], entries, left_out),
        "LICENSE": HOME / "LICENSE",
        "CITATION.cff": HOME / "CITATION.cff",
        ".zenodo.json": crate.zenodo(config["name"], date, citation, private != left_out),
    }
    files["ro-crate-metadata.json"] = crate.metadata(config["name"], date, citation, files, entries)
    write_archive(job.output("bundle"), files)


def _conda_environments(receipts: list[Document]) -> dict[str, Content]:
    """Return the explicit package list of each conda environment that a job ran in."""
    lists = set()
    for prefix in {receipt["prefix"] for receipt in receipts}:
        packages = map(read_json, Path(prefix).glob("conda-meta/*.json"))
        lists.add("".join(sorted(f"{one['url']}#{one['md5']}\n" for one in packages)))
    return {
        f"environment/conda-{number}.txt": f"@EXPLICIT\n{packages}".encode()
        for number, packages in enumerate(sorted(lists - {""}), 1)
    }
