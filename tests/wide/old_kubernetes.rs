//! The oldest Kubernetes that the product runs on, and the one before.

use crate::chart::install_upgrade_roll_back_and_uninstall;
use crate::support::*;

#[test]
fn helm_3_on_the_oldest_kubernetes() {
    let (kubernetes, helm) = (Tools::find("kubernetes-oldest/bin").unwrap(), Tools::find("helm3/bin/helm").unwrap());
    install_upgrade_roll_back_and_uninstall(Cluster::start_with(Tools { kubernetes, helm, ..tools() }));
}

#[test]
fn a_kubernetes_that_is_too_old_is_refused() {
    let cluster = Cluster::start_with(Tools { kubernetes: Tools::find("kubernetes-too-old/bin").unwrap(), ..tools() });
    assert_has(&cluster.helm(&format!("install {NAME} {CHART}")).stderr, "chart requires kubeVersion");
    let manifests = cluster
        .helm(&format!(
            "template {NAME} {CHART} --include-crds --kube-version 1.30.0 --set addon.create=false,replicas=1"
        ))
        .ok();
    cluster.create(&object(NAMESPACE, NAME, &json!({})));
    let served: Vec<_> =
        manifests.split("\n---").filter(|own| !own.contains("\nkind: ValidatingAdmissionPolicy")).collect();
    cluster.run("kubectl", "apply -f -", &served.join("\n---")).ok();
    cluster.await_operator();
    assert_has(&refuse(&cluster, &json!({}), "KubernetesTooOld"), "runs Kubernetes 1.29");
}
