//! The files in `tests/cases/why`, each of which opens with what it expects.

use crate::support::*;

struct Case {
    spec: Value,
    work: Vec<Value>,
}

impl Case {
    /// Clears the work of the case before it, and applies the file in order.
    fn apply(cluster: &Cluster, name: &str) -> Self {
        cluster.kubectl("delete jobs,deployments,cronjobs,pods --all -n ml").ok();
        let mut objects = parse_yaml(&read(&format!("tests/cases/why/{name}.yaml")));
        let addon = objects.iter().position(|object| object["kind"] == "K8sClusterAddon").unwrap();
        let work = objects.split_off(addon + 1);
        let spec = objects.remove(addon)["spec"].take();
        for object in &objects {
            let exists = object["kind"] == "Node" && cluster.has(NODE, object["metadata"]["name"].text());
            if !exists {
                cluster.create(object);
            }
            // The sandbox has no controller to fill this in.
            if object["kind"] == "ResourceQuota" {
                set_resource_quota(cluster, object["spec"]["hard"]["requests.nvidia.com/gpu"].text());
            }
        }
        cluster.deploy(&spec);
        for work in &work {
            cluster.create_as(&cluster.tenant(), work);
        }
        Self { spec, work }
    }

    fn named(&self, name: &str) -> Value {
        self.work.iter().find(|work| work["metadata"]["name"] == name).unwrap().clone()
    }
}

fn without_gpus() -> Cluster {
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    cluster
}

fn set_resource_quota(cluster: &Cluster, gpus: &str) {
    let of = |amount: &str| json!({"requests.nvidia.com/gpu": amount});
    cluster.patch("v1/ResourceQuota", "ml/gpu-cap", &json!({"spec": {"hard": of(gpus)}}));
    cluster.patch("v1/ResourceQuota", "ml/gpu-cap", &json!({"status": {"hard": of(gpus), "used": of("0")}}));
}

#[test]
fn a_time_limit_a_priority_class_and_a_resource_quota() {
    let cluster = without_gpus();
    let case = Case::apply(&cluster, "max-exec-time");
    let told = ["NotWaiting", "TimedOut", "time limit of 15s, and was stopped for good. Submit it again with more"];
    cluster.mend("job/overrun", told, || {
        assert_eq!(cluster.run("wq", "status -o json", "").json()["queues"][0]["waiting"], 0);
        cluster.resubmit(&with_label(case.named("overrun"), TIME_LIMIT, "3600"));
    });

    let case = Case::apply(&cluster, "pod-priorityclass-missing");
    cluster.await_stuck("job/by-field", "PriorityClassNotFound");
    assert_eq!(cluster.run("wq", "status -o json", "").json()["stuck"].each("name"), ["by-field", "by-label"]);
    for (name, part) in
        [("by-field", "go into the label kueue.x-k8s.io/priority-class"), ("by-label", "There are urgent")]
    {
        let mended =
            with_pods(with_label(case.named(name), PRIORITY_LABEL, "urgent"), &json!({"priorityClassName": null}));
        cluster.mend(&format!("job/{name}"), ["Stuck", "PriorityClassNotFound", part], || cluster.resubmit(&mended));
    }

    Case::apply(&cluster, "namespace-resourcequota");
    // Which of the two Kueue admits first is left to chance.
    cluster.as_tenant("delete job/small");
    let told = ["Stuck", "NamespaceQuota", "ResourceQuota gpu-cap forbids its pods"];
    cluster.mend("job/blocked", told, || set_resource_quota(&cluster, "16"));
}

