//! The operator's own upkeep: its CRD, what it publishes about itself, and the first add-on.

use kube::ResourceExt;
use kube::api::{DynamicObject, PostParams};
use serde_json::json;
use tracing::info;

use crate::api::{self, crd};
use crate::base::json::ValueExt;
use crate::cluster::lookup::addon_resource;
use crate::cluster::{CallError, Received, Snapshot, own};
use crate::object::{self, Key, Kind};
use crate::operator::runtime::Context;
use crate::state::installation;

/// Helm installs a chart's CRDs and never upgrades them. Ours also tells `wq` where the operator is.
pub async fn update_crd(context: &Context) -> Result<(), CallError> {
    let namespace = &context.config.namespace;
    let mut wanted = crd::definition();
    wanted.merge(json!({"metadata": {"annotations": {installation::NAMESPACE_ANNOTATION: namespace}}}));
    let key = Key::cluster(Kind::CustomResourceDefinition, api::CRD);
    let is_current = context.writer().read(&key).await?.is_some_and(|live| {
        live.annotations().get(installation::NAMESPACE_ANNOTATION) == Some(namespace)
            && object::covers(&live.data["spec"], &wanted["spec"])
            && object::covers(&wanted["spec"]["versions"], &live.data["spec"]["versions"])
    });
    if is_current { Ok(()) } else { context.writer().apply_body(&key, wanted).await }
}

/// Publishes the installation, and creates the add-on if this is the first install.
pub async fn publish(context: &Context, snapshot: &Snapshot) -> Result<(), CallError> {
    let config = &context.config;
    let published = snapshot.installation_records.first();
    let was_recorded = published.is_some_and(|published| published.has_created_addon);
    let has_queues = snapshot.facts.of_kind(Kind::ClusterQueue).any(|live| live.stored.is_ours());
    if config.creates_addon && !was_recorded && snapshot.addon.is_none() && !has_queues {
        create_addon(context).await?;
    }

    let has_created = was_recorded || config.creates_addon;
    let described = json!(config.installation).to_string();
    if published.is_some_and(|published| published.installation == described && was_recorded == has_created) {
        return Ok(());
    }
    let key = Key::namespaced(Kind::ConfigMap, &config.namespace, installation::CONFIG_MAP);
    let data = json!({installation::FILE: described, own::ADDON_CREATED: has_created.to_string()});
    context.writer().apply_body(&key, json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data})).await
}

async fn create_addon(context: &Context) -> Result<(), CallError> {
    let mut addon = DynamicObject::new(api::NAME, &addon_resource()).data(json!({}));
    // With these, a later `helm upgrade` that sets `addon.spec` may adopt it.
    if let Some(release) = &context.config.helm_release {
        addon.metadata.labels = Some([(api::MANAGED_BY.to_owned(), "Helm".to_owned())].into());
        let marks =
            [("meta.helm.sh/release-name", release), ("meta.helm.sh/release-namespace", &context.config.namespace)];
        addon.metadata.annotations = Some(marks.map(|(key, value)| (key.to_owned(), value.clone())).into());
    }
    let params = PostParams { field_manager: Some(api::NAME.to_owned()), ..PostParams::default() };
    let writer = context.writer();
    let addons = writer.api(&addon_resource(), "");
    match writer.send("create the add-on", addons.create(&params, &Received(addon))).await {
        Ok(_) => info!("created an empty add-on"),
        Err(error) if error.is_conflict() => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
