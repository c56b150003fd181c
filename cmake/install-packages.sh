#!/usr/bin/env bash
# install-packages.sh GROUP...: installs those of each group's Debian or Ubuntu packages that are missing.
set -euo pipefail

# PROGRAM:PACKAGE is wanted only if the program is not on the PATH.
declare -A groups=(
  [build]="g++:g++ cmake:cmake ninja:ninja-build pkg-config:pkgconf
           libbenchmark-dev libclang-19-dev libcli11-dev libexif-dev libfmt-dev libgmock-dev libgmp-dev libgtest-dev
           libjpeg-dev libmpfr-dev libpng-dev librapidcheck-dev libsleef-dev libtomlplusplus-dev libxxhash-dev
           libzip-dev nlohmann-json3-dev rapidjson-dev"
  [test]="clang++-19:clang-19"
  [haskell]="ghc:ghc libghc-aeson-dev"
  [sanitize]="clang++-19:clang-19 libclang-rt-19-dev"
  [format]="git:git python3:python3 clang-format-19:clang-format-19"
  [lint]="git:git python3:python3 clang-format-19:clang-format-19 clang-tidy-22:clang-tidy-22
          clang-scan-deps-22:clang-tools-22 shellcheck:shellcheck"
  # Only for CI or by hand: on a cluster they would clash with its own Slurm.
  [slurm]="munge slurm-client slurmctld slurmd"
  [pip]="python3-pip ca-certificates"
)
groups[test]+=" jsonschema:python3-jsonschema"
# Ubuntu has Chromium only as a snap, so there the test of the report's site is skipped.
if grep -qsx ID=debian /etc/os-release; then groups[test]+=" chromium-headless-shell:chromium-headless-shell"; fi

die() {
  echo "dev: $*" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

# On another system the libraries cannot be looked up by name, and CMake will say which are missing.
is_installed() { ! has dpkg-query || [[ $installed == *" $1=installed"* ]]; }

entries=()
for group; do
  read -rd '' -a members <<<"${groups[$group]}" || true
  entries+=("${members[@]}")
done
installed=$(dpkg-query --show --showformat ' ${Package}=${db:Status-Status}' "${entries[@]#*:}" 2>/dev/null || true)

missing=()
for entry in "${entries[@]}"; do
  if [[ $entry == *:* ]]; then has "${entry%:*}"; else is_installed "$entry"; fi || missing+=("${entry#*:}")
done
((${#missing[@]} > 0)) || exit 0

has apt-get || die "there is no apt-get here; install this system's equivalents of: ${missing[*]}"
by_hand="as root, run: apt-get update && apt-get install ${missing[*]}"
as_root=(env "PATH=$PATH:/usr/sbin")
if ((EUID != 0)); then
  { has sudo && sudo true; } || die "cannot install packages without root or sudo; $by_hand"
  as_root=(sudo)
fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)

# One at a time: apt-get waits for another's installation, but not for its update.
exec {lock}<"$0"
flock "$lock"
echo "dev: installing ${missing[*]}" >&2
# One broken source, of no concern here, fails the whole update.
"${apt[@]}" update </dev/null || echo "dev: apt-get update failed; trying with the lists at hand" >&2
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null {lock}<&- ||
  die "apt-get could not install the packages; docs/building.md says which systems have them"

# The farm's test starts daemons of its own. A service that was here before is left as it is.
for package in "${missing[@]}"; do
  [[ $package =~ ^(munge|slurmctld|slurmd)$ ]] || continue
  { "${as_root[@]}" invoke-rc.d --quiet "$package" stop && "${as_root[@]}" update-rc.d "$package" disable; } ||
    die "could not turn off the service $package, which has just been installed"
done
