"""Join the CSV files of the data sets into one table, whose first column names the data set."""

from rocfront.study.job import start_job

start_job(snakemake)

import csv
from pathlib import Path

from rocfront.escaping import csv_text
from rocfront.files import write_file

rows = []
for path in map(Path, snakemake.input.parts):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows += [{"dataset": path.parent.name, **row} for row in csv.DictReader(file)]

columns = list(dict.fromkeys(column for row in rows for column in row))
cells = ([row.get(column, "") for column in columns] for row in rows)
write_file(snakemake.output.table, csv_text(columns, cells))
