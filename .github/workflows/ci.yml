name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The captures are not in this repository, so the tests on them are skipped here.
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-24.04, macos-15, macos-26]
        include:
          - os: ubuntu-22.04 # This release's Selenium is a preview of the version that the tests use.
            pytest: -m 'not browser'
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
        env:
          PYTEST_ADDOPTS: ${{ matrix.pytest }}
      - name: Show this runner's devices
        run: scripts/run doctor

  # The formatter and clang-tidy are those of Debian 12, since their results differ by version.
  lint:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/lint
