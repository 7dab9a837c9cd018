//! `wq why -f`: what it foretells, against what becomes of the same file.

use crate::support::*;

#[test]
fn what_is_foretold_of_a_file_is_what_happens_to_it() {
    let shared =
        |name: &str, reclaim: &str| json!({"name": name, "cohort": "c", "quota": {"gpu": 3}, "reclaim": reclaim});
    let all = json!([shared("a", "Any"), shared("b", "Never"), {"name": "strict", "quota": {"gpu": 2}, "queueing": "StrictFIFO"}]);
    let settings = json!({"integrations": ["batch/job", "deployment", "pod"], "priorityClasses": [{"name": "urgent", "value": 9}]});
    let cluster = Cluster::deployed(&merged(queues(&all), &queueing(&settings)));
    let (tenant, viewer) = (cluster.tenant(), cluster.member("viewer", "view", "ml"));
    let model = |name: &str, replicas| replicated(DEPLOYMENT, &format!("ml/{name}"), "a", replicas, &json!({GPU: 1}));
    let urgent = |work| with_label(work, PRIORITY_LABEL, "urgent");
    for (work, reason) in [
        (gpu_job("borrower", "b", 5), "WouldStart"),
        (gpu_job("behind", "b", 4), "QuotaInUse"),
        (model("llm", 1), "WouldStart"),
        (gpu_job("reclaimer", "a", 2), "WouldStart"),
        (pod("ml/bare", "a", &json!({GPU: 4})), "QuotaInUse"),
        (model("fleet", 5), "QuotaInUse"),
        (gpu_job("lender", "b", 1), "QuotaLent"),
        (gpu_job("first", "strict", 1), "WouldStart"),
        (gpu_job("head", "strict", 2), "QuotaInUse"),
        (gpu_job("small", "strict", 1), "BehindOthers"),
        (urgent(gpu_job("urgent", "strict", 2)), "WouldStart"),
        (parallel(gpu_job("large", "a", 2), 4), "ExceedsQuota"),
        (gpu_job("typo", "c", 1), "QueueNotFound"),
        (job("ml/exotic", "a", &json!({"example.com/fpga": 1})), "ResourceNotCovered"),
        (job("ml/hungry", "a", &json!({"cpu": 500})), "NoNodeFits"),
        (with_label(gpu_job("classy", "a", 1), PRIORITY_LABEL, "vip"), "PriorityClassNotFound"),
        (with_annotation(gpu_job("held", "a", 1), HOLD, "true"), "Held"),
        (gpu_job("plain", "", 0), "NotQueued"),
    ] {
        let foretell = |user: &str| cluster.run("wq", &format!("why -f - -o json {user}"), &work.to_string()).json();
        let (target, mut told) = (target_of(&work), Value::Null);
        let is_foretold = becomes_true(|| {
            told = foretell(&tenant);
            told["reason"] == reason
        });
        assert!(is_foretold && foretell(&viewer)["reason"] == reason, "{told}");
        assert!(cluster.kubectl(&format!("get {target} -n ml")).stderr.contains("NotFound"));

        cluster.create_as(&tenant, &work);
        if reason == "WouldStart" {
            cluster.await_started(&target);
        } else {
            let then = cluster.await_answer(&format!("{target} -n ml"), told["outlook"].text(), reason);
            // Kueue admits some stuck work, which then has no place.
            let has_no_place = work["kind"] == "Deployment" || told["outlook"] == "Stuck";
            assert!(has_no_place || then["place"] == told["place"], "{told}\n{then}");
        }
        if work["metadata"]["name"] == "fleet" {
            assert_has(told["message"].text(), "room for 3 of its 5 replicas now");
            eventually("as many run", || cluster.running_and_gated("fleet") == (3, 2));
        }
        cluster.await_next_second(work["metadata"]["name"].text());
    }
}

