//! `wq run`: the operator. The chart sets these flags from its values.

use std::io::IsTerminal;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Toleration;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::connection::Connection;
use super::error::Error;
use super::input;
use crate::base::names;
use crate::kueue::{Catalog, InstallOptions, Mode};
use crate::operator::{self, Config};
use crate::state::Installation;

#[derive(clap::Args)]
pub struct Args {
    /// This cluster's name. An add-on that names another is refused
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// A namespace that is never queued or held up
    #[arg(long = "excluded-namespace", value_name = "NAME", value_parser = input::dns_label)]
    excluded_namespaces: Vec<String>,
    /// A namespace in which the cluster autoscaler's status is believed, besides the usual ones
    #[arg(long, value_name = "NAME", value_parser = input::dns_label)]
    autoscaler_namespace: Option<String>,
    /// On first install, create an empty add-on
    #[arg(long)]
    create_addon: bool,
    /// The Helm release that may later adopt that add-on
    #[arg(long, value_name = "NAME")]
    helm_release: Option<String>,
    /// This copy's name in the leader election [default: one made from the host and process]
    #[arg(long, env = "WQ_IDENTITY", value_name = "NAME")]
    identity: Option<String>,
    /// The address to listen on
    #[arg(long, env = "WQ_BIND_ADDRESS", value_name = "IP", default_value = "127.0.0.1")]
    bind_address: IpAddr,
    /// The port of /healthz, /readyz and /metrics
    #[arg(long, value_name = "PORT", default_value_t = 8081)]
    health_port: u16,
    /// Serve the validating webhook on this port
    #[arg(long, value_name = "PORT")]
    webhook_port: Option<u16>,
    /// Have the webhook also deny refusals that depend on the cluster
    #[arg(long)]
    webhook_strict: bool,
    /// How many MiB of ConfigMaps the record's single runs may take. The oldest go first, and their totals stay
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    history_size: u16,
    /// Which log lines to write: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    /// How to write them
    #[arg(long, value_enum, default_value_t = LogFormat::Text)]
    log_format: LogFormat,
    #[command(flatten)]
    kueue: KueueArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Kueue")]
struct KueueArgs {
    /// Who runs Kueue
    #[arg(long = "kueue-mode", value_enum, default_value_t)]
    mode: Mode,
    /// Kueue's namespace
    #[arg(long = "kueue-namespace", id = "kueue-namespace", value_name = "NAME", default_value_t = InstallOptions::default().namespace, value_parser = input::dns_label)]
    namespace: String,
    /// A folder of upstream manifests.yaml files, plain or gzipped
    #[arg(long = "kueue-releases", value_name = "FOLDER", default_value = "/usr/share/workload-queueing/kueue")]
    releases: Vec<PathBuf>,
    /// A mirror of Kueue's image. Without a tag or digest, the release's tag is added
    #[arg(long = "kueue-image", value_name = "IMAGE")]
    image: Option<String>,
    /// A pull Secret in Kueue's namespace
    #[arg(long = "kueue-image-pull-secret", value_name = "NAME")]
    image_pull_secrets: Vec<String>,
    /// A label of the nodes that Kueue may run on
    #[arg(long = "kueue-node-selector", value_name = "KEY=VALUE", value_parser = label)]
    node_selector: Vec<(String, String)>,
    /// A toleration of Kueue's pods
    #[arg(long = "kueue-toleration", value_name = "JSON", value_parser = toleration)]
    tolerations: Vec<Toleration>,
    /// The PriorityClass of Kueue's pods
    #[arg(long = "kueue-priority-class", value_name = "NAME")]
    priority_class_name: Option<String>,
    /// Run Kueue's pods on their node's network
    #[arg(long = "kueue-host-network")]
    host_network: bool,
    /// Turn on Kueue's visibility API. While Kueue is down, it stalls namespace deletion
    #[arg(long = "kueue-visibility")]
    visibility: bool,
    /// The ConfigMap with the Configuration of an existing Kueue
    #[arg(long = "kueue-config-map", value_name = "NAME", default_value_t = InstallOptions::default().config_map)]
    config_map: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn label(pair: &str) -> Result<(String, String), &'static str> {
    let label =
        pair.split_once('=').filter(|(key, value)| names::is_qualified_name(key) && names::is_label_value(value));
    label.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write a label as key=value")
}

fn toleration(json: &str) -> serde_json::Result<Toleration> {
    serde_json::from_str(json)
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    start_logging(args.log_level, args.log_format);
    let KueueArgs {
        mode,
        namespace,
        releases,
        image,
        image_pull_secrets,
        node_selector,
        tolerations,
        priority_class_name,
        host_network,
        visibility,
        config_map,
    } = args.kueue;
    let node_selector = node_selector.into_iter().collect();
    let kueue = InstallOptions {
        mode,
        namespace,
        image,
        image_pull_secrets,
        node_selector,
        tolerations,
        priority_class_name,
        has_host_network: host_network,
        has_visibility: visibility,
        config_map,
    };
    let catalog = if mode == Mode::Install { Catalog::load(&releases, &kueue)? } else { Catalog::default() };

    let client = connection.client().await?;
    let namespace = connection.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
    let installation = Installation {
        cluster_name: args.cluster_name.filter(|name| !name.is_empty()),
        namespace: Some(namespace.clone()),
        excluded_namespaces: args.excluded_namespaces.into_iter().collect(),
        autoscaler_namespace: args.autoscaler_namespace,
        kueue,
        releases: catalog.summaries(),
    };
    let config = Config {
        installation,
        catalog,
        namespace,
        identity: args.identity.unwrap_or_else(default_identity),
        health_address: SocketAddr::new(args.bind_address, args.health_port),
        webhook_address: args.webhook_port.map(|port| SocketAddr::new(args.bind_address, port)),
        is_webhook_strict: args.webhook_strict,
        history_bytes: usize::from(args.history_size) << 20,
        creates_addon: args.create_addon,
        helm_release: args.helm_release,
    };
    Ok(Box::pin(operator::run(client, config)).await?)
}

fn default_identity() -> String {
    let started = Timestamp::now().subsec_nanosecond();
    format!("{}-{}-{started:x}", std::env::var("HOSTNAME").unwrap_or_else(|_| "wq".to_owned()), std::process::id())
}

fn start_logging(level: Level, format: LogFormat) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match format {
        LogFormat::Text => {
            lines.with_ansi(std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()).boxed()
        }
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // The libraries stay quiet: the operator reports their failures itself, with the context.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)).init();
}
