# The tables, the figures, the page, and the committed copy of a full run.

OUTLINE = contents.outline(plan)
TABLES = {
    name: shown(file, contents.TABLES[Path(file).stem], "Table")
    for name, file in contents.table_files(contents.tables(OUTLINE)).items()
}
FIGURES = [
    shown(f"figures/{name}.{kind}", caption, "Figure")
    for name, caption in contents.figures(OUTLINE).items()
    for kind in ("svg", "pdf")
]
MEASURED_SETS = [rules.measure_complexity.output.measured] if plan.enabled("synthesis") else []
EXAMPLES = [f"{RESULTS}/examples.json"] if OUTLINE.compared else []
ENVIRONMENTS = [
    f"{RESULTS}/environments/{name}.json"
    for name in ["core", "learn", "report", *(f"method-{name}" for name in plan.environments())]
]
REPORT_FILES = [
    f"{REPORTS}/report.html",
    f"{REPORTS}/supplement.html",
    *map(str, [*TABLES.values(), *FIGURES]),
    *(f"{REPORTS}/tables/{name}.csv" for name in study.extra_tables),
    *(SET_FILES if plan.enabled("synthesis") else []),
]


rule illustrate_method:
    """Compute the synthetic examples of the paper's Figures 1 to 4."""
    output:
        examples=f"{RESULTS}/examples.json",
    log:
        f"{JOBS}/illustrate_method/log.txt",
    benchmark:
        f"{JOBS}/illustrate_method/benchmark.tsv"
    priority: 1
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        ibc=study.ibc.model_dump(),
        code=fingerprint("../scripts/illustrate_method.py"),
    message:
        "Computing the examples of Figures 1 to 4"
    script:
        located("../scripts/illustrate_method.py")


rule record_environment:
    """List the libraries with which the jobs of one environment run."""
    output:
        libraries=f"{RESULTS}/environments/{{environment}}.json",
    log:
        f"{JOBS}/record_environment/{{environment}}/log.txt",
    benchmark:
        f"{JOBS}/record_environment/{{environment}}/benchmark.tsv"
    conda:
        environment_named
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        installed=lambda wildcards: installed_versions(wildcards.environment),
        code=fingerprint("../scripts/record_environment.py"),
    message:
        "Recording the environment {wildcards.environment}"
    script:
        located("../scripts/record_environment.py")


rule make_tables:
    """Write every table as CSV and LaTeX, and the summary that the pages render."""
    input:
        measures=rules.gather_measures.output.measures,
        facts=per_dataset(f"{DATASET}/facts.json"),
        sources=SOURCES,
        logbooks=all_logbooks,
        readings=all_readings,
        evolved=after_downloads(MEASURED_SETS),
        environments=after_downloads(ENVIRONMENTS),
        seconds=all_timings,
    output:
        **TABLES,
        summary=f"{RESULTS}/summary.json",
    log:
        f"{JOBS}/make_tables/log.txt",
    benchmark:
        f"{JOBS}/make_tables/benchmark.tsv"
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=lambda wildcards: refusing(plan.description)(),
        code=fingerprint("../scripts/make_tables.py"),
    message:
        "Making the tables"
    script:
        located("../scripts/make_tables.py")


rule collect_table:
    """Join the files <table>.csv that a rule of your own writes for each data set."""
    input:
        parts=parts_of_table,
    output:
        table=report(f"{REPORTS}/tables/{{table}}.csv", category="Tables"),
    log:
        f"{JOBS}/collect_table/{{table}}/log.txt",
    benchmark:
        f"{JOBS}/collect_table/{{table}}/benchmark.tsv"
    wildcard_constraints:
        table=rf"(?!({any_of(contents.TABLES)})\.csv)[\w.-]+",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=fingerprint("../scripts/collect_table.py"),
    message:
        "Collecting the table {wildcards.table}"
    script:
        located("../scripts/collect_table.py")


rule draw_figures:
    """Draw every figure as SVG and PDF."""
    input:
        summary=rules.make_tables.output.summary,
        measures=rules.gather_measures.output.measures,
        logbooks=all_logbooks,
        examples=after_downloads(EXAMPLES),
        traces=all_traces,
        evolved=after_downloads(MEASURED_SETS),
    output:
        figures=FIGURES,
        panels=f"{RESULTS}/figures.json",
    log:
        f"{JOBS}/draw_figures/log.txt",
    benchmark:
        f"{JOBS}/draw_figures/benchmark.tsv"
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        code=fingerprint("../scripts/draw_figures.py"),
    message:
        "Drawing the figures"
    script:
        located("../scripts/draw_figures.py")


rule report:
    """Render the report and its supplement."""
    input:
        summary=rules.make_tables.output.summary,
        tables=[str(file) for file in TABLES.values() if file.endswith(".csv")],
        panels=rules.draw_figures.output.panels,
        traces=all_traces,
    output:
        page=report(f"{REPORTS}/report.html", caption="../report/page.rst", category="Report"),
        supplement=report(f"{REPORTS}/supplement.html", category="Report"),
    log:
        f"{JOBS}/report/log.txt",
    benchmark:
        f"{JOBS}/report/benchmark.tsv"
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        published=table_checksums(published_tables()),
        code=fingerprint("../scripts/render_report.py"),
    message:
        "Writing {output.page}"
    script:
        located("../scripts/render_report.py")


# Snakemake deletes a job's outputs before it starts, so `publish` itself must not be what refuses.
rule prepare_publication:
    """Gather the report's files, if the run is a full one."""
    input:
        summary=rules.make_tables.output.summary,
        files=REPORT_FILES,
    output:
        publication=directory(f"{RESULTS}/publication"),
    log:
        f"{JOBS}/prepare_publication/log.txt",
    benchmark:
        f"{JOBS}/prepare_publication/benchmark.tsv"
    localrule: True
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=fingerprint("../scripts/prepare_publication.py"),
    message:
        "Checking that the run can be published"
    script:
        located("../scripts/prepare_publication.py")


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
        "../envs/core.yaml"
    message:
        "Copying the run to {output.published}"
    shell:
        "cp -Rv {input.publication:q} {output.published:q} >{log:q}"
