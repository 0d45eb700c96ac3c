# Beyond the paper: rocfront's estimators, the baselines and the user's classifiers, on the same folds.


rule fit_estimators:
    """Fit one classifier, and score the test rows."""
    input:
        **ROWS,
    output:
        scores=f"{RUN}/scores.json",
        receipt=f"{JOBS}/fit_estimators/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/fit_estimators/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("model")),
    priority: 1
    conda:
        environment_of
    threads: 1
    params:
        settings=settings("seed", "folds", "model/{method}"),
        code=plan.code("fit"),
        data=checksum,
        launch=launch,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} fit >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
