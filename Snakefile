# The rocfront study. `snakemake --cores N` writes reports/<name>/report.html.


include: "workflow/Snakefile"


# An included file cannot set the default target, so this repeats its rule `all`.
rule study:
    default_target: True
    input:
        REPORT_FILES,
        all_results,
    message:
        "The study is complete"
