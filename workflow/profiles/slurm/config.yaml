# snakemake --profile workflow/profiles/slurm
# It needs snakemake-executor-plugin-slurm, which `make setup` installs, and a shared file system.
executor: slurm
jobs: 100
cores: 4 # the most that one group of short jobs asks for
local-cores: 2
latency-wait: 30

# Each rule states its memory and run time, with room for tables of some tens of thousands of rows.
# Add your site's slurm_account and slurm_partition here.
default-resources:
  mem_mb: 1000
  runtime: 10

# A job of a few seconds is submitted with the job that feeds it.
groups:
  - prepare_uci=data
  - prepare_table=data
  - shuffle_labels=data
  - split=data
  - evolve_pool=pool
  - fit_subspace_pool=pool
  - generate_pool=pool
  - combine_pool=pool
  - evaluate_pool=pool
  - trace_fold=pool
  - evolve_svms=model
  - fit_estimators=model
  - evaluate_scores=model
  - evolve_sweep=sweep
  - combine_sweep=sweep
  - evaluate_sweep=sweep
  - evolve_datasets=synthesis
  - illustrate_method=measures
  - record_environment=measures
  - measure_complexity=measures
  - gather_measures=measures
  - make_tables=report
  - draw_figures=report
  - report=report
group-components: [measures=6, data=4, pool=4, model=8, synthesis=4]
