#!/usr/bin/env bash
# Installs a CUDA toolkit for this user from NVIDIA's own wheels, unless that is done, and prints its folder.
set -euo pipefail

# A driver rejects PTX that is newer than itself, so the newest toolkit is not the most useful.
version=13.0
wheels=(
  nvidia-cuda-cccl==13.0.85
  nvidia-cuda-crt==13.0.88
  nvidia-cuda-nvcc==13.0.88
  nvidia-cuda-nvrtc==13.0.88
  nvidia-cuda-runtime==13.0.96
  nvidia-nvvm==13.0.88
)

die() {
  echo "dev: $*" >&2
  exit 2
}

parent=${XDG_DATA_HOME:-~/.local/share}/lockstep
toolkit=$parent/cuda-$version

if [[ ! -x $toolkit/bin/nvcc ]]; then
  echo "dev: found no CUDA toolkit new enough to build with; installing $version in $toolkit" >&2
  python3 -m pip --version &>/dev/null || "$(dirname "$0")/install-packages.sh" pip >&2

  # The toolkit appears in one step, so an interrupted download leaves nothing that looks whole.
  draft=$(mkdir -p "$parent" && mktemp -d "$parent/draft-XXXXXX") ||
    die "cannot write in $parent; set XDG_DATA_HOME to another folder"
  trap 'rm -rf "$draft"' EXIT
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-input --no-cache-dir --no-deps \
    --disable-pip-version-check --only-binary :all: --target "$draft" "${wheels[@]}" >&2 ||
    die "pip could not fetch the toolkit; install one, and set CUDA_HOME to its folder"
  ln -s lib "$draft/nvidia/cu${version%.*}/lib64" # where nvcc looks when it links
  mv -T "$draft/nvidia/cu${version%.*}" "$toolkit" || [[ -x $toolkit/bin/nvcc ]] ||
    die "$toolkit is damaged; remove it and try again"
fi
echo "$toolkit"
