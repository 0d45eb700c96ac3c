# The study's data sets. Files have no header; `target` and `id_column` count from 0.
# Pima has no address: its owner withdrew it, so it runs only from a user's own copy (`pima_file`).
australian:
  title: Australian
  rows: 690
  features: 14
  target: 14
  positive: '1'
  positives: 307
  meaning: class 1
  file: australian.dat
  sha256: 3abe5af151afa50b999a9ba21cbc884e80d80a4050b716cf88b34a2e6ecb731c
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/australian/australian.dat
  zip_url: https://archive.ics.uci.edu/static/public/143/statlog+australian+credit+approval.zip
  doi: 10.24432/C59012
  licence: CC BY 4.0
  citation: Quinlan, R. (1987). Statlog (Australian Credit Approval). UCI Machine Learning Repository
wdbc:
  title: WDBC
  rows: 569
  features: 30
  target: 1
  positive: M
  positives: 212
  meaning: malignant
  columns: [radius_mean, texture_mean, perimeter_mean, area_mean, smoothness_mean,
    compactness_mean, concavity_mean, concave_points_mean, symmetry_mean, fractal_dimension_mean,
    radius_error, texture_error, perimeter_error, area_error, smoothness_error, compactness_error,
    concavity_error, concave_points_error, symmetry_error, fractal_dimension_error, radius_worst,
    texture_worst, perimeter_worst, area_worst, smoothness_worst, compactness_worst,
    concavity_worst, concave_points_worst, symmetry_worst, fractal_dimension_worst]
  id_column: 0
  file: wdbc.data
  sha256: d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/wdbc.data
  zip_url: https://archive.ics.uci.edu/static/public/17/breast+cancer+wisconsin+diagnostic.zip
  doi: 10.24432/C5DW2B
  licence: CC BY 4.0
  citation: Wolberg, Mangasarian, Street & Street (1993). Breast Cancer Wisconsin (Diagnostic). UCI Machine
    Learning Repository
breast_cancer:
  title: Breast cancer
  rows: 699
  features: 9
  target: 10
  positive: '4'
  positives: 241
  meaning: malignant
  columns: [clump_thickness, size_uniformity, shape_uniformity, adhesion, epithelial_size,
    bare_nuclei, bland_chromatin, normal_nucleoli, mitoses]
  id_column: 0
  file: breast-cancer-wisconsin.data
  sha256: 402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/breast-cancer-wisconsin.data
  zip_url: https://archive.ics.uci.edu/static/public/15/breast+cancer+wisconsin+original.zip
  doi: 10.24432/C5HP4Z
  licence: CC BY 4.0
  citation: Wolberg, W. (1990). Breast Cancer Wisconsin (Original). UCI Machine Learning Repository
ionosphere:
  title: Ionosphere
  rows: 351
  features: 34
  target: 34
  positive: g
  positives: 225
  meaning: good radar return
  file: ionosphere.data
  sha256: 46d52186b84e20be52918adb93e8fb9926b34795ff7504c24350ae0616a04bbd
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/ionosphere/ionosphere.data
  zip_url: https://archive.ics.uci.edu/static/public/52/ionosphere.zip
  doi: 10.24432/C5W01B
  licence: CC BY 4.0
  citation: Sigillito, Wing, Hutton & Baker (1989). Ionosphere. UCI Machine Learning Repository
heart:
  title: Heart
  rows: 270
  features: 13
  target: 13
  positive: '2'
  positives: 120
  meaning: heart disease
  columns: [age, sex, chest_pain, blood_pressure, cholesterol, high_sugar, resting_ecg,
    max_heart_rate, exercise_angina, st_depression, st_slope, vessels, thal]
  file: heart.dat
  sha256: f5f3b4204c285bafadd85cb735f38b47689f2be7047feb172dcbeab648110bf9
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/heart/heart.dat
  zip_url: https://archive.ics.uci.edu/static/public/145/statlog+heart.zip
  doi: 10.24432/C57303
  licence: CC BY 4.0
  citation: Statlog (Heart). UCI Machine Learning Repository (no creator listed)
pima:
  title: Pima
  rows: 768
  features: 8
  target: 8
  positive: '1'
  positives: 268
  meaning: diabetes
  licence: not redistributable
  citation: Pima Indians Diabetes. National Institute of Diabetes and Digestive and Kidney Diseases
german:
  title: German
  rows: 1000
  features: 24
  target: 24
  positive: '2'
  positives: 300
  meaning: bad credit risk
  file: german.data-numeric
  sha256: 2752b044394958ab6dd193a0b56ca0f0b3a2d8bc7cb8c008e35a5e84bbec02f8
  file_url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/german/german.data-numeric
  zip_url: https://archive.ics.uci.edu/static/public/144/statlog+german+credit+data.zip
  doi: 10.24432/C5NC77
  licence: CC BY 4.0
  citation: Hofmann, H. (1994). Statlog (German Credit Data). UCI Machine Learning Repository
