# Figure 5: the same rules over many budgets, on the first repeat of one data set.

PER_SWEEP = "{dataset}/{method}"


use rule evolve_pool as evolve_sweep with:
    input:
        **FIRST_ROWS,
    output:
        pools=per_budget(["{fold}"]),
        receipt=f"{JOBS}/evolve_sweep/{PER_SWEEP}/{{fold}}/receipt.json",
    log:
        f"{JOBS}/evolve_sweep/{PER_SWEEP}/{{fold}}/log.txt",
    params:
        settings=settings("seed", "folds", "evolution/{method}", "budgets/of/sweep"),
    message:
        "Sweeping the budget of {wildcards.method} on {wildcards.dataset}, fold {wildcards.fold}"


use rule take_hull as take_sweep_hull with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
    output:
        ensembles=f"{SWEEP}/hull.json",
        receipt=f"{JOBS}/take_sweep_hull/{PER_SWEEP}/receipt.json",
    log:
        f"{JOBS}/take_sweep_hull/{PER_SWEEP}/log.txt",
    message:
        "Taking the hulls of the {wildcards.method} sweep"


use rule combine_pool as combine_sweep with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
    output:
        ensembles=f"{SWEEP}/ibc.json",
        receipt=f"{JOBS}/combine_sweep/{PER_SWEEP}/receipt.json",
    log:
        f"{JOBS}/combine_sweep/{PER_SWEEP}/log.txt",
    priority: 1
    message:
        "Combining the {wildcards.method} sweep by IBC"


use rule evaluate_ensembles as evaluate_sweep with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
        hull=f"{SWEEP}/hull.json",
        ibc=f"{SWEEP}/ibc.json",
    output:
        points=f"{SWEEP}/points.json",
        receipt=f"{JOBS}/evaluate_sweep/{PER_SWEEP}/receipt.json",
    log:
        f"{JOBS}/evaluate_sweep/{PER_SWEEP}/log.txt",
    message:
        "Testing the {wildcards.method} sweep"
