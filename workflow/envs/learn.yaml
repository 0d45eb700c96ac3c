# Reading and splitting data, and everything that fits a scikit-learn model.
channels: [conda-forge]
dependencies:
  - python==3.11.17
  - numpy==2.4.6
  - numba==0.68.0
  - llvmlite==0.50.0
  - filelock==4.2.0
  - platformdirs==4.13.0
  - deap==1.4.3
  - tqdm==4.70.1
  - scipy==1.17.1
  - scikit-learn==1.9.1
  - joblib==1.6.0
  - threadpoolctl==3.7.0
  - pandas==3.0.6
  - pyarrow==25.0.0
  - chardet==7.4.3
  - liac-arff==2.5.0
  - pooch==1.9.0
  - requests==2.34.2
  - pip
  # From PyPI, since not every mirror of conda-forge has these versions for this Python.
  - pip:
      - pyreadstat==1.3.8
      - python-calamine==0.12.0
