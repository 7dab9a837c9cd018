//! A sandbox with the chart, as the tests use it.

use std::ops::{Deref, DerefMut};

use sandbox::Sandbox;

use super::*;

pub const CHART: &str = "charts/workload-queueing";

/// When it is dropped, it checks that objects which are not the operator's have not been touched.
pub struct Cluster {
    /// Its calls return their errors.
    pub sandbox: Sandbox,
    pub namespace: &'static str,
    bystanders: Vec<Value>,
}

pub fn tools() -> Tools {
    Tools::new(env!("CARGO_BIN_EXE_wq")).unwrap()
}

impl Cluster {
    /// One CPU node, one tainted node with 8 GPUs, and a namespace `ml`.
    pub fn start() -> Self {
        Self::start_with(tools())
    }

    pub fn start_with(tools: Tools) -> Self {
        failure::remember();
        let mut cluster = Self { sandbox: Sandbox::start(tools).unwrap(), namespace: NAME, bystanders: Vec::new() };
        for object in [node("cpu-1", 0), node("gpu-1", 8), object(NAMESPACE, "ml", &json!({}))] {
            cluster.create(&object);
        }
        let lookalike = json!({"metadata": {"labels": {"app.kubernetes.io/name": "kueue", "app.kubernetes.io/managed-by": "someone"}}});
        for (kind, path) in [
            (CLUSTER_ROLE, "kueue-team-role"),
            (MUTATING, "kueue-team-webhook"),
            (CONFIG_MAP, "ml/kueue-manager-config"),
        ] {
            cluster.plant(&object(kind, path, &lookalike));
        }
        cluster
    }

    /// With one copy of the operator and no add-on.
    pub fn installed(values: &str) -> Self {
        let cluster = Self::start();
        cluster.install(values);
        cluster
    }

    pub fn deployed(spec: &Value) -> Self {
        let cluster = Self::installed("");
        cluster.deploy(spec);
        cluster
    }

    /// On a busy machine the API server may give up on these after the chart's two seconds, and let work through unseen.
    #[must_use]
    pub fn with_patient_webhooks(self) -> Self {
        let patient = |name| json!({"name": format!("{name}.platform.astropulse.io"), "timeoutSeconds": 15});
        let patch = json!({"webhooks": (["gate", "submitter", "controller"].map(patient))});
        self.kubectl(&format!("patch mutatingwebhookconfiguration {ADMISSION} -p {patch}")).ok();
        self
    }

    pub fn install(&self, values: &str) {
        self.helm(&format!("upgrade --install {NAME} {CHART} --create-namespace --set addon.create=false,replicas=1,log.level=debug {values}")).ok();
        self.await_operator();
    }

    pub fn await_operator(&self) {
        eventually("the operator has rolled out", || {
            let deployment = self.get(DEPLOYMENT, &format!("{}/{NAME}", self.namespace));
            let (status, replicas) = (&deployment["status"], &deployment["spec"]["replicas"]);
            status["observedGeneration"] == deployment["metadata"]["generation"]
                && ["updatedReplicas", "readyReplicas"].iter().all(|count| status[count] == *replicas)
                && self.pods_of(NAME).len() == *replicas
        });
    }

    /// Creates an object that must stay byte for byte as it is.
    pub fn plant(&mut self, object: &Value) {
        let created = self.create(object);
        self.bystanders.push(created);
    }

    /// Has an existing object checked in the same way.
    pub fn watch_over(&mut self, kind: &str, path: &str) {
        let object = self.get(kind, path);
        self.bystanders.push(object);
    }

    /// As people do without the operator, but for the visibility API, which the sandbox cannot serve.
    pub fn install_upstream_kueue(&self, version: &str) {
        let release = Tools::kueue_manifest(version).unwrap();
        self.kubectl(&format!("apply --server-side -f {}", release.display())).ok();
        for version in ["v1beta1", "v1beta2"] {
            self.delete(API_SERVICE, &format!("{version}.visibility.kueue.x-k8s.io"));
        }
        self.await_kueue();
    }

    /// Until Kueue's webhook answers.
    #[track_caller]
    pub fn await_kueue(&self) {
        eventually("Kueue answers", || {
            self.get(DEPLOYMENT, MANAGER)["status"]["availableReplicas"].as_u64() > Some(0)
                && self.sandbox.create(&object(FLAVOR, "probe", &json!({})), true).is_ok()
        });
    }

