//! `examples/gitops/flux` under Flux's real kustomize-controller.
//!
//! Its other controllers do not run. The test serves each commit as source-controller would, and
//! puts what the HelmRelease renders to in that release's place.

use std::cell::Cell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use crate::support::*;

const KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/v1/Kustomization";
const SOURCE: &str = "source.toolkit.fluxcd.io/v1/GitRepository";
const ADDON_UNIT: &str = "flux-system/queueing-addon";
const ADDON_FILE: &str = "queues/prod/addon.yaml";

struct Repository<'a> {
    cluster: &'a Cluster,
    folder: PathBuf,
    address: SocketAddr,
    commits: Cell<u32>,
}

impl<'a> Repository<'a> {
    fn serve(cluster: &'a Cluster) -> Self {
        let folder = cluster.folder().join("repository");
        let listener = TcpListener::bind((cluster.spare_address(), 0)).unwrap();
        let (address, archive) = (listener.local_addr().unwrap(), folder.with_extension("tgz"));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                BufReader::new(&stream).lines().find(|line| line.as_ref().map_or(true, String::is_empty));
                let body = fs::read(&archive).unwrap_or_default();
                let head = format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        cluster.create(&object(NAMESPACE, "flux-system", &json!({})));
        let spec = json!({"url": format!("http://{address}"), "interval": "10m"});
        cluster.create(&object(SOURCE, "flux-system/flux-system", &json!({"spec": spec})));
        Self { cluster, folder, address, commits: Cell::new(0) }
    }

    /// Returns the revision.
    fn commit(&self, file: &str, content: &str) -> String {
        let (path, archive) = (self.folder.join(file), self.folder.with_extension("tgz").display().to_string());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.cluster.run("tar", &format!("-czf {archive} -C {} .", self.folder.display()), "").ok();
        let digest = self.cluster.run("sha256sum", &archive, "").ok();
        let revision = format!("main@sha1:{:040}", self.commits.replace(self.commits.get() + 1));
        let artifact = json!({
            "url": format!("http://{}/latest.tgz", self.address),
            "path": "latest.tgz",
            "digest": format!("sha256:{}", &digest[..64]),
            "revision": revision,
            "lastUpdateTime": "2026-01-01T00:00:00Z",
        });
        self.cluster.patch(
            SOURCE,
            "flux-system/flux-system",
            &json!({"status": {"observedGeneration": 1, "artifact": artifact}}),
        );
        revision
    }

    /// The Ready condition of the add-on's Kustomization, once Flux has judged this content.
    fn judge(&self, addon: &str) -> Value {
        let (revision, mut ready) = (self.commit(ADDON_FILE, addon), Value::Null);
        eventually("Flux has judged the commit", || {
            let status = self.cluster.get(KUSTOMIZATION, ADDON_UNIT)["status"].take();
            ready = status.condition("Ready").clone();
            status["lastAttemptedRevision"] == revision
                && (status["lastAppliedRevision"] == revision || ready["reason"] == "HealthCheckFailed")
        });
        ready
    }
}

fn rendered_release(cluster: &Cluster) -> String {
    let release = parse_yaml(&read("examples/gitops/flux/operator.yaml")).pop().unwrap()["spec"].take();
    let (name, namespace) = (release["releaseName"].text(), release["targetNamespace"].text());
    let chart = release["chart"]["spec"]["chart"].text();
    let arguments = format!("template {name} {chart} -n {namespace} --include-crds --kube-version=1.34.0 -f -");
    format!(
        "{}\n{}",
        object(NAMESPACE, namespace, &json!({})),
        cluster.run("helm", &arguments, &release["values"].to_string()).ok()
    )
}

fn reconcile_both(cluster: &Cluster, token: &str) {
    for path in ["flux-system/queueing-operator", ADDON_UNIT] {
        cluster.patch(
            KUSTOMIZATION,
            path,
            &json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}),
        );
        eventually("Flux has applied it again", || {
            let status = cluster.get(KUSTOMIZATION, path)["status"].take();
            status["lastHandledReconcileAt"] == token && status.condition("Ready")["status"] == "True"
        });
    }
}

