# The run as an RO-Crate, which `rocfront verify` checks.

PROVENANCE = plan.stage("record_provenance", "", "provenance")
PROVENANCE.context = lambda wildcards: provenance_context(plan.config)
BUNDLE = plan.stage("bundle", "", "bundle", plan.bundle_settings)


rule record_provenance:
    input:
        page=rules.report.output.page,
        ticket=PROVENANCE.ticket,
    output:
        provenance=f"{plan.results}/provenance.html",
        receipt=PROVENANCE.receipt,
    log:
        PROVENANCE.log,
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=PROVENANCE.command,
    message:
        "Recording the provenance of the jobs"
    shell:
        "{params.command}"


rule bundle:
    input:
        page=rules.report.output.page,
        summary=rules.make_tables.output.summary,
        provenance=rules.record_provenance.output.provenance,
        ticket=BUNDLE.ticket,
    output:
        bundle=f"{plan.reports}/bundle.zip",
        receipt=BUNDLE.receipt,
    log:
        BUNDLE.log,
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=BUNDLE.command,
    message:
        "Writing {output.bundle}"
    shell:
        "{params.command}"