#[test]
fn a_label_in_the_wrong_place_and_pod_groups() {
    let cluster = without_gpus();
    let case = Case::apply(&cluster, "label-in-the-wrong-place");
    cluster.as_tenant("create job nightly-1 --from=cronjob/nightly");
    let on_cron_job = "spec.jobTemplate.metadata.labels";
    assert_has(&cluster.await_told("cronjob/nightly", "NotWaiting", "LabelMisplaced"), on_cron_job);
    assert_has(&cluster.await_told("job/nightly-1", "NotWaiting", "NotQueued"), on_cron_job);
    eventually("the GPUs show as taken", || {
        cluster.run("wq", "status -o json", "").json()["outside"][0]["amount"] == "8"
    });
    let pod = cluster.kubectl("get pods -n ml -l job-name=on-template -o name").ok();
    assert_has(&cluster.await_told(pod.trim(), "NotWaiting", "LabelMisplaced"), "pod template of Job ml/on-template");
    eventually("its pod has an Event", || cluster.events(&pod.trim()["pod/".len()..]) == ["LabelMisplaced"]);

    cluster.deploy(&replaced(&case.spec, r#""gpu":1"#, r#""gpu":8"#));
    for name in ["on-template", "model"] {
        let unlabelled = json!({"spec": {"template": {"metadata": {"labels": {QUEUE_LABEL: null}}}}});
        let mended = with_label(merged(case.named(name), &unlabelled), QUEUE_LABEL, "training");
        let told = ["NotWaiting", "LabelMisplaced", "Move the label to its own metadata.labels"];
        cluster.mend(&target_of(&mended), told, || cluster.resubmit(&mended));
    }
    let labelled = json!({"spec": {"jobTemplate": {"metadata": {"labels": {QUEUE_LABEL: "training"}}}}});
    cluster.resubmit(&merged(case.named("nightly"), &labelled));
    cluster.await_told("cronjob/nightly", "NotWaiting", "WouldStart");
    cluster.as_tenant("create job nightly-2 --from=cronjob/nightly");
    cluster.await_started("job/nightly-2");

    let case = Case::apply(&cluster, "pod-groups");
    cluster.await_started("pod/pair-2");
    cluster.mend(
        "pod/member-1",
        ["Waiting", "GroupIncomplete", "Only 2 of the 3 pods of its group trio exist"],
        || {
            cluster.create_as(
                &cluster.tenant(),
                &merged(case.named("member-1"), &json!({"metadata": {"name": "member-3"}})),
            );
        },
    );
}

#[test]
fn affinity_against_flavors() {
    let cluster = without_gpus();
    let case = Case::apply(&cluster, "affinity-against-flavors");
    cluster.await_started("job/reserved");
    for name in ["affinity-h100", "selector-h100"] {
        let target = format!("job/{name}");
        let mended = with_pods(case.named(name), &json!({"affinity": null, "nodeSelector": null}));
        cluster.await_stuck(&target, "NoMatchingFlavor");
        cluster.mend(
            &target,
            ["Stuck", "NoMatchingFlavor", "(a100 and l4). Submit it again with one that fits"],
            || cluster.resubmit(&mended),
        );
    }
}

#[test]
fn a_mig_slice_and_a_resource_claim() {
    let cluster = without_gpus();
    let case = Case::apply(&cluster, "mig-mixed");
    cluster.mend("job/slice", ["Stuck", "ResourceNotCovered", "a flavor with that resource"], || {
        let flavor = json!({"name": "slices", "resource": "nvidia.com/mig-1g.10gb", "nodeLabels": {"nvidia.com/mig.strategy": "mixed"}});
        let queue = json!({"name": "training", "quota": {"flavors": [{"name": "slices", "gpu": 14}]}});
        cluster.deploy(&merged(case.spec.clone(), &queueing(&json!({"flavors": [flavor], "clusterQueues": [queue]}))));
    });

    let case = Case::apply(&cluster, "dra-claim-skips-quota");
    cluster.mend("job/claimer", ["Stuck", "ClaimRejected", "Use resourceClaimTemplateName"], || {
        cluster.create_as(&cluster.tenant(), &crate::claims::template("one", "gpu.nvidia.com", 1));
        let claims = json!({"resourceClaims": [{"name": "gpus", "resourceClaimTemplateName": "one"}]});
        cluster.resubmit(&with_pods(case.named("claimer"), &claims));
    });
}
