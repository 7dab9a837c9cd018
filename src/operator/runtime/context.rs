//! What all parts of a running copy share.

use std::net::SocketAddr;
use std::sync::Arc;

use kube::Client;

use super::health::Health;
use super::leader::{RecordedUntil, Tenure};
use super::metrics::Metrics;
use super::writer::Writer;
use crate::cluster::Store;
use crate::kueue::Catalog;
use crate::state::Installation;

pub struct Config {
    pub installation: Installation,
    pub catalog: Catalog,
    pub namespace: String,
    /// This copy's name in the lease and in Events.
    pub identity: String,
    pub health_address: SocketAddr,
    pub webhook_address: Option<SocketAddr>,
    pub is_webhook_strict: bool,
    /// What the record's single runs may take.
    pub history_bytes: usize,
    pub creates_addon: bool,
    /// The Helm release that may adopt the add-on that the operator creates.
    pub helm_release: Option<String>,
}

pub struct Context {
    pub config: Config,
    pub client: Client,
    pub store: Arc<Store>,
    pub tenure: Tenure,
    pub recorded_until: RecordedUntil,
    pub health: Health,
    pub metrics: Metrics,
}

impl Context {
    pub fn writer(&self) -> Writer<'_> {
        Writer { client: &self.client, store: &self.store, tenure: &self.tenure }
    }
}
