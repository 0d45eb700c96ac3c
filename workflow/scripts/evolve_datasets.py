"""Evolve data sets on which one classifier beats another."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.documents import write_json
from rocfront.study.evolved_sets import run_contest

contest = snakemake.params.contest
sets = []
for run in contest["runs"]:
    sets += run_contest(run, contest["contenders"], snakemake.params.seed)
write_json(snakemake.output.sets, sets)
