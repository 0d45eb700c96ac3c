"""Refuse to let a stale result into the report, where Snakemake has missed a change."""

import shlex
from itertools import chain
from pathlib import Path

from rocfront.documents import Document, read_json, write_json
from rocfront.errors import RocfrontError
from rocfront.messages import counted
from rocfront.study.runner.job import Job
from rocfront.study.runner.receipts import lineage, read_receipts, stale

_SHOWN = 3


def run(job: Job) -> None:
    expected = read_json(job.context["expected"])
    params, command = expected["params"], expected["command"]
    results = job.output("checked").parent
    receipts, unknown = lineage(chain(*job.inputs.values()), read_receipts(results))
    reasons = stale(receipts, params)
    # A job that the study no longer has, such as a dropped data set's, cannot be forced.
    wanted = {path: why for path, why in reasons.items() if _is_wanted(receipts[path], params)}
    reasons = wanted or reasons
    # Snakemake itself runs everything after a forced job, so the command names only the first.
    outdated = {*unknown, *(file for path in reasons for file in receipts[path]["written"])}
    first = dict.fromkeys(unknown, "has no receipt") | {
        str(path): f"is stale: {reason}"
        for path, reason in reasons.items()
        if outdated.isdisjoint(receipts[path]["read"])
    }
    if first:
        lines = [f"  {name.removesuffix('/receipt.json')} {why}" for name, why in first.items()]
        if len(lines) > _SHOWN + 1:
            lines[_SHOWN:] = [f"  and {counted(len(lines) - _SHOWN, 'other job')}"]
        Path(job.context["expected"]).with_suffix(".txt").write_text(
            "Some results are out of date, which Snakemake did not see. A file under results/ was "
            "replaced, or --rerun-triggers hid a change.\n"
            + "\n".join(lines)
            + f"\nTo compute them again, run:\n  {command} --forcerun {shlex.join(first)}"
            + "\nTo keep them as they are, add --touch in place of --forcerun and its files."
        )
        raise RocfrontError("Some results are out of date. The remedy ends this run's output.")
    write_json(job.output("checked"), {"jobs": len(receipts)})


def _is_wanted(receipt: Document, params: Document) -> bool:
    return all(used.keys() <= params[kind].keys() for kind, used in receipt["params"].items())
