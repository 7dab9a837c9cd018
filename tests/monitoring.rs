//! The metrics, the alert rules and the dashboard, with a real Prometheus scraping the operator and Kueue.

use std::collections::BTreeSet;

use crate::support::*;

fn promtool(arguments: &[&str], input: &str) -> Output {
    Output::of(unconnected(Tools::find("prometheus/bin/promtool").unwrap()).args(arguments), input)
}

#[test]
fn every_series_that_a_rule_or_the_dashboard_uses_is_scraped() {
    let cluster = Cluster::installed("--set replicas=2");
    cluster.deploy(&queues(
        &json!([{"name": "a", "quota": {"gpu": 6}, "budget": {"gpuHours": 0.001}}, {"name": "b", "quota": {"gpu": 6}}]),
    ));
    cluster.submit_running("running", "a", &json!({GPU: 1}));
    cluster.submit("stuck", "nowhere", &json!({GPU: 1}));
    let rendered = parse_yaml(&cluster.helm(&format!("template {CHART} --kube-version=1.30.0 --set monitoring.rules=true,monitoring.dashboard=true,monitoring.serviceMonitor=true")).ok());
    let find = |kind: &str, name: &str| {
        rendered
            .iter()
            .find(|object| object["kind"] == kind && object["metadata"]["name"].text().ends_with(name))
            .unwrap()
    };
    let rules = &find("PrometheusRule", NAME)["spec"];
    let dashboard: Value =
        serde_json::from_str(find("ConfigMap", "dashboard")["data"]["workload-queueing.json"].text()).unwrap();
    for monitor in [find("ServiceMonitor", NAME), find("ServiceMonitor", "kueue")] {
        let is_scraped = |service: &&Value| {
            let labels = &service["metadata"]["labels"];
            merged(labels.clone(), &monitor["spec"]["selector"]["matchLabels"]) == *labels
                && service["spec"]["ports"].each("name").contains(&monitor["spec"]["endpoints"][0]["port"].text())
        };
        assert_eq!(cluster.list("v1/Service").iter().filter(is_scraped).count(), 1, "{monitor}");
    }

    let file = |name: &str, content: &Value| {
        std::fs::write(cluster.folder().join(name), content.to_string()).unwrap();
        cluster.folder().join(name).display().to_string()
    };
    promtool(&["check", "rules", &file("rules.json", rules)], "").ok();
    cluster.user("prometheus");
    cluster.grant("prometheus", "kueue-metrics-reader");
    let targets = |program, port: u16| json!([{"targets": cluster.addresses(program).iter().map(|address| format!("{address}:{port}")).collect::<Vec<_>>()}]);
    let token = cluster.kubectl("create token prometheus -n ml").ok();
    let jobs = json!([
        {"job_name": "operator", "static_configs": targets(Program::Operator, 8081)},
        {"job_name": "kueue", "static_configs": targets(Program::Kueue, 8443), "scheme": "https", "bearer_token": token.trim(), "tls_config": {"insecure_skip_verify": true}},
    ]);
    let config = file("prometheus.json", &json!({"global": {"scrape_interval": "2s"}, "scrape_configs": jobs}));
    let server = format!("{}:9090", cluster.spare_address());
    let mut command = cluster.command(Tools::find("prometheus/bin/prometheus").unwrap());
    command
        .args([format!("--config.file={config}"), format!("--web.listen-address={server}")])
        .current_dir(cluster.folder());
    let _prometheus = sandbox::Process::spawn(&mut command, cluster.folder().join("prometheus.log")).unwrap();
    let query = |expression: &str| promtool(&["query", "instant", &format!("http://{server}"), expression], "");

    let panels = dashboard["panels"].items().iter().flat_map(|panel| panel["targets"].each("expr"));
    let panels: Vec<_> =
        panels.map(|expression| expression.replace("$queue", ".*").replace("$__range", "1h")).collect();
    let alerts = rules["groups"][0]["rules"].each("expr");
    let words = panels
        .iter()
        .map(String::as_str)
        .chain(alerts.clone())
        .flat_map(|expression| expression.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let series: BTreeSet<_> = words.filter(|word| word.starts_with("wq_") || word.starts_with("kueue_")).collect();
    assert!(series.len() >= 17, "{series:?}");
    for expression in series.into_iter().chain(panels.iter().map(String::as_str)) {
        eventually(&format!("{expression} has data"), || query(expression).stdout.contains("=>"));
    }
    for name in read("tests/released/metrics.txt").lines() {
        let is_declared = |scrape: &String| scrape.contains(&format!("# TYPE {name} "));
        eventually(&format!("the released {name} is there"), || cluster.scrapes().iter().any(is_declared));
    }
    // One slow scrape has the leader's series missing until the next.
    let mut firing = Vec::new();
    let is_as_expected = becomes_true(|| {
        let fires = |rule: &&Value| query(rule["expr"].text()).ok().contains("=>");
        firing = rules["groups"][0]["rules"].items().iter().filter(fires).map(|rule| rule["alert"].text()).collect();
        let has = |end: &str| firing.iter().any(|alert| alert.ends_with(end));
        ["BudgetIsLow", "QuotaAboveCeiling", "WorkIsStuck"].into_iter().all(has)
            && !["Leader", "Unavailable", "Stalled", "Starved", "Behind"].into_iter().any(has)
    });
    assert!(is_as_expected, "{firing:?}");

    let scrapes = cluster.scrapes();
    for scrape in &scrapes {
        promtool(&["check", "metrics"], scrape).ok();
    }
    for line in [
        "wq_leader 1",
        "wq_leader 0",
        "wq_gpu_quota 12",
        "wq_addon_phase{phase=\"Deployed\"} 1",
        "wq_stuck_workloads{reason=\"QueueNotFound\"} 1",
    ] {
        assert_eq!(scrapes.concat().lines().filter(|own| *own == line).count(), 1, "{line}");
    }
}
