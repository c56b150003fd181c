#!/usr/bin/env bash
# nightly.sh FARM.toml FOLDER: runs one night in a new folder under FOLDER, against the night before.
# It prints only the summary, which cron mails. FOLDER/latest is the newest night that has a site.
set -euo pipefail

file=${1:?name the farm\'s TOML file}
nights=${2:?name a folder that the nodes can write to}

mkdir -p "$nights"
tonight=$(mktemp -u "$nights/$(date +%F-%H%M)-XXXX")
arguments=("$file" --out "$tonight" --seed "$(date +%Y%m%d)")
# Its site carries what earlier nights lost. If that has gone, the farm refuses; remove the link to start anew.
if [[ -L $nights/latest || -e $nights/latest ]]; then arguments+=(--baseline "$nights/latest/site"); fi

status=0
lockstep farm "${arguments[@]}" >"$tonight.log" 2>&1 || status=$?

if [[ -e $tonight/site/summary.md ]]; then
  ln -sfn "$(basename "$tonight")" "$nights/latest"
  cat "$tonight/site/summary.md"
  echo "The site: $tonight/site/index.html"
  if ((status > 1)); then tail -n 1 "$tonight.log"; fi
else
  cat "$tonight.log"
fi
exit "$status"
