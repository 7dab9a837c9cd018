#!/usr/bin/env bash
# Installs what is missing into the tool cache and links it as .tools/NAME.
# Usage: setup.sh GROUP...    Groups: sandbox, test, browser, wide, lint, or a Kueue release such as v0.17.8.
set -euo pipefail
shopt -s inherit_errexit
unset "${!KUBERNETES_SERVICE_@}"

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${WQ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/workload-queueing}
links=$root/.tools
default_kueue=v0.19.2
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
  {
    # Both copies of a highly available Kueue ask for the same release at once.
    flock 9
    if [[ ! -e $folder/.complete ]]; then
      say "installing $name"
      rm -rf "$folder"
      "$command" "$folder" "$@"
      touch "$folder/.complete"
    fi
  } 9>"$folder.lock"
  ln -sfn "$folder" "$links/$name"
}

packages() {
  local name=$1
  shift
  provide "$name" "$(checksum <<<"$*")" conda_create "$@"
}

use_go() {
  if ! go version 2>/dev/null | grep -qE 'go1\.(2[6-9]|[3-9][0-9])'; then
    packages go go-nocgo=1.26
    PATH=$links/go/bin:$PATH
    unset GOROOT
  fi
}

# Usage: count_packages TOTAL
count_packages() {
  local count=0
  while read -r line; do
    if [[ $line == *' '* ]]; then
      echo "$line" >&2
    elif ((++count % 100 == 0)); then
      say "  $count of at most $1 Go packages"
    fi
  done
}

# Usage: compile FOLDER PIN    Builds the one tool that tools/PIN/go.mod declares.
compile() {
  use_go
  # The compiler is faster for collecting less garbage, and for making no debug information that the linker would drop.
  local go=(env CGO_ENABLED=0 GOGC=400 GOMEMLIMIT=2GiB go -C "$root/tools/$2") lean=-gcflags=all=-dwarf=false total
  say "  downloading its Go modules"
  total=$("${go[@]}" list "$lean" -deps -f '{{if .Stale}}x{{end}}' tool 2> >(grep -v '^go: downloading ' >&2) | wc -l)
  "${go[@]}" build -v "$lean" -ldflags='-s -w' -o "$1/manager" tool 2>&1 | count_packages "$total"
}

# Usage: module_folder PIN MODULE[@VERSION]
module_folder() {
  go -C "$root/tools/$1" mod download "$2"
  go -C "$root/tools/$1" list -m -f '{{.Dir}}' "$2"
}

checksum() { cat "$@" | cksum | cut -d' ' -f1; }

render_releases() {
  use_go
  PATH=$links/kubernetes/bin:$PATH "$root/scripts/render-kueue.sh" "$1"
}

kueue() { provide "kueue-$1" "$(checksum "$root/tools/kueue/$1"/go.*)" compile "kueue/$1"; }

neighbour() { provide "$1" "$(checksum "$root/tools/neighbours/$1"/go.*)" compile "neighbours/$1"; }

# Usage: crds PIN MODULE GLOB...    Prints files of a module as one YAML stream.
crds() {
  local folder glob file
  folder=$(module_folder "$1" "$2")
  for glob in "${@:3}"; do
    for file in "$folder"/$glob; do printf -- '---\n' && cat "$file"; done
  done
}

# Usage: kustomized PIN MODULE
kustomized() {
  KUBECONFIG=/dev/null "$links/kubernetes/bin/kubectl" kustomize "$(module_folder "$1" "$2")/config/default" 2> >(grep -v '^# Warning' >&2)
}

neighbour_manifests() {
  local pin kueue=kueue/$default_kueue source=github.com/fluxcd/source-controller
  use_go
  mkdir -p "$1"
  kustomized neighbours/jobset sigs.k8s.io/jobset >"$1/jobset.yaml"
  kustomized neighbours/lws sigs.k8s.io/lws >"$1/lws.yaml"
  crds neighbours/kuberay github.com/ray-project/kuberay/ray-operator 'config/crd/bases/*' >"$1/kuberay.yaml"
  crds neighbours/karpenter sigs.k8s.io/karpenter 'pkg/apis/crds/*' 'kwok/apis/crds/*' >"$1/karpenter.yaml"
  {
    crds neighbours/flux github.com/fluxcd/kustomize-controller 'config/crd/bases/*'
    crds neighbours/flux "$source@$(go -C "$root/tools/neighbours/flux" list -m -f '{{.Version}}' "$source/api")" 'config/crd/bases/*'
  } >"$1/flux.yaml"
  {
    crds "$kueue" github.com/kubeflow/mpi-operator manifests/base/kubeflow.org_mpijobs.yaml
    crds "$kueue" github.com/kubeflow/trainer/v2 'manifests/base/crds/trainer.*'
    crds "$kueue" github.com/kubeflow/training-operator 'manifests/base/crds/kubeflow.org_[jptx]*'
    crds "$kueue" github.com/kubeflow/spark-operator/v2 'config/crd/bases/*_sparkapplications.yaml'
    crds "$kueue" github.com/project-codeflare/appwrapper 'config/crd/bases/*'
  } >"$1/other-kinds.yaml"
  cp -R "$(module_folder "$kueue" sigs.k8s.io/kueue)/charts/kueue" "$1/kueue-chart"
  # Where each release declares the reasons of a Workload's conditions.
  for pin in "$root"/tools/kueue/*; do
    cp "$(module_folder "kueue/${pin##*/}" sigs.k8s.io/kueue)/apis/kueue/v1beta2/workload_types.go" "$1/workload_types-${pin##*/}.go"
  done
  chmod -R u+w "$1"
}

