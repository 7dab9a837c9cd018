//! Finds the operator in a cluster, for the CLI.

use std::collections::BTreeMap;

use kube::Client;

use super::list::list_strictly;
use super::request::CallError;
use super::source::Source;
use crate::state::Installation;

/// As the add-on's CRD gives it, which outlives the operator.
pub async fn find_operator_namespace(client: &Client) -> Result<Option<String>, CallError> {
    Ok(list_strictly(client, &[Source::own_crd()]).await?.operator_namespace)
}

/// What the operator has published about itself. Anyone can make such a ConfigMap, so the add-on's CRD says which is
/// the one. An operator that does not say so yet is looked for in `guess`, and then everywhere.
pub async fn find_installation(client: &Client, guess: Option<&str>) -> Result<Vec<Installation>, CallError> {
    let crd = list_strictly(client, &[Source::own_crd()]).await?;
    let places = match &crd.operator_namespace {
        Some(namespace) => vec![Some(namespace.as_str())],
        None if crd.facts.crds.iter().all(BTreeMap::is_empty) => Vec::new(),
        None => guess.map(Some).into_iter().chain([None]).collect(),
    };
    for place in places {
        let source = match place {
            Some(namespace) => Source::installation_record().within(namespace),
            None => Source::installation_record(),
        };
        let records = list_strictly(client, &[source]).await?.installation_records;
        let found: Vec<_> = records.iter().filter_map(|record| record.installation()).collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}
