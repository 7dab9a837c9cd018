#!/usr/bin/env bash
# Prints the release manifest of a Kueue version that tools/kueue pins.
# Usage: render-kueue.sh VERSION    Needs go and kubectl on PATH.
set -euo pipefail

version=${1:?usage: render-kueue.sh VERSION}
cd "$(dirname "$0")/../tools/kueue/$version"

go mod download sigs.k8s.io/kueue
module=$(go list -m -f '{{.Dir}}' sigs.k8s.io/kueue)

# A published release differs from this build only in the manager's image.
manifest=$(KUBECONFIG=/dev/null kubectl kustomize "$module/config/default" |
  sed -E "s#(image: )[^ ]+/kueue/kueue:[^ ]+#\1registry.k8s.io/kueue/kueue:$version#")

if ! grep -q "/kueue/kueue:$version\$" <<<"$manifest"; then
  echo "Kueue $version names no manager image that this script knows" >&2
  exit 1
fi
printf '%s\n' "$manifest"
