//! The chart through its life.

use crate::support::*;

const ADDON_CRD: &str = "k8sclusteraddons.platform.astropulse.io";

pub fn install_upgrade_roll_back_and_uninstall(mut cluster: Cluster) {
    cluster.namespace = "platform";
    cluster.run("helm", &format!("package {CHART} -d {}", cluster.folder().display()), "").ok();
    let package = format!("{}/{NAME}-{}.tgz", cluster.folder().display(), env!("CARGO_PKG_VERSION"));
    let release = |verb: &str, gpus: u32, pod_label: &str| {
        let values = json!({"addon": {"spec": one_queue(gpus, &json!({}))}, "kueue": {"namespace": "queues"}, "podLabels": {"round": pod_label}});
        cluster.run("helm", &format!("{verb} queueing {package} -n platform --wait -f -"), &values.to_string()).ok();
    };
    let identities = || {
        [(CLUSTER_QUEUE, "a"), ("v1/ServiceAccount", "queues/kueue-controller-manager")]
            .map(|(kind, path)| cluster.get(kind, path)["metadata"]["uid"].clone())
    };

    release("install --create-namespace", 4, "one");
    cluster.await_phase("Deployed");
    cluster.submit_running("running", "a", &json!({GPU: 4}));
    let installed = identities();
    assert_eq!(cluster.get("kueue.x-k8s.io/v1beta1/ClusterQueue", "a")["metadata"]["name"], "a", "conversion works");
    for kind in [CRD, MUTATING, VALIDATING, "rbac.authorization.k8s.io/v1/ClusterRoleBinding", DEPLOYMENT, NAMESPACE] {
        assert!(!json!(cluster.list(kind)).to_string().contains("kueue-system"), "{kind}");
    }

    // An older release's CRD, which Helm would leave as it is.
    let columns = "/spec/versions/0/additionalPrinterColumns";
    cluster.kubectl(&format!(r#"patch crd {ADDON_CRD} --type=json -p [{{"op":"remove","path":"{columns}"}}]"#)).ok();
    release("upgrade", 6, "two");
    eventually("the quota and the CRD follow", || {
        cluster.quota("a", GPU) == "6" && cluster.get(CRD, ADDON_CRD).pointer(columns).is_some()
    });
    cluster.helm("rollback queueing 1 --wait").ok();
    eventually("the quota is back", || cluster.quota("a", GPU) == "4");
    cluster.await_operator();
    eventually("the webhook works", || cluster.webhook_works());

    cluster.helm("uninstall queueing --wait").ok();
    eventually("the operator has gone", || cluster.pods_of(NAME).is_empty());
    cluster.submit_waiting("still-queued", "a", &json!({GPU: 1}));
    assert!(cluster.has(ADDON, NAME) && identities() == installed && cluster.has_run_undisturbed("running"));
}

#[test]
fn helm_4_on_the_newest_kubernetes() {
    install_upgrade_roll_back_and_uninstall(Cluster::start());
}

#[test]
fn the_first_add_on_is_created_once_and_a_release_can_take_it_over() {
    let cluster = Cluster::installed("--set addon.create=true");
    cluster.await_phase("Deployed");
    cluster.install("--set addon.create=true --set addon.spec.clusterName=prod");
    assert_eq!(cluster.get(ADDON, NAME)["spec"]["clusterName"], "prod");

    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    cluster.install("--set addon.create=true");
    throughout(3, "a deleted add-on stays deleted", || !cluster.has(ADDON, NAME));
}

#[test]
fn kueue_is_scraped_with_a_secret_or_else_with_a_file() {
    for (secret, credentials) in [("", Value::Null), ("scraper", json!({"name": "scraper", "key": "token"}))] {
        let objects = parse_yaml(
            &helm_template(&json!({"monitoring": {"serviceMonitor": true, "kueueTokenSecret": secret}})).ok(),
        );
        let monitor = objects.iter().find(|object| object["metadata"]["name"] == "workload-queueing-kueue").unwrap();
        let endpoint = &monitor["spec"]["endpoints"][0];
        assert_eq!(endpoint["authorization"]["credentials"], credentials);
        assert_eq!(endpoint["bearerTokenFile"].is_string(), secret.is_empty());
    }
}

#[test]
fn the_image_has_this_version_as_its_tag_in_the_chart_and_the_docs() {
    let image = format!("/{NAME}:{}", env!("CARGO_PKG_VERSION"));
    assert_has(&helm_template(&json!({"image": {"repository": format!("example.com/{NAME}")}})).ok(), &image);
    assert_has(&read("docs/install.md"), &image);
}

#[test]
fn the_values_are_checked_and_stay_text() {
    for values in
        [json!({"kueue": {"mode": "other"}}), json!({"replica": 1}), json!({"excludedNamespaces": ["Not A Name"]})]
    {
        assert_has(&helm_template(&values).stderr, "don't meet the specifications of the schema");
    }
    let objects = parse_yaml(&helm_template(&json!({"clusterName": "a: \"b\"\n$(HOME)"})).ok());
    assert!(objects.iter().all(|object| object["metadata"]["namespace"] != "kube-system"));
    let deployment = objects.iter().find(|object| object["kind"] == "Deployment").unwrap();
    assert!(
        deployment["spec"]["template"]["spec"]["containers"][0]["args"]
            .items()
            .contains(&json!("--cluster-name=a: \"b\"\n$$(HOME)"))
    );
}

#[test]
fn on_the_nodes_network_both_run_beside_each_other_and_the_webhook_answers() {
    let cluster = Cluster::start();
    let values =
        "hostNetwork=true,kueue.hostNetwork=true,healthPort=18081,webhookPort=19443,replicas=1,addon.create=false";
    let on_one_node = r"nodeSelector.kubernetes\.io/hostname=cpu-1,kueue.nodeSelector.kubernetes\.io/hostname=cpu-1";
    cluster.helm(&format!("install {NAME} {CHART} --create-namespace --wait --set {values},{on_one_node}")).ok();
    cluster.deploy(&one_queue(4, &json!({})));
    let ports = |pod: &Value| {
        pod["spec"]["containers"][0]["ports"].items().iter().map(|port| port["hostPort"].clone()).collect::<Vec<_>>()
    };
    let pods: Vec<_> =
        cluster.list(POD).into_iter().filter(|pod| pod["spec"]["dnsPolicy"] == "ClusterFirstWithHostNet").collect();
    let [kueue, operator] = &pods[..] else { panic!("{pods:?}") };
    assert!(ports(kueue).contains(&json!(9443)) && ports(operator) == [18081, 19443]);
    eventually("the webhook works", || cluster.webhook_works());
}

#[test]
fn after_a_rollback_the_leader_registers_the_webhook_that_the_older_pods_wait_for() {
    let mut cluster = Cluster::installed("");
    let _taken = cluster.revoke(&["list", "watch"], "admissionregistration.k8s.io", "mutatingwebhookconfigurations");
    cluster.restart_api_server().unwrap();
    let service = json!({"name": OWN_WEBHOOK, "namespace": cluster.namespace, "path": "/validate-addon"});
    let hook = json!({
        "name": "addon.platform.astropulse.io", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": service},
    });
    cluster.create(&object(VALIDATING, NAME, &json!({"webhooks": [hook]})));
    let client = |name: &str| cluster.get(VALIDATING, name)["webhooks"][0]["clientConfig"].take();
    eventually("it has the certificate", || client(NAME)["caBundle"] == client(ADMISSION)["caBundle"]);
    assert_eq!(client(NAME)["service"]["path"], "/validate-addon");
}
