"""Turn a user's table into arrays."""

from rocfront.study.job import start_job

start_job(snakemake)

from pathlib import Path

from rocfront.documents import write_json
from rocfront.study.data.own_tables import as_arrays, meaning, read_with_units
from rocfront.study.data.prepared import count_cells, write_dataset

params = snakemake.params
dataset = read_with_units(Path(snakemake.input.raw), params.file_name, params.reading)
arrays = as_arrays(dataset)
categories = dict(zip(dataset.schema.names, dataset.schema.categories, strict=True))
write_dataset(snakemake.output.data, arrays, categories)

facts = {
    "dataset": snakemake.wildcards.dataset,
    "meaning": meaning(dataset),
    "read": dataset.describe(),
    **count_cells(arrays),
}
write_json(snakemake.output.facts, facts)
