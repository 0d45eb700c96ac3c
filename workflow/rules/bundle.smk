# The run as an RO-Crate, which `rocfront verify` checks.
#
# Snakemake does not track a param whose function takes `output`. Those hold paths of this machine.

from rocfront.files import sha256
from rocfront.study.bundles import packing
from rocfront.study.home import snakemake_command

# In a module, the `extra_tables` come from rules that a bundle does not hold and so cannot run.
FOREIGN_TABLES = [] if IS_STANDALONE else study.extra_tables
BUNDLED_SETTINGS = {"extra_tables": []} if FOREIGN_TABLES else {}
BUNDLED_REPORT = sorted(
    set(REPORT_FILES) - set(expand(rules.collect_table.output, table=FOREIGN_TABLES))
)


rule record_provenance:
    """Write Snakemake's own report on the jobs."""
    input:
        report=BUNDLED_REPORT,
        results=all_results,
    output:
        provenance=f"{RESULTS}/provenance.html",
    log:
        f"{JOBS}/record_provenance/log.txt",
    benchmark:
        f"{JOBS}/record_provenance/benchmark.tsv"
    localrule: True
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        command=lambda wildcards, output: snakemake_command(),
        config=lambda wildcards, output: study.model_dump() | BUNDLED_SETTINGS,
        folders=lambda wildcards, output: packing.local_folders(plan),
        code=fingerprint("../scripts/record_provenance.py"),
    message:
        "Recording the provenance of the jobs"
    script:
        located("../scripts/record_provenance.py")


rule bundle:
    """Pack the source, the settings, the open data and every result."""
    input:
        page=rules.report.output.page,
        report=BUNDLED_REPORT,
        summary=rules.make_tables.output.summary,
        results=all_results,
        data=per_dataset(rules.download.output.raw),
        environments=after_downloads(ENVIRONMENTS),
        provenance=rules.record_provenance.output.provenance,
    output:
        bundle=f"{REPORTS}/bundle.zip",
    log:
        f"{JOBS}/bundle/log.txt",
    benchmark:
        f"{JOBS}/bundle/benchmark.tsv"
    localrule: True
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        config=lambda wildcards: packing.portable_config(plan) | BUNDLED_SETTINGS,
        places=lambda wildcards: packing.data_places(plan),
        installed=lambda wildcards: packing.installed_packages(),
        code_files=lambda wildcards, output: packing.code_files(plan),
        # A bundle holds the code itself, so here a comment counts too.
        checksums=lambda wildcards: [sha256(path) for path in packing.code_files(plan).values()],
        code=fingerprint("../scripts/bundle.py"),
    message:
        "Writing {output.bundle}"
    script:
        located("../scripts/bundle.py")
