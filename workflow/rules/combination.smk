# Turn each pool into operating points: its convex hull, and its Boolean combination.

HULL = plan.stage("take_hull", PER_RUN, "hull")
COMBINE = plan.stage("combine_pool", PER_RUN, "combine", plan.settings("ibc"))


rule take_hull:
    input:
        **ROWS,
        pools=per_fold("pool"),
        ticket=HULL.ticket,
    output:
        ensembles=f"{RUN}/hull.json",
        receipt=HULL.receipt,
    log:
        HULL.log,
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=HULL.command,
    message:
        "Taking the hull of {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"


rule combine_pool:
    input:
        **ROWS,
        pools=per_fold("pool"),
        ticket=COMBINE.ticket,
    output:
        ensembles=f"{RUN}/ibc.json",
        receipt=COMBINE.receipt,
    log:
        COMBINE.log,
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=COMBINE.command,
    message:
        "Combining {wildcards.method} by IBC on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"
