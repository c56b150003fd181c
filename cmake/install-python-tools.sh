#!/usr/bin/env bash
# Installs ruff and mypy for this user, unless that is done, and prints the folder to put on PYTHONPATH.
set -euo pipefail

wheels=(mypy==2.5.0 ruff==0.17.8)

parent=${XDG_DATA_HOME:-~/.local/share}/lockstep
tools=$parent/python-tools-$(echo "${wheels[@]}" "$(python3 --version)" | cksum | cut -d' ' -f1)

if [[ ! -d $tools ]]; then
  echo "dev: installing ${wheels[*]} in $tools" >&2
  python3 -m pip --version &>/dev/null || "$(dirname "$0")/install-packages.sh" pip >&2
  mkdir -p "$parent"
  draft=$(mktemp -d "$parent/draft-XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-input --disable-pip-version-check \
    --only-binary :all: --target "$draft/tools" "${wheels[@]}" >&2
  mv -T "$draft/tools" "$tools" || [[ -d $tools ]]
fi
echo "$tools"
