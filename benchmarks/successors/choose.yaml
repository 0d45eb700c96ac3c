# Every successor, on the first, third, fifth... of the benchmark's tables in order of size.
# docs/evidence.md has the results. `make successors` runs this and confirm.yaml.
name: choose
repeats: 1
folds: 3

datasets: [
  sonar, haberman, stamps, wdbc, breast_cancer, Raisin_Dataset, german, steel_other_faults,
  ozone_8hr, arsenic_wells, pecarn_cervical, bank, wilt, caravan, home_equity, compas,
  support2_hospital_death, online_shoppers, car_claim_fraud, adult,
]

methods:
  - GP
  - GP-CH
  - GP-LEX
  - GP-AUC
  # Copies of the best tree take over GP-AUC's population. These two controls slow that down.
  - {name: AUC-distinct, like: GP-AUC, tree: {select: "benchmarks/successors/controls.py:distinct"}}
  - {name: AUC-tournament, like: GP-AUC, tree: {select: "benchmarks/successors/controls.py:tournament"}}
  - GP-IBC
  - GP-KAPPA
  - GP-SHORT
  - GP-STEP
  - GP-RANK
  # What a threshold from out-of-fold scores spends of a budget.
  - Logistic

fpr_budgets: [0.01, 0.05]
