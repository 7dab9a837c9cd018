# Each target installs what it needs. Tools are cached outside the checkout; see CONTRIBUTING.md.
unexport KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT KUBERNETES_SERVICE_PORT_HTTPS
export KUBECONFIG := /dev/null

BIN := $(or $(CARGO_TARGET_DIR),target)/debug
ASSETS := src/console/assets
CHART := charts/workload-queueing
CRD := k8sclusteraddons.platform.astropulse.io.yaml
# Each test runs a control plane of its own, which keeps about one core busy.
THREADS ?= $(shell n=$$(nproc); echo $$((n < 7 ? n + 1 : 8)))
# Go and Rust each leave a core idle for minutes, so they compile side by side. The shell would have the first ignore Ctrl-C.
beside_setup = env --default-signal=INT scripts/setup.sh $(1) & $(2); built=$$?; wait $$! && exit $$built

.PHONY: demo console screenshots test test-upgrade test-wide bench fuzz up down lint crd binaries

demo: binaries
	@$(BIN)/sandbox run scripts/demo.sh

console: binaries
	@$(BIN)/sandbox console

screenshots: binaries
	@scripts/setup.sh browser
	$(BIN)/sandbox screenshots $(BIN)/screenshots
	cp $(BIN)/screenshots/overview.png docs/console.png

test:
	@$(call beside_setup,sandbox test,cargo test --locked --workspace --no-run)
	cargo test --locked --workspace -- --test-threads=$(THREADS) --skip wide:: $(ONLY)

test-upgrade:
	@scripts/setup.sh sandbox v0.17.0
	cargo test --locked --workspace -- wide::upgrade::

test-wide:
	@scripts/setup.sh sandbox test wide
	scripts/install-both-ways.sh $(BIN)/installed
	cargo rustc --locked --bin wq -- -C target-feature=+crt-static
	install -D $(BIN)/wq $(BIN)/static/wq
	cargo test --locked --workspace -- --test-threads=$(THREADS) wide::$(ONLY)

bench:
	@scripts/setup.sh sandbox browser
	cargo bench --locked --bench bench -- $(ONLY)

fuzz:
	scripts/fuzz.sh $(or $(FOR),60) $(ONLY)

up: binaries
	@$(BIN)/sandbox up

down:
	@if [ -d .sandbox ]; then cargo build --locked --workspace --quiet && $(BIN)/sandbox down; fi

lint:
	@scripts/setup.sh lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	.tools/lint/bin/mypy --strict --cache-dir=/dev/null scripts
	.tools/lint/bin/node .tools/lint/lib/node_modules/typescript/bin/tsc --noEmit --allowJs --checkJs --strict --target es2023 $(ASSETS)/console.js
	@# The stylesheet is in the order of its components, and not of specificity.
	.tools/lint/bin/biome lint --error-on-warnings --skip=style/noDescendingSpecificity $(ASSETS)
	.tools/lint/bin/shellcheck .ci/run scripts/*.sh
	.tools/lint/bin/actionlint -shellcheck=.tools/lint/bin/shellcheck .github/workflows/*.yaml
	.tools/lint/bin/cargo-deny --locked check licenses bans sources
	.tools/helm/bin/helm lint --strict --kube-version 1.30.0 $(CHART)
	.tools/helm/bin/helm lint --strict --kube-version 1.30.0 $(CHART) --set kueue.mode=existing,addon.spec.clusterName=lint \
	  --set monitoring.serviceMonitor=true,monitoring.rules=true,monitoring.dashboard=true

crd:
	cargo build --locked --workspace
	$(BIN)/wq crd >crds/$(CRD)
	cp crds/$(CRD) $(CHART)/crds/$(CRD)

binaries:
	@$(call beside_setup,sandbox,cargo build --locked --workspace)
