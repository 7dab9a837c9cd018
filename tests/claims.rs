//! GPUs that pods take through resource claims, and parts of GPUs.

use crate::support::*;

const CLASS: &str = "resource.k8s.io/v1/DeviceClass";
const DRIVER: &str = "gpu.nvidia.com";

fn class(name: &str, expression: &str) -> Value {
    object(CLASS, name, &json!({"spec": {"selectors": [{"cel": {"expression": expression}}]}}))
}

/// Leaves the cluster with 4 GPUs, which only a ResourceSlice shows.
pub fn publish_devices(cluster: &Cluster) {
    cluster.delete(NODE, "gpu-1");
    cluster.create(&merged(node("dra-1", 0), &json!({"spec": node("", 1)["spec"]})));
    cluster.create(&class(DRIVER, "device.driver == 'gpu.nvidia.com'"));
    let devices: Vec<_> = (0..4).map(|index| json!({"name": format!("gpu-{index}")})).collect();
    let pool = json!({"name": "dra-1", "generation": 1, "resourceSliceCount": 1});
    let spec = json!({"driver": DRIVER, "nodeName": "dra-1", "pool": pool, "devices": devices});
    cluster.create(&object("resource.k8s.io/v1/ResourceSlice", "dra-1", &json!({"spec": spec})));
}

fn request(class: &str, count: u32) -> Value {
    json!({"spec": {"devices": {"requests": [{"name": "gpus", "exactly": {"deviceClassName": class, "count": count}}]}}})
}

pub fn template(name: &str, class: &str, count: u32) -> Value {
    object("resource.k8s.io/v1/ResourceClaimTemplate", &format!("ml/{name}"), &json!({"spec": request(class, count)}))
}

/// A Job in queue `a`.
fn claiming(name: &str, source: &Value) -> Value {
    let mut job = job(&format!("ml/{name}"), "a", &json!({"cpu": 1}));
    let pod = &mut job["spec"]["template"]["spec"];
    pod["resourceClaims"] = json!([merged(json!({"name": "gpus"}), source)]);
    pod["containers"][0]["resources"]["claims"] = json!([{"name": "gpus"}]);
    pod["tolerations"] = json!([{"key": GPU, "operator": "Exists"}]);
    job
}

pub fn from_template(name: &str, template: &str) -> Value {
    claiming(name, &json!({"resourceClaimTemplateName": template}))
}

#[test]
fn claims_count_against_the_quota_and_those_that_kueue_cannot_count_are_stuck() {
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    assert_has(&refuse(&cluster, &one_queue(5, &json!({})), "GpuQuotaAboveCapacity"), "more than the 4 accelerators");
    assert_eq!(cluster.deploy(&one_queue(3, &json!({})))["warnings"], Value::Null);
    let tenant = cluster.tenant();

    cluster
        .run(
            "kubectl",
            &format!("create -f - {tenant}"),
            &read("examples/workloads/claim.yaml").replace("training", "a"),
        )
        .ok();
    cluster.await_running("claim");
    cluster.create(&from_template("second", "two-gpus"));
    assert_has(
        &cluster.await_why("job/second", "Waiting", "QuotaInUse"),
        "It needs 2 nvidia.com/gpu, and ClusterQueue a uses 2",
    );
    cluster.finish("claim");
    cluster.await_running("second");

    cluster.create(&object("resource.k8s.io/v1/ResourceClaim", "ml/shared", &request(DRIVER, 4)));
    cluster.create(&claiming("direct", &json!({"resourceClaimName": "shared"})));
    cluster.create(&template("nic", "nic.example.com", 1));
    cluster.create(&from_template("unmapped", "nic"));
    for (name, fix) in [("direct", "Use resourceClaimTemplateName"), ("unmapped", "deviceClassMappings")] {
        assert_has(&cluster.await_stuck(&format!("job/{name}"), "ClaimRejected"), fix);
        assert_has(&cluster.run("wq", &format!("why job/{name} -n ml -o json {tenant}"), "").ok(), fix);
    }
    cluster.create(&from_template("early", "later"));
    assert_has(&cluster.await_stuck("job/early", "ClaimRejected"), "Create that");
    cluster.create(&template("later", DRIVER, 1));
    cluster.await_running("early");
    cluster.await_why("job/early", "NotWaiting", "Admitted");
}

#[test]
fn behind_the_head_of_a_strict_queue_a_mended_claim_is_not_stuck_and_an_unsummed_one_not_said_to_fit() {
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    cluster.deploy(&queues(&json!([{"name": "a", "quota": {"gpu": 3}, "queueing": "StrictFIFO"}])));
    cluster.submit("holder", "a", &json!({GPU: 2}));
    eventually("it is admitted", || cluster.job("holder")["spec"]["suspend"] == false);
    cluster.submit_waiting("head", "a", &json!({GPU: 2}));
    cluster.await_next_second("head");
    cluster.create(&from_template("mended", "later"));
    cluster.await_waiting("mended");
    cluster.create(&template("later", DRIVER, 2));
    cluster.create(&from_template("unsummed", "later"));
    cluster.await_why("job/mended", "Waiting", "Pending");
    eventually("it has a Workload", || !cluster.workload("unsummed").is_null());
    cluster.await_why("job/unsummed", "Waiting", "Pending");
    throughout(4, "neither gets an Event", || {
        [cluster.events("mended"), cluster.events("unsummed")].concat().is_empty()
    });
}

#[test]
fn a_class_that_comes_later_is_counted_and_its_waiting_work_starts() {
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    cluster.deploy(&one_queue(3, &json!({})));
    cluster.create(&template("one", "any-gpu", 1));
    cluster.create(&from_template("waiting", "one"));
    cluster.await_stuck("job/waiting", "ClaimRejected");
    cluster.create(&class("any-gpu", "device.driver == \"gpu.nvidia.com\""));
    cluster.await_running("waiting");
    assert_eq!(cluster.workload("waiting")["status"]["admission"]["podSetAssignments"][0]["resourceUsage"][GPU], "1");
}

#[test]
fn a_further_class_is_admitted_in_either_way_that_the_docs_give() {
    const LINKS: &str = "example.com/links";
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    cluster.create(&template("link", "nic.example.com", 1));
    let mapped = json!({"deviceClassMappings": [{"name": LINKS, "deviceClassNames": ["nic.example.com"]}]});
    let counted = json!({
        "kueueConfiguration": {"resources": mapped},
        "flavors": [{"name": "links", "resource": LINKS, "gpuCapacity": 4}],
        "clusterQueues": [{"name": "a", "quota": {"flavors": [{"name": "links", "gpu": 4}]}}],
    });
    let uncounted = json!({"kueueConfiguration": {"resources": merged(mapped, &json!({"quotaCheckStrategy": "IgnoreUndeclared"}))}});
    for (name, settings) in [("counted", counted), ("uncounted", uncounted)] {
        cluster.deploy(&one_queue(3, &settings));
        cluster.create(&from_template(name, "link"));
        eventually("it is admitted", || cluster.job(name)["spec"]["suspend"] == false);
        cluster.delete(JOB, &format!("ml/{name}"));
    }
}
