# `make schema` writes this file from src/rocfront/study/config.py.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  Ablations:
    additionalProperties: false
    properties:
      enabled:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Enabled
      validation: {default: 0.3, exclusiveMaximum: 1, exclusiveMinimum: 0, title: Validation, type: number}
    title: Ablations
    type: object
  Bounds:
    additionalProperties: false
    properties:
      max_rows:
        anyOf:
        - {minimum: 100, type: integer}
        - {type: 'null'}
        default: 4000
        title: Max Rows
      max_bins:
        anyOf:
        - {minimum: 10, type: integer}
        - {type: 'null'}
        default: 512
        title: Max Bins
    title: Bounds
    type: object
  Bundle:
    additionalProperties: false
    properties:
      private_data: {default: false, title: Private Data, type: boolean}
    title: Bundle
    type: object
  Control:
    additionalProperties: false
    properties:
      enabled:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Enabled
      dataset:
        default: australian
        title: Dataset
        type: [string, number]
    title: Control
    type: object
  Estimators:
    additionalProperties: false
    properties:
      max_conditions: {default: 5, maximum: 10, minimum: 1, title: Max Conditions, type: integer}
      max_fpr: {default: 0.1, maximum: 1, minimum: 0, title: Max Fpr, type: number}
      max_steps: {default: 3, minimum: 1, title: Max Steps, type: integer}
    title: Estimators
    type: object
  IBC:
    additionalProperties: false
    properties:
      thresholds: {default: 100, minimum: 2, title: Thresholds, type: integer}
      tolerance: {default: 0.001, maximum: 1, minimum: 0, title: Tolerance, type: number}
      max_passes: {default: 10, minimum: 1, title: Max Passes, type: integer}
    title: IBC
    type: object
  JsonValue: {}
  Linear:
    additionalProperties: false
    properties:
      population: {default: 500, minimum: 2, title: Population, type: integer}
      generations: {default: 500, minimum: 0, title: Generations, type: integer}
      crossover: {default: 0.9, maximum: 1, minimum: 0, title: Crossover, type: number}
      mutation:
        anyOf:
        - {maximum: 1, minimum: 0, type: number}
        - {type: 'null'}
        default: null
        title: Mutation
      eta: {default: 20.0, exclusiveMinimum: 0, title: Eta, type: number}
      sigma: {default: 0.1, exclusiveMinimum: 0, title: Sigma, type: number}
    title: Linear
    type: object
  Method:
    additionalProperties: false
    description: 'A method. docs/study.md explains the keys.


      Once it is resolved, it has every setting of its kind, at most one of `ibc` and `fusion` is set,

      and `like` is set only if it shares the fitted pool of that method.'
    properties:
      name:
        title: Name
        type: [string, number]
      about:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: About
      like:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Like
      estimator:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Estimator
      pool:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Pool
      params:
        anyOf:
        - additionalProperties: {$ref: '#/$defs/JsonValue'}
          type: object
        - {type: 'null'}
        default: null
        title: Params
      scores_of:
        anyOf:
        - items:
            type: [string, number]
          type: array
        - {type: 'null'}
        default: null
        title: Scores Of
      encoding:
        anyOf:
        - enum: [onehot, frame]
          type: string
        - {type: 'null'}
        default: null
        title: Encoding
      conda:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Conda
      decimals:
        anyOf:
        - {minimum: 0, type: integer}
        - {type: 'null'}
        default: null
        title: Decimals
      threshold_folds:
        anyOf:
        - {minimum: 0, type: integer}
        - {type: 'null'}
        default: null
        title: Threshold Folds
      proposal:
        anyOf:
        - enum: [validation, diversity]
          type: string
        - {type: 'null'}
        default: null
        title: Proposal
      preprocessing:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Preprocessing
      linear:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Linear
      tree:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Tree
      bounds:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Bounds
      subspace:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Subspace
      svm:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Svm
      ibc:
        anyOf:
        - {additionalProperties: true, type: object}
        - {type: 'null'}
        default: null
        title: Ibc
      fusion:
        anyOf:
        - type: [string, number]
        - {$ref: '#/$defs/_Fusion'}
        - {type: 'null'}
        default: null
        title: Fusion
    required: [name]
    title: Method
    type: object
  OwnData:
    additionalProperties: false
    description: A user's table, or a folder of them. The keys after `title` are options of `read_table`.
    properties:
      path:
        anyOf:
        - minLength: 1
          type: [string, number]
        - {type: 'null'}
        default: null
        title: Path
      url:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Url
      sha256:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Sha256
      openml:
        anyOf:
        - {minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        title: Openml
      target:
        anyOf:
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Target
      positive:
        anyOf:
        - {type: boolean}
        - type: [string, number]
        - items:
            anyOf:
            - {type: boolean}
            - type: [string, number]
          type: array
        - {type: 'null'}
        default: null
        title: Positive
      group:
        anyOf:
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Group
      name:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Name
      title:
        anyOf:
        - minLength: 1
          type: [string, number]
        - {type: 'null'}
        default: null
        title: Title
      features:
        anyOf:
        - items:
            anyOf:
            - {type: integer}
            - type: [string, number]
          type: array
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Features
      drop:
        anyOf:
        - items:
            anyOf:
            - {type: integer}
            - type: [string, number]
          type: array
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Drop
      keep:
        anyOf:
        - items:
            anyOf:
            - {type: integer}
            - type: [string, number]
          type: array
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Keep
      categorical:
        anyOf:
        - items:
            anyOf:
            - {type: integer}
            - type: [string, number]
          type: array
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Categorical
      ordered:
        anyOf:
        - additionalProperties:
            items:
              type: [string, number]
            type: array
          type: object
        - {type: 'null'}
        default: null
        title: Ordered
      missing:
        anyOf:
        - items:
            type: [string, number]
          type: array
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Missing
      separator:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Separator
      decimal:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Decimal
      encoding:
        anyOf:
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Encoding
      header:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Header
      skip:
        anyOf:
        - {type: integer}
        - {type: 'null'}
        default: null
        title: Skip
      dayfirst:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Dayfirst
      century:
        anyOf:
        - {type: integer}
        - {type: 'null'}
        default: null
        title: Century
      sheet:
        anyOf:
        - {type: integer}
        - type: [string, number]
        - {type: 'null'}
        default: null
        title: Sheet
    title: OwnData
    type: object
  Preprocessing:
    additionalProperties: false
    properties:
      impute:
        default: median
        enum: [median, mean]
        title: Impute
        type: string
      standardize: {default: true, title: Standardize, type: boolean}
    title: Preprocessing
    type: object
  Proposals:
    additionalProperties: false
    description: Raway et al.'s future work. Each of `samples`, `features` and `balance` is [low, high].
    properties:
      run:
        default: [shape, recombination, rivals]
        items:
          enum: [shape, recombination, rivals]
          type: string
        title: Run
        type: array
      favoured:
        default: rbf_svm
        oneOf:
        - type: [string, number]
        - {$ref: '#/$defs/Method'}
        title: Favoured
      rivals:
        default: [linear_svm, knn, tree]
        items:
          oneOf:
          - type: [string, number]
          - {$ref: '#/$defs/Method'}
        minItems: 1
        title: Rivals
        type: array
      samples:
        anyOf:
        - items: {minimum: 1, type: integer}
          type: array
        - {type: 'null'}
        default: null
        title: Samples
      features:
        default: [1, 4]
        items: {minimum: 1, type: integer}
        title: Features
        type: array
      balance:
        default: [0.3, 0.7]
        items: {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        title: Balance
        type: array
      recombination: {default: 0.5, exclusiveMinimum: 0, maximum: 1, title: Recombination, type: number}
    title: Proposals
    type: object
  Readings:
    additionalProperties: false
    properties:
      enabled:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Enabled
    title: Readings
    type: object
  SVM:
    additionalProperties: false
    properties:
      population: {default: 20, minimum: 2, title: Population, type: integer}
      generations: {default: 10, minimum: 0, title: Generations, type: integer}
      holdout: {default: 0.33, exclusiveMaximum: 1, exclusiveMinimum: 0, title: Holdout, type: number}
      max_rows: {default: 2000, minimum: 20, title: Max Rows, type: integer}
    title: SVM
    type: object
  Subspace:
    additionalProperties: false
    properties:
      members: {default: 500, minimum: 1, title: Members, type: integer}
    title: Subspace
    type: object
  Sweeps:
    additionalProperties: false
    properties:
      enabled:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Enabled
      dataset:
        default: australian
        title: Dataset
        type: [string, number]
      generations:
        default: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
        items: {minimum: 1, type: integer}
        minItems: 1
        title: Generations
        type: array
      fixed_population: {default: 100, minimum: 2, title: Fixed Population, type: integer}
      populations:
        default: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
        items: {minimum: 2, type: integer}
        minItems: 1
        title: Populations
        type: array
      fixed_generations: {default: 100, minimum: 1, title: Fixed Generations, type: integer}
    title: Sweeps
    type: object
  Synthesis:
    additionalProperties: false
    properties:
      enabled:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        title: Enabled
      classifiers:
        default: [linear_svm, rbf_svm, knn, tree]
        items:
          oneOf:
          - type: [string, number]
          - {$ref: '#/$defs/Method'}
        title: Classifiers
        type: array
      pairs:
        default:
        - [rule, rbf_svm]
        items:
          items:
            oneOf:
            - type: [string, number]
            - {$ref: '#/$defs/Method'}
          maxItems: 2
          type: array
        title: Pairs
        type: array
      samples: {default: 40, minimum: 10, title: Samples, type: integer}
      replicates: {default: 6, minimum: 2, title: Replicates, type: integer}
      controls: {default: 40, minimum: 2, title: Controls, type: integer}
      generations: {default: 30, minimum: 1, title: Generations, type: integer}
      parents: {default: 2, minimum: 1, title: Parents, type: integer}
      children: {default: 4, minimum: 1, title: Children, type: integer}
      figure1_factor: {default: 4, minimum: 2, title: Figure1 Factor, type: integer}
      proposals:
        $ref: '#/$defs/Proposals'
        default:
          run: [shape, recombination, rivals]
          favoured: rbf_svm
          rivals: [linear_svm, knn, tree]
          samples: null
          features: [1, 4]
          balance: [0.3, 0.7]
          recombination: 0.5
    title: Synthesis
    type: object
  Tree:
    additionalProperties: false
    properties:
      population: {default: 500, minimum: 2, title: Population, type: integer}
      generations: {default: 100, minimum: 0, title: Generations, type: integer}
      crossover: {default: 0.9, maximum: 1, minimum: 0, title: Crossover, type: number}
      mutation:
        anyOf:
        - {maximum: 1, minimum: 0, type: number}
        - {type: 'null'}
        default: null
        title: Mutation
      max_height: {default: 5, maximum: 8, minimum: 1, title: Max Height, type: integer}
    title: Tree
    type: object
  _Fusion:
    additionalProperties: false
    properties:
      estimator:
        title: Estimator
        type: [string, number]
      params:
        additionalProperties: {$ref: '#/$defs/JsonValue'}
        title: Params
        type: object
    required: [estimator]
    title: _Fusion
    type: object
additionalProperties: false
properties:
  name:
    default: paper
    title: Name
    type: [string, number]
  seed: {default: 0, minimum: 0, title: Seed, type: integer}
  repeats:
    default: 3
    minimum: 1
    title: Repeats
    type: [integer, 'null']
  folds: {default: 5, minimum: 2, title: Folds, type: integer}
  strict: {default: false, title: Strict, type: boolean}
  datasets:
    default: [australian, wdbc, breast_cancer, ionosphere, heart, pima, german]
    items:
      oneOf:
      - type: [string, number]
      - {$ref: '#/$defs/OwnData'}
    minItems: 1
    title: Datasets
    type: array
  pima_file:
    anyOf:
    - type: [string, number]
    - {type: 'null'}
    default: null
    title: Pima File
  methods:
    default: [default]
    items:
      oneOf:
      - type: [string, number]
      - {$ref: '#/$defs/Method'}
    minItems: 1
    title: Methods
    type: array
  only:
    anyOf:
    - items:
        type: [string, number]
      minItems: 1
      type: array
    - {type: 'null'}
    default: null
    title: Only
  fpr_budgets:
    default: [0.001, 0.01, 0.05]
    items: {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
    minItems: 1
    title: Fpr Budgets
    type: array
  threshold_folds: {default: 3, minimum: 0, title: Threshold Folds, type: integer}
  extra_tables:
    default: []
    items:
      pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
      type: [string, number]
    title: Extra Tables
    type: array
  preprocessing:
    $ref: '#/$defs/Preprocessing'
    default: {impute: median, standardize: true}
  linear:
    $ref: '#/$defs/Linear'
    default: {population: 500, generations: 500, crossover: 0.9, mutation: null, eta: 20.0, sigma: 0.1}
  tree:
    $ref: '#/$defs/Tree'
    default: {population: 500, generations: 100, crossover: 0.9, mutation: null, max_height: 5}
  bounds:
    $ref: '#/$defs/Bounds'
    default: {max_rows: 4000, max_bins: 512}
  subspace:
    $ref: '#/$defs/Subspace'
    default: {members: 500}
  ibc:
    $ref: '#/$defs/IBC'
    default: {thresholds: 100, tolerance: 0.001, max_passes: 10}
  svm:
    $ref: '#/$defs/SVM'
    default: {population: 20, generations: 10, holdout: 0.33, max_rows: 2000}
  estimators:
    $ref: '#/$defs/Estimators'
    default: {max_conditions: 5, max_fpr: 0.1, max_steps: 3}
  ablations:
    $ref: '#/$defs/Ablations'
    default: {enabled: null, validation: 0.3}
  sweeps:
    $ref: '#/$defs/Sweeps'
    default:
      enabled: null
      dataset: australian
      generations: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
      fixed_population: 100
      populations: [100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]
      fixed_generations: 100
  readings:
    $ref: '#/$defs/Readings'
    default: {enabled: null}
  control:
    $ref: '#/$defs/Control'
    default: {enabled: null, dataset: australian}
  synthesis:
    $ref: '#/$defs/Synthesis'
    default:
      enabled: null
      classifiers: [linear_svm, rbf_svm, knn, tree]
      pairs:
      - [rule, rbf_svm]
      samples: 40
      replicates: 6
      controls: 40
      generations: 30
      parents: 2
      children: 4
      figure1_factor: 4
      proposals:
        balance: [0.3, 0.7]
        favoured: rbf_svm
        features: [1, 4]
        recombination: 0.5
        rivals: [linear_svm, knn, tree]
        run: [shape, recombination, rivals]
        samples: null
  bundle:
    $ref: '#/$defs/Bundle'
    default: {private_data: false}
title: Config
type: object
