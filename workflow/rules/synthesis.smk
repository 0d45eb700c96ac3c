# Raway et al.: data sets that tell classifiers apart, and their complexity.

PER_PAIR = "{protocol}/{favoured}/{rival}"


rule evolve_datasets:
    """Evolve data sets on which the favoured classifier beats its rival."""
    input:
        begin,
    output:
        sets=f"{plan.results}/synthesis/{PER_PAIR}.json",
        receipt=f"{JOBS}/evolve_datasets/{PER_PAIR}/receipt.json",
    log:
        f"{JOBS}/evolve_datasets/{PER_PAIR}/log.txt",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "contest/{protocol}/{favoured}/{rival}"),
        code=plan.code("synthesise"),
        launch=launch,
    message:
        "Evolving data for {wildcards.favoured} over {wildcards.rival} ({wildcards.protocol})"
    shell:
        "{params.launch} synthesise --settings {params.settings:q} --code {params.code:q} >{log:q}"


rule measure_complexity:
    """Compute the complexity measures of every evolved data set, and the classifiers' errors."""
    input:
        sets=[f"{plan.results}/synthesis/{'/'.join(run)}.json" for run in plan.synthesis_runs()],
    output:
        measured=f"{plan.results}/synthesis/measured.json",
        receipt=f"{JOBS}/measure_complexity/receipt.json",
    log:
        f"{JOBS}/measure_complexity/log.txt",
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "synthesis_runs", "rescoring"),
        code=plan.code("complexity"),
        launch=launch,
    message:
        "Measuring the complexity of the evolved data sets"
    shell:
        "{params.launch} complexity --settings {params.settings:q} --code {params.code:q} >{log:q}"
