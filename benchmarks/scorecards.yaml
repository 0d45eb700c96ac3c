# Scorecards of 10 and 40 items against FasterRisk and OptBinning, on the suite of 26 real tables.
# The peers have environments of their own, so run it with --sdm conda. See docs/evidence.md.
name: scorecards
repeats: 1
folds: 3

datasets:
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
  - name: Scorecard10
    about: rocfront's scorecard with up to 10 items
    estimator: rocfront.ScorecardClassifier
    encoding: frame
  - name: Scorecard40
    about: rocfront's scorecard with up to 40 items
    estimator: rocfront.ScorecardClassifier
    params: {max_items: 40}
    encoding: frame
  # A peer is fitted once per fold, and its training scores give its thresholds.
  - name: FasterRisk
    about: FasterRisk with 10 items, out of up to 32 thresholds a column
    estimator: benchmarks/scorecard_peers/faster_risk.py:FasterRisk
    conda: benchmarks/scorecard_peers/faster_risk.yaml
    encoding: frame
    threshold_folds: 0
  - name: OptBinning
    about: OptBinning's scorecard on all columns
    estimator: benchmarks/scorecard_peers/opt_binning.py:OptBinning
    conda: benchmarks/scorecard_peers/opt_binning.yaml
    encoding: frame
    threshold_folds: 0

sweeps: {enabled: false}
readings: {enabled: false}
control: {enabled: false}
synthesis: {enabled: false}
