//! GPU types, TPUs and topology.

use crate::support::*;

const GPU_NAME: &str = "karpenter.k8s.aws/instance-gpu-name";
const TPU: &str = "google.com/tpu";
const TOPOLOGY: &str = "kueue.x-k8s.io/v1beta2/Topology";

fn labelled(name: &str, gpus: u32, labels: &Value) -> Value {
    merged(node(name, gpus), &json!({"metadata": {"labels": labels}}))
}

fn nodes_of(cluster: &Cluster, job: &str) -> Vec<String> {
    let pods = cluster.pods_labelled("job-name", job).into_iter();
    pods.map(|pod| pod["spec"]["nodeName"].text().to_owned()).collect()
}

#[test]
fn each_type_has_its_own_ceiling_and_work_falls_back_to_the_next() {
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    let tainted =
        |node: Value, key: &str| merged(node, &json!({"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}}));
    cluster.create(&tainted(labelled("h100", 8, &json!({GPU_NAME: "h100"})), "example.com/reserved"));
    let tpu = labelled("tpu", 0, &json!({"cloud.google.com/gke-tpu-accelerator": "tpu-v5p-slice"}));
    cluster.create(&tainted(merged(tpu, &json!({"status": {"capacity": {TPU: "4"}}})), TPU));
    cluster.create(&loose_crd(NODE_POOL));
    let family = json!([{"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["g6"]}]);
    cluster.create(&merged(node_pool("l4", 12), &json!({"spec": {"template": {"spec": {"requirements": family}}}})));
    let spec = cluster.apply_example("examples/fleet/gpu-types.yaml");
    let ceilings = cluster.status()["capacity"]["flavors"]
        .items()
        .iter()
        .map(|flavor| format!("{} {}", flavor["name"].text(), flavor["atMost"]))
        .collect::<Vec<_>>();
    assert_eq!(ceilings, ["h100 8", "l4 12", "tpu 4"]);
    assert_has(&cluster.run("wq", "capacity", "").ok(), "Flavor l4: 12 nvidia.com/gpu\n  12  NodePool l4");

    cluster.create(&labelled("l4", 4, &json!({GPU_NAME: "l4", "karpenter.sh/nodepool": "l4"})));
    for (name, requests, node) in
        [("first", json!({GPU: 8}), "h100"), ("second", json!({GPU: 4}), "l4"), ("third", json!({TPU: 4}), "tpu")]
    {
        cluster.submit_running(name, "training", &requests);
        assert_eq!(nodes_of(&cluster, name), [node]);
    }
    let only_on =
        |name: &str, model: &str| with_pods(gpu_job(name, "training", 1), &json!({"nodeSelector": {GPU_NAME: model}}));
    cluster.create(&only_on("picky", "h100"));
    assert_has(&cluster.await_why("job/picky", "Waiting", "QuotaInUse"), "It needs 1 nvidia.com/gpu in flavor h100");
    cluster.create(&only_on("lost", "t4"));
    cluster.await_stuck("job/lost", "NoMatchingFlavor");
    assert_has(&cluster.run("wq", "status", "").ok(), "l4       [####......]        4/12");

    let with =
        |flavors: Value| merged(spec.clone(), &queues(&json!([{"name": "training", "quota": {"flavors": flavors}}])));
    let message =
        refuse(&cluster, &with(json!([{"name": "h100", "gpu": 9}, {"name": "l4", "gpu": 1}])), "GpuQuotaAboveCapacity");
    assert_has(
        &message,
        "clusterQueues[training].quota.flavors[h100].gpu is 9, more than the 8 accelerators of flavor h100",
    );
    refuse(&cluster, &with(json!([{"name": "tpu", "gpu": 5}])), "GpuQuotaAboveCapacity");

    // A flavor that leaves the spec stays for the work that runs in it.
    cluster.set_spec(&one_queue(8, &json!({})));
    cluster.await_warning("QueueDraining");
    cluster.set_spec(&queues(&json!([{"name": "training", "quota": {"gpu": 8}}])));
    eventually("the flavor waits", || {
        cluster
            .await_warning("QueueDraining")
            .contains("ResourceFlavor tpu is no longer in the spec, but stays as it is for Job ml/third")
    });
    assert!(["first", "second", "third"].iter().all(|name| cluster.has_run_undisturbed(name)));
    cluster.kubectl("delete jobs --all -n ml").ok();
    eventually("the flavors are gone", || cluster.names(FLAVOR) == ["wq-general", "wq-gpu"]);
}

#[test]
fn with_a_topology_a_job_lands_in_one_rack_or_waits() {
    let cluster = Cluster::installed("");
    for name in ["a1", "a2", "b1", "b2"] {
        cluster.create(&labelled(
            name,
            2,
            &json!({"example.com/fabric": "infiniband", "example.com/rack": &name[..1]}),
        ));
    }
    let spec = cluster.apply_example("examples/fleet/topology.yaml");
    let submit = |name: &str, pods: u32| {
        let template =
            json!({"metadata": {"annotations": {"kueue.x-k8s.io/podset-required-topology": "example.com/rack"}}});
        let shape = json!({"spec": {"parallelism": pods, "completions": pods, "template": template}});
        cluster.create(&merged(job(&format!("ml/{name}"), "training", &json!({GPU: 1, "cpu": 1})), &shape));
    };
    let await_rack = |name: &str, pods: u32| {
        eventually(&format!("Job {name} runs"), || cluster.job(name)["status"]["ready"] == pods);
        let nodes = nodes_of(&cluster, name);
        assert!(nodes.iter().all(|node| node[..1] == nodes[0][..1]), "{nodes:?}");
    };
    for name in ["first", "second"] {
        submit(name, 3);
        await_rack(name, 3);
    }
    submit("scattered", 2);
    cluster.await_waiting("scattered");
    assert_has(
        &cluster.await_why("job/scattered", "Waiting", "Scattered"),
        "all in one example.com/rack. There are 2 free",
    );
    cluster.submit_running("anywhere", "training", &json!({GPU: 1}));
    cluster.delete(JOB, "ml/first");
    await_rack("scattered", 2);

    // Kueue lets nothing about such a flavor change, so it is replaced once it is idle.
    let before = cluster.names(TOPOLOGY);
    let flavor = merged(
        spec["configuration"]["workloadQueueing"]["flavors"][0].clone(),
        &json!({"topology": ["example.com/rack"]}),
    );
    cluster.set_spec(&merged(spec, &queueing(&json!({"flavors": [flavor]}))));
    assert_has(&cluster.await_warning("QueueDraining"), "ResourceFlavor racked has a topology, so it is replaced");
    assert_eq!(cluster.job("second")["status"]["ready"], 3);
    cluster.kubectl("delete jobs --all -n ml").ok();
    eventually("the topology is replaced", || cluster.names(TOPOLOGY).len() == 1 && cluster.names(TOPOLOGY) != before);
    submit("after", 4);
    await_rack("after", 4);
}

#[test]
fn a_required_affinity_rules_out_the_same_flavors_as_in_kueue() {
    let cluster = Cluster::installed("");
    cluster.create(&labelled("l4", 8, &json!({"example.com/model": "l4"})));
    let flavors = json!([{"name": "l4", "nodeLabels": {"example.com/model": "l4"}}]);
    let queue = json!({"name": "a", "quota": {"flavors": [{"name": "l4", "gpu": 8}]}});
    cluster.deploy(&merged(queues(&json!([queue])), &queueing(&json!({"flavors": flavors}))));
    let term = |key: &str, operator: &str, value: &str| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    let model = |operator, value| term("example.com/model", operator, value);
    for (name, terms, is_admitted) in [
        ("other", json!([model("In", "h100")]), false),
        ("not-this", json!([model("NotIn", "l4")]), false),
        ("either", json!([model("In", "h100"), model("In", "l4")]), true),
        ("or-elsewhere", json!([model("In", "h100"), term("kubernetes.io/hostname", "NotIn", "x")]), true),
    ] {
        let affinity =
            json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
        cluster.create(&with_pods(gpu_job(name, "a", 1), &json!({"affinity": affinity})));
        if is_admitted {
            cluster.await_running(name);
            cluster.await_why(&format!("job/{name}"), "NotWaiting", "Admitted");
        } else {
            cluster.await_waiting(name);
            cluster.await_stuck(&format!("job/{name}"), "NoMatchingFlavor");
        }
    }
}

#[test]
fn a_forced_uninstall_lifts_topology_gates_and_names_the_job_that_keeps_one() {
    let cluster = Cluster::installed("");
    cluster.create(&labelled("a1", 2, &json!({"example.com/fabric": "infiniband", "example.com/rack": "a"})));
    cluster.apply_example("examples/fleet/topology.yaml");
    cluster.submit_running("racked", "training", &json!({GPU: 1}));
    cluster.delete(ADDON, NAME);
    assert_has(cluster.await_phase("Deleting")["message"].text(), "no further pod of Job ml/racked can start");

    cluster.set_down(Program::Kueue, true);
    eventually("Kueue has stopped", || cluster.addresses(Program::Kueue).is_empty());
    cluster.kubectl("delete pods -n ml -l job-name=racked").ok();
    let gates = || {
        let pods = cluster.pods_labelled("job-name", "racked").into_iter();
        pods.map(|pod| pod["spec"]["schedulingGates"].items().len()).collect::<Vec<_>>()
    };
    eventually("its replacement is gated", || gates() == [1]);
    cluster.annotate("force-uninstall", Some("true"));
    cluster.await_gone(ADDON, NAME);
    assert_eq!(gates(), [0]);
    assert_has(&cluster.logs(Program::Operator), "no further pod of Job ml/racked can start");
}
