name: Replay

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  CALLFUZZ_CACHE: ${{ github.workspace }}/.callfuzz_cache

jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The built program is enough, and Cargo's folder is gigabytes.
      - name: Cache the bridge
        uses: actions/cache@v4
        with:
          path: |
            .callfuzz_cache/bridge/*
            !.callfuzz_cache/bridge/target
          key: bridge-${{ runner.os }}-hypothesis-${{ hashFiles('src/callfuzz/targets/dynamo/**') }}
      - run: ./dev tox -e replay
