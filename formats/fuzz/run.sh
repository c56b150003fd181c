#!/usr/bin/env bash
# run.sh BUILD SECONDS [PARSER...]: fuzzes each parser for that long, on one core. Run it as `./dev fuzz`.
# With 0 seconds, each only reads its seeds.
set -euo pipefail
cd "$(dirname "$0")/../.."

build=$1 seconds=$2
shift 2

# What each starts from. In a .txt file, every paragraph is a seed.
declare -A seeds=(
  [case]="fixtures/regressions/*.toml formats/fuzz/seeds/case.txt"
  [words]="formats/fuzz/seeds/words.txt"
  [values]="formats/fuzz/seeds/values.txt"
  [expression]="formats/fuzz/seeds/expression.txt"
  [npy]="formats/tests/npy/*.npy"
  [npz]="formats/tests/npy/*.npz"
  [dialect]="formats/fuzz/seeds/dialect.txt"
  [expectations]="formats/fuzz/seeds/expectations.txt"
  [rust]="fixtures/abi/*.rs formats/fuzz/seeds/rust.txt"
  [manifest]="fixtures/abi/*.json formats/fuzz/seeds/manifest.txt"
  [bmp]="images/tests/foreign/*.bmp"
  [jpeg]="images/tests/*/*.jpg"
  [png]="images/tests/foreign/*.png"
)
(($# > 0)) || set -- "${!seeds[@]}"

status=0
for parser; do
  [[ -v seeds[$parser] ]] || {
    echo "dev: unknown parser '$parser'; the parsers are ${!seeds[*]}" >&2
    exit 2
  }
  corpus=$build/corpus/$parser log=$build/$parser.log
  mkdir -p "$corpus"
  for seed in ${seeds[$parser]}; do
    if [[ $seed == *.txt ]]; then
      to=$corpus/seed awk -v RS= '{ printf "%s", $0 > (ENVIRON["to"] NR) }' "$seed"
    else
      cp "$seed" "$corpus"
    fi
  done
  # A small file can describe a large picture, and the time is better spent on others.
  work=("$corpus" -max_total_time="$seconds" -max_len=2048 -entropic_scale_per_exec_time=1)
  ((seconds > 0)) || work=("$corpus"/*)
  if LOCKSTEP_PARSER=$parser "$build/bin/lockstep-fuzz" "${work[@]}" -timeout=20 \
    -artifact_prefix="$build/$parser-" >"$log" 2>&1; then
    echo "$parser: $(grep -E '^(Done|Executed) ' "$log" | tail -n 1)"
  else
    echo "$parser: a finding; see $log"
    grep -E 'broken promise|what\(\)|runtime error|SUMMARY|written to' "$log" || true
    status=1
  fi
done
exit $status
