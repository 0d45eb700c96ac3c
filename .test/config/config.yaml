# snakemake --cores 2 --directory .test
# A quick check of an installation, on the copy of WDBC in scikit-learn if UCI cannot be reached.
name: test
repeats: 1
folds: 2
datasets: [wdbc]
methods: [L, L-IBC, GP, GP-IBC, Logistic]
linear: {population: 20, generations: 5}
tree: {population: 20, generations: 3}
ibc: {thresholds: 20}
