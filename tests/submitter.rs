//! Whose name is on work.

use crate::support::*;

const STAMP: &str = "platform.astropulse.io/submitted-by";
const TENANT: &str = "system:serviceaccount:ml:tenant";
const ALICE: &str = "system:serviceaccount:ml:alice";

fn stamp(cluster: &Cluster, target: &str) -> String {
    let work = cluster.kubectl(&format!("get {target} -n ml -o json")).json();
    work.pointer("/items/0").unwrap_or(&work)["metadata"]["annotations"][STAMP].text().to_owned()
}

fn cron_job(name: &str, job: &Value) -> Value {
    let template = json!({"metadata": merged(job["metadata"].clone(), &json!({"name": null, "namespace": null})), "spec": job["spec"]});
    object(
        "batch/v1/CronJob",
        &format!("ml/{name}"),
        &json!({"spec": {"schedule": "* * * * *", "jobTemplate": template}}),
    )
}

#[test]
fn a_tenant_cannot_put_anothers_name_on_work() {
    let cluster = Cluster::deployed(&one_queue(8, &json!({"integrations": ["batch/job", "deployment", "pod"]})));
    let (tenant, alice) = (cluster.tenant(), cluster.member("alice", "edit", "ml"));
    let as_alices = |work: Value| with_annotation(work, STAMP, ALICE);
    let denial = |work: &Value| cluster.run("kubectl", &format!("create -f - {tenant}"), &work.to_string()).stderr;
    let in_template =
        |work| merged(work, &json!({"spec": {"template": {"metadata": {"annotations": {STAMP: ALICE}}}}}));
    let plain = gpu_job("", "a", 0);
    for work in [
        cron_job("in-job", &as_alices(plain.clone())),
        cron_job("in-pods", &in_template(plain.clone())),
        in_template(gpu_job("in-pods", "a", 0)),
    ] {
        assert_has(&denial(&work), "does not belong in a template");
    }
    cluster.create_as(&tenant, &cron_job("nightly", &plain));
    cluster.create_as(&alice, &gpu_job("hers", "a", 1));
    assert_eq!(stamp(&cluster, "job/hers"), ALICE);

    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "hers", "uid": cluster.job("hers")["metadata"]["uid"], "controller": true});
    let adopted = merged(gpu_job("adopted", "a", 1), &json!({"metadata": {"ownerReferences": [owner]}}));
    let model = as_alices(replicated(DEPLOYMENT, "ml/llm", "a", 1, &json!({GPU: 1})));
    let unlabelled = merged(cron_job("unlabelled", &gpu_job("", "", 0)), &json!({"spec": {"suspend": true}}));
    let bare = as_alices(pod("ml/bare", "a", &json!({})));
    for work in
        [as_alices(gpu_job("signed", "a", 1)), as_alices(gpu_job("unqueued", "", 0)), adopted, model, bare, unlabelled]
    {
        cluster.create_as(&tenant, &work);
        assert_eq!(stamp(&cluster, &target_of(&work)), TENANT, "{work}");
    }
    cluster.await_started("deployment/llm");
    assert_eq!(stamp(&cluster, "pods -l app.kubernetes.io/name=llm"), TENANT);

    for change in [format!("{STAMP}={ALICE}"), format!("{STAMP}-")] {
        cluster.as_tenant(&format!("annotate job/signed --overwrite {change}"));
        assert_eq!(stamp(&cluster, "job/signed"), TENANT, "{change}");
    }
    cluster.as_tenant(&format!(r#"patch job/hers -p {{"metadata":{{"annotations":{{"{STAMP}":"{TENANT}"}}}}}}"#));
    assert_eq!(stamp(&cluster, "job/hers"), ALICE);

    let mut work = Value::Null;
    eventually("the CronJob has made a Job", || {
        work = cluster.run("wq", "list -n ml -o json", "").json()["work"].take();
        work.each("name").iter().any(|name| name.starts_with("nightly-"))
    });
    for row in work.items() {
        assert_eq!(row["user"], if row["name"] == "hers" { ALICE } else { TENANT }, "{row}");
    }
}

#[test]
fn while_the_operator_is_down_work_gets_no_name_and_still_no_false_one() {
    let cluster = Cluster::deployed(&one_queue(8, &json!({})));
    let tenant = cluster.tenant();
    cluster.set_down(Program::Operator, true);
    eventually("it is down", || {
        cluster.sandbox.create(&gpu_job("probe", "a", 1), true).unwrap()["metadata"]["annotations"][STAMP].is_null()
    });
    cluster.create_as(&tenant, &gpu_job("nameless", "a", 1));
    let signed = with_annotation(gpu_job("signed", "a", 1), STAMP, "Alice \u{1b}[2J");
    let create = cluster.run("kubectl", &format!("create -f - {tenant}"), &signed.to_string());
    let edit = cluster.kubectl(&format!("annotate -n ml job/nameless {STAMP}={ALICE} {tenant}"));
    for denied in [create, edit] {
        assert_has(&denied.stderr, "has another's name; drop it");
    }
    cluster.create(&signed);
    cluster.as_tenant("label job/signed team=vision");
    cluster.await_running("nameless");

    cluster.set_down(Program::Operator, false);
    eventually("it is back", || {
        cluster.sandbox.create(&gpu_job("probe", "a", 1), true).unwrap()["metadata"]["annotations"][STAMP].is_string()
    });
    cluster.as_tenant(&format!("annotate job/nameless {STAMP}={ALICE}"));
    assert_eq!(stamp(&cluster, "job/nameless"), "");
    let table = cluster.run("wq", "list -n ml", "").ok();
    assert!(table.contains("Alice") && !table.contains('\x1b'), "{table}");
}
