#!/bin/sh
# run-entry.sh [--reports DIR] ADAPTER-WORD... --end-of-adapter --backend|--binding LOCKSTEP ARGUMENT...
# Runs one CTest entry of lockstep_add_tests.
set -eu

reports=
if [ "$1" = --reports ]; then
  reports=$2
  shift 2
fi

# The option takes one string. It is quoted here since CMake knows a target's path too late to do so.
adapter=
while [ "$1" != --end-of-adapter ]; do
  case $1 in
    '' | *[!A-Za-z0-9_./=-]*) word="'$(printf %s "$1" | sed "s/'/'\\\\''/g")'" ;;
    *) word=$1 ;;
  esac
  adapter="${adapter:+$adapter }$word"
  shift
done
option=$2
shift 2

[ "$reports" ] || exec "$@" "$option" "$adapter"

# An earlier run's report must not speak for this one to `lockstep expect`, and it may have had another card.
exec "$@" "$option" "$adapter" --out "$reports" --clean --skip-unsupported
