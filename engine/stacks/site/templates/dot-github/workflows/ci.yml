name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    # This image comes with Chrome.
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sh scripts/setup
      - run: sh scripts/test
