"""The study behind the Snakemake workflow. Nothing here imports Snakemake.

Start with a rule in ``workflow/rules/`` and its script, which calls this package.

Planning, while Snakemake reads the rules:

- `config` and `sections` validate the settings, and `plan` resolves them into each job's params.
- `method` describes a method, and `methods` declares the built-in ones. `contenders` and
  `contests` do the same for the evolved data sets.
- `user_code` inspects the code that a config names, and `probe` tries it.
- `fingerprint` hashes the code of a job.

The jobs, each of which begins with `job`:

- `data` finds, reads and splits the data sets.
- `importing`, `encoding` and `fitting` build and fit a declared estimator, and `classifiers` stores
  its outputs, as `fusions` does for a method's own fusion.
- `baselines`, `forest`, `svm_pool` and `rbf` are the methods that the library lacks.
- `pools` reads stored pools. `evaluation` and `tracing` count test errors, with `budgets`.
- `measures` turns points into an AUC, and `gathering` collects every measure.
- `readings` has the other readings of Lévesque et al., and `illustrations` their Figures 1 to 4.
- `evolved_sets` follows Raway et al., with the classifiers of `contender_models`, and
  `set_complexity` measures those sets.

Around a run: `preflight` readies its folder, `bundles` packs and verifies it, and `comparison`
compares two. `home` and `environments` locate the workflow's files and libraries.
"""
