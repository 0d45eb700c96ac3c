"""Compute the synthetic examples of the paper's Figures 1 to 4."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_json
from rocfront.study.illustrations import illustrations

write_json(snakemake.output.examples, illustrations(snakemake.params.ibc))
