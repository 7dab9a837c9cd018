FROM registry.k8s.io/kubectl:v1.34.3 AS kubectl

FROM golang:1.26 AS kueue
COPY --from=kubectl /bin/kubectl /usr/local/bin/
WORKDIR /src
COPY scripts/render-kueue.sh scripts/
COPY tools/kueue tools/kueue
# Never take a release off this list: a cluster that runs it needs it to be repaired.
RUN mkdir /releases && for version in v0.17.0; do \
      scripts/render-kueue.sh "$version" >"/releases/$version.yaml" || exit 1; \
    done

FROM rust:1.95 AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY tests tests
COPY benches benches
RUN cargo rustc --locked --release --bin wq -- -C target-feature=+crt-static

FROM scratch
COPY --from=build /src/target/release/wq /wq
COPY --from=kueue /releases /usr/share/workload-queueing/kueue
COPY LICENSE /
USER 65532:65532
ENTRYPOINT ["/wq"]
