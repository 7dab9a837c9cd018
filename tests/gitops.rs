//! The GitOps examples. Argo CD's health check runs in Lua 5.1, as there, on statuses that the operator wrote.

use crate::support::*;

fn as_lua(value: &Value) -> String {
    let bytes = |text: &str| text.bytes().map(|byte| format!("\\{byte:03}")).collect::<Vec<_>>().concat();
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(text) => format!("\"{}\"", bytes(text)),
        Value::Array(items) => format!("{{{}}}", items.iter().map(as_lua).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => format!(
            "{{{}}}",
            fields
                .iter()
                .map(|(key, value)| format!("[\"{}\"]={}", bytes(key), as_lua(value)))
                .collect::<Vec<_>>()
                .join(",")
        ),
        other => other.to_string(),
    }
}

#[test]
fn argo_cds_health_check_follows_the_status() {
    let config = parse_yaml(&read("examples/gitops/argocd/argocd-cm.yaml")).remove(0);
    let check = config["data"]["resource.customizations.health.platform.astropulse.io_K8sClusterAddon"].text();
    let cluster = Cluster::installed("");
    let assert_health = |expected: &str| {
        let script = format!(
            "obj = {}\nlocal health = (function() {check} end)()\nio.write(health.status, ': ', health.message)",
            as_lua(&cluster.get(ADDON, NAME))
        );
        let health = Output::of(unconnected(Tools::find("lua/bin/lua").unwrap()).arg("-"), script).ok();
        assert!(health.starts_with(expected), "{health}");
    };
    let unseen = |spec: &Value| {
        cluster.set_down(Program::Operator, true);
        cluster.set_spec(spec);
        assert_health("Progressing: Waiting for the operator");
        cluster.set_down(Program::Operator, false);
    };

    cluster.set_down(Program::Kueue, true);
    unseen(&one_queue(4, &json!({})));
    cluster.await_phase("Deploying");
    assert_health("Progressing");
    cluster.set_spec(&json!({"options": {"timeout": "1s"}}));
    cluster.await_phase("Failed");
    assert_health("Degraded: not ready after 1s");
    cluster.set_down(Program::Kueue, false);
    cluster.await_phase("Deployed");
    assert_health("Healthy: Kueue runs 1 ClusterQueue");
    unseen(&one_queue(16, &json!({})));
    cluster.await_phase("Refused");
    assert_health("Degraded: clusterQueues[a].quota.gpu is 16");
    cluster.set_spec(&json!({"options": {"dryRun": true}}));
    cluster.await_phase("DryRun");
    assert_health("Suspended: dry run");
    cluster.annotate("paused", Some("true"));
    cluster.await_status("it is paused", |status| status.condition("Ready")["reason"] == "Paused");
    assert_health("Suspended: paused");
}

#[test]
fn the_examples_give_values_that_the_chart_takes() {
    let flux = parse_yaml(&read("examples/gitops/flux/operator.yaml"));
    let argo = parse_yaml(&read("examples/gitops/argocd/applications.yaml"));
    for values in [&flux.last().unwrap()["spec"]["values"], &argo[0]["spec"]["source"]["helm"]["valuesObject"]] {
        let rendered = helm_template(values).ok();
        assert!(rendered.contains("--cluster-name=prod") && !rendered.contains("--create-addon"));
    }
}
