#!/usr/bin/env bash
# Scans once, and reports in the log, in annotations and in the step's summary. It exits as the scan does.
# action.yml passes its inputs as variables. macOS has bash 3.2, so nothing newer is used.
set -euo pipefail

annotations=$(mktemp)
words=$(mktemp)
trap 'rm -f "$annotations" "$words"' EXIT

arguments=(scan --report "github=$annotations" --report "markdown=$GITHUB_STEP_SUMMARY")
if [ -n "$CHANGED_SINCE" ]; then
  arguments+=("--changed-since=$CHANGED_SINCE")
fi

# xargs understands quotes, and unlike the shell it runs and expands nothing.
xargs printf '%s\0' <<<"$ARGS" >"$words"
while IFS= read -r -d '' word; do
  [ -z "$word" ] || arguments+=("$word")
done <"$words"

status=0
terraform-doctor "${arguments[@]}" || status=$?

cat "$annotations"
if [ "$status" -gt 1 ] && [ ! -s "$annotations" ]; then
  echo "::error title=terraform-doctor::the scan could not be done; the log of this step says why"
fi
exit "$status"
