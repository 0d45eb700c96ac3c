# Evolution, hulls, IBC and evaluation.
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
