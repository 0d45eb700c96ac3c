# Beyond the paper: rocfront's estimators, and scikit-learn's baselines, on the same folds.

FIT_ESTIMATORS = plan.stage("fit_estimators", PER_RUN, "estimators", plan.model_settings)
FIT_BASELINES = plan.stage("fit_baselines", PER_RUN, "baselines", plan.model_settings)


rule fit_estimators:
    input:
        **ROWS,
        ticket=FIT_ESTIMATORS.ticket,
    output:
        scores=f"{RUN}/scores.json",
        receipt=FIT_ESTIMATORS.receipt,
    log:
        FIT_ESTIMATORS.log,
    wildcard_constraints:
        method="estimators",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=FIT_ESTIMATORS.command,
    message:
        "Fitting the {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


use rule fit_estimators as fit_baselines with:
    input:
        **ROWS,
        ticket=FIT_BASELINES.ticket,
    output:
        scores=f"{RUN}/scores.json",
        receipt=FIT_BASELINES.receipt,
    log:
        FIT_BASELINES.log,
    wildcard_constraints:
        method="baselines",
    params:
        command=FIT_BASELINES.command,
