//! Pods of the operator and of Kueue: the real binary, with the pod's arguments, mounts and
//! ServiceAccount, on a loopback address of its own.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::{Container, Pod, ServiceAccount};
use kube::{Api, ResourceExt};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::{Kubelet, Program, RETRY, mounts, status};
use crate::Tools;
use crate::network::container_port;
use crate::process::{Process, isolated};

/// Where the Dockerfile puts the Kueue releases.
const IMAGE_RELEASES: &str = "/usr/share/workload-queueing/kueue";

type Shared = Arc<Mutex<Process>>;

pub fn program_of(pod: &Pod) -> Option<Program> {
    let image = container(pod).image.as_deref()?;
    match image.rsplit('/').next()?.split(':').next()? {
        "workload-queueing" => Some(Program::Operator),
        "kueue" => Some(Program::Kueue),
        _ => None,
    }
}

fn container(pod: &Pod) -> &Container {
    &pod.spec.as_ref().expect("a pod has a spec").containers[0]
}

pub async fn run(kubelet: Arc<Kubelet>, program: Program, mut updates: watch::Receiver<Pod>) {
    let pod = updates.borrow().clone();
    let folder = kubelet.folder.join(pod.name_any());
    let mut runner = Runner {
        address: kubelet.network.new_pod_address(),
        kubelet: &kubelet,
        program,
        root: folder.join("root"),
        folder,
        pod,
        process: None,
    };
    tokio::select! {
        () = runner.keep_running() => {}
        _ = async { updates.wait_for(|pod| pod.metadata.deletion_timestamp.is_some()).await.is_ok() } => {}
    }
    runner.stop().await;
    status::remove(&kubelet.client, &runner.pod).await;
}

struct Runner<'a> {
    kubelet: &'a Kubelet,
    program: Program,
    pod: Pod,
    address: Ipv4Addr,
    folder: PathBuf,
    /// Stands for the container's file system.
    root: PathBuf,
    process: Option<Shared>,
}

