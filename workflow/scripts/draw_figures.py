"""Draw every figure as SVG and PDF."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import read_json, write_json
from rocfront.files import write_file
from rocfront.report.figures import draw_figures, missing_figure
from rocfront.report.style import as_pdf

inputs = snakemake.input
figures = draw_figures(
    read_json(inputs.summary),
    measures=read_json(inputs.measures),
    logbook=[record for path in inputs.logbooks for record in read_json(path)],
    examples=read_json(inputs.examples[0]) if inputs.examples else {},
    traces=[read_json(path) for path in inputs.traces],
    evolved_sets=[one for path in inputs.evolved for one in read_json(path)],
)

drawn = {panel["name"]: panel for panels in figures.values() for panel in panels}
for path in map(Path, snakemake.output.figures):
    panel = drawn.get(path.stem) or missing_figure()
    write_file(path, panel["svg"] if path.suffix == ".svg" else as_pdf(panel))

# A page links a panel's files only if they are declared, which a failed download can prevent.
declared = {Path(path).stem for path in snakemake.output.figures}
stored = {
    name: [{**panel, "figure": None, "has_files": panel["name"] in declared} for panel in panels]
    for name, panels in figures.items()
}
write_json(snakemake.output.panels, stored)
