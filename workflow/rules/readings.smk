# Other readings of the paper, and two other protocols, on the first repeat of the paper's data sets.


rule evolve_readings:
    """Evolve the pools that other readings need, on training rows only."""
    input:
        **FIRST_ROWS,
    output:
        pools=f"{READINGS}/pools.json",
        ten_folds=f"{READINGS}/ten_folds.csv",
        receipt=f"{JOBS}/evolve_readings/{{dataset}}/receipt.json",
    log:
        f"{JOBS}/evolve_readings/{{dataset}}/log.txt",
    priority: 2
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds", "evolutions"),
        code=plan.code("evolve_readings"),
        data=checksum,
        launch=launch,
    message:
        "Evolving the pools of other readings on {wildcards.dataset}"
    shell:
        "{params.launch} evolve_readings >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule evaluate_readings:
    """Test every reading of the grid, on those pools and on the study's own."""
    input:
        **FIRST_ROWS,
        pools=rules.evolve_readings.output.pools,
        ten_folds=rules.evolve_readings.output.ten_folds,
        stored=expand(per_fold("pool.json"), repeat=0, method=POOLS, allow_missing=True),
    output:
        readings=f"{READINGS}/readings.json",
        receipt=f"{JOBS}/evaluate_readings/{{dataset}}/receipt.json",
    log:
        f"{JOBS}/evaluate_readings/{{dataset}}/log.txt",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("ibc"),
        code=plan.code("evaluate_readings"),
        data=checksum,
        launch=launch,
    message:
        "Testing the grid of readings on {wildcards.dataset}"
    shell:
        "{params.launch} evaluate_readings >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
