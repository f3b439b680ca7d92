#!/usr/bin/env bash
# The main step of action.yml, whose inputs arrive as variables so that they stay text.
set -euo pipefail
out="$RUNNER_TEMP/callfuzz-run"
checkout() { git -C "${DYNAMO:-.}" "$@"; }

if [ -z "$AGAINST" ]; then
    if [ "$(checkout rev-parse --is-shallow-repository)" = true ]; then
        checkout fetch --quiet --unshallow origin "$(checkout rev-parse HEAD)"
    fi
    if [ -n "${GITHUB_BASE_REF:-}" ]; then
        checkout fetch --quiet origin "refs/heads/$GITHUB_BASE_REF"
        AGAINST=$(checkout merge-base HEAD FETCH_HEAD)
    else
        AGAINST=$(checkout rev-parse HEAD~1)
    fi
fi

flags=(--against "$AGAINST" --time "$TIME" --fail-on "$FAIL_ON" --out "$out")
[ -z "$DYNAMO" ] || flags+=(--dynamo "$DYNAMO")
while IFS= read -r argument; do
    [ -z "$argument" ] || flags+=("$argument")
done <<<"$ARGUMENTS"

rm -rf "$out"
status=0
"${CALLFUZZ:-$GITHUB_ACTION_PATH/dev}" run "${flags[@]}" || status=$?
[ ! -f "$out/report.md" ] || cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