#[test]
fn replicas_checks_a_least_size_and_the_rest_of_the_file_are_taken_into_account() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.create_active_check("capacity");
    let all = json!([{"name": "a", "quota": {"gpu": 4}}, {"name": "checked", "quota": {"gpu": 1}, "admissionChecks": ["capacity"]}]);
    let settings =
        json!({"integrations": ["batch/job", "deployment"], "priorityClasses": [{"name": "urgent", "value": 9}]});
    cluster.deploy(&merged(queues(&all), &queueing(&settings)));
    let submit = |objects: &[Value], outlook: &str, reason: &str| {
        let file = cluster.folder().join("work.json");
        std::fs::write(&file, list_of(objects)).unwrap();
        cluster.await_told(&format!("-f {}", file.display()), outlook, reason);
        cluster.as_tenant(&format!("create -f {}", file.display()));
    };
    submit(&[gpu_job("checked", "checked", 1)], "Waiting", "AdmissionCheckPending");
    cluster.await_why("job/checked", "Waiting", "AdmissionCheckPending");

    let shrinking =
        with_annotation(parallel(gpu_job("shrinking", "a", 1), 9), "kueue.x-k8s.io/job-min-parallelism", "2");
    let account = object("v1/ServiceAccount", "ml/trainer", &json!({}));
    submit(&[account, with_pods(shrinking, &json!({"serviceAccountName": "trainer"}))], "NotWaiting", "WouldStart");
    cluster.await_started("job/shrinking");

    let model = |replicas| {
        with_label(replicated(DEPLOYMENT, "ml/llm", "a", replicas, &json!({GPU: 1})), PRIORITY_LABEL, "urgent")
    };
    submit(&[model(5)], "Waiting", "QuotaInUse");
    eventually("one replica is left over", || cluster.running_and_gated("llm") == (4, 1));
    assert_has(
        &cluster.await_told("deployment/llm", "Waiting", "QuotaInUse"),
        "can never hold more than 4; ask for fewer",
    );
    cluster.as_tenant("delete deployment/llm --cascade=foreground");
    cluster.await_started("job/shrinking");
    submit(&[model(4)], "NotWaiting", "WouldStart");
    cluster.await_started("deployment/llm");
}

#[test]
fn the_nodes_that_count_are_those_of_the_flavor_that_it_would_get() {
    let cluster = Cluster::installed("");
    cluster.create(&node("gpu-2", 8));
    let flavors = ["gpu-1", "gpu-2"].map(|name| json!({"name": name, "nodeLabels": {"kubernetes.io/hostname": name}}));
    let quota = json!({"flavors": [{"name": "gpu-1", "gpu": 4}, {"name": "gpu-2", "gpu": 4}]});
    cluster.deploy(&merged(queues(&json!([{"name": "a", "quota": quota}])), &queueing(&json!({"flavors": flavors}))));
    cluster.kubectl("cordon gpu-1").ok();
    let file = cluster.folder().join("job.json");
    for (name, outlook, foretold, then) in [
        ("first", "Waiting", "NodesUnavailable", "NodesUnavailable"),
        ("second", "NotWaiting", "WouldStart", "Admitted"),
    ] {
        std::fs::write(&file, gpu_job(name, "a", 4).to_string()).unwrap();
        cluster.await_told(&format!("-f {}", file.display()), outlook, foretold);
        cluster.as_tenant(&format!("create -f {}", file.display()));
        cluster.await_told(&format!("job/{name}"), outlook, then);
    }
    cluster.await_running("second");
}

#[test]
fn files_as_people_save_them_read_alike_or_get_the_cause() {
    let cluster = Cluster::deployed(&one_queue(6, &json!({})));
    let file = cluster.folder().join("job.yaml");
    let why = |bytes: &[u8], flags: &str| {
        std::fs::write(&file, bytes).unwrap();
        cluster.run("wq", &format!("why -f {} {flags}", file.display()), "")
    };
    let clean = read("examples/workloads/job.yaml").replace("queue-name: training", "queue-name: a");
    let expected = why(clean.as_bytes(), "").ok();
    assert_has(&expected, "would start now: WouldStart");
    let utf_16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let beside_others =
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\n---\n{clean}---\n");
    let listed = list_of(&parse_yaml(&clean));
    for saved in
        [format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), utf_16, beside_others.into(), listed.into()]
    {
        assert_eq!(why(&saved, "").ok(), expected);
    }
    for (text, flags, part) in [
        (String::new(), "", "it holds no Job, CronJob, Deployment or Pod"),
        (clean.replace("kind: Job", "kind: job"), "", "check its kind"),
        (clean.replace("queue-name: a", "queue-name: 7"), "", "quote a number"),
        (clean.replace("  ", "\t"), "", "job.yaml"),
        (clean.clone(), "-n other", "metadata.namespace is ml, and -n says other"),
    ] {
        let output = why(text.as_bytes(), flags);
        assert!(output.code == 2 && output.stderr.contains(part), "{part}: {}{}", output.stdout, output.stderr);
    }
}
