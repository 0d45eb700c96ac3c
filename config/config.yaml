# The whole study, at the paper's budgets. To change a few values, put only those in a file of your
# own and pass it with --configfile. config/README.md explains the layout.

name: paper # results go to results/<name>/ and reports/<name>/
seed: 0
repeats: null # of the cross-validation; null is 3 with one of the paper's data sets, and else 1
folds: 5
strict: false # true: a data set that cannot be fetched stops the run

# Names from data/catalogue.yaml and data/benchmark.yaml, or your own tables, as in
# {path: churn.csv, target: left}.
# A path may be a folder or a glob. An entry may also be {url: ..., sha256: ...} or {openml: 31}.
datasets: [australian, wdbc, breast_cancer, ionosphere, heart, pima, german]
pima_file: null # Pima runs only from your own copy: 768 rows, 8 numbers then 0 or 1, no header

# Built-in methods, variants of them, and any classifier or pool: see docs/study.md.
methods: [default]
only: null # some of them by name, as `rocfront run --methods` sets it
fpr_budgets: [0.001, 0.01, 0.05] # false positive rates at which each method's TPR is reported
threshold_folds: 3 # inner folds that fix a classifier's thresholds; 1 is a hold-out, 0 is none
extra_tables: [] # tables of stages that you add: see docs/study.md

preprocessing: # fitted on each training fold
  impute: median # or mean
  standardize: true # without it, weights in [-1, 1] favour the columns with large units

linear: # method L
  population: 500
  generations: 500
  crossover: 0.9
  mutation: null # per weight; null is 1 / columns
  eta: 20 # a larger value keeps children nearer to their parents
  sigma: 0.1 # of the Gaussian mutation

tree: # method GP
  population: 500
  generations: 100
  crossover: 0.9
  mutation: null # per tree; null is 1 / columns
  max_height: 5 # each level can double the size of a tree

bounds: # on evolution for large tables, which the paper's are not; null lifts one
  max_rows: 4000 # fitness on a larger training fold comes from a sample of this many
  max_bins: 512 # objectives on a fold of over 2,000 rows, in place of one per negative

subspace: # method LRS
  members: 500

ibc:
  thresholds: 100 # per member; more fit the training rows more closely
  tolerance: 0.001 # passes end when one gains less training AUC than this
  max_passes: 10

svm: # method SVM-P; each fold fits population * (generations + 1) machines
  population: 20
  generations: 10
  holdout: 0.33 # the share of the training fold on which a machine is judged
  max_rows: 2000 # larger training folds are sampled, since time and memory grow with the square

estimators: # methods Ensemble, Rule and Combiner
  max_conditions: 5 # of a Rule
  max_fpr: 0.1 # the false-alarm budget of the rules that the report prints
  max_steps: 3 # of the Combiner's chains

ablations: # the paper's two proposals, GP-VAL and GP-DIV, at the budget of `tree`
  enabled: null # null: on if the study has one of the paper's data sets
  validation: 0.3 # the share of the training fold that GP-VAL keeps out of fitness

sweeps: # Figure 5, on the first repeat
  enabled: null # here and below, null also needs all seven of the paper's methods
  dataset: australian # if it is not at hand, the first one that is
  generations: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
  fixed_population: 100
  populations: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
  fixed_generations: 100

readings: # other readings of the paper against its tables, and two other protocols; first repeat
  enabled: null

control: # every method on one data set whose labels are shuffled
  enabled: null
  dataset: australian

synthesis: # Raway et al.: data sets on which one classifier beats another
  enabled: null
  classifiers: [linear_svm, rbf_svm, knn, tree] # every ordered pair; docs/evolved-data.md has more
  pairs: [[rule, rbf_svm]] # further pairs, both ways, outside the matrix
  samples: 40
  replicates: 6 # independent runs per pair; more settle more of the complexity measures
  controls: 40 # unevolved sets
  generations: 30
  parents: 2
  children: 4 # per parent
  figure1_factor: 4 # the paper states no budget, so its mutation also gets this many times the generations
  proposals: # its future work, each against the same search without it
    run: [shape, recombination, rivals] # [] runs none; recombination is left out if parents is 1
    favoured: rbf_svm
    rivals: [linear_svm, knn, tree] # `rivals` faces all at once, and the other proposals each in turn
    samples: null # `shape` evolves within [low, high]; null is half to 1.5 times `samples` above
    features: [1, 4]
    balance: [0.3, 0.7] # the share of the second class
    recombination: 0.5 # the chance that a child takes a region's points from a second parent

bundle:
  private_data: false # true also packs your own tables, Pima, and every file that holds their rows
