# The checks that need no root. .ci/run adds conda, Slurm, kills and the wheel.
name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, docs]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: envs/*.txt
      - run: make setup
      - run: make ${{ matrix.target }}
      - if: matrix.target == 'docs'
        uses: actions/upload-artifact@v4
        with:
          name: site
          path: build/docs/html
