# Snakemake reads this by itself, through the link `profiles` beside the root Snakefile.
rerun-incomplete: true # an interrupted job simply runs again
# The trigger `code` goes by a script's file time. Our param `code` replaces it, and ignores comments.
rerun-triggers: [input, mtime, params, software-env]
max-checksum-file-size: 10000000000 # a file that is only touched causes no job, however large
scheduler: greedy # jobs are many and short; solving a linear program for each costs more
# The default rate. Snakemake 9.27 goes through all waiting jobs once per span for each job that has
# ended, which at the default span of a second takes a whole core.
max-jobs-per-timespan: 60000/10m
quiet: [reason, host] # `--quiet host` shows why each job runs
