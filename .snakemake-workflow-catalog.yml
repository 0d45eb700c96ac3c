# How the Snakemake workflow catalogue shows this workflow's usage.
usage:
  mandatory-flags:
    desc: Install the package rocfront beside Snakemake first, with pip and from the same commit.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