impl Runner<'_> {
    async fn keep_running(&mut self) {
        let mut last_failure = String::new();
        if let Err(error) = self.pull().await {
            eprintln!("{error}");
        }
        loop {
            match self.start().await {
                Ok(process) => {
                    self.process = Some(process.clone());
                    let state = self.supervise(&process).await;
                    self.set_state("Running", false, state).await;
                }
                Err(error) if error.to_string() != last_failure => {
                    last_failure = error.to_string();
                    self.set_state(
                        "Pending",
                        false,
                        Some(json!({"waiting": {"reason": "CreateContainerError", "message": last_failure}})),
                    )
                    .await;
                }
                Err(_) => {}
            }
            sleep(RETRY).await;
        }
    }

    fn tag(&self) -> &str {
        container(&self.pod).image.as_deref().unwrap_or_default().rsplit(':').next().unwrap_or_default()
    }

    async fn pull(&self) -> Result<()> {
        let compilation = self.kubelet.tools.compilation(self.tag()).filter(|_| self.program == Program::Kueue);
        let Some(mut compilation) = compilation else { return Ok(()) };
        fs::create_dir_all(&self.folder)?;
        let message = format!("the sandbox is compiling Kueue {}, which takes minutes", self.tag());
        self.set_state("Pending", false, Some(json!({"waiting": {"reason": "Compiling", "message": message}}))).await;
        let mut process = Process::spawn(&mut compilation, self.folder.join("log"))?;
        while process.exit_status().is_none() {
            sleep(RETRY).await;
        }
        Ok(())
    }

    async fn start(&self) -> Result<Shared> {
        let is_up = || !self.kubelet.down.lock().unwrap().contains(&self.program);
        ensure!(is_up(), "the sandbox keeps it down");
        fs::create_dir_all(&self.root)?;
        mounts::write(&self.kubelet.client, &self.pod, &self.root).await?;
        let kubeconfig = self.folder.join("kubeconfig");
        fs::write(&kubeconfig, self.kubelet.access.kubeconfig(&self.token().await?))?;

        let mut command = match self.program {
            Program::Operator => self.operator_command()?,
            Program::Kueue => self.kueue_command()?,
        };
        let mut processes = self.kubelet.processes.lock().unwrap();
        ensure!(is_up(), "the sandbox keeps it down");
        let process =
            Arc::new(Mutex::new(Process::spawn(command.env("KUBECONFIG", kubeconfig), self.folder.join("log"))?));
        processes.insert(self.pod.name_any(), (self.program, Arc::downgrade(&process)));
        Ok(process)
    }

    async fn token(&self) -> Result<String> {
        let accounts: Api<ServiceAccount> =
            Api::namespaced(self.kubelet.client.clone(), &self.pod.namespace().unwrap_or_default());
        let account = self.pod.spec.as_ref().and_then(|spec| spec.service_account_name.as_deref()).unwrap_or("default");
        let request: TokenRequest =
            serde_json::from_value(json!({"spec": {"audiences": [], "expirationSeconds": 30 * 24 * 3600}}))?;
        let issued = accounts.create_token_request(account, &Default::default(), &request).await?;
        json!(issued)["status"]["token"].as_str().map(str::to_owned).context("no token was issued")
    }

    /// The pod's arguments, with paths inside the container made local.
    fn arguments(&self) -> Result<Vec<String>> {
        let localise = |argument: &String| {
            Ok(match argument.split_once('=') {
                Some((flag, IMAGE_RELEASES)) => format!("{flag}={}", Tools::shipped_releases()?.display()),
                Some((flag, path)) if path.starts_with('/') => {
                    format!("{flag}={}", mounts::local(&self.root, path).display())
                }
                _ => argument.replace("$$", "$"),
            })
        };
        container(&self.pod).args.iter().flatten().map(localise).collect()
    }

    fn operator_command(&self) -> Result<Command> {
        let wq = Tools::earlier_release(self.tag()).map_or(self.kubelet.tools.wq.clone(), |own| own.join("bin/wq"));
        let mut command = isolated(wq, &self.root);
        for variable in container(&self.pod).env.iter().flatten() {
            let field = variable.value_from.as_ref().and_then(|source| source.field_ref.as_ref());
            let from_field = field.and_then(|field| {
                Some(json!(self.pod).pointer(&format!("/{}", field.field_path.replace('.', "/")))?.as_str()?.to_owned())
            });
            command.env(&variable.name, variable.value.clone().or(from_field).unwrap_or_default());
        }
        command.args(self.arguments()?).env("WQ_BIND_ADDRESS", self.address.to_string());
        Ok(command)
    }

    fn kueue_command(&self) -> Result<Command> {
        let image = container(&self.pod).image.as_deref().unwrap_or_default();
        let manager = Tools::kueue_manager(self.tag()).ok().with_context(|| format!("cannot pull {image}"))?;
        let arguments = self.arguments()?;
        let file = arguments
            .iter()
            .find_map(|argument| argument.strip_prefix("--config="))
            .context("Kueue has no --config")?;
        let overlaid = self.folder.join("configuration.json");
        let (mut configuration, mut command) = (self.overlay(Path::new(file))?, isolated(manager, &self.root));
        command.args(&arguments).arg(format!("--config={}", overlaid.display()));
        // The visibility server writes to the fixed folder /visibility. Kueue takes gates from one place only.
        if let Some(flag) = arguments.iter().rfind(|argument| argument.starts_with("--feature-gates=")) {
            command.arg(format!("{flag},VisibilityOnDemand=false"));
        } else {
            configuration["featureGates"]["VisibilityOnDemand"] = json!(false);
        }
        fs::write(&overlaid, configuration.to_string())?;
        Ok(command)
    }

    /// Changes only what a pod's own network and file system would provide.
    fn overlay(&self, file: &Path) -> Result<Value> {
        let mut configuration: Value = serde_yaml::from_str(&fs::read_to_string(file)?)?;
        let address = self.address;
        configuration["namespace"] = configuration.get("namespace").cloned().unwrap_or(json!(self.pod.namespace()));
        configuration["leaderElection"]["resourceNamespace"] = json!(self.pod.namespace());
        configuration["webhook"]["host"] = json!(address);
        configuration["webhook"]["certDir"] = json!(mounts::local(&self.root, "/tmp/k8s-webhook-server/serving-certs"));
        configuration["health"]["healthProbeBindAddress"] = json!(format!("{address}:8081"));
        configuration["metrics"]["bindAddress"] = json!(format!("{address}:8443"));
        Ok(configuration)
    }

    /// Probes the process until it ends, and returns its last state.
    async fn supervise(&self, process: &Shared) -> Option<Value> {
        let (mut is_ready, mut has_secrets) = (false, false);
        self.set_state("Running", false, None).await;
        loop {
            let exit = process.lock().unwrap().exit_status();
            if let Some(exit) = exit {
                return status::terminated(exit.code().unwrap_or(137), &process.lock().unwrap().log_tail());
            }
            if !has_secrets {
                has_secrets = mounts::write(&self.kubelet.client, &self.pod, &self.root).await.unwrap_or(false);
            }
            // A slow answer on a busy machine is not taken for a failure.
            if let Ok(answer) = timeout(Duration::from_secs(5), self.probe()).await
                && answer.is_some() != is_ready
            {
                is_ready = !is_ready;
                self.set_state("Running", is_ready, None).await;
            }
            sleep(if is_ready { 2 * RETRY } else { RETRY }).await;
        }
    }

    async fn probe(&self) -> Option<()> {
        let request = container(&self.pod).readiness_probe.as_ref()?.http_get.as_ref()?;
        let mut stream = TcpStream::connect((self.address, container_port(&self.pod, &request.port)?)).await.ok()?;
        stream.write_all(format!("GET {} HTTP/1.0\r\n\r\n", request.path.as_ref()?).as_bytes()).await.ok()?;
        let mut head = [0; 12];
        stream.read_exact(&mut head).await.ok()?;
        head.ends_with(b"200").then_some(())
    }

    async fn set_state(&self, phase: &str, is_ready: bool, state: Option<Value>) {
        self.kubelet.network.set_ready(self.address, is_ready.then_some(&self.pod));
        status::report(&self.kubelet.client, &self.pod, phase, is_ready, state).await;
    }

    async fn stop(&mut self) {
        self.kubelet.network.set_ready(self.address, None);
        let Some(process) = self.process.take() else { return };
        let grace = self.pod.spec.as_ref().and_then(|spec| spec.termination_grace_period_seconds).unwrap_or(30);
        let deadline = Instant::now() + Duration::from_secs(grace.unsigned_abs());
        process.lock().unwrap().signal(Signal::TERM);
        while process.lock().unwrap().exit_status().is_none() && Instant::now() < deadline {
            sleep(RETRY / 4).await;
        }
    }
}
