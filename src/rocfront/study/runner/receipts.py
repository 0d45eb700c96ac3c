"""Each job's provenance record, and the test of whether its outputs are stale."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from rocfront.documents import Document, read_json, write_json
from rocfront.files import sha256

Receipts = dict[Path, Document]
"""By path. Each has its job's `params`, and the checksums of the files `read` and `written`."""


def stage_module(stage: str) -> str:
    return f"rocfront.{stage}" if "." in stage else f"rocfront.study.stages.{stage}"


def checksums(paths: Iterable[Path | str]) -> dict[str, str]:
    """Return the SHA-256 of each file that exists, and of each file in a folder."""
    found = {}
    for path in map(Path, paths):
        for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
            with suppress(OSError):
                found[str(file)] = sha256(file)
    return found


def read_receipts(results: Path) -> Receipts:
    receipts = {}
    for path in sorted(results.glob("jobs/**/receipt.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            receipt = read_json(path)
            if all(isinstance(receipt[key], dict) for key in ("params", "read", "written")):
                receipts[path] = receipt
    return receipts


def lineage(files: Iterable[Path | str], receipts: Receipts) -> tuple[Receipts, list[str]]:
    """Return the receipts of the jobs behind `files`, and the files on the way that have none."""
    makers = {file: path for path, receipt in receipts.items() for file in receipt["written"]}
    found, unknown, pending = {}, set(), [*map(str, files)]
    while pending:
        if (maker := makers.get(file := pending.pop())) is None:
            unknown.add(file)
        elif maker not in found:
            found[maker] = receipts[maker]
            pending += receipts[maker]["read"]
    return dict(sorted(found.items())), sorted(unknown)


def stale(receipts: Receipts, params: Mapping[str, Document]) -> dict[Path, str]:
    """Return why each stale job is so, given the present value of any rule's `params`."""
    files = checksums({file for r in receipts.values() for file in (*r["read"], *r["written"])})
    reasons = {}
    for path, receipt in receipts.items():
        found = [
            f"its {kind} changed ({key})"
            for kind, present in params.items()
            for key, value in receipt["params"][kind].items()
            if present.get(key) != value
        ] + [
            f"{file} is not the file that it {verb}"
            for side, verb in (("written", "wrote"), ("read", "read"))
            for file, checksum in receipt[side].items()
            if files.get(file) != checksum
        ]
        if found:
            reasons[path] = found[0]
    return reasons


def accept(path: Path, receipt: Document, params: Mapping[str, Document]) -> None:
    """Declare a job up to date without running it, as ``--touch`` asks, and record that."""
    for kind, recorded in receipt["params"].items():
        recorded |= {key: params[kind][key] for key in recorded.keys() & params[kind].keys()}
    receipt |= {side: checksums(receipt[side]) for side in ("read", "written")} | {"touched": True}
    write_json(path, receipt)


def touch_notice(receipts: Receipts) -> str:
    """Return what the report says of the jobs that ``--touch`` declared up to date."""
    rules = {path.parts[3] for path, receipt in receipts.items() if receipt.get("touched")}
    if not rules:
        return ""
    return (
        "Snakemake's --touch declared jobs of these rules up to date without running them: "
        f"{', '.join(sorted(rules))}. Their results may come from other settings, data or code."
    )
