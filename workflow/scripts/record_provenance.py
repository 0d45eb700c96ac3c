"""Write Snakemake's own report on the jobs of this run, without the paths of this machine."""

from rocfront.study.job import start_job

start_job(snakemake)

from rocfront.files import write_file
from rocfront.study.bundles.packing import provenance_page

params = snakemake.params
page = provenance_page(params.command, params.config, params.folders)
write_file(snakemake.output.provenance, page)
