FROM --platform=$BUILDPLATFORM registry.k8s.io/kubectl:v1.34.3 AS kubectl

# The last stage takes two inputs, kueue and binaries. `--build-context NAME=FOLDER` gives one ready-made.
FROM --platform=$BUILDPLATFORM golang:1.26 AS kueue
COPY --from=kubectl /bin/kubectl /usr/local/bin/
WORKDIR /src
COPY scripts/render-kueue.sh scripts/
COPY tools/kueue tools/kueue
RUN scripts/render-kueue.sh /releases

FROM rust:1.95 AS binaries
ARG TARGETARCH
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY tests tests
COPY benches benches
RUN cargo rustc --locked --release --bin wq -- -C target-feature=+crt-static && \
    install -D target/release/wq "/linux-$TARGETARCH/wq"

FROM scratch
ARG TARGETARCH
COPY --from=binaries /linux-$TARGETARCH/wq /wq
COPY --from=kueue /releases /usr/share/workload-queueing/kueue
COPY LICENSE /
USER 65532:65532
ENTRYPOINT ["/wq"]
