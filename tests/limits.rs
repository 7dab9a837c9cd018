//! Limits on GPU time: among other queues, over time, and while the operator is down. `causes::limits` has each one's cause.

use jiff::{Timestamp, ToSpan};

use crate::support::*;

fn denial(cluster: &Cluster, command: &str, work: &Value) -> String {
    let output = cluster.run("kubectl", &format!("{command} -f - {}", cluster.tenant()), &work.to_string());
    assert_ne!(output.code, 0, "{work}");
    output.stderr
}

#[test]
fn a_cap_of_two_jobs_from_helm_values_runs_two_of_any_size_and_holds_the_third() {
    let settings = "--set addon.create=true --set addon.spec.configuration.workloadQueueing";
    let cluster = Cluster::installed(&format!(
        "{settings}.clusterQueues[0].name=a {settings}.clusterQueues[0].quota.jobs=2 \
         {settings}.localQueues[0].namespace=ml {settings}.localQueues[0].clusterQueue=a --set replicas=2"
    ))
    .with_patient_webhooks();
    cluster.await_phase("Deployed");
    cluster.submit("never", "a", &json!({GPU: 9}));
    cluster.await_why("job/never", "Stuck", "ExceedsQuota");
    for (name, pods) in [("five", 5), ("one", 1), ("third", 1), ("fourth", 1)] {
        cluster.create(&parallel(job(&format!("ml/{name}"), "a", &json!({"cpu": 1})), pods));
        eventually("it has a Workload", || !cluster.workload(name).is_null());
        cluster.await_next_second(name);
    }
    for name in ["five", "one"] {
        cluster.await_started(&format!("job/{name}"));
    }
    assert_has(&cluster.await_kept_out("third", "Waiting", "JobCapReached"), "It is number 1 of those");
    assert_eq!(cluster.get(CLUSTER_QUEUE, "a")["status"]["reservingWorkloads"], 2);
    let draft = cluster.run("wq", "why -f - -n ml -o json", &gpu_job("draft", "a", 1).to_string()).json();
    assert_eq!(draft["reason"], "JobCapReached");

    cluster.finish("one");
    cluster.await_started("job/third");
    cluster.await_kept_out("fourth", "Waiting", "JobCapReached");
}

#[test]
fn a_burst_never_exceeds_a_cap_and_more_urgent_work_is_let_in_first() {
    let cluster = Cluster::deployed(&limited(&json!({"quota": {"jobs": 9}}))).with_patient_webhooks();
    let changes = cluster.watch(CLUSTER_QUEUE);
    cluster.create_all((0..40).map(|n| job(&format!("ml/j{n}"), "a", &json!({"cpu": "100m"})))).unwrap();
    let running = || -> Vec<_> { (0..40).map(|n| format!("j{n}")).filter(|name| cluster.is_running(name)).collect() };
    eventually("the cap is full", || running().len() == 9 && cluster.list(WORKLOAD).len() == 40);
    cluster.create(&with_label(gpu_job("urgent", "a", 1), PRIORITY_LABEL, "high"));
    assert_has(&cluster.await_kept_out("urgent", "Waiting", "JobCapReached"), "number 1 of");
    cluster.finish(&running()[0]);
    cluster.await_running("urgent");
    let most = changes.try_iter().filter_map(|(_, queue)| queue["status"]["reservingWorkloads"].as_u64()).max();
    assert_eq!(most, Some(9));
}

