"""Draw every figure as SVG."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import read_json, write_json
from rocfront.files import write_file
from rocfront.report.figures import draw_figures, missing_figure

inputs = snakemake.input
figures = draw_figures(
    read_json(inputs.summary),
    measures=read_json(inputs.measures),
    examples=read_json(inputs.examples),
    traces=[read_json(path) for path in inputs.traces],
    evolved_sets=[one for path in inputs.evolved for one in read_json(path)],
)
write_json(snakemake.output.panels, figures)

drawn = {panel["name"]: panel["svg"] for panels in figures.values() for panel in panels}
for path in snakemake.output.figures:
    write_file(path, drawn.get(Path(path).stem) or missing_figure())
