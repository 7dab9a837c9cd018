#!/usr/bin/env bash
# Installs what is missing into the tool cache and links it as .tools/NAME.
# Usage: setup.sh GROUP...    Groups: sandbox, test, lint.
set -euo pipefail
unset "${!KUBERNETES_SERVICE_@}"

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${WQ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/workload-queueing}
links=$root/.tools
mkdir -p "$cache" "$links"

say() { printf '[setup %3ds] %s\n' "$SECONDS" "$*" >&2; }

conda_create() {
  local prefix=$1 client
  shift
  for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
      "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
      return
    fi
  done
  if [[ ! -d $cache/rattler/rattler ]]; then
    python3 -m pip install --quiet --target "$cache/rattler" py-rattler==0.26.0 >&2
  fi
  PYTHONPATH=$cache/rattler python3 "$root/scripts/conda_install.py" "$prefix" "$@"
}

# Usage: provide NAME KEY COMMAND...
# Runs COMMAND with a fresh folder as its first argument, unless an earlier run with this KEY finished.
provide() {
  local name=$1 folder=$cache/$1-$2 command=$3
  shift 3
  if [[ ! -e $folder/.complete ]]; then
    say "installing $name"
    rm -rf "$folder"
    "$command" "$folder" "$@"
    touch "$folder/.complete"
  fi
  ln -sfn "$folder" "$links/$name"
}

packages() {
  local name=$1
  shift
  provide "$name" "$(cksum <<<"$*" | cut -d' ' -f1)" conda_create "$@"
}

use_go() {
  if ! go version 2>/dev/null | grep -qE 'go1\.(2[6-9]|[3-9][0-9])'; then
    packages go go-nocgo=1.26
    PATH=$links/go/bin:$PATH
    unset GOROOT
  fi
}

count_packages() {
  local count=0
  while read -r line; do
    if [[ $line == *' '* ]]; then
      [[ $line == 'go: downloading '* ]] || echo "$line" >&2
    elif ((++count % 100 == 0)); then
      say "  $count Go packages compiled, of about 1,450"
    fi
  done
}

build_kueue() {
  local folder=$1 version=$2
  use_go
  mkdir -p "$folder/release"
  PATH=$links/kubernetes/bin:$PATH "$root/scripts/render-kueue.sh" "$version" >"$folder/release/$version.yaml"
  say "compiling Kueue $version, which takes about five minutes on two cores"
  CGO_ENABLED=0 go -C "$root/tools/kueue/$version" build -v -ldflags='-s -w' -o "$folder/manager" \
    sigs.k8s.io/kueue/cmd/kueue 2>&1 | count_packages
}

kueue() {
  local pins
  pins=$(cat "$root/tools/kueue/$1"/go.* "$root/scripts/render-kueue.sh" | cksum | cut -d' ' -f1)
  provide "kueue-$1" "$pins" build_kueue "$1"
}

# conda-forge's build has no promtool. Debian's is unpacked into the cache, which needs no root.
fetch_prometheus() {
  local folder=$1 package
  mkdir -p "$folder/bin" "$folder/lists/partial"
  if command -v promtool >/dev/null && command -v prometheus >/dev/null; then
    ln -s "$(command -v promtool)" "$(command -v prometheus)" "$folder/bin"
    return
  fi
  if ! command -v apt-get >/dev/null; then
    echo "setup.sh: the tests need prometheus and promtool; put both on PATH" >&2
    exit 1
  fi
  local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  # Later releases have promtool as a package of its own.
  (cd "$folder" && "${apt[@]}" download prometheus && { "${apt[@]}" download promtool 2>/dev/null || true; })
  for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
  ln -s ../root/usr/bin/prometheus ../root/usr/bin/promtool "$folder/bin"
}

fetch_jobset_crd() {
  local module=(go -C "$root/tools/kueue/v0.17.0")
  use_go
  "${module[@]}" mod download sigs.k8s.io/jobset
  install -D -m 644 "$("${module[@]}" list -m -f '{{.Dir}}' sigs.k8s.io/jobset)"/config/components/crd/bases/*_jobsets.yaml "$1/crd.yaml"
}

kubernetes() { packages "$1" etcd=3.4.16 "kubernetes-server=$2" "kubernetes-client=$2"; }
helm() { packages helm kubernetes-helm=4.2.0; }

for group in "$@"; do
  case $group in
  sandbox)
    kubernetes kubernetes 1.34.3
    helm
    kueue v0.17.0
    ;;
  test)
    kubernetes kubernetes-oldest 1.30.3
    kubernetes kubernetes-too-old 1.29.4
    packages helm3 kubernetes-helm=3.19.0
    packages lua lua=5.1
    provide prometheus debian fetch_prometheus
    provide jobset v0.17.0 fetch_jobset_crd
    kueue v0.19.2
    ;;
  lint)
    helm
    packages lint shellcheck=0.11.0 mypy=1.19 py-rattler=0.26 actionlint=1.7 cargo-deny=0.19
    ;;
  *)
    echo "setup.sh: unknown group '$group'; use sandbox, test or lint" >&2
    exit 2
    ;;
  esac
done
