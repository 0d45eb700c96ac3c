# Ways to fuse detectors, on five tables of scores. docs/evidence.md has the results.
# The tables are not in this repository, and are not downloaded. Each has one column for each
# detector, and a label.
# - variant_effect has the nine published scores of VariBenchSelected (Grimm et al. 2015).
# - The others hold the scores of ten anomaly detectors, fitted on 1,000 other negatives. Their rows
#   are from NSL-KDD (Tavallaee et al. 2009) and the ODDS collection (Rayana 2016).
name: fusion
repeats: 3
folds: 3
fpr_budgets: [0.001, 0.01, 0.05]

datasets:
  - {path: data/bench/scores/mnist.parquet, target: label}
  - {path: data/bench/scores/nslkdd.parquet, target: label}
  - {path: data/bench/scores/pendigits.parquet, target: label}
  - {path: data/bench/scores/satellite.parquet, target: label}
  - {path: data/bench/scores/variant_effect.parquet, target: label}

methods:
  - name: Stepwise
    about: BooleanCombiner at its defaults
    estimator: rocfront.BooleanCombiner
    encoding: frame
  - name: Published
    about: the published IBC
    estimator: rocfront.BooleanCombiner
    params: {thresholds: 100}
    encoding: frame
  - name: Published3
    about: the published IBC with three steps
    estimator: rocfront.BooleanCombiner
    params: {thresholds: 100, max_steps: 3}
    encoding: frame
  - Ensemble
  - name: Single
    about: the best single detector for each budget
    estimator: benchmarks/fusion_peers.py:BestDetector
    encoding: frame
  - name: StackStandard
    about: logistic regression on standardised scores
    estimator: benchmarks/fusion_peers.py:LogisticStack
    params: {scale: standard}
    encoding: frame
    threshold_folds: 0
  - name: StackUniform
    about: logistic regression on ranks
    estimator: benchmarks/fusion_peers.py:LogisticStack
    params: {scale: uniform}
    encoding: frame
    threshold_folds: 0
  - name: StackNormal
    about: logistic regression on the normal scores of the ranks
    estimator: benchmarks/fusion_peers.py:LogisticStack
    params: {scale: normal}
    encoding: frame
    threshold_folds: 0

sweeps: {enabled: false}
readings: {enabled: false}
control: {enabled: false}
synthesis: {enabled: false}
