# Apply what was stored to the test rows. No other rules read test labels.


rule evaluate_ensembles:
    """Count the test errors of a pool's hull and of its combination."""
    input:
        unpack(fusions_of),
        **ROWS,
        pools=pools_of,
    output:
        points=f"{RUN}/points.json",
        receipt=f"{JOBS}/evaluate_ensembles/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evaluate_ensembles/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("linear", "tree", "subspace", "generator", "fusion")),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("fpr_budgets"),
        code=plan.code("evaluate"),
        data=checksum,
        launch=launch,
    message:
        "Testing {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} evaluate >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule evaluate_svms:
    """Count the test errors of each machine."""
    input:
        **ROWS,
        machines=per_fold("machines.json"),
    output:
        points=f"{RUN}/points.json",
        receipt=f"{JOBS}/evaluate_svms/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evaluate_svms/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("svm")),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("fpr_budgets"),
        code=plan.code("evaluate_svm"),
        data=checksum,
        launch=launch,
    message:
        "Testing {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} evaluate_svm >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule evaluate_scores:
    """Turn test scores into ROC curves."""
    input:
        **ROWS,
        scores=f"{RUN}/scores.json",
    output:
        points=f"{RUN}/points.json",
        receipt=f"{JOBS}/evaluate_scores/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evaluate_scores/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("model")),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("fpr_budgets"),
        code=plan.code("evaluate_scores"),
        data=checksum,
        launch=launch,
    message:
        "Testing {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} evaluate_scores >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule trace_fold:
    """Keep every curve of the first fold, for Figures 6 and 7."""
    input:
        **ROWS,
        pool=f"{RUN}/fold0.pool.json",
        hull=f"{RUN}/hull.json",
        ibc=f"{RUN}/ibc.json",
    output:
        trace=f"{RUN}/trace.json",
        receipt=f"{JOBS}/trace_fold/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/trace_fold/{PER_RUN}/log.txt",
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        code=plan.code("trace"),
        data=checksum,
        launch=launch,
    message:
        "Tracing the curves of one fold of {wildcards.dataset}"
    shell:
        "{params.launch} trace --code {params.code:q} --data {params.data:q} >{log:q}"


rule estimate_hulls:
    """Compute every measure of AUC from the test points."""
    input:
        study=points_of("datasets"),
        control=points_of("control"),
        sweep=sweep_points,
    output:
        measures=f"{plan.results}/measures.json",
        receipt=f"{JOBS}/estimate_hulls/receipt.json",
    log:
        f"{JOBS}/estimate_hulls/log.txt",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("scope", "fpr_budgets"),
        code=plan.code("measure"),
        launch=launch,
    message:
        "Measuring AUC and its convex-hull estimates"
    shell:
        "{params.launch} measure --settings {params.settings:q} --code {params.code:q} >{log:q}"
