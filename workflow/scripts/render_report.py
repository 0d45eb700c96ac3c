"""Render the summary and the figures as one self-contained page."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import read_json
from rocfront.files import write_file
from rocfront.report.page import render_page

inputs = snakemake.input
page = render_page(
    read_json(inputs.summary),
    figures=read_json(inputs.panels),
    traces=[read_json(path) for path in inputs.traces],
    timings=Path(inputs.timings).read_text(encoding="utf-8"),
)
write_file(snakemake.output.page, page)
