"""Render the summary and the figures as the report and its supplement."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import read_json
from rocfront.files import write_file
from rocfront.report.page import render_pages

inputs = snakemake.input
tables = [path for path in map(Path, inputs.tables) if path.parent.name == "tables"]
pages = render_pages(
    read_json(inputs.summary),
    figures=read_json(inputs.panels),
    traces=[read_json(path) for path in inputs.traces],
    tables={path.name: path.read_bytes().decode() for path in tables},
)
write_file(snakemake.output.page, pages["report"])
write_file(snakemake.output.supplement, pages["supplement"])
