use super::*;
use crate::plan::changes;
use crate::testing::{kueue, local_queue};

fn adopting(document: &Value, objects: &[Value]) -> (Plan, Facts) {
    let facts = facts(&[&gpus(8), objects].concat());
    (
        planned(document, Inputs { is_adopting: true, ..inputs(&Installation::default(), &State::default(), &facts) }),
        facts,
    )
}

/// From its chart, whose version is not that of the image.
fn foreign_kueue(configuration: &Value) -> Vec<Value> {
    let labels =
        json!({"metadata": {"labels": {crate::api::MANAGED_BY: "Helm", "app.kubernetes.io/version": "v0.17.0"}}});
    let mut objects: Vec<_> = kueue(configuration).into_iter().map(|object| merged(object, labels.clone())).collect();
    objects[0]["spec"]["template"]["spec"]["containers"] =
        json!([{"image": "example.com/kueue:v0.19.2", "args": ["--feature-gates=A=true"]}]);
    objects
}

#[test]
fn a_takeover_keeps_the_images_release_and_shows_each_key_that_goes() {
    let running = json!({"kind": "Configuration", "webhook": {"port": 9443}, "manageJobsWithoutQueueName": true});
    let (plan, facts) = adopting(&document(json!({})), &foreign_kueue(&running));
    assert_eq!(plan.desired.kueue.as_ref().unwrap().version.to_string(), "v0.19.2");
    let changes = changes::of(&plan, &facts);
    let lost: Vec<_> = changes
        .iter()
        .flat_map(|change| &change.fields)
        .filter(|field| field.new.is_none())
        .map(|field| &field.field)
        .collect();
    assert_eq!(lost, ["configuration.featureGates.A", "configuration.manageJobsWithoutQueueName"]);
}

#[test]
fn a_kueue_that_could_not_be_replaced_safely_is_refused() {
    for (version, running, problem) in [
        ("v0.17.8", json!({}), "adopt it as v0.19.2, and upgrade afterwards"),
        ("v0.19.2", json!({"leaderElection": {"resourceName": "mine"}}), "would not share a lease"),
        ("v0.19.2", json!({"internalCertManagement": {"enable": false}}), "its certificate comes from elsewhere"),
    ] {
        let (plan, _) = adopting(&json!({"spec": {"version": version}}), &foreign_kueue(&running));
        assert_eq!(reasons(&plan), ["!KueueInstalledElsewhere"]);
        assert!(plan.review.findings.refusals[0].message.contains(problem), "{problem}");
    }
}

#[test]
fn a_tenants_marks_choose_no_command_for_an_administrator() {
    let spec =
        document(json!({"clusterQueues": [{"name": "a"}], "localQueues": [{"namespace": "ml", "clusterQueue": "a"}]}));
    let advice = |marks: Value| {
        let (plan, _) =
            adopting(&spec, &[merged(local_queue("ml/a", "a"), json!({"metadata": {"annotations": marks}}))]);
        plan.review.findings.warnings.iter().map(|warning| warning.message.clone()).collect::<String>()
    };
    let of_helm = |namespace: &str, name: &str| {
        advice(json!({"meta.helm.sh/release-namespace": namespace, "meta.helm.sh/release-name": name}))
    };
    assert!(of_helm("ml", "queues").ends_with("kubectl delete secret -n ml -l owner=helm,name=queues"));
    assert!(of_helm("prod", "shop").contains("prod/shop") && !of_helm("prod", "shop").contains("kubectl"));
    assert_eq!(of_helm("ml", "x$(id)"), "");
    assert!(advice(json!({"app.kubernetes.io/instance": "queues"})).contains("such as Argo CD"));
}
