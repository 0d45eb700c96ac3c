# The run as an RO-Crate, which `rocfront verify` checks.


rule record_provenance:
    """Write Snakemake's own report on the jobs."""
    input:
        page=rules.report.output.page,
    output:
        provenance=f"{plan.results}/provenance.html",
        receipt=f"{JOBS}/record_provenance/receipt.json",
    log:
        f"{JOBS}/record_provenance/log.txt",
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        code=plan.code("provenance"),
        context=lambda wildcards, output: Param(provenance_context(plan)),
        launch=launch,
    message:
        "Recording the provenance of the jobs"
    shell:
        "{params.launch} provenance --code {params.code:q} >{log:q} --context - <<<{params.context:q}"


rule bundle:
    """Pack the source, the settings, the open data and every result."""
    input:
        page=rules.report.output.page,
        summary=rules.make_tables.output.summary,
        provenance=rules.record_provenance.output.provenance,
    output:
        bundle=f"{plan.reports}/bundle.zip",
        receipt=f"{JOBS}/bundle/receipt.json",
    log:
        f"{JOBS}/bundle/log.txt",
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        settings=lambda wildcards: Param(bundle_settings(plan)),
        context=lambda wildcards, output: Param({v: str(k) for k, v in plan.user_files().items()}),
        code=plan.code("bundle"),
        launch=launch,
    message:
        "Writing {output.bundle}"
    shell:
        "{params.launch} bundle --code {params.code:q} --context {params.context:q} >{log:q} "
        "--settings - <<<{params.settings:q}"
