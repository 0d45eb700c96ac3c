# Snakemake reads this by itself, through the link `profiles` beside the Snakefile.
nolock: true # the workflow has a lock of its own, which ends with the process, even after kill -9
rerun-incomplete: true # outputs are atomic, so an interrupted job can simply run again
max-checksum-file-size: 10000000000 # a file that is only touched causes no job, however large
scheduler: greedy # jobs are many and short; solving a linear program for each costs more
quiet: [reason, host] # `--quiet host` shows why each job runs
