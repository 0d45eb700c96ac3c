# Build the pools of classifiers, on training rows only.


rule evolve_pool:
    """Evolve linear discriminants or trees with NSGA-II on each training fold."""
    input:
        **ROWS,
    output:
        pools=per_fold("pool"),
        receipt=f"{JOBS}/evolve_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evolve_pool/{PER_RUN}/log.txt",
    wildcard_constraints:
        method="|".join([*EVOLVED, *ABLATIONS]),
    priority: 2
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "evolution/{method}", "budgets/{method}"),
        code=plan.code("evolve"),
        data=checksum,
        launch=launch,
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} evolve >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule fit_subspace_pool:
    """Fit discriminants on random subsets of the columns."""
    input:
        **ROWS,
    output:
        pools=per_fold("pool"),
        receipt=f"{JOBS}/fit_subspace_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/fit_subspace_pool/{PER_RUN}/log.txt",
    wildcard_constraints:
        method="LRS",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "preprocessing", "subspace"),
        code=plan.code("subspace"),
        data=checksum,
        launch=launch,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} subspace >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule evolve_svms:
    """Evolve the costs and kernel width of support vector machines."""
    input:
        **ROWS,
    output:
        machines=per_fold("machines"),
        receipt=f"{JOBS}/evolve_svms/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evolve_svms/{PER_RUN}/log.txt",
    wildcard_constraints:
        method="SVM-P",
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "preprocessing", "svm"),
        code=plan.code("svm"),
        data=checksum,
        launch=launch,
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} svm >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
