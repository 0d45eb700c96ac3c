# The check for stale results, then tables, figures, the page, and the committed copy of a full run.

EVOLVED_SETS = [rules.measure_complexity.output.measured] if plan.enabled("synthesis") else []


rule illustrate_method:
    """Compute the synthetic examples of the paper's Figures 1 to 4."""
    input:
        begin,
    output:
        examples=f"{plan.results}/examples.json",
        receipt=f"{JOBS}/illustrate_method/receipt.json",
    log:
        f"{JOBS}/illustrate_method/log.txt",
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        settings=settings("ibc"),
        code=plan.code("illustrate"),
        launch=launch,
    message:
        "Computing the examples of Figures 1 to 4"
    shell:
        "{params.launch} illustrate --settings {params.settings:q} --code {params.code:q} >{log:q}"


rule check_results:
    """Refuse stale results that Snakemake cannot see, and print the command that mends them."""
    input:
        results=results_to_check,
    output:
        checked=f"{plan.results}/checked.json",
        receipt=f"{JOBS}/check_results/receipt.json",
    log:
        f"{JOBS}/check_results/log.txt",
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    params:
        code=plan.code("check"),
        context=lambda wildcards, output: Param(expected=str(lifecycle.expected)),
        launch=launch,
    message:
        "Checking that no result is stale"
    shell:
        "{params.launch} check --code {params.code:q} --context {params.context:q} >{log:q}"


rule make_tables:
    """Write every table as CSV, and the summary that the page renders."""
    input:
        checked=rules.check_results.output.checked,
        measures=rules.estimate_hulls.output.measures,
        facts=all_facts,
        readings=all_readings,
        sources=SOURCES,
        evolved=after_downloads(*EVOLVED_SETS),
    output:
        tables=report(
            directory(f"{plan.reports}/tables"),
            patterns=["{name}.csv"],
            caption="../report/tables.rst",
            category="Tables",
            labels={"Table": "{name}"},
        ),
        auc=f"{plan.reports}/tables/auc.csv",
        evolved=directory(f"{plan.reports}/evolved"),
        summary=f"{plan.results}/summary.json",
        receipt=f"{JOBS}/make_tables/receipt.json",
    log:
        f"{JOBS}/make_tables/log.txt",
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        settings=settings("summary"),
        code=plan.code("report.summary"),
        launch=launch,
    message:
        "Making the tables"
    shell:
        "{params.launch} report.summary >{log:q} "
        "--code {params.code:q} --settings - <<<{params.settings:q}"


rule draw_figures:
    """Draw every figure as SVG."""
    input:
        summary=rules.make_tables.output.summary,
        measures=rules.estimate_hulls.output.measures,
        examples=after_downloads(rules.illustrate_method.output.examples),
        traces=all_traces,
        evolved=after_downloads(*EVOLVED_SETS),
    output:
        panels=report(
            directory(f"{plan.reports}/figures"),
            patterns=["{name}.svg"],
            caption="../report/figures.rst",
            category="Figures",
            labels={"Figure": "{name}"},
        ),
        figures=f"{plan.results}/figures.json",
        receipt=f"{JOBS}/draw_figures/receipt.json",
    log:
        f"{JOBS}/draw_figures/log.txt",
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        code=plan.code("report.figures"),
        launch=launch,
    message:
        "Drawing the figures"
    shell:
        "{params.launch} report.figures --code {params.code:q} >{log:q}"


rule report:
    """Render the report as one self-contained page."""
    input:
        summary=rules.make_tables.output.summary,
        figures=rules.draw_figures.output.figures,
        traces=all_traces,
    output:
        page=report(f"{plan.reports}/report.html", caption="../report/page.rst", category="Report"),
        # Times differ between runs, so they stay out of tables/.
        timings=f"{plan.reports}/timings.csv",
        receipt=f"{JOBS}/report/receipt.json",
    log:
        f"{JOBS}/report/log.txt",
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        settings=settings("published_tables"),
        code=plan.code("report.page"),
        launch=launch,
    message:
        "Writing {output.page}"
    shell:
        "{params.launch} report.page --settings {params.settings:q} --code {params.code:q} >{log:q}"


# Snakemake deletes a job's outputs before it starts, so `publish` itself must not be what refuses.
rule prepare_publication:
    """Gather the report's files, if the run is a full one."""
    input:
        page=rules.report.output.page,
        summary=rules.make_tables.output.summary,
    output:
        publication=directory(f"{plan.results}/publication"),
        receipt=f"{JOBS}/prepare_publication/receipt.json",
    log:
        f"{JOBS}/prepare_publication/log.txt",
    localrule: True
    conda:
        "../../envs/report.yaml"
    threads: 1
    params:
        code=plan.code("report.publish"),
        launch=launch,
    message:
        "Checking that the run can be published"
    shell:
        "{params.launch} report.publish --code {params.code:q} >{log:q}"


rule publish:
    """Replace reports/published/, which is committed."""
    input:
        publication=rules.prepare_publication.output.publication,
    output:
        published=directory(PUBLISHED),
        done=touch(f"{JOBS}/publish/done"),
    log:
        f"{JOBS}/publish/log.txt",
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    message:
        "Copying the run to {output.published}"
    shell:
        "cp -Rv {input.publication:q} {output.published:q} >{log:q}"
