#!/usr/bin/env bash
# Runs each test whose name ends in survives_any_text under libFuzzer. It needs a C++ compiler.
# Usage: fuzz.sh SECONDS [PART-OF-A-NAME]    Each corpus and any finding stay in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

coverage=(-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares})
tests=$(cargo rustc --locked --lib --profile test --features sandbox/fuzz --message-format=json-render-diagnostics \
  -- --cfg fuzzing -Copt-level=1 -Cdebug-assertions "${coverage[@]}" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
names=$("$tests" --list | sed -n 's/\(survives_any_text\): test$/\1/p' | grep -e "${2:-}")

for name in $names; do
  folder=${CARGO_TARGET_DIR:-target}/fuzz/${name##*::}
  mkdir -p "$folder"
  # libFuzzer's own alarm misses a test's thread. It saves the input of a hang on this signal too.
  if ! FUZZ_FLAGS=-max_total_time=$1 env -C "$folder" timeout --signal=ABRT $(($1 + 60)) "$tests" --exact --nocapture "$name" &>"$folder/log"; then
    tail -n 40 "$folder/log"
    echo "$name has failed; the input is in $folder" >&2
    exit 1
  fi
  echo "${name##*::}: $(grep DONE "$folder/log")"
done
