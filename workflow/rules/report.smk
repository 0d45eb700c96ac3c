# Tables, figures, the page, and the committed copy of a full run.

ILLUSTRATE = plan.stage("illustrate_method", "", "illustrate", plan.settings("ibc"))
TABLES = plan.stage("make_tables", "", "report.summary", plan.summary_settings)
FIGURES = plan.stage("draw_figures", "", "report.figures")
PAGE = plan.stage("report", "", "report.page", plan.page_settings)
PUBLISH = plan.stage("publish", "", "report.publish")
EVOLVED_SETS = [rules.measure_complexity.output.measured] if plan.enabled("synthesis") else []


rule illustrate_method:
    input:
        ticket=ILLUSTRATE.ticket,
    output:
        examples=f"{plan.results}/examples.json",
        receipt=ILLUSTRATE.receipt,
    log:
        ILLUSTRATE.log,
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        command=ILLUSTRATE.command,
    message:
        "Computing the examples of Figures 1 to 4"
    shell:
        "{params.command}"


rule make_tables:
    input:
        measures=rules.estimate_hulls.output.measures,
        facts=all_facts,
        sources=[plan.source(name) for name in plan.fetched],
        evolved=after_downloads(*EVOLVED_SETS),
        ticket=TABLES.ticket,
    output:
        auc=f"{plan.reports}/tables/auc.csv",
        summary=f"{plan.results}/summary.json",
        receipt=TABLES.receipt,
    log:
        TABLES.log,
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=TABLES.command,
    message:
        "Making the tables"
    shell:
        "{params.command}"


rule draw_figures:
    input:
        summary=rules.make_tables.output.summary,
        measures=rules.estimate_hulls.output.measures,
        examples=after_downloads(rules.illustrate_method.output.examples),
        traces=all_traces,
        evolved=after_downloads(*EVOLVED_SETS),
        ticket=FIGURES.ticket,
    output:
        figures=f"{plan.results}/figures.json",
        receipt=FIGURES.receipt,
    log:
        FIGURES.log,
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=FIGURES.command,
    message:
        "Drawing the figures"
    shell:
        "{params.command}"


rule report:
    input:
        summary=rules.make_tables.output.summary,
        figures=rules.draw_figures.output.figures,
        traces=all_traces,
        ticket=PAGE.ticket,
    output:
        page=f"{plan.reports}/report.html",
        receipt=PAGE.receipt,
    log:
        PAGE.log,
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=PAGE.command,
    message:
        "Writing {output.page}"
    shell:
        "{params.command}"


rule publish:
    input:
        page=rules.report.output.page,
        summary=rules.make_tables.output.summary,
        ticket=PUBLISH.ticket,
    output:
        receipt=PUBLISH.receipt,
    log:
        PUBLISH.log,
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        command=PUBLISH.command,
    message:
        "Copying the run to reports/published"
    shell:
        "{params.command}"
