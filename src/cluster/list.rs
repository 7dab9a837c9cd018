//! Reads a cluster once: for the CLI, and before the operator deletes anything.

use futures::future::{join_all, try_join_all};
use kube::Client;
use kube::api::{ApiResource, DynamicObject, ListParams, PartialObjectMeta};

use super::projection::{Arrival, News};
use super::query::Query;
use super::received::Received;
use super::request::{CallError, call};
use super::snapshot::Snapshot;
use super::source::{Role, Source};
use super::table::Rows;
use crate::base::text;
use crate::object::Kind;

/// A snapshot of what could be read, and the sources that the user may not read.
pub async fn list(client: &Client, sources: &[Source]) -> Result<(Snapshot, Vec<Source>), CallError> {
    let mut snapshot = Snapshot::default();
    snapshot.facts.kubernetes_minor = Some(kubernetes_minor(client).await?);
    let mut forbidden = Vec::new();
    let answers = join_all(sources.iter().map(|source| list_source(client, source))).await;
    for (source, answer) in sources.iter().zip(answers) {
        match answer {
            Ok(table) => add(source, table, &mut snapshot),
            Err(error) if error.is_forbidden() && !matches!(source.role, Role::Ceiling(_)) => {
                forbidden.push(source.clone());
            }
            Err(error) if source.role.is_required() => return Err(error),
            Err(error) => source.note_unread(&text::causes(&error), &mut snapshot),
        }
    }
    if forbidden.iter().any(|source| source.is("Node")) {
        snapshot.facts.fleet = None;
    }
    let is_installed = snapshot.facts.manager().is_some();
    if forbidden.iter().any(|source| is_needed_to_know_kueue(source, is_installed)) {
        snapshot.facts.knows_kueue = false;
    }
    Ok((snapshot, forbidden))
}

fn is_needed_to_know_kueue(source: &Source, is_installed: bool) -> bool {
    if source.role != Role::Essential {
        return source.role != Role::Hint;
    }
    let Some(kind) = Kind::named(&source.query.kind) else { return false };
    // The objects that Kueue is installed with matter only to whether it can be installed.
    kind.is_kueues() || !is_installed && kind > Kind::CustomResourceDefinition && !source.is_state()
}

/// Fails unless every source is read.
pub async fn list_strictly(client: &Client, sources: &[Source]) -> Result<Snapshot, CallError> {
    let mut snapshot = Snapshot::default();
    let tables = try_join_all(sources.iter().map(|source| list_source(client, source))).await?;
    for (source, table) in sources.iter().zip(tables) {
        add(source, table, &mut snapshot);
    }
    Ok(snapshot)
}

fn add(source: &Source, table: Option<Box<dyn Rows>>, snapshot: &mut Snapshot) {
    if table.is_none() {
        snapshot.facts.unserved.insert(source.to_string());
    }
    table.unwrap_or_else(source.new_table).add_to(&source.query, snapshot);
}

pub(super) async fn kubernetes_minor(client: &Client) -> Result<u32, CallError> {
    let version = call("reach the API server", client.apiserver_version()).await?;
    // Clouds write "30+". A version that cannot be read is not held against the cluster.
    Ok(version.minor.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(u32::MAX))
}

/// `None` if it is not served.
async fn list_source(
    client: &Client,
    Source { query, new_table, .. }: &Source,
) -> Result<Option<Box<dyn Rows>>, CallError> {
    let mut table = new_table();
    let Some(resource) = query.discover(client).await? else { return Ok(None) };
    let mut params =
        ListParams { field_selector: query.fields(), label_selector: query.labels.clone(), ..ListParams::default() }
            .limit(query.page_size());
    loop {
        let (objects, token) = match call(format!("list {query}"), page(client, query, &resource, &params)).await {
            // Its CRD has just gone.
            Err(error) if error.is_not_found() => return Ok(Some(table)),
            page => page?,
        };
        for object in &objects {
            table.put(query, object, false, &mut News::by(Arrival::Listed));
        }
        params.continue_token = token.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(Some(table));
        }
    }
}

async fn page(
    client: &Client,
    query: &Query,
    resource: &ApiResource,
    params: &ListParams,
) -> kube::Result<(Vec<DynamicObject>, Option<String>)> {
    if query.is_metadata_only {
        let page = query.api::<DynamicObject>(client, resource).list_metadata(params).await?;
        return Ok((page.items.into_iter().map(without_body).collect(), page.metadata.continue_));
    }
    let page = query.api::<Received>(client, resource).list(params).await?;
    Ok((page.items.into_iter().map(|Received(object)| object).collect(), page.metadata.continue_))
}

pub(super) fn without_body(object: PartialObjectMeta<DynamicObject>) -> DynamicObject {
    DynamicObject { types: None, metadata: object.metadata, data: serde_json::Value::Null }
}
