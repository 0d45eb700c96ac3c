# The rocfront study. `snakemake --cores N` writes reports/<name>/report.html.

from snakemake.utils import min_version

min_version("9.27")


configfile: str(workflow.current_basedir.join("config/config.yaml"))


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/pools.smk"
include: "workflow/rules/combination.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/sweeps.smk"
include: "workflow/rules/readings.smk"
include: "workflow/rules/synthesis.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/bundle.smk"


rule all:
    default_target: True
    input:
        rules.report.output.page,


# `begin` has normally taken the lock by now. This is for a Snakemake in which it cannot.
onstart:
    refusing(Lifecycle.lock)(lifecycle)
