# Beyond the paper: rocfront's estimators, and scikit-learn's baselines, on the same folds.


rule fit_estimators:
    """Fit rocfront's estimators, and score the test rows."""
    input:
        **ROWS,
    output:
        scores=f"{RUN}/scores.json",
        receipt=f"{JOBS}/fit_estimators/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/fit_estimators/{PER_RUN}/log.txt",
    wildcard_constraints:
        method="estimators",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "estimators", "methods/{method}"),
        code=plan.code("estimators"),
        data=checksum,
        launch=launch,
    message:
        "Fitting the {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} estimators >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule fit_baselines:
    """Fit scikit-learn's models, and score the test rows."""
    input:
        **ROWS,
    output:
        scores=f"{RUN}/scores.json",
        receipt=f"{JOBS}/fit_baselines/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/fit_baselines/{PER_RUN}/log.txt",
    wildcard_constraints:
        method="baselines",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "methods/{method}"),
        code=plan.code("baselines"),
        data=checksum,
        launch=launch,
    message:
        "Fitting the {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} baselines >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
