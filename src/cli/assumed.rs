//! How the operator is taken to be installed, where there is none to ask.

use super::input;
use crate::kueue::{InstallOptions, Mode, Version};
use crate::state::Installation;

#[derive(clap::Args)]
#[command(next_help_heading = "The chart's values, where there is no operator to ask")]
pub struct Assumed {
    /// clusterName
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// An entry of excludedNamespaces
    #[arg(long = "excluded-namespace", value_name = "NAME", value_parser = input::dns_label)]
    excluded_namespaces: Vec<String>,
    /// autoscalerNamespace
    #[arg(long, value_name = "NAME", value_parser = input::dns_label)]
    autoscaler_namespace: Option<String>,
    /// kueue.mode
    #[arg(long, value_enum, default_value_t)]
    kueue_mode: Mode,
    /// kueue.namespace
    #[arg(long, value_name = "NAME", value_parser = input::dns_label, default_value_t = InstallOptions::default().namespace)]
    kueue_namespace: String,
    /// A release that kueue.releases adds
    #[arg(long = "kueue-release", value_name = "VERSION")]
    kueue_releases: Vec<Version>,
}

impl Assumed {
    pub fn into_installation(self, namespace: Option<String>) -> Installation {
        let installation = Installation {
            cluster_name: self.cluster_name,
            namespace,
            excluded_namespaces: self.excluded_namespaces.into_iter().collect(),
            autoscaler_namespace: self.autoscaler_namespace,
            kueue: InstallOptions {
                mode: self.kueue_mode,
                namespace: self.kueue_namespace,
                ..InstallOptions::default()
            },
            ..Installation::default()
        };
        self.kueue_releases.into_iter().fold(installation, Installation::with_release)
    }
}
