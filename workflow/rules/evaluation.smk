# Apply what was stored to the test rows. No other rules read test labels.

EVALUATE = plan.stage("evaluate_ensembles", PER_RUN, "evaluate")
EVALUATE_SVMS = plan.stage("evaluate_svms", PER_RUN, "evaluate_svm")
EVALUATE_SCORES = plan.stage("evaluate_scores", PER_RUN, "evaluate_scores")
TRACE = plan.stage("trace_fold", PER_RUN, "trace")
MEASURE = plan.stage("estimate_hulls", "", "measure", gathered_points)


rule evaluate_ensembles:
    input:
        **ROWS,
        pools=per_fold("pool"),
        hull=f"{RUN}/hull.json",
        ibc=f"{RUN}/ibc.json",
        ticket=EVALUATE.ticket,
    output:
        points=f"{RUN}/points.json",
        receipt=EVALUATE.receipt,
    log:
        EVALUATE.log,
    wildcard_constraints:
        method="|".join([*POOLS, *ABLATIONS]),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=EVALUATE.command,
    message:
        "Testing {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule evaluate_svms:
    input:
        **ROWS,
        machines=per_fold("machines"),
        ticket=EVALUATE_SVMS.ticket,
    output:
        points=f"{RUN}/points.json",
        receipt=EVALUATE_SVMS.receipt,
    log:
        EVALUATE_SVMS.log,
    wildcard_constraints:
        method="SVM-P",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=EVALUATE_SVMS.command,
    message:
        "Testing {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule evaluate_scores:
    input:
        **ROWS,
        scores=f"{RUN}/scores.json",
        ticket=EVALUATE_SCORES.ticket,
    output:
        points=f"{RUN}/points.json",
        receipt=EVALUATE_SCORES.receipt,
    log:
        EVALUATE_SCORES.log,
    wildcard_constraints:
        method="|".join(MODELS),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=EVALUATE_SCORES.command,
    message:
        "Testing the {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule trace_fold:
    input:
        **ROWS,
        pool=f"{RUN}/fold0.pool.json",
        hull=f"{RUN}/hull.json",
        ibc=f"{RUN}/ibc.json",
        ticket=TRACE.ticket,
    output:
        trace=f"{RUN}/trace.json",
        receipt=TRACE.receipt,
    log:
        TRACE.log,
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=TRACE.command,
    message:
        "Tracing the curves of one fold of {wildcards.dataset}"
    shell:
        "{params.command}"


rule estimate_hulls:
    input:
        study=study_points,
        control=control_points,
        sweep=sweep_points,
        ticket=MEASURE.ticket,
    output:
        measures=f"{plan.results}/measures.json",
        receipt=MEASURE.receipt,
    log:
        MEASURE.log,
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=MEASURE.command,
    message:
        "Measuring AUC and its convex-hull estimates"
    shell:
        "{params.command}"
