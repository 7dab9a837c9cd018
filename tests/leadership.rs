//! Two copies of the operator, and the certificate that they share.

use crate::support::*;

const CERTIFICATE: &str = "workload-queueing/workload-queueing-webhook";

#[test]
fn only_the_holder_of_the_lease_writes() {
    let cluster = Cluster::installed("--set replicas=2");
    cluster.deploy(&one_queue(4, &json!({})));
    let leader = || cluster.get(LEASE, OPERATOR)["spec"]["holderIdentity"].text().to_owned();
    let applies_of = |pod: &str| {
        let logs = cluster.logs(Program::Operator);
        logs.split("==> ").find(|log| log.starts_with(pod)).unwrap().matches("\"applied\"").count()
    };

    // A leader that freezes is replaced, and writes nothing when it wakes to a changed spec.
    let frozen = leader();
    cluster.await_rest();
    cluster.signal(Program::Operator, Some(&frozen), Signal::STOP);
    let applies = applies_of(&frozen);
    cluster.deploy(&one_queue(6, &json!({})));
    let successor = leader();
    assert_ne!(successor, frozen);
    cluster.signal(Program::Operator, Some(&frozen), Signal::CONT);
    eventually("it has noticed", || cluster.logs(Program::Operator).contains("lost the lease"));
    cluster.deploy(&one_queue(7, &json!({})));
    assert_eq!((applies_of(&frozen), leader()), (applies, successor.clone()));

    // A leader that is told to stop gives the lease up.
    cluster.delete(POD, &format!("{NAME}/{successor}"));
    eventually("it has stopped", || cluster.logs(Program::Operator).contains("\"stopping\""));
    cluster.await_gone(POD, &format!("{NAME}/{successor}"));
    assert_ne!(leader(), successor);
    cluster.deploy(&one_queue(8, &json!({})));
}

#[test]
fn the_webhook_renews_its_certificate_without_a_gap_and_replaces_a_broken_one() {
    let cluster = Cluster::installed("--set replicas=2");
    let certificate = || cluster.get(SECRET, CERTIFICATE)["data"]["tls.crt"].clone();
    let denies = || {
        // Ends the API server's open connections, so that it checks the certificate again.
        cluster.set_cut_off(OWN_WEBHOOK, true);
        cluster.set_cut_off(OWN_WEBHOOK, false);
        cluster.webhook_works()
    };
    for data in [json!({"renew-after": "2020-01-01T00:00:00Z"}), json!({"tls.key": "broken"})] {
        let old = certificate();
        cluster.patch(SECRET, CERTIFICATE, &json!({"stringData": data}));
        eventually("it is issued again", || certificate() != old);
        cluster.await_rest();
        assert!(denies());
    }
    cluster.delete(SECRET, CERTIFICATE);
    eventually("it is issued again", || !certificate().is_null());
    cluster.kubectl(&format!("rollout restart deployment/{NAME} -n {NAME}")).ok();
    cluster.await_operator();
    assert!(denies());
}
