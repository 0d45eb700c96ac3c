# Fetch each data set, turn it into arrays and split it.


rule download:
    """Get a data set's file and verify its checksum, or record that it is missing."""
    input:
        begin,
    output:
        source=available.source("{dataset}"),
        raw=f"{DATASET}/raw",
        receipt=f"{JOBS}/download/{{dataset}}/receipt.json",
    log:
        f"{JOBS}/download/{{dataset}}/log.txt",
    priority: 3
    localrule: True
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        stage=lambda wildcards: DOWNLOAD[wildcards.dataset],
        code=lambda wildcards: DOWNLOAD_CODE[DOWNLOAD[wildcards.dataset]],
        data=checksum,
        context=lambda wildcards, output: Param(plan.entries[wildcards.dataset]),
        launch=launch,
    message:
        "Fetching {wildcards.dataset}"
    shell:
        "{params.launch} {params.stage} >{log:q} "
        "--code {params.code:q} --data {params.data:q} --context {params.context:q}"


# Only a run whose data sets depend on the network passes through here. Nothing else starts before
# it, since Snakemake loses track of a group of cluster jobs that runs across a checkpoint.
checkpoint await_downloads:
    input:
        sources=SOURCES,
    output:
        done=f"{JOBS}/await_downloads/done",
    log:
        f"{JOBS}/await_downloads/log.txt",
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    message:
        "Seeing which data sets are available"
    shell:
        "touch {output.done:q} {log:q}"


rule prepare:
    """Parse the file into arrays: a catalogue's by its layout, a user's with the table reader."""
    input:
        raw=raw_file,
    output:
        data=ROWS["data"],
        facts=f"{DATASET}/facts.json",
        receipt=f"{JOBS}/prepare/{{dataset}}/receipt.json",
    log:
        f"{JOBS}/prepare/{{dataset}}/log.txt",
    priority: 3
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        stage=prepare_stage,
        settings=settings("layout/{dataset}"),
        code=lambda wildcards: PREPARE_CODE[prepare_stage(wildcards)],
        data=checksum,
        launch=launch,
    message:
        "Preparing {wildcards.dataset}"
    shell:
        "{params.launch} {params.stage} >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"


rule split:
    """Assign each row to a stratified test fold."""
    input:
        data=ROWS["data"],
    output:
        splits=ROWS["splits"],
        receipt=f"{JOBS}/split/{PER_REPEAT}/receipt.json",
    log:
        f"{JOBS}/split/{PER_REPEAT}/log.txt",
    priority: 3
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        settings=settings("seed", "folds"),
        code=plan.code("split"),
        data=checksum,
        launch=launch,
    message:
        "Splitting {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.launch} split >{log:q} "
        "--settings {params.settings:q} --code {params.code:q} --data {params.data:q}"
