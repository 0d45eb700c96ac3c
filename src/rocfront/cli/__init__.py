"""The ``rocfront`` command: it parses arguments, calls the library, and prints messages.

Start with `main`, which dispatches to the commands and turns exceptions into exit codes. Each
command is one module, and imports the library only when it runs, so that ``--help`` is instant.

- `fit` calls `rocfront.validation`. `fit_messages` words its progress, results and errors.
- `predict` calls `rocfront.io.prediction`.
- `evaluate` calls `rocfront.validation.monitoring`. `evaluate_messages` words its results.
- `export` calls `rocfront.rules`.
- `run` starts the Snakemake workflow.
- `verify` calls `rocfront.study.bundles`.

The commands share `options` (the table reader's flags, and argument types), `output_path` (the
check of ``-o``), `progress` (the step that is running) and `terminal` (printing to stdout and
stderr, with control characters escaped). `fit` and `evaluate` also share `goal_options` (the flags
of the goal and of the columns' roles), `report_option` (``--report``) and `rate_tables` (rates as
text).
"""
