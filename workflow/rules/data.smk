# Fetch each data set, turn it into arrays and split it.

DOWNLOAD = plan.download
PREPARE = plan.prepare
SPLIT = plan.stage("split", "{dataset}/{repeat}", "split", plan.settings("seed", "folds"))


rule download:
    input:
        ticket=DOWNLOAD.ticket,
    output:
        source=plan.source("{dataset}"),
        raw=f"{DATASET}/raw",
        receipt=DOWNLOAD.receipt,
    log:
        DOWNLOAD.log,
    priority: 3
    localrule: True
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=DOWNLOAD.command,
    message:
        "Fetching {wildcards.dataset}"
    shell:
        "{params.command}"


# Only a run whose data sets depend on the network passes through here. Nothing else starts before
# it, since Snakemake loses track of a group of cluster jobs that runs across a checkpoint.
checkpoint await_downloads:
    input:
        sources=[plan.source(name) for name in plan.fetched],
    output:
        done=f"{plan.results}/jobs/await_downloads/done",
    log:
        f"{plan.results}/jobs/await_downloads/log.txt",
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    message:
        "Seeing which data sets are at hand"
    shell:
        "touch {output.done:q} {log:q}"


rule prepare:
    input:
        raw=raw_file,
        ticket=PREPARE.ticket,
    output:
        data=ROWS["data"],
        facts=f"{DATASET}/facts.json",
        receipt=PREPARE.receipt,
    log:
        PREPARE.log,
    priority: 3
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=PREPARE.command,
    message:
        "Preparing {wildcards.dataset}"
    shell:
        "{params.command}"


rule split:
    input:
        data=ROWS["data"],
        ticket=SPLIT.ticket,
    output:
        splits=ROWS["splits"],
        receipt=SPLIT.receipt,
    log:
        SPLIT.log,
    priority: 3
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=SPLIT.command,
    message:
        "Splitting {wildcards.dataset}, repeat {wildcards.repeat}"
    shell:
        "{params.command}"
