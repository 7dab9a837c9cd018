//! A cluster as it was read once, live or from files, and how its operator is installed.

use super::asking::Inquiry;
use super::error::Error;
use crate::base::text;
use crate::cluster::{self, Snapshot, Source};
use crate::state::Installation;

pub struct Reading {
    pub snapshot: Snapshot,
    pub installation: Installation,
    /// Whether the operator's settings and state were there to be read.
    pub knows_state: bool,
    /// What the user may not read.
    pub forbidden: Vec<Source>,
}

impl Reading {
    /// Files hide nothing, and stand for a cluster that has no state yet.
    pub fn offline(snapshot: Snapshot, installation: Installation) -> Self {
        Self { snapshot, installation, knows_state: true, forbidden: Vec::new() }
    }

    /// All that it takes to judge an add-on.
    pub async fn for_planning(inquiry: &Inquiry, assumed: Installation) -> Result<Self, Error> {
        Self::live(inquiry, assumed, |installation| {
            [Source::for_planning(installation), vec![Source::addon()]].concat()
        })
        .await
    }

    /// Reads `sources` with the settings of the cluster's operator, or with `assumed` if it has none.
    pub async fn live(
        inquiry: &Inquiry,
        assumed: Installation,
        sources: impl FnOnce(&Installation) -> Vec<Source>,
    ) -> Result<Self, Error> {
        let client = &inquiry.client;
        let (mut found, may_look) = match cluster::find_installation(client, inquiry.named_namespace()).await {
            Err(error) if error.is_forbidden() => (Vec::new(), false),
            found => (found?, true),
        };
        if found.len() > 1 {
            let namespaces = text::list(found.iter().filter_map(|installation| installation.namespace.as_ref()));
            return Err(Error::Cluster(format!(
                "there seems to be an operator in each of {namespaces}; name the right one with -n"
            )));
        }
        let is_found = !found.is_empty();
        let installation = found.pop().unwrap_or(assumed);
        let (snapshot, forbidden) = cluster::list(client, &sources(&installation)).await?;
        if let Some(source) = forbidden.iter().find(|source| source.is("Node")) {
            return Err(Error::Cluster(format!(
                "you may not list {source}; ask for the ClusterRole workload-queueing-reader, or work from files with --cluster"
            )));
        }
        // With no operator in sight and no add-on, there is no state to know.
        let is_readable = !forbidden.iter().any(Source::is_state) && snapshot.state().is_ok();
        let knows_state = may_look && is_readable && (is_found || snapshot.addon.is_none());
        Ok(Self { snapshot, installation, knows_state, forbidden })
    }
}
