# Build the pools of classifiers, on training rows only.


rule evolve_pool:
    """Evolve linear discriminants or trees with NSGA-II on each training fold."""
    input:
        **ROWS,
    output:
        pools=per_fold("pool.json"),
        receipt=f"{JOBS}/evolve_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evolve_pool/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("linear", "tree")),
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
        pools=per_fold("pool.json"),
        receipt=f"{JOBS}/fit_subspace_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/fit_subspace_pool/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("subspace")),
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "subspace/{method}"),
        code=plan.code("subspace"),
        data=checksum,
        launch=launch,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} subspace >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule generate_pool:
    """Fit a user's pool generator."""
    input:
        **ROWS,
    output:
        pools=per_fold("pool.npz"),
        receipt=f"{JOBS}/generate_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/generate_pool/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("generator")),
    priority: 2
    conda:
        environment_of
    threads: 1
    params:
        settings=settings("seed", "folds", "model/{method}"),
        code=plan.code("generate_pool"),
        data=checksum,
        launch=launch,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} generate_pool >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule evolve_svms:
    """Evolve the costs and kernel width of support vector machines."""
    input:
        **ROWS,
    output:
        machines=per_fold("machines.json"),
        receipt=f"{JOBS}/evolve_svms/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/evolve_svms/{PER_RUN}/log.txt",
    wildcard_constraints:
        method=any_of(lineup.folders("svm")),
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "svm/{method}"),
        code=plan.code("svm"),
        data=checksum,
        launch=launch,
    message:
        "Evolving {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} svm >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
