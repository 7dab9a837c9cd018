//! Reaching a cluster as kubectl does.

use std::path::PathBuf;
use std::time::Duration;

use kube::client::ClientBuilder;
use kube::client::retry::RetryPolicy;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use tower::buffer::BufferLayer;
use tower::retry::RetryLayer;

use super::error::Error;
use crate::inquiry::Inquiry;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// For status, list, why, hold, release and console, the work's namespace [default: the context's]. For usage and history, your own, unless you may see all. For import --cluster, that of LocalQueues which name none. Otherwise the operator's
    #[arg(short, long, global = true, value_name = "NAME", value_parser = super::input::dns_label)]
    pub namespace: Option<String>,
}

impl Connection {
    pub async fn inquiry(&self) -> Result<Inquiry, Error> {
        Ok(Inquiry::new(self.client().await?, self.namespace.clone()))
    }

    pub async fn client(&self) -> Result<Client, Error> {
        self.config().await.and_then(client).map_err(Error::Connect)
    }

    /// With the context that is current now, so that a later `kubectl config use-context` does not move it to another cluster.
    pub fn pinned(self) -> (Self, Option<String>) {
        let file = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from);
        let context = self.context.or_else(|| file.ok()?.current_context);
        (Self { context: context.clone(), ..self }, context)
    }

    /// A kubeconfig that was asked for never falls back to the cluster that this runs in.
    async fn config(&self) -> Result<Config, Box<dyn std::error::Error>> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if self.context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|path| !path.is_empty()) => {
                Config::from_kubeconfig(&options).await?
            }
            None => Config::infer().await?,
        })
    }
}

fn client(mut config: Config) -> Result<Client, Box<dyn std::error::Error>> {
    config.connect_timeout = Some(Duration::from_secs(10));
    // Just over the five minutes after which the API server ends a watch.
    config.read_timeout = Some(Duration::from_secs(310));
    // kube's own policy for a busy server goes on for minutes, past every deadline, and so hides the cause.
    config.default_retry = false;
    let briefly = RetryPolicy::new(Duration::from_millis(100), Duration::from_secs(1), 4, false)?;
    let builder = ClientBuilder::try_from(config)?.with_layer(&BufferLayer::new(1024));
    Ok(builder.with_layer(&RetryLayer::new(briefly)).build())
}
