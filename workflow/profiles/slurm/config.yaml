# snakemake --profile workflow/profiles/slurm
# It needs snakemake-executor-plugin-slurm, which `make setup` installs, and a shared file system.
# Add your site's slurm_account and slurm_partition to default-resources.
executor: slurm
jobs: 100
cores: 4 # the most that one group of short jobs asks for
local-cores: 2
latency-wait: 30

# Every job uses one thread. Memory is in MB and run time in minutes, with room for tables of some
# tens of thousands of rows. Fetching, the check, the bundle and `publish` run where Snakemake does.
default-resources:
  mem_mb: 1000
  runtime: 10
set-resources:
  prepare: {mem_mb: 2000, runtime: 10}
  evolve_pool: {mem_mb: 1000, runtime: 30}
  evolve_sweep: {mem_mb: 1000, runtime: 30}
  evolve_readings: {mem_mb: 1000, runtime: 30}
  evolve_datasets: {mem_mb: 1000, runtime: 20}
  fit_estimators: {mem_mb: 2000, runtime: 60}
  generate_pool: {mem_mb: 2000, runtime: 60}
  combine_pool: {mem_mb: 1500, runtime: 20}
  draw_figures: {mem_mb: 1500, runtime: 10}

# A job of a few seconds rides with the job that feeds it.
groups:
  - prepare=data
  - split=data
  - evolve_pool=pool
  - fit_subspace_pool=pool
  - generate_pool=pool
  - take_hull=pool
  - combine_pool=pool
  - evaluate_ensembles=pool
  - trace_fold=pool
  - evolve_svms=model
  - evaluate_svms=model
  - fit_estimators=model
  - evaluate_scores=model
  - evolve_sweep=sweep
  - take_sweep_hull=sweep
  - combine_sweep=sweep
  - evaluate_sweep=sweep
  - evolve_datasets=synthesis
  - illustrate_method=measures
  - measure_complexity=measures
  - estimate_hulls=measures
  - make_tables=report
  - draw_figures=report
  - report=report
group-components: [measures=3, data=4, pool=4, model=8, synthesis=4]
