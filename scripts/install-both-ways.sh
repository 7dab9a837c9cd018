#!/usr/bin/env bash
# Installs wq into FOLDER/package and FOLDER/git, for tests/wide/installed.rs. The second is of the last commit.
# Usage: install-both-ways.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The dependencies are compiled once, and the checkout's own wq stays in place.
export CARGO_BUILD_BUILD_DIR=${CARGO_TARGET_DIR:-$PWD/target} CARGO_TARGET_DIR=$scratch/target
install=(cargo install --quiet --force --locked --debug)

cargo package --quiet --locked --no-verify --allow-dirty
tar --touch -xzf "$scratch"/target/package/*.crate -C "$scratch"
"${install[@]}" --root "$1/package" --path "$scratch"/workload-queueing-*
"${install[@]}" --root "$1/git" --git "file://$PWD" workload-queueing
