"""Test every reading of the grid, and the two other protocols, on one data set's first repeat."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import read_document, write_json
from rocfront.study.data.folds import Folds
from rocfront.study.readings.evaluation import evaluate_readings

folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, snakemake.input.splits)
ten_folds = Folds(snakemake.wildcards.dataset, snakemake.input.data, [snakemake.input.ten_folds])
stored = [read_document(path)[1] for path in snakemake.input.stored]
evolved = read_document(snakemake.input.pools)[1]["pools"]

readings = evaluate_readings(stored, evolved, folds, ten_folds, snakemake.params.ibc)
write_json(snakemake.output.readings, readings)
