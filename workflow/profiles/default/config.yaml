# Snakemake reads this by itself, through the link `profiles` beside the root Snakefile.
rerun-incomplete: true # an interrupted job simply runs again
# The trigger `code` goes by a script's file time. Our param `code` replaces it, and ignores comments.
rerun-triggers: [input, mtime, params, software-env]
max-checksum-file-size: 10000000000 # a file that is only touched causes no job, however large
scheduler: greedy # jobs are many and short; solving a linear program for each costs more
quiet: [reason, host] # `--quiet host` shows why each job runs
