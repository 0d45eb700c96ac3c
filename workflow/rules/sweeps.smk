# Figure 5: the same rules over many budgets, on the first repeat of one data set.

PER_SWEEP = "{dataset}/{method}"
SWEEP_EVOLVE = plan.stage("evolve_sweep", f"{PER_SWEEP}/{{fold}}", "evolve", plan.sweep_settings)
SWEEP_HULL = plan.stage("take_sweep_hull", PER_SWEEP, "hull")
SWEEP_COMBINE = plan.stage("combine_sweep", PER_SWEEP, "combine", plan.settings("ibc"))
SWEEP_EVALUATE = plan.stage("evaluate_sweep", PER_SWEEP, "evaluate")


use rule evolve_pool as evolve_sweep with:
    input:
        **FIRST_ROWS,
        ticket=SWEEP_EVOLVE.ticket,
    output:
        pools=per_budget(["{fold}"]),
        receipt=SWEEP_EVOLVE.receipt,
    log:
        SWEEP_EVOLVE.log,
    params:
        command=SWEEP_EVOLVE.command,
    message:
        "Sweeping the budget of {wildcards.method} on {wildcards.dataset}, fold {wildcards.fold}"


use rule take_hull as take_sweep_hull with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
        ticket=SWEEP_HULL.ticket,
    output:
        ensembles=f"{SWEEP}/hull.json",
        receipt=SWEEP_HULL.receipt,
    log:
        SWEEP_HULL.log,
    params:
        command=SWEEP_HULL.command,
    message:
        "Taking the hulls of the {wildcards.method} sweep"


use rule combine_pool as combine_sweep with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
        ticket=SWEEP_COMBINE.ticket,
    output:
        ensembles=f"{SWEEP}/ibc.json",
        receipt=SWEEP_COMBINE.receipt,
    log:
        SWEEP_COMBINE.log,
    priority: 1
    params:
        command=SWEEP_COMBINE.command,
    message:
        "Combining the {wildcards.method} sweep by IBC"


use rule evaluate_ensembles as evaluate_sweep with:
    input:
        **FIRST_ROWS,
        pools=per_budget(),
        hull=f"{SWEEP}/hull.json",
        ibc=f"{SWEEP}/ibc.json",
        ticket=SWEEP_EVALUATE.ticket,
    output:
        points=f"{SWEEP}/points.json",
        receipt=SWEEP_EVALUATE.receipt,
    log:
        SWEEP_EVALUATE.log,
    params:
        command=SWEEP_EVALUATE.command,
    message:
        "Testing the {wildcards.method} sweep"