# Usage: unpack_debian FOLDER ARGUMENT...    Unpacks what apt-get fetches into FOLDER/root, which needs no root.
unpack_debian() {
  local folder=$1 package
  local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o "Dir::Cache::Archives=$folder"
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
  mkdir -p "$folder/lists/partial" "$folder/partial"
  "${apt[@]}" update
  (cd "$folder" && "${apt[@]}" "${@:2}" >&2)
  for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder/root" && rm "$package"; done
}

# Usage: link_installed FOLDER PROGRAM...    Fails if they have to be fetched from Debian, and exits if they cannot be.
link_installed() {
  local programs
  mkdir -p "$1/bin"
  mapfile -t programs < <(command -v "${@:2}")
  if ((${#programs[@]} == $# - 1)); then
    ln -s "${programs[@]}" "$1/bin"
  elif command -v apt-get >/dev/null; then
    return 1
  else
    echo "setup.sh: the tests need $2 and $3; put both on PATH" >&2
    exit 1
  fi
}

# conda-forge's build has no promtool. Later releases of Debian have it as a package of its own.
fetch_prometheus() {
  link_installed "$1" prometheus promtool && return
  unpack_debian "$1" download '?or(?exact-name(prometheus),?exact-name(promtool))'
  ln -s ../root/usr/bin/prometheus ../root/usr/bin/promtool "$1/bin"
}

# Only the libraries that this machine lacks come with it.
fetch_chromium() {
  local root=$1/root program
  link_installed "$1" chromium chromedriver && return
  unpack_debian "$1" install --yes --download-only --reinstall --no-install-recommends chromium chromium-common chromium-driver fonts-inter-variable fonts-dejavu-core
  echo "<fontconfig><dir>$root/usr/share/fonts</dir><cachedir>$1/fonts</cachedir></fontconfig>" >"$1/fonts.conf"
  local libraries=("$root"/{,usr/}lib/*-linux-gnu{,/pulseaudio} "$root/usr/lib/chromium")
  for program in lib/chromium/chromium bin/chromedriver; do
    printf '#!/bin/sh\nFONTCONFIG_FILE="%s" LD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
      "$1/fonts.conf" "$(IFS=: && echo "${libraries[*]}")" "$root/usr/$program" >"$1/bin/${program##*/}"
  done
  chmod +x "$1"/bin/*
}

# Usage: npm_package FOLDER NAME@VERSION
npm_package() {
  if ! command -v npm >/dev/null; then
    packages node nodejs=22
    PATH=$links/node/bin:$PATH
  fi
  mkdir -p "$1"
  (cd "$1" && tar -xzf "$(npm pack --silent "$2")" --strip-components=1)
}

# Usage: earlier_release FOLDER COMMIT
earlier_release() {
  CARGO_BUILD_BUILD_DIR=${CARGO_TARGET_DIR:-$root/target} \
    cargo install --quiet --locked --debug --target-dir "$1/target" --git "file://$root" --rev "$2" --root "$1" workload-queueing
  rm -rf "$1/target"
  git -C "$root" archive "$2" charts | tar -x -C "$1"
}

kubernetes() { packages "$1" etcd=3.4.16 "kubernetes-server=$2" "kubernetes-client=$2"; }
browser() { provide chromium debian fetch_chromium; }
helm() { packages helm kubernetes-helm=4.2.0; }

for group in "$@"; do
  case $group in
  sandbox)
    kubernetes kubernetes 1.34.3
    helm
    provide kueue-releases "$(checksum "$root"/tools/kueue/*/go.* "$root/scripts/render-kueue.sh")" render_releases
    kueue "$default_kueue"
    ;;
  test)
    packages helm3 kubernetes-helm=3.19.0
    packages lua lua=5.1
    provide prometheus debian fetch_prometheus
    browser
    provide axe-core 4.11.0 npm_package axe-core@4.11.0
    provide manifests "$(checksum "$root"/tools/*/*/go.* "$0")" neighbour_manifests
    ;;
  browser) browser ;;
  wide)
    kubernetes kubernetes-oldest 1.30.3
    kubernetes kubernetes-too-old 1.29.4
    packages buildah buildah=1.43 netavark=1.17
    provide wq-0.1.0 3e5129e earlier_release 3e5129e
    for pin in "$root"/tools/kueue/*; do kueue "${pin##*/}"; done
    for pin in "$root"/tools/neighbours/*; do neighbour "${pin##*/}"; done
    ;;
  v*) kueue "$group" ;;
  lint)
    helm
    packages lint shellcheck=0.11.0 mypy=1.19 py-rattler=0.26 actionlint=1.7 cargo-deny=0.19 typescript=5.9 biome=2.4
    ;;
  *)
    echo "setup.sh: unknown group '$group'; use sandbox, test, browser, wide, lint or a folder of tools/kueue" >&2
    exit 2
    ;;
  esac
done
