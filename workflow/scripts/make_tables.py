"""Write every table as CSV, and the summary that the page renders."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import read_json, write_json
from rocfront.files import write_file
from rocfront.report import contents
from rocfront.report.comparison.cost import timings_csv
from rocfront.report.summary import summarise

inputs = snakemake.input
summary = summarise(
    snakemake.params.study,
    measures=read_json(inputs.measures),
    facts=[read_json(path) for path in inputs.facts],
    sources={Path(path).parent.name: read_json(path) for path in inputs.sources},
    environments=[read_json(path) for path in inputs.environments],
    readings=[read_json(path) for path in inputs.readings],
    evolved_sets=[one for path in inputs.evolved for one in read_json(path)],
)
write_json(snakemake.output.summary, summary)

for name in snakemake.params.tables:
    write_file(snakemake.output[name], summary["files"].get(f"{name}.csv", contents.EMPTY_TABLE))
# A table that only an earlier config had must not pass for a result of this one.
for name in contents.TABLES.keys() - snakemake.params.tables:
    Path(snakemake.output.auc).with_name(f"{name}.csv").unlink(missing_ok=True)

seconds = {Path(path).with_suffix("").parts[-3:]: read_json(path) for path in inputs.seconds}
write_file(snakemake.output.timings, timings_csv(seconds, summary))
