"""Measure every synthetic data set, and write each evolved one as CSV."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_json, write_json
from rocfront.escaping import csv_text
from rocfront.files import write_file
from rocfront.study.set_complexity import measure_sets

params = snakemake.params
sets = [one for path in snakemake.input.sets for one in read_json(path)]
measured = measure_sets(sets, params.contenders, params.seed, **params.rescoring)
write_json(snakemake.output.measured, measured)

evolved = [one for one in sets if one["protocol"] != "unevolved"]
for one, path in zip(evolved, snakemake.output.files, strict=True):
    features = [f"x{column + 1}" for column in range(len(one["X"][0]))]
    rows = ([*row, label] for row, label in zip(one["X"], one["y"], strict=True))
    write_file(path, csv_text([*features, "class"], rows))
