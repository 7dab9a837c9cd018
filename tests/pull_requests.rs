//! What gates a pull request: `--base`, `--fail-on-warning` and `acknowledgedWarnings`.

use crate::support::*;

fn from_base(base: &Value, spec: &Value, flags: &str) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, addon(base).to_string()).unwrap();
    wq(&format!("plan -f - --base {} {flags}", file.path().display()), addon(spec).to_string())
}

fn teams(a: u32, b: u32) -> Value {
    queues(
        &json!([{"name": "a", "cohort": "c", "quota": {"gpu": a}}, {"name": "b", "cohort": "c", "quota": {"gpu": b}}]),
    )
}

#[test]
fn a_plan_from_a_base_is_the_plan_on_a_cluster_that_runs_it() {
    let base = merged(teams(4, 4), &queueing(&json!({"priorityClasses": [{"name": "urgent", "value": 9}]})));
    let cluster = Cluster::deployed(&base);
    let saved = cluster.folder().join("cluster.yaml");
    std::fs::write(&saved, cluster.kubectl("get nodes,namespaces -o yaml").ok()).unwrap();
    let with = |patch: Value| merged(base.clone(), &patch);
    for (spec, actions) in [
        (base.clone(), vec![]),
        (with(teams(2, 4)), vec!["Update"]),
        (with(teams(6, 4)), vec!["Update", "Update"]),
        (with(teams(9, 4)), vec![]),
        (
            with(queueing(&json!({"gangScheduling": {"enabled": true}, "priorityClasses": null}))),
            vec!["Restart", "Remove"],
        ),
        (with(json!({"configuration": {"resources": {"limits": {"cpu": 3}}}})), vec!["Restart"]),
        (with(json!({"version": "v0.17.8"})), vec![]),
        (
            with(queues(&json!([{"name": "a", "hold": true}, {"name": "new"}]))),
            vec!["Update", "Create", "Create", "Remove", "Remove"],
        ),
    ] {
        let live = cluster.plan(&spec);
        let offline = from_base(&base, &spec, &format!("-o json --cluster {}", saved.display())).json();
        assert_eq!(offline["changes"].each("action"), actions, "{spec}");
        for key in ["verdict", "refusals", "warnings", "changes"] {
            assert_eq!(offline[key], live[key], "{spec}: {key}");
        }
    }

    let capturing =
        with(queueing(&json!({"localQueues": [{"namespace": "ml", "clusterQueue": "a", "name": "default"}]})));
    cluster.set_spec(&capturing);
    cluster.await_warning("DefaultQueueCapturesNamespace");
    let acknowledged =
        merged(capturing, &queueing(&json!({"acknowledgedWarnings": ["DefaultQueueCapturesNamespace"]})));
    assert_eq!(cluster.dry_run(&acknowledged).stderr, "");
    assert_eq!(cluster.deploy(&acknowledged)["warnings"], Value::Null);
    assert_has(&cluster.follow("docs/cli.md", "Gating a pull request").stdout, "nothing to change");
}

#[test]
fn what_the_base_had_is_no_raise_and_a_faulty_base_is_named() {
    let on_eight = "-o json --cluster tests/released/cluster.yaml";
    let kept = from_base(&teams(99, 1), &teams(99, 2), on_eight).json();
    assert_eq!((kept["verdict"].text(), kept["warnings"][0]["reason"].text()), ("Accepted", "GpuQuotaAboveCapacity"));
    assert_eq!(from_base(&teams(99, 1), &teams(100, 1), on_eight).code, 1);
    assert_eq!(from_base(&teams(4, 4), &teams(2, 4), "--offline -o json").json()["changes"].each("name"), ["a"]);

    let faulty = from_base(&queues(&json!([{"name": "A"}])), &teams(1, 1), "--offline");
    assert!(
        faulty.code == 2 && faulty.stderr.contains("it cannot have been in force (line 1: InvalidSpec"),
        "{}",
        faulty.stderr
    );
    assert_has(&from_base(&teams(1, 1), &teams(1, 1), "").stderr, "--cluster <FILE>...|--offline");
}

#[test]
fn a_warning_fails_only_if_asked_and_only_until_it_is_acknowledged() {
    let plan = |quota: Value, acknowledged: Value, flag: &str| {
        let spec = merged(
            queues(&json!([{"name": "a", "quota": quota}])),
            &queueing(&json!({"acknowledgedWarnings": acknowledged})),
        );
        wq(&format!("plan -f - --cluster tests/released/cluster.yaml {flag}"), addon(&spec).to_string())
    };
    let slip = || json!({"memory": 16});
    assert_eq!(plan(slip(), Value::Null, "").code, 0);
    assert_eq!(plan(slip(), Value::Null, "--fail-on-warning").code, 1);
    assert_eq!(plan(slip(), json!(["SuspiciousCohort"]), "--fail-on-warning").code, 1);
    assert!(!plan(slip(), json!(["SuspiciousQuantity"]), "--fail-on-warning").ok().contains("Suspicious"));
    assert_has(
        &plan(json!({"gpu": 99}), json!(["GpuQuotaAboveCapacity"]), "").stdout,
        "refused: GpuQuotaAboveCapacity",
    );
    assert_has(&plan(slip(), json!(["SuspiciousQuantities"]), "").stdout, "did you mean SuspiciousQuantity?");
}
