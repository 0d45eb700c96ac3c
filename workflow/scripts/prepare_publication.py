"""Gather the files for reports/published/, if the run is a full one."""

from rocfront.study.job import start_job

start_job(snakemake)

import os
from pathlib import Path

from rocfront.documents import read_json
from rocfront.report.publish import publication

paths = [Path(path) for path in snakemake.input.files]
folder = Path(os.path.commonpath(paths))
files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
for name, content in publication(read_json(snakemake.input.summary), files).items():
    target = Path(snakemake.output.publication, name)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
