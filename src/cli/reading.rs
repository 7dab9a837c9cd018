//! A cluster as it was read once, live or from files, and how its operator is installed.

use std::io::{self, Write};
use std::path::PathBuf;

use super::cluster_files;
use super::connection::Connection;
use super::error::Error;
use crate::base::text;
use crate::cluster::files::Files;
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
    /// Reads `sources` with the settings of the cluster's operator, or with `assumed` if it has none.
    pub async fn live(
        connection: &Connection,
        assumed: Installation,
        sources: impl FnOnce(&Installation) -> Vec<Source>,
    ) -> Result<Self, Error> {
        let client = connection.client().await?;
        let (mut found, may_look) = match cluster::find_installation(&client, connection.namespace.as_deref()).await {
            Err(error) if error.code() == Some(403) => (Vec::new(), false),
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
        let (snapshot, forbidden) = cluster::list(&client, &sources(&installation)).await?;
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

    /// The cluster that the files stand for, as before a first install.
    pub fn of_files(paths: &[PathBuf], installation: Installation) -> Result<Self, Error> {
        let mut files = Files::new(Source::for_planning(&installation));
        files.kueue = installation.kueue.clone();
        for warning in cluster_files::read(paths, &mut files)? {
            writeln!(io::stderr(), "warning: {warning}")?;
        }
        let snapshot = if paths.is_empty() { Snapshot::default() } else { files.into_snapshot() };
        Ok(Self { snapshot, installation, knows_state: true, forbidden: Vec::new() })
    }
}