    /// Dry-runs one of Kueue's objects through its schema and its webhooks.
    #[track_caller]
    pub fn assert_stored_as_sent(&self, object: &Value) {
        let renamed = merged(object.clone(), &json!({"metadata": {"name": "dry-run"}}));
        let stored = self.sandbox.create(&renamed, true).unwrap_or_else(|error| panic!("{error}: {object}"));
        assert_eq!(merged(stored.clone(), &renamed), stored);
    }

    /// Makes a ServiceAccount in `ml` with no rights, and returns the flag that acts as it.
    pub fn user(&self, name: &str) -> String {
        self.kubectl(&format!("create serviceaccount {name} -n ml")).ok();
        let (token, file) = (
            self.kubectl(&format!("create token {name} -n ml")).ok(),
            self.folder().join(format!("{name}.kubeconfig")),
        );
        std::fs::write(&file, self.kubeconfig_with(token.trim())).unwrap();
        format!("--kubeconfig={}", file.display())
    }

    pub fn run(&self, program: &str, arguments: &str, input: &str) -> Output {
        Output::of(self.command(program).args(arguments.split_whitespace()), input)
    }

    /// Runs the commands under one heading of a page, in a folder that has the repository's own below it.
    #[track_caller]
    pub fn follow(&self, page: &str, heading: &str) -> Output {
        let (page, folder) = (read(page), self.checkout());
        let section = page.split_once(&format!("# {heading}\n")).unwrap().1.split("\n#").next().unwrap();
        let script: String = section.split("```sh").skip(1).filter_map(|block| block.split("```").next()).collect();
        let output = Output::of(self.command("bash").args(["-eo", "pipefail", "-c", &script]).current_dir(folder), "");
        assert!(output.code == 0 && !script.is_empty(), "{}{}", output.stdout, output.stderr);
        output
    }

    /// Where the docs' commands run, and may leave files.
    pub fn checkout(&self) -> std::path::PathBuf {
        let folder = self.folder().join("checkout");
        if std::fs::create_dir(&folder).is_ok() {
            for name in ["charts", "examples", "tests"] {
                std::os::unix::fs::symlink(sandbox::repository().join(name), folder.join(name)).unwrap();
            }
        }
        folder
    }

    pub fn kubectl(&self, arguments: &str) -> Output {
        self.run("kubectl", arguments, "")
    }

    pub fn helm(&self, arguments: &str) -> Output {
        self.run("helm", &format!("{arguments} -n {}", self.namespace), "")
    }

    /// Kills the operator, and waits until its successor has made a pass over current facts.
    pub fn restart_operator(&self) {
        let passes = |logs: &str| logs.rsplit("\"starting\"").next().unwrap().matches("\"reconciled\"").count();
        let starts = self.logs(Program::Operator).matches("\"starting\"").count();
        assert_eq!(self.signal(Program::Operator, None, Signal::KILL), 1);
        eventually("the operator is back", || {
            let logs = self.logs(Program::Operator);
            logs.matches("\"starting\"").count() > starts && passes(&logs) > 0
        });
    }
}

impl Deref for Cluster {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let logs = self.logs(Program::Operator);
        if std::thread::panicking() {
            for (name, logs, count) in [("The operator", logs, 15), ("Kueue", self.logs(Program::Kueue), 4)] {
                let lines: Vec<_> = logs.lines().map(|line| &line[..line.floor_char_boundary(500)]).collect();
                eprintln!("{name}'s log ends:\n{}", lines[lines.len().saturating_sub(count)..].join("\n"));
            }
            eprintln!("Its status: {}", self.sandbox.get(ADDON, NAME).unwrap_or_default()["status"]);
            failure::repeat();
            return;
        }
        assert!(!logs.contains("panicked"), "{logs}");
        for planted in &self.bystanders {
            let (kind, metadata) =
                (format!("{}/{}", planted["apiVersion"].text(), planted["kind"].text()), &planted["metadata"]);
            let path = format!("{}/{}", metadata["namespace"].text(), metadata["name"].text());
            assert_eq!(self.get(&kind, path.trim_start_matches('/')), *planted);
        }
    }
}
