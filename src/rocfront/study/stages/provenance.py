"""Snakemake's own report on the jobs of this run, without the paths of this machine."""

import subprocess
import tempfile
from pathlib import Path

from rocfront.documents import write_json
from rocfront.errors import RocfrontError
from rocfront.files import write_file
from rocfront.study.runner.job import Job


def run(job: Job) -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, page = Path(folder, "config.json"), Path(folder, "provenance.html")
        write_json(config, job.context["config"])
        done = subprocess.run(
            [*job.context["snakemake"], "--nolock", "--report", page, "--configfile", config],
            capture_output=True,
            text=True,
        )
        print(done.stdout, done.stderr)
        if done.returncode:
            raise RocfrontError("Snakemake could not write its report. This job's log says why.")
        text = page.read_text(encoding="utf-8")
    for place in sorted([folder, *job.context["folders"]], key=len, reverse=True):
        text = text.replace(f"{place}/", "")
    write_file(job.output("provenance"), text)
