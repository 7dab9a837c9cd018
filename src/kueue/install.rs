//! A release, the chart's values and the add-on's settings, made into the objects to apply.

use std::sync::Arc;

use serde_json::{Value, json};

use super::options::InstallOptions;
use super::release::{Catalog, Release};
use super::setup::Setup;
use super::{MANAGER, configuration, webhooks};
use crate::base::json::{self, ValueExt};
use crate::base::{labels, yaml};
use crate::object::{Key, Kind, Manifest};

/// On the manager's pods. It lets a plan tell whether Kueue restarts without having the release.
pub const SETUP_DIGEST: &str = "platform.astropulse.io/setup";
/// On the manager: the keys that we set in its Configuration. RBAC grants ConfigMaps by name or all
/// together, and that one's name changes, so this is how users get to read them.
pub const SETUP_KEYS: &str = "platform.astropulse.io/configuration";

impl Catalog {
    /// Every object of the installation, in order; `None` if the release is not in the catalog.
    /// `operator` is the user name that the operator's own requests carry.
    pub fn render(&self, setup: &Setup, options: &InstallOptions, operator: &str) -> Option<Vec<Arc<Manifest>>> {
        let release = self.releases.get(&setup.version)?;
        let config_map = config_map(release, setup);
        let mut rendered = vec![manager(release, setup, options, &config_map.key.name), config_map];
        rendered.extend(
            release
                .webhooks
                .iter()
                .map(|(key, body)| Manifest::new(key.clone(), webhooks::narrow(body, setup, operator))),
        );
        if setup.is_highly_available {
            rendered.push(disruption_budget(release));
        }
        let mut manifests = release.constant.clone();
        manifests.extend(rendered.into_iter().map(Arc::new));
        manifests.sort_by(|a, b| a.key.cmp(&b.key));
        Some(manifests)
    }
}

/// Named after its content. Kueue reads it only at start, so a new name rolls the pods, and an old
/// pod that restarts meanwhile still finds the Configuration that it ran with.
fn config_map(release: &Release, setup: &Setup) -> Manifest {
    let (key, shipped) = &release.configuration;
    let mut merged = shipped.clone();
    merged.merge(json!({"waitForPodsReady": null}));
    merged.merge(setup.configuration.keys(setup.version));
    let file = yaml::to_string(&merged);
    let name = format!("{}-{}", key.name, json::digest(&file));
    Manifest::new(Key { name, ..key.clone() }, json!({"data": {configuration::FILE: file}}))
}

impl Setup {
    /// As much of the manager's Deployment as a plan reads. It needs no release.
    pub fn manager_outline(&self) -> Manifest {
        let mut body = record_of(self);
        body.merge(json!({"spec": {"template": {"spec": {"containers": [{"resources": self.resources}]}}}}));
        Manifest::new(Key::namespaced(Kind::Deployment, &self.configuration.namespace, MANAGER), body)
    }
}

/// The fields of the Deployment that tell which setup it runs.
fn record_of(setup: &Setup) -> Value {
    json!({
        "metadata": {
            "labels": {"app.kubernetes.io/version": setup.version},
            "annotations": {SETUP_KEYS: setup.configuration.keys(setup.version).to_string()},
        },
        "spec": {"replicas": setup.replicas(), "template": {"metadata": {"annotations": {SETUP_DIGEST: setup.digest()}}}},
    })
}

fn manager(release: &Release, setup: &Setup, options: &InstallOptions, config_map: &str) -> Manifest {
    let (key, mut body) = release.manager.clone();
    let pull_secrets: Vec<_> = options.image_pull_secrets.iter().map(|name| json!({"name": name})).collect();
    body.merge(record_of(setup));
    body.merge(json!({
        "spec": {
            // The old pods serve until the new ones are ready.
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "100%"}},
            "template": {
                "spec": {
                    "imagePullSecrets": (!pull_secrets.is_empty()).then_some(pull_secrets),
                    "nodeSelector": (!options.node_selector.is_empty()).then_some(&options.node_selector),
                    "tolerations": (!options.tolerations.is_empty()).then_some(&options.tolerations),
                    "priorityClassName": options.priority_class_name,
                    // Set for one copy too, so that adding a second does not restart the first.
                    "topologySpreadConstraints": [{
                        "topologyKey": labels::HOSTNAME,
                        "maxSkew": 1,
                        "whenUnsatisfiable": "ScheduleAnyway",
                        "labelSelector": body["spec"]["selector"],
                        "matchLabelKeys": ["pod-template-hash"],
                    }],
                },
            },
        },
    }));
    let pod = &mut body["spec"]["template"]["spec"];
    if options.has_host_network {
        pod.merge(json!({"hostNetwork": true, "dnsPolicy": "ClusterFirstWithHostNet"}));
    }
    for volume in
        pod["volumes"].items_mut().filter(|volume| volume["configMap"]["name"] == release.configuration.0.name)
    {
        volume.merge(json!({"configMap": {"name": config_map}}));
    }
    if let Some(container) = pod["containers"].items_mut().next() {
        // Upstream's `Always` would keep Kueue from restarting while its registry is down.
        container.merge(json!({"imagePullPolicy": "IfNotPresent"}));
        // The log fallback puts the reason for a crash where status can quote it.
        container.merge(json!({"resources": setup.resources, "terminationMessagePolicy": "FallbackToLogsOnError"}));
        if let Some(image) = &options.image {
            let is_pinned = options.pinned_image().is_some();
            container
                .merge(json!({"image": if is_pinned { image.clone() } else { format!("{image}:{}", setup.version) }}));
        }
    }
    Manifest::new(key, body)
}

fn disruption_budget(release: &Release) -> Manifest {
    let (key, manager) = &release.manager;
    let spec: Value = json!({"selector": manager["spec"]["selector"], "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"});
    Manifest::new(Key::namespaced(Kind::PodDisruptionBudget, &key.namespace, MANAGER), json!({"spec": spec}))
}
