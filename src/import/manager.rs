//! Kueue's Deployment as fields of the add-on, and what of it belongs in the chart's values.

use serde_json::{Value, json};

use super::notes::Notes;
use crate::api::spec::Availability;
use crate::base::json::{self, ValueExt};
use crate::base::text;
use crate::kueue::{self, InstallOptions};
use crate::object::Kind;
use crate::plan::Inputs;

const UPSTREAM_IMAGE: &str = "registry.k8s.io/kueue/kueue:";
const USUAL_FLAGS: [&str; 3] = ["--config=", "--zap-log-level=2", "--feature-gates"];
const USUAL_VOLUMES: [&str; 3] = ["cert", "manager-config", "visibility"];

/// Each field's path below `spec`, with its value or null.
pub fn fields(inputs: Inputs<'_>, notes: &mut Notes) -> Vec<(String, Value)> {
    let Some((live, manager)) = inputs.facts.manager() else { return Vec::new() };
    let pod = json::take(&mut live.stored.body(), "spec.template.spec");
    if !live.stored.is_ours() {
        note_chart_values(&pod, inputs, notes);
        for addition in additions(&pod) {
            notes.push(format!("Kueue's pods lose {addition}, which the add-on has no field for"));
        }
    }
    if manager.replicas > 2 {
        notes.push(format!("Kueue goes from {} replicas to 2, the most that the add-on runs", manager.replicas));
    }
    let stated = &pod["containers"][0]["resources"];
    let resources: Value = ["requests", "limits"]
        .into_iter()
        .map(|list| (list, json!({"cpu": stated[list]["cpu"], "memory": stated[list]["memory"]})))
        .collect();
    let usual = json!({"requests": {"cpu": "500m", "memory": "512Mi"}, "limits": {"cpu": "2", "memory": "512Mi"}});
    let availability = if manager.replicas > 1 { Availability::High } else { Availability::Standard };
    let fields = [
        ("version", json!(manager.version)),
        ("configuration.availability", json!(availability)),
        ("configuration.resources", if resources == usual { Value::Null } else { json::without_nulls(&resources) }),
    ];
    fields.map(|(path, value)| (path.to_owned(), value)).into()
}

fn note_chart_values(pod: &Value, inputs: Inputs<'_>, notes: &mut Notes) {
    let InstallOptions {
        image,
        image_pull_secrets,
        node_selector,
        tolerations,
        priority_class_name,
        has_host_network,
        has_visibility,
        ..
    } = &inputs.installation.kueue;
    let own_image =
        Some(pod["containers"][0]["image"].text()).filter(|own| image.is_none() && !own.starts_with(UPSTREAM_IMAGE));
    let secrets: Value = pod["imagePullSecrets"].items().map(|secret| secret["name"].clone()).collect();
    let serves_visibility = inputs.facts.of_kind(Kind::ApiService).any(|live| kueue::is_of_visibility(&live.key));
    let values = [
        (
            "image",
            json!(own_image.map(|own| own.rsplit_once(":v").map_or(own, |(repository, _)| repository))),
            Value::Null,
        ),
        ("imagePullSecrets", secrets, json!(image_pull_secrets)),
        ("nodeSelector", pod["nodeSelector"].clone(), json!(node_selector)),
        ("tolerations", pod["tolerations"].clone(), json!(tolerations)),
        ("priorityClassName", pod["priorityClassName"].clone(), json!(priority_class_name)),
        ("hostNetwork", pod["hostNetwork"].clone(), json!(has_host_network)),
        ("visibility", json!(serves_visibility), json!(has_visibility)),
    ];
    let unset = [Value::Null, json!(false), json!([]), json!({})];
    for (name, own, _) in values.iter().filter(|(_, own, charts)| !unset.contains(own) && own != charts) {
        notes.push(format!(
            "to keep what Kueue has now, first set the chart's kueue.{name} to {}",
            text::plain(&own.to_string(), 1000)
        ));
    }
}

/// What the pod has beyond Kueue's own manifests.
fn additions(pod: &Value) -> Vec<String> {
    fn names(list: &Value) -> impl Iterator<Item = &str> {
        list.items().map(|item| item["name"].text())
    }
    let mut additions = Vec::new();
    let mut add = |what: &str, name: &str| additions.push(format!("the {what} {}", text::name(name)));
    let container = &pod["containers"][0];
    for flag in container["args"].items().map(ValueExt::text) {
        if flag.starts_with('-') && !USUAL_FLAGS.iter().any(|usual| flag.starts_with(usual)) {
            add("flag", flag);
        }
    }
    for name in names(&container["env"]) {
        add("variable", name);
    }
    for name in names(&pod["containers"]).skip(1).chain(names(&pod["initContainers"])) {
        add("container", name);
    }
    for name in names(&pod["volumes"]).filter(|name| !USUAL_VOLUMES.contains(name)) {
        add("volume", name);
    }
    for field in ["affinity", "topologySpreadConstraints"] {
        if !pod[field].is_null() {
            additions.push(format!("their {field}"));
        }
    }
    additions
}
