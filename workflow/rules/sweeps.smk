# Figure 5: the same rules over many budgets, on the first repeat of one data set.

SWEEP_POOLS = [
    f"{SWEEP}/population{population}-generations{generations}/fold{fold}.pool.json"
    for fold in range(study.folds)
    for population, generations in plan.sweep_budgets()
]


use rule evolve_pool as evolve_sweep with:
    input:
        data=DATA,
        splits=SPLITS[:1],
    output:
        pools=SWEEP_POOLS,
        seconds=f"{SECONDS}/sweep-fit.json",
    log:
        f"{JOBS}/evolve_sweep/{{dataset}}/{{method}}/log.txt",
    benchmark:
        f"{JOBS}/evolve_sweep/{{dataset}}/{{method}}/benchmark.tsv"
    params:
        budgets=plan.sweep_budgets(),
    message:
        "Sweeping the budget of {wildcards.method} on {wildcards.dataset}"


use rule combine_pool as combine_sweep with:
    input:
        data=DATA,
        splits=SPLITS[:1],
        pools=SWEEP_POOLS,
    output:
        hull=[f"{SWEEP}/hull.json"],
        ibc=[f"{SWEEP}/ibc.json"],
        seconds=f"{SECONDS}/sweep-fusion.json",
    log:
        f"{JOBS}/combine_sweep/{{dataset}}/{{method}}/log.txt",
    benchmark:
        f"{JOBS}/combine_sweep/{{dataset}}/{{method}}/benchmark.tsv"
    priority: 1
    message:
        "Combining the {wildcards.method} sweep"


use rule evaluate_pool as evaluate_sweep with:
    input:
        data=DATA,
        splits=SPLITS[:1],
        pools=SWEEP_POOLS,
        hull=[f"{SWEEP}/hull.json"],
        ibc=[f"{SWEEP}/ibc.json"],
    output:
        points=[f"{SWEEP}/points.json"],
    log:
        f"{JOBS}/evaluate_sweep/{{dataset}}/{{method}}/log.txt",
    benchmark:
        f"{JOBS}/evaluate_sweep/{{dataset}}/{{method}}/benchmark.tsv"
    priority: 1
    params:
        with_diversity=False,
    message:
        "Testing the {wildcards.method} sweep"
