# Tables, figures, the page and the bundle.
channels: [conda-forge]
dependencies:
  - python==3.11.17
  - numpy==2.4.6
  - scipy==1.17.1
  - pandas==3.0.6
  - matplotlib-base==3.11.2
  - seaborn-base==0.13.2
  - jinja2==3.1.6
  - platformdirs==4.13.0
  - pyyaml==6.0.3
  - pydantic==2.14.1
  - pip
  # From PyPI, since not every mirror of conda-forge has this version.
  - pip:
      - rocrate==0.16.0
