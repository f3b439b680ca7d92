name: callfuzz
description: Tells what a pull request broke, changed and fixed in a tool-call parser.

inputs:
  dynamo:
    description: The git checkout that holds Dynamo's parser crates. Empty for another parser.
    default: .
  against:
    description: >
      What `--against` takes. By default the commit at which a pull request left its base branch,
      or else the commit before this one.
    default: ""
  time:
    description: How long to fuzz, once both sides are built.
    default: 3m
  fail-on:
    description: "`broken`, or `changed` to fail on a change with no right answer too."
    default: broken
  arguments:
    description: More arguments of `callfuzz run`, one on each line.
    default: ""

outputs:
  folder:
    description: The findings, with report.html, report.md and junit.xml.
    value: ${{ runner.temp }}/callfuzz-run

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.11"
        update-environment: false
    # A cache never changes, so each run saves under a new key and restores the newest.
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: |
          ${{ runner.temp }}/callfuzz-cache
          ~/.cargo/registry
        key: callfuzz-${{ runner.os }}-${{ runner.arch }}-${{ github.sha }}
        restore-keys: callfuzz-${{ runner.os }}-${{ runner.arch }}-
    - name: Compare
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CALLFUZZ_CACHE: ${{ runner.temp }}/callfuzz-cache
        DYNAMO: ${{ inputs.dynamo }}
        AGAINST: ${{ inputs.against }}
        TIME: ${{ inputs.time }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: PATH="$(dirname "$PYTHON"):$PATH" "$GITHUB_ACTION_PATH/.github/compare.sh"
    # Also after a failure, since the push that mends it needs the same builds.
    - uses: actions/cache/save@v4
      if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
      with:
        path: |
          ${{ runner.temp }}/callfuzz-cache
          ~/.cargo/registry
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - uses: actions/upload-artifact@v4
      if: ${{ !cancelled() }}
      with:
        name: callfuzz-${{ github.job }}-${{ strategy.job-index }}
        path: ${{ runner.temp }}/callfuzz-run
        overwrite: true