#[test]
fn flux_follows_the_status_changes_nothing_at_rest_and_prunes_safely() {
    let cluster = Cluster::start();
    let _flux = cluster.start_neighbour(Neighbour::Flux).unwrap();
    let (repository, example) = (Repository::serve(&cluster), read("examples/two-teams.yaml"));
    repository.commit("infrastructure/queueing/operator.yaml", &format!("---\n{}", rendered_release(&cluster)));
    repository.commit(ADDON_FILE, &example);
    cluster.kubectl("apply -f examples/gitops/flux/kustomizations.yaml").ok();
    assert_eq!(repository.judge(&example)["status"], "True");
    assert_eq!(cluster.status()["phase"], "Deployed");
    cluster.submit_running("training", "training", &json!({GPU: 4}));

    let writes = cluster.await_rest();
    let versions = || {
        let managed = [(ADDON, NAME), (DEPLOYMENT, OPERATOR), (VALIDATING, ADMISSION)];
        managed.map(|(kind, path)| cluster.get(kind, path)["metadata"]["resourceVersion"].as_str().unwrap().to_owned())
    };
    let before = versions();
    reconcile_both(&cluster, "1");
    reconcile_both(&cluster, "2");
    assert_eq!((versions(), &cluster.operator_writes()[writes..]), (before, &[][..]));

    let ready = repository.judge(&example.replace("quota: {gpu: 4}", "quota: {gpu: 16}"));
    assert_eq!((ready["status"].text(), cluster.status()["phase"].text()), ("False", "Refused"));
    assert_has(ready["message"].text(), "status: 'Failed'");
    assert_eq!(repository.judge(&example)["status"], "True");

    cluster.delete(KUSTOMIZATION, ADDON_UNIT);
    assert_has(cluster.await_phase("Deleting")["message"].text(), "Job ml/training");
    throughout(3, "Flux waits, and the Job runs on", || {
        cluster.has(KUSTOMIZATION, ADDON_UNIT) && cluster.has_run_undisturbed("training")
    });
    cluster.finish("training");
    cluster.await_gone(KUSTOMIZATION, ADDON_UNIT);
    assert!(!cluster.has(ADDON, NAME) && !cluster.has(DEPLOYMENT, MANAGER));

    cluster.delete(KUSTOMIZATION, "flux-system/queueing-operator");
    cluster.await_gone(NAMESPACE, NAME);
}

#[test]
fn an_add_on_whose_file_is_emptied_is_pruned_without_hurting_work() {
    let cluster = Cluster::installed("");
    let _flux = cluster.start_neighbour(Neighbour::Flux).unwrap();
    let repository = Repository::serve(&cluster);
    let unit = parse_yaml(&read("examples/gitops/flux/kustomizations.yaml")).pop().unwrap();
    cluster.create(&merged(unit, &json!({"spec": {"dependsOn": null}})));
    assert_eq!(repository.judge(&read("examples/two-teams.yaml"))["status"], "True");
    cluster.submit_running("training", "training", &json!({GPU: 4}));

    assert_eq!(repository.judge(&object(CONFIG_MAP, "ml/other", &json!({})).to_string())["status"], "True");
    assert_has(cluster.await_phase("Deleting")["message"].text(), "Job ml/training");
    throughout(3, "the Job runs on", || cluster.has_run_undisturbed("training"));
    cluster.finish("training");
    cluster.await_gone(ADDON, NAME);
}

#[test]
fn queues_that_flux_made_are_adopted_and_it_deletes_none() {
    let cluster = Cluster::start();
    cluster.install_upstream_kueue(DEFAULT_KUEUE);
    let _flux = cluster.start_neighbour(Neighbour::Flux).unwrap();
    let (repository, unit) = (Repository::serve(&cluster), "flux-system/queues");
    let commit = |objects: &[Value]| {
        let revision = repository.commit("queues/all.yaml", &format!("---\n{}", list_of(objects)));
        eventually("Flux has applied it", || {
            cluster.get(KUSTOMIZATION, unit)["status"]["lastAppliedRevision"] == revision
        });
    };
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let spec =
        json!({"interval": "10m", "retryInterval": "1s", "path": "./queues", "prune": true, "sourceRef": source});
    cluster.create(&object(KUSTOMIZATION, unit, &json!({"spec": spec})));
    let other = [object(CONFIG_MAP, "ml/other", &json!({}))];
    commit(&[&foreign_queue("a", &json!({GPU: 4}))[..], &other].concat());
    cluster.submit_running("first", "a", &json!({GPU: 4}));

    cluster.follow(MOVING, "Flux");
    commit(&other);
    // Until now Flux may apply the queue again, and its spelling of the quota then counts as a change.
    let before = cluster.queue_objects();
    cluster.patch(KUSTOMIZATION, unit, &json!({"spec": {"prune": true}}));
    assert_has(
        &cluster.follow(MOVING, "Moving in").stderr,
        "takes 3 objects from Flux's Kustomization flux-system/queues",
    );
    cluster.delete(KUSTOMIZATION, unit);
    cluster.await_gone(CONFIG_MAP, "ml/other");
    cluster.await_adoption_of(&before);
    assert!(cluster.has_run_undisturbed("first"));
}
