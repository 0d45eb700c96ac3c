"""Assign the rows to stratified folds, in each repeat."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.study.data.prepared import write_splits

dataset = snakemake.wildcards.dataset
for repeat, path in enumerate(snakemake.output.splits):
    write_splits(path, snakemake.input.data, dataset, repeat, **snakemake.params.splitting)
