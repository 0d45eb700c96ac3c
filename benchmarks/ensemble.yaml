# The ensemble against CatBoost on the suite of 26 real tables. TPR within a budget is a noisy
# measure, so there are three repeats. docs/evidence.md has the results.
name: ensemble
repeats: 3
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
  - Ensemble
  - name: CatBoost
    about: CatBoost at its defaults
    estimator: benchmarks/peers.py:CatBoost
    encoding: frame
    threshold_folds: 1

sweeps: {enabled: false}
readings: {enabled: false}
control: {enabled: false}
synthesis: {enabled: false}