#[test]
fn work_gets_its_time_limit_and_is_denied_what_its_queue_does_not_allow() {
    let fields = json!({"runTime": {"default": "1h", "max": "1d"}, "priorityClasses": ["low"]});
    let with_models = queueing(&json!({"integrations": ["batch/job", "deployment", "pod"]}));
    let cluster = Cluster::deployed(&merged(limited(&fields), &with_models)).with_patient_webhooks();
    let tenant = cluster.tenant();
    let limit = |work: Value| work["metadata"]["labels"][TIME_LIMIT].clone();
    cluster.create_as(&tenant, &gpu_job("plain", "a", 1));
    cluster.create_as(&tenant, &with_label(gpu_job("stated", "a", 1), TIME_LIMIT, "7200"));
    cluster.create_as(&tenant, &pod("ml/bare", "a", &json!({"cpu": 1})));
    cluster.create_as(&tenant, &replicated(DEPLOYMENT, "ml/llm", "a", 1, &json!({GPU: 1})));
    cluster.await_started("deployment/llm");
    let replica = cluster.get(POD, &format!("ml/{}", cluster.pods_of("llm")[0]));
    let all = [cluster.job("plain"), cluster.job("stated"), cluster.get(POD, "ml/bare"), replica];
    assert_eq!(json!(all.map(limit)), json!(["3600", "7200", "3600", null]));
    assert_has(&cluster.await_told("job/plain", "NotWaiting", "Admitted"), "at its time limit of 1h0m");
    assert_has(&cluster.run("wq", "status clusterqueue/a", "").ok(), "1h0m unless stated, at most 1d0h");

    let model = cluster.get(DEPLOYMENT, "ml/llm")["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "llm", "uid": model, "controller": true});
    let posing = merged(
        with_label(gpu_job("posing", "a", 1), TIME_LIMIT, "86401"),
        &json!({"metadata": {"ownerReferences": [owner]}}),
    );
    assert_has(&denial(&cluster, "create", &posing), "RunTimeAboveMax");
    let greedy = with_label(gpu_job("greedy", "a", 1), TIME_LIMIT, "86401");
    assert_has(&denial(&cluster, "create", &greedy), "Set it to 86400 or less");
    for label in ["1h", "0"] {
        let typo = with_label(gpu_job("typo", "a", 1), TIME_LIMIT, label);
        assert_has(&denial(&cluster, "create", &typo), "Write whole seconds");
    }
    let viewer = cluster.member("viewer", "view", "ml");
    let draft = cluster.run("wq", &format!("why -f - -n ml -o json {viewer}"), &greedy.to_string());
    assert_has(&draft.stdout, "Set it to 86400 or less");
    let nightly = json!({"spec": {"schedule": "0 0 * * *", "jobTemplate": {"metadata": {"labels": greedy["metadata"]["labels"]}, "spec": greedy["spec"]}}});
    assert_has(&denial(&cluster, "create", &object("batch/v1/CronJob", "ml/nightly", &nightly)), "RunTimeAboveMax");
    cluster.create(&object(PRIORITY_CLASS, "vip", &json!({"value": 1000})));
    let on_pods = json!({"spec": {"template": {"metadata": {"labels": {PRIORITY_LABEL: "high"}}}}});
    let as_vip = |work| with_pods(work, &json!({"priorityClassName": "vip"}));
    for (command, work) in [
        ("create", with_label(gpu_job("pushy", "a", 1), PRIORITY_LABEL, "high")),
        ("create", as_vip(gpu_job("pushy", "a", 1))),
        ("apply", merged(replicated(DEPLOYMENT, "ml/llm", "a", 1, &json!({GPU: 1})), &on_pods)),
        ("apply", as_vip(replicated(DEPLOYMENT, "ml/llm", "a", 1, &json!({GPU: 1})))),
    ] {
        assert_has(&denial(&cluster, command, &work), "PriorityClassNotAllowed");
    }

    cluster.create_as(&tenant, &gpu_job("waits", "a", 8));
    cluster.await_waiting("waits");
    for change in [format!("{TIME_LIMIT}=999999"), format!("{PRIORITY_LABEL}=high")] {
        assert_ne!(
            cluster.kubectl(&format!("label job/waits -n ml --overwrite {change} {tenant}")).code,
            0,
            "{change}"
        );
    }
    cluster.as_tenant(&format!("label job/waits {TIME_LIMIT}-"));
    assert_eq!(limit(cluster.job("waits")), "3600");
    eventually("Kueue has that limit", || cluster.workload("waits")["spec"]["maximumExecutionTimeSeconds"] == 3600);
    let lowered = cluster.plan(&merged(limited(&json!({"runTime": {"max": "30m"}})), &with_models));
    assert_has(&lowered["warnings"].to_string(), "less than Job ml/waits");
}

#[test]
fn work_that_changes_its_queue_comes_under_the_new_ones_limits() {
    let cluster = Cluster::deployed(&queues(&json!([
        {"name": "full", "quota": {"gpu": 1}},
        {"name": "a", "quota": {"gpu": 4, "jobs": 0}, "runTime": {"max": "1h"}},
    ])))
    .with_patient_webhooks();
    cluster.submit_running("first", "full", &json!({GPU: 1}));
    cluster.submit_waiting("mover", "full", &json!({GPU: 1}));
    cluster.as_tenant(&format!("label job/mover --overwrite {QUEUE_LABEL}=a"));
    assert_has(&cluster.await_kept_out("mover", "Waiting", "JobCapReached"), "takes no work now");
    assert_eq!(cluster.job("mover")["metadata"]["labels"][TIME_LIMIT], "3600");

    // A queue that drains has no caps.
    cluster.set_spec(&queues(&json!([{"name": "full", "quota": {"gpu": 1}}])));
    cluster.await_running("mover");
}

#[test]
fn a_spent_queue_lends_its_borrowers_are_evicted_and_its_model_keeps_its_replicas() {
    let spec = |hours: f64| {
        let both = queues(&json!([
            {"name": "a", "cohort": "c", "quota": {"gpu": 4}, "budget": {"gpuHours": hours, "per": "Month"}},
            {"name": "b", "cohort": "c", "quota": {"gpu": 4}, "reclaim": "Any"},
        ]));
        merged(both, &queueing(&json!({"integrations": ["batch/job", "deployment"], "timeZone": "Asia/Tokyo"})))
    };
    let cluster = Cluster::deployed(&spec(0.1)).with_patient_webhooks();
    cluster.create(&replicated(DEPLOYMENT, "ml/llm", "a", 2, &json!({GPU: 1})));
    cluster.await_started("deployment/llm");
    // Kueue evicts what it has admitted last, and counts in seconds.
    let started = Timestamp::now().as_second();
    eventually("a second has passed", || Timestamp::now().as_second() > started);
    cluster.submit_running("borrower", "a", &json!({GPU: 4}));
    eventually("a minute of six GPUs has spent it", || cluster.events(NAME).contains(&"BudgetSpent".to_owned()));
    assert!(cluster.has_run_undisturbed("borrower"));

    cluster.submit_running("owner", "b", &json!({GPU: 4}));
    assert_has(&cluster.await_told("job/borrower", "Waiting", "BudgetSpent"), "-01 00:00 JST");
    cluster.submit_running("lent", "b", &json!({GPU: 1}));

    let old = cluster.pods_of("llm");
    cluster.as_tenant("rollout restart deployment/llm");
    eventually("the model has rolled", || {
        cluster.running_and_gated("llm") == (2, 0) && !cluster.pods_of("llm").iter().any(|pod| old.contains(pod))
    });
    cluster.restart_operator();
    eventually("the webhook works", || cluster.webhook_works());
    cluster.as_tenant("scale deployment/llm --replicas=3");
    assert_has(&cluster.await_told("deployment/llm", "Waiting", "BudgetSpent"), "may keep the 2 replicas");
    let told: Vec<_> = cluster.events(NAME).into_iter().filter(|reason| reason.starts_with("Budget")).collect();
    assert_eq!(told, ["BudgetLow", "BudgetSpent"]);

    cluster.delete(JOB, "ml/owner");
    cluster.deploy(&spec(1000.0));
    cluster.await_started("deployment/llm");
    cluster.await_started("job/borrower");
}

#[test]
fn a_loan_ends_by_itself_with_no_write_before_and_also_after_an_outage() {
    let cluster = Cluster::deployed(&limited(&json!({"quota": {"gpu": 2}}))).with_patient_webhooks();
    let in_seconds = |seconds: i64| Timestamp::from_second(Timestamp::now().as_second()).unwrap() + seconds.seconds();
    let loan = |gpus: u32, until: Timestamp| {
        limited(&json!({"quota": {"gpu": 2}, "windows": [{"quota": {"gpu": gpus}, "until": until}]}))
    };
    assert_has(&refuse(&cluster, &loan(9, in_seconds(3600)), "GpuQuotaAboveCapacity"), "windows[0].quota.gpu is 9");

    let until = in_seconds(45);
    assert_eq!(cluster.deploy(&loan(6, until))["nextQuotaChange"], json!(until));
    cluster.submit_running("large", "a", &json!({GPU: 6}));
    assert_has(&cluster.run("wq", "status", "").ok(), "the quota changes to 2 nvidia.com/gpu at");
    let later = cluster.run("wq", &format!("plan -f - --at {until}"), &addon(&loan(6, until)).to_string()).ok();
    assert_has(&later, "nominalQuota 6 -> 2");
    let writes = cluster.await_rest();
    assert!(Timestamp::now() < until, "the machine is too slow for this test");
    eventually("the loan has ended", || cluster.quota("a", GPU) == "2");
    cluster.await_status("no change is ahead", |status| {
        status["phase"] == "Deployed" && status["nextQuotaChange"].is_null()
    });
    let first = cluster.operator_audit()[writes]["requestReceivedTimestamp"].text().parse::<Timestamp>().unwrap();
    assert!(first >= until, "{first}");
    assert!(cluster.has_run_undisturbed("large"));

    let until = in_seconds(20);
    cluster.deploy(&loan(6, until));
    cluster.take_operator_down();
    eventually("its time is over", || Timestamp::now() > until);
    assert_eq!(cluster.quota("a", GPU), "6");
    cluster.set_down(Program::Operator, false);
    eventually("the loan has ended", || cluster.quota("a", GPU) == "2");
}

#[test]
fn what_starts_while_the_operator_is_down_runs_on_and_what_waits_comes_under_the_limits() {
    let queue = |name: &str, fields: Value| merged(json!({"name": name, "quota": {"gpu": 1}}), &fields);
    let all = queues(&json!([
        queue("jobs", json!({"quota": {"jobs": 1}})),
        queue("users", json!({"perUser": {"gpu": 1}})),
        queue("budget", json!({"budget": {"gpuHours": 0}})),
        queue("classes", json!({"priorityClasses": []})),
        queue("time", json!({"quota": {"gpu": 2}, "runTime": {"max": "10s"}})),
        {"name": "flavor", "quota": {"flavors": [{"name": "held", "gpu": 1}]}},
    ]));
    let further =
        json!({"priorityClasses": [{"name": "high", "value": 1}], "flavors": [{"name": "held", "hold": "repairs"}]});
    let cluster = Cluster::deployed(&merged(all, &queueing(&further))).with_patient_webhooks();
    let tenant = cluster.tenant();
    cluster.await_rest();
    cluster.take_operator_down();
    let gated = [
        ("jobs", "JobCapReached"),
        ("users", "UserCapReached"),
        ("budget", "BudgetSpent"),
        ("classes", "PriorityClassNotAllowed"),
    ];
    for (queue, _) in gated {
        for turn in ["runs", "waits"] {
            cluster
                .create_as(&tenant, &with_label(gpu_job(&format!("{queue}-{turn}"), queue, 1), PRIORITY_LABEL, "high"));
            cluster.await_running(&format!("{queue}-runs"));
        }
    }
    cluster.create_as(&tenant, &gpu_job("unlimited", "time", 1));
    cluster.create_as(&tenant, &with_label(gpu_job("greedy", "time", 1), TIME_LIMIT, "9999"));
    cluster.submit_waiting("needs-flavor", "flavor", &json!({GPU: 1}));
    cluster.await_running("greedy");

    cluster.set_down(Program::Operator, false);
    for (queue, reason) in gated {
        cluster.await_kept_out(&format!("{queue}-waits"), if queue == "classes" { "Stuck" } else { "Waiting" }, reason);
        assert!(cluster.has_run_undisturbed(&format!("{queue}-runs")));
    }
    cluster.await_told("job/needs-flavor", "Waiting", "FlavorHeld");
    for name in ["unlimited", "greedy"] {
        assert_has(&cluster.await_told(&format!("job/{name}"), "NotWaiting", "TimedOut"), "time limit of 10s");
    }

    // Kueue itself keeps a limit that was given in time.
    cluster.create_as(&tenant, &gpu_job("labelled", "time", 1));
    cluster.await_running("labelled");
    cluster.take_operator_down();
    cluster.await_why("job/labelled", "NotWaiting", "TimedOut");
    cluster.await_answer(&format!("job/budget-waits -n ml {tenant}"), "Waiting", "BudgetSpent");

    cluster.helm(&format!("uninstall {NAME}")).ok();
    cluster.finish("budget-runs");
    cluster.follow("docs/uninstall.md", "Held work");
    cluster.await_running("budget-waits");
    assert!(["unlimited", "greedy", "labelled"].iter().all(|name| cluster.workload(name)["spec"]["active"] == false));
}

#[test]
fn work_gets_past_no_limit_by_changing_its_size() {
    let cluster =
        Cluster::deployed(&limited(&json!({"perUser": {"gpu": 4}, "runTime": {"max": "40s"}}))).with_patient_webhooks();
    let tenant = cluster.tenant();
    let resize = |name: &str, pods: u32| {
        cluster.kubectl(&format!(r#"patch job {name} -n ml {tenant} -p {{"spec":{{"parallelism":{pods}}}}}"#))
    };
    let elastic = parse_yaml(&read("examples/workloads/elastic-job.yaml")).remove(0);
    cluster.create_as(&tenant, &with_label(elastic, QUEUE_LABEL, "a"));
    cluster.await_running("elastic");
    assert_has(&resize("elastic", 5).stderr, "UserCapReached: At that size it needs 5 GPUs");
    let started = second(&cluster.job("elastic")["status"]["startTime"]);

    cluster.create_as(&cluster.member("other", "edit", "ml"), &gpu_job("blocker", "a", 4));
    cluster.create_as(&cluster.member("third", "edit", "ml"), &gpu_job("filler", "a", 3));
    cluster.await_running("filler");
    cluster.create_as(&tenant, &merged(gpu_job("waits", "a", 1), &json!({"spec": {"completions": 9}})));
    cluster.await_why("job/waits", "Waiting", "QuotaInUse");
    resize("waits", 4).ok();
    cluster.await_told("job/waits", "Waiting", "UserCapReached");
    cluster.kubectl("delete job waits blocker filler -n ml").ok();

    eventually("it has run for a while", || Timestamp::now().as_second() > started + 15);
    resize("elastic", 2).ok();
    cluster.await_why("job/elastic", "NotWaiting", "TimedOut");
    let ended = second(&cluster.await_run("elastic", "TimedOut")["ended"]);
    assert!(ended < started + 15 + 40, "growing has restarted its clock");
}

#[test]
fn a_pod_that_joins_its_group_after_a_time_limit_is_set_stops_none_of_the_others() {
    let spec = |fields: Value| merged(limited(&fields), &queueing(&json!({"integrations": ["batch/job", "pod"]})));
    let member = |name: &str| {
        let plain =
            with_label(pod(&format!("ml/{name}"), "a", &json!({GPU: 1})), "kueue.x-k8s.io/pod-group-name", "group");
        with_annotation(plain, "kueue.x-k8s.io/pod-group-total-count", "2")
    };
    let cluster = Cluster::deployed(&spec(json!({}))).with_patient_webhooks();
    for name in ["m", "n"] {
        cluster.create_as(&cluster.tenant(), &member(name));
    }
    cluster.await_started("pod/m");
    cluster.deploy(&spec(json!({"runTime": {"max": "1h"}})));
    cluster.as_tenant("delete pod n --wait=false");
    cluster.create_as(&cluster.tenant(), &member("a"));
    assert!(cluster.get(POD, "ml/a")["metadata"]["labels"][TIME_LIMIT].is_null());
    throughout(4, "the other runs on", || cluster.pod_is_running("ml/m"));
}

#[test]
fn the_page_on_gpu_time_can_be_followed_and_a_flavor_with_a_topology_can_be_held() {
    let cluster = Cluster::installed("");
    assert_has(&cluster.follow("docs/gpu-time.md", "Trying it").stdout, "2000 GPU-hours");
    cluster.create_as(&cluster.tenant(), &lasting(gpu_job("train", "training", 2), 2));
    cluster.await_run("train", "Succeeded");
    assert_has(&cluster.run("wq", "status", "").ok(), "of its 2000 GPU-hours for this month");
    assert_has(&cluster.follow("docs/gpu-time.md", "Who has used how much").stdout, "system:serviceaccount:ml:tenant");
    cluster.follow("docs/record.md", "The record of runs");

    cluster.kubectl("label node gpu-1 --overwrite pool=h100 kubernetes.io/hostname=gpu-1").ok();
    let spec = |hold: Option<&str>| {
        let flavor = json!({"name": "h100", "nodeLabels": {"pool": "h100"}, "topology": ["kubernetes.io/hostname"], "hold": hold});
        merged(
            queues(&json!([{"name": "a", "quota": {"flavors": [{"name": "h100", "gpu": 8}]}}])),
            &queueing(&json!({"flavors": [flavor]})),
        )
    };
    cluster.deploy(&spec(None));
    cluster.submit_running("before", "a", &json!({GPU: 1}));
    assert_eq!(cluster.deploy(&spec(Some("repairs")))["warnings"], Value::Null);
    cluster.submit_waiting("after", "a", &json!({GPU: 1}));
    cluster.await_told("job/after", "Waiting", "FlavorHeld");
    cluster.deploy(&spec(None));
    cluster.await_started("job/after");
    assert!(cluster.has_run_undisturbed("before"));
}
