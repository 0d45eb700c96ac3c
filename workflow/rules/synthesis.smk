# Raway et al.: data sets that tell classifiers apart, and their complexity.

SET_FILES = [f"{REPORTS}/evolved/{name}.csv" for name in contests.set_names(plan.synthesis)]


rule evolve_datasets:
    """Evolve data sets on which the favoured classifier beats its rival."""
    output:
        sets=f"{RESULTS}/synthesis/{{protocol}}/{{favoured}}/{{rival}}.json",
    log:
        f"{JOBS}/evolve_datasets/{{protocol}}/{{favoured}}/{{rival}}/log.txt",
    benchmark:
        f"{JOBS}/evolve_datasets/{{protocol}}/{{favoured}}/{{rival}}/benchmark.tsv"
    priority: 1
    conda:
        "../envs/learn.yaml"
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        seed=study.seed,
        contest=lambda wildcards: plan.contest(**wildcards),
        code=fingerprint("../scripts/evolve_datasets.py"),
    message:
        "Evolving data for {wildcards.favoured} over {wildcards.rival} ({wildcards.protocol})"
    script:
        located("../scripts/evolve_datasets.py")


rule measure_complexity:
    """Compute the complexity measures of every evolved data set, and write each as CSV."""
    input:
        sets=[f"{RESULTS}/synthesis/{'/'.join(job)}.json" for job in plan.contests],
    output:
        measured=f"{RESULTS}/synthesis/measured.json",
        files=SET_FILES,
    log:
        f"{JOBS}/measure_complexity/log.txt",
    benchmark:
        f"{JOBS}/measure_complexity/benchmark.tsv"
    priority: 2
    conda:
        "../envs/learn.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        seed=study.seed,
        rescoring={"folds": contests.FOLDS, "repeats": contests.REPEATS},
        contenders=plan.declarations(contests.rescored(plan.synthesis)),
        code=fingerprint("../scripts/measure_complexity.py"),
    message:
        "Measuring the complexity of the evolved data sets"
    script:
        located("../scripts/measure_complexity.py")
