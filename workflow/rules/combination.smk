# Turn each pool into operating points: its convex hull, and its Boolean combination.


rule take_hull:
    """Keep the thresholds on the convex hull of the members' training curves."""
    input:
        **ROWS,
        pools=pools_of,
    output:
        ensembles=f"{RUN}/hull.json",
        receipt=f"{JOBS}/take_hull/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/take_hull/{PER_RUN}/log.txt",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        code=plan.code("hull"),
        data=checksum,
        launch=launch,
    message:
        "Taking the hull of {wildcards.method} on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} hull --code {params.code:q} --data {params.data:q} >{log:q}"


rule combine_pool:
    """Fuse the members by Iterative Boolean Combination."""
    input:
        **ROWS,
        pools=pools_of,
    output:
        ensembles=f"{RUN}/ibc.json",
        receipt=f"{JOBS}/combine_pool/{PER_RUN}/receipt.json",
    log:
        f"{JOBS}/combine_pool/{PER_RUN}/log.txt",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("fusion/{method}"),
        code=plan.code("combine"),
        data=checksum,
        launch=launch,
    message:
        "Combining {wildcards.method} by IBC on {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} combine >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
