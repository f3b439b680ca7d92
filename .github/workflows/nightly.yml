name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each shard fuzzes
        default: 1h

permissions:
  contents: read

env:
  CALLFUZZ_CACHE: ${{ github.workspace }}/.callfuzz_cache
  BUDGET: ${{ inputs.time || '1h' }}

jobs:
  fuzz:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        fuzzer: [hypothesis, atheris]
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The built programs are enough, and Cargo's folder is gigabytes.
      - name: Cache the bridge
        uses: actions/cache@v4
        with:
          path: |
            .callfuzz_cache/bridge/*
            !.callfuzz_cache/bridge/target
          key: bridge-${{ runner.os }}-${{ matrix.fuzzer }}-${{ hashFiles('src/callfuzz/targets/dynamo/**') }}
      # A cache never changes, so each night saves under a new key and restores the newest.
      - name: Carry on from the last night's inputs
        if: matrix.fuzzer == 'atheris'
        uses: actions/cache@v4
        with:
          path: .callfuzz_cache/inputs
          key: inputs-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: inputs-${{ matrix.shard }}-
      # A new finding (exit code 1) fails the report. Failing here would leave the caches unsaved.
      - name: Fuzz
        run: |
          ./dev tox -e nightly --notest
          ./dev tox -e nightly --skip-pkg-install -- \
            --fuzzer ${{ matrix.fuzzer }} --shard ${{ matrix.shard }}/3 \
            --seed "$GITHUB_RUN_NUMBER" --time "$BUDGET" --out callfuzz-runs/shard || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: run-${{ matrix.fuzzer }}-${{ matrix.shard }}
          path: callfuzz-runs/shard
          if-no-files-found: error
          overwrite: true

  tests:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        command: [slow, fuzz -- --hypothesis-profile=nightly]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the tools that the test of line coverage needs
        run: rustup component add llvm-tools
      - run: ./dev tox -e ${{ matrix.command }}
      - name: Keep what the fuzz tests found
        uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: found-by-pytest
          path: callfuzz-runs/pytest
          if-no-files-found: ignore
          overwrite: true

  peers:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: peers
            targets: >-
              --target vllm --target sglang --target deepseek-recipe
              --target vllm-grammar --target sglang-grammar
            tests: true
          - name: llama-cpp
            targets: --target llama-cpp --target llama-cpp-grammar
          - name: transformers
            targets: --target transformers
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        id: python
        with:
          python-version: "3.11"
      - name: Cache the engines' environments
        uses: actions/cache@v4
        with:
          path: .callfuzz_cache/peers
          key: ${{ matrix.name }}-${{ runner.os }}-${{ steps.python.outputs.python-version }}-${{ hashFiles('src/callfuzz/targets/*/pins.txt', 'src/callfuzz/targets/llama_cpp/bridge/*') }}
      - run: ./dev tox -e peers
        if: matrix.tests
      - name: Fuzz
        run: |
          ./dev tox -e nightly --notest
          ./dev tox -e nightly --skip-pkg-install -- ${{ matrix.targets }} \
            --seed "$GITHUB_RUN_NUMBER" --time "$BUDGET" --out callfuzz-runs/peers || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: run-${{ matrix.name }}
          path: callfuzz-runs/peers
          overwrite: true

  report:
    needs: [fuzz, peers]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          path: callfuzz-runs/shards
      - name: Merge, and fail on a new finding
        run: ./dev tox -e report -- callfuzz-runs/shards --out callfuzz-runs/report
      - name: Summarize
        if: ${{ !cancelled() }}
        run: cat callfuzz-runs/report/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: callfuzz-runs/report
          overwrite: true
