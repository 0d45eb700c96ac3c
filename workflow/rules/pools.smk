# Build the pools of classifiers, on training rows only.

EVOLVE = plan.stage("evolve_pool", PER_RUN, "evolve", plan.evolve_settings)
SUBSPACE = plan.stage("fit_subspace_pool", PER_RUN, "subspace", plan.subspace_settings)
SVM = plan.stage(
    "evolve_svms", PER_RUN, "svm", plan.settings("seed", "folds", "preprocessing", "svm")
)


rule evolve_pool:
    input:
        **ROWS,
        ticket=EVOLVE.ticket,
    output:
        pools=per_fold("pool"),
        receipt=EVOLVE.receipt,
    log:
        EVOLVE.log,
    wildcard_constraints:
        method="|".join([*EVOLVED, *ABLATIONS]),
    priority: 2
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=EVOLVE.command,
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule fit_subspace_pool:
    input:
        **ROWS,
        ticket=SUBSPACE.ticket,
    output:
        pools=per_fold("pool"),
        receipt=SUBSPACE.receipt,
    log:
        SUBSPACE.log,
    wildcard_constraints:
        method="LRS",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=SUBSPACE.command,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule evolve_svms:
    input:
        **ROWS,
        ticket=SVM.ticket,
    output:
        machines=per_fold("machines"),
        receipt=SVM.receipt,
    log:
        SVM.log,
    wildcard_constraints:
        method="SVM-P",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=SVM.command,
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"
