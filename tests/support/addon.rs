//! Writing the add-on, and waiting for what becomes of it.

use super::*;

impl Cluster {
    /// `wq plan -o json` against this cluster.
    pub fn plan(&self, spec: &Value) -> Value {
        self.run("wq", "plan -f - -o json", &addon(spec).to_string()).json()
    }

    pub fn dry_run(&self, spec: &Value) -> Output {
        self.run(
            "kubectl",
            "apply --server-side --force-conflicts --field-manager=sandbox --dry-run=server -f -",
            &addon(spec).to_string(),
        )
    }

    /// It fails open, so only a denial shows that.
    pub fn webhook_works(&self) -> bool {
        self.dry_run(&json!({"unknown": 1})).stderr.contains("denied the request")
    }

    #[track_caller]
    pub fn set_spec(&self, spec: &Value) {
        self.apply(&addon(spec)).unwrap();
    }

    pub fn annotate(&self, annotation: &str, value: Option<&str>) {
        self.patch(
            ADDON,
            NAME,
            &json!({"metadata": {"annotations": {format!("platform.astropulse.io/{annotation}"): value}}}),
        );
    }

    #[track_caller]
    pub fn deploy(&self, spec: &Value) -> Value {
        self.set_spec(spec);
        self.await_phase("Deployed")
    }

    /// Checks that `wq plan`, a server dry run and the status agree on the file, and returns its spec.
    #[track_caller]
    pub fn apply_example(&self, file: &str) -> Value {
        let plan = || self.run("wq", &format!("plan -f {file} -o json"), "").json();
        let before = plan();
        assert_eq!(before["verdict"], "Accepted", "{file}: {}", before["refusals"]);
        eventually("the dry run warns of the same", || {
            let dry_run = self.kubectl(&format!(
                "apply --server-side --force-conflicts --field-manager=sandbox --dry-run=server -f {file}"
            ));
            let warnings = before["warnings"]
                .items()
                .iter()
                .map(|warning| format!("Warning: {}: {}", warning["reason"].text(), warning["message"].text()));
            dry_run.code == 0 && dry_run.stderr.lines().eq(warnings)
        });
        let spec = parse_yaml(&read(file)).remove(0)["spec"].take();
        assert_eq!(self.deploy(&spec)["warnings"].items(), before["warnings"].items(), "{file}");
        assert_eq!(plan()["changes"], json!([]), "{file}");
        spec
    }

    /// Null unless it describes the current spec.
    pub fn status(&self) -> Value {
        let addon = self.get(ADDON, NAME);
        if addon["status"]["observedGeneration"] == addon["metadata"]["generation"] {
            addon["status"].clone()
        } else {
            Value::Null
        }
    }

    #[track_caller]
    pub fn await_status(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut status = Value::Null;
        eventually(what, || {
            status = self.status();
            !status.is_null() && holds(&status)
        });
        status
    }

    #[track_caller]
    pub fn await_phase(&self, phase: &str) -> Value {
        self.await_status(&format!("the add-on is {phase}"), |status| status["phase"] == phase)
    }

    /// Until the current spec is Deployed, Refused or Failed.
    #[track_caller]
    pub fn await_verdict(&self) -> Value {
        self.await_status("the add-on has its verdict", |status| status["phase"] != "Deploying")
    }

    #[track_caller]
    pub fn await_no_warning(&self) {
        self.await_status("it is Deployed with no warning", |status| {
            status["phase"] == "Deployed" && status["warnings"].is_null()
        });
    }

    /// The message of the warning.
    #[track_caller]
    pub fn await_warning(&self, reason: &str) -> String {
        let status = self.await_status(&format!("it is Deployed with {reason}"), |status| {
            status["phase"] == "Deployed" && status["warnings"].each("reason").contains(&reason)
        });
        status["warnings"]
            .items()
            .iter()
            .filter(|warning| warning["reason"] == reason)
            .map(|warning| warning["message"].text())
            .collect()
    }
}

/// Applies a spec that the cluster does not fit, and returns the message.
#[track_caller]
pub fn refuse(cluster: &Cluster, spec: &Value, reason: &str) -> String {
    let plan = cluster.plan(spec);
    assert_eq!(
        (plan["verdict"].text(), plan["refusals"].each("reason"), plan["objects"].items().len()),
        ("Refused", vec![reason], 0)
    );
    let message = plan["refusals"][0]["message"].text().to_owned();
    eventually("the dry run warns of it", || {
        let dry_run = cluster.dry_run(spec);
        dry_run.code == 0 && dry_run.stderr.contains(&format!("the add-on will be Refused: {reason}: {message}"))
    });

    let writes = cluster.operator_writes().len();
    cluster.set_spec(spec);
    let status = cluster.await_phase("Refused");
    assert_eq!(status["refusals"], plan["refusals"]);
    assert_eq!(
        (status.condition("Stalled")["status"].text(), status.condition("Ready")["reason"].text()),
        ("True", reason)
    );
    assert_eq!(cluster.changes_since(writes), [""; 0]);
    message
}
