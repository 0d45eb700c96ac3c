# Thirteen methods on 40 real tables. docs/evidence.md has the results, and how to run it.
name: accuracy
repeats: 1
folds: 3

datasets:
  - australian
  - wdbc
  - breast_cancer
  - ionosphere
  - heart
  - german
  # Eight tables as they are published, from data/benchmark.yaml
  - sonar
  - haberman
  - Raisin_Dataset
  - yeast6
  - sick
  - bank
  - spambase
  - adult
  # The suite, from there too
  - alzheimer_csf
  - amazon_access
  - arsenic_wells
  - blood_transfusion
  - breast_mass_birads
  - car_claim_fraud
  - caravan
  - cardiotocography
  - compas
  - home_equity
  - htru2_pulsars
  - iranian_churn
  - landsat_damp_soil
  - online_shoppers
  - ozone_8hr
  - pecarn_cervical
  - pension_401k
  - polish_bankruptcy
  - seismic_bumps
  - stamps
  - steel_other_faults
  - support2_hospital_death
  - theorem_proving
  - vehicle_coupon
  - white_wine_poor
  - wilt

methods:
  - L
  - L-IBC
  - GP
  - GP-IBC
  - LRS
  - LRS-IBC
  - Ensemble
  - name: Compact
    about: the ensemble's compact form, with 200 rules
    estimator: rocfront.ROCEnsembleClassifier
    params: {max_rules: 200}
    encoding: frame
  - Rule
  - Logistic
  - name: CatBoost
    about: CatBoost at its defaults
    estimator: benchmarks/peers.py:CatBoost
    encoding: frame
    threshold_folds: 1
  - name: LightGBM
    about: LightGBM at its defaults
    estimator: benchmarks/peers.py:LightGBM
    encoding: frame
  # The default of 14 outer bags would take longer than all the other methods together.
  - name: EBM
    about: an explainable boosting machine with one outer bag, in place of the default 14
    estimator: benchmarks/ebm_peer.py:EBM
    params: {outer_bags: 1}
    encoding: frame
    threshold_folds: 0

linear: {generations: 100} # as for the trees; the paper's 500 take half an hour more

sweeps: {enabled: false}
readings: {enabled: false}
control: {enabled: false}
synthesis: {enabled: false}
