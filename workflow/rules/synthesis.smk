# Raway et al.: data sets that tell classifiers apart, and their complexity.

PER_PAIR = "{protocol}/{favoured}/{rival}"
SYNTHESISE = plan.stage("evolve_datasets", PER_PAIR, "synthesise", plan.synthesis_settings)
COMPLEXITY = plan.stage(
    "measure_complexity", "", "complexity", lambda wildcards: {"runs": plan.synthesis_runs()}
)
SETS = f"{plan.results}/synthesis/{{protocol}}/{{favoured}}/{{rival}}.json"


rule evolve_datasets:
    input:
        ticket=SYNTHESISE.ticket,
    output:
        sets=SETS,
        receipt=SYNTHESISE.receipt,
    log:
        SYNTHESISE.log,
    priority: 1
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=SYNTHESISE.command,
    message:
        "Evolving data for {wildcards.favoured} over {wildcards.rival} ({wildcards.protocol})"
    shell:
        "{params.command}"


rule measure_complexity:
    input:
        sets=[SETS.format_map(run) for run in plan.synthesis_runs()],
        ticket=COMPLEXITY.ticket,
    output:
        measured=f"{plan.results}/synthesis/measured.json",
        receipt=COMPLEXITY.receipt,
    log:
        COMPLEXITY.log,
    conda:
        "../../envs/learn.yaml"
    threads: 1
    params:
        command=COMPLEXITY.command,
    message:
        "Measuring the complexity of the evolved data sets"
    shell:
        "{params.command}"
