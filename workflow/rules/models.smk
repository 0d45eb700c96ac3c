# The methods that have no pool of scores: SVM-P, rocfront's estimators, baselines and a user's.


rule evolve_svms:
    """Evolve the costs and kernel width of support vector machines, and score the test rows."""
    input:
        data=DATA,
        splits=SPLITS,
    output:
        scores=per_repeat("scores.json"),
        seconds=f"{SECONDS}/fit.json",
    log:
        f"{JOBS}/evolve_svms/{{dataset}}/{{method}}/log.txt",
    benchmark:
        f"{JOBS}/evolve_svms/{{dataset}}/{{method}}/benchmark.tsv"
    wildcard_constraints:
        method=any_of(plan.fitted("svm")),
    priority: 2
    conda:
        "../envs/learn.yaml"
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        seed=study.seed,
        search=lambda wildcards: plan.methods[wildcards.method].svm,
        preprocessing=lambda wildcards: plan.methods[wildcards.method].preprocessing,
        code=fingerprint("../scripts/evolve_svms.py"),
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}"
    script:
        located("../scripts/evolve_svms.py")


rule fit_estimators:
    """Fit one classifier, and score the test rows."""
    input:
        data=DATA,
        splits=SPLITS,
        detectors=detectors_of,
    output:
        scores=per_repeat("scores.json"),
        seconds=f"{SECONDS}/fit.json",
    log:
        f"{JOBS}/fit_estimators/{{dataset}}/{{method}}/log.txt",
    benchmark:
        f"{JOBS}/fit_estimators/{{dataset}}/{{method}}/benchmark.tsv"
    wildcard_constraints:
        method=any_of(plan.fitted("model")),
    priority: 2
    conda:
        environment_of
    resources:
        mem_mb=2000,
        runtime=180,
    params:
        seed=study.seed,
        estimator=lambda wildcards: plan.estimator(wildcards.method),
        choice=lambda wildcards: plan.choice(wildcards.method),
        code=fingerprint("../scripts/fit_estimators.py"),
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}"
    script:
        located("../scripts/fit_estimators.py")
