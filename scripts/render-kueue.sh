#!/usr/bin/env bash
# Writes FOLDER/VERSION.yaml, the release manifest, for each Kueue version that tools/kueue pins.
# Usage: render-kueue.sh FOLDER    Needs go and kubectl on PATH.
set -euo pipefail

folder=${1:?usage: render-kueue.sh FOLDER}
mkdir -p "$folder"

for pin in "$(dirname "$0")"/../tools/kueue/*; do
  version=${pin##*/}
  go -C "$pin" mod download sigs.k8s.io/kueue
  module=$(go -C "$pin" list -m -f '{{.Dir}}' sigs.k8s.io/kueue)

  # A published release differs from this build only in the manager's image.
  KUBECONFIG=/dev/null kubectl kustomize "$module/config/default" |
    sed -E "s#(image: )[^ ]+/kueue/kueue:[^ ]+#\1registry.k8s.io/kueue/kueue:$version#" >"$folder/$version.yaml"

  if ! grep -q "/kueue/kueue:$version\$" "$folder/$version.yaml"; then
    echo "Kueue $version names no manager image that this script knows" >&2
    exit 1
  fi
done
