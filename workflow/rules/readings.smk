# Other readings of the paper, and two other protocols, on the first repeat of the paper's data sets.


rule evolve_readings:
    """Evolve the pools that other readings need, on training rows only."""
    input:
        data=DATA,
        splits=SPLITS[:1],
    output:
        pools=f"{READINGS}/pools.json",
        ten_folds=f"{READINGS}/ten_folds.csv",
    log:
        f"{JOBS}/evolve_readings/{{dataset}}/log.txt",
    benchmark:
        f"{JOBS}/evolve_readings/{{dataset}}/benchmark.tsv"
    priority: 2
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        seed=study.seed,
        searches={name: plan.search(name) for name in EVOLVED},
        code=fingerprint("../scripts/evolve_readings.py"),
    message:
        "Evolving the pools of other readings on {wildcards.dataset}"
    script:
        located("../scripts/evolve_readings.py")


rule evaluate_readings:
    """Test every reading of the grid, on those pools and on the study's own."""
    input:
        data=DATA,
        splits=SPLITS[:1],
        pools=rules.evolve_readings.output.pools,
        ten_folds=rules.evolve_readings.output.ten_folds,
        stored=expand(per_fold("pool.json", REPEATS[:1]), method=POOLS, allow_missing=True),
    output:
        readings=f"{READINGS}/readings.json",
    log:
        f"{JOBS}/evaluate_readings/{{dataset}}/log.txt",
    benchmark:
        f"{JOBS}/evaluate_readings/{{dataset}}/benchmark.tsv"
    priority: 1
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        ibc=study.ibc.model_dump(),
        code=fingerprint("../scripts/evaluate_readings.py"),
    message:
        "Testing the grid of readings on {wildcards.dataset}"
    script:
        located("../scripts/evaluate_readings.py")
