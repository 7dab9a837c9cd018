//! A real Kubernetes control plane as local processes on loopback, without Docker or root.
//!
//! etcd, the API server, the controller manager, the scheduler, Helm and Kueue are the real
//! programs. Only the kubelet is a stand-in, and it starts the real operator and the real Kueue for
//! their pods. Each sandbox has a `127.x.y.0/24` of its own, so several can run at once.

mod api;
mod browser;
mod control_plane;
mod fuzz;
mod kubelet;
pub mod lifelike;
mod neighbour;
mod network;
mod process;
pub mod record;
mod tools;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub use api::{Watch, node};
pub use browser::{Browser, http_client};
pub use fuzz::fuzz;
pub use kubelet::{NEVER_READY, NEVER_STOPS, Program, RUN_SECONDS};
pub use neighbour::Neighbour;
pub use process::Process;
pub use rustix::process::Signal;
pub use tools::{Tools, repository};

use self::control_plane::ControlPlane;
use self::kubelet::Kubelet;
use self::network::Network;

/// Fields drop in order: the pods' processes, then the control plane, then the files.
pub struct Sandbox {
    runtime: Runtime,
    kubelet: Arc<Kubelet>,
    client: kube::Client,
    control_plane: ControlPlane,
    pub tools: Tools,
    folder: TempDir,
}

impl Sandbox {
    /// Starts a cluster with no nodes.
    pub fn start(tools: Tools) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("wq-sandbox-").tempdir()?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let network = Arc::new(Network::reserve()?);
        let tunnels = runtime
            .block_on(async { tokio::net::UnixListener::bind(folder.path().join(control_plane::EGRESS_SOCKET)) })?;
        let control_plane = ControlPlane::new(&tools, folder.path(), network.control_plane())?;
        let client = runtime.block_on(control_plane.client())?;
        let kubelet = Arc::new(Kubelet::new(
            client.clone(),
            tools.clone(),
            folder.path(),
            control_plane.access(),
            network.clone(),
        ));
        runtime.spawn(network.route(tunnels, client.clone()));

        let mut sandbox = Self { runtime, kubelet, client, control_plane, tools, folder };
        sandbox.runtime.block_on(sandbox.control_plane.start(&sandbox.client))?;
        sandbox.runtime.spawn(sandbox.kubelet.clone().run());
        Ok(sandbox)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.control_plane.admin_kubeconfig()
    }

    /// A kubeconfig for this cluster with another bearer token.
    pub fn kubeconfig_with(&self, token: &str) -> String {
        self.control_plane.access().kubeconfig(token)
    }

    /// A command that can reach this cluster and no other.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = process::isolated(program, self.folder());
        command.env("KUBECONFIG", self.kubeconfig()).env("PATH", self.tools.path()).current_dir(repository());
        command
    }

    /// Until [`Self::restart_api_server`].
    pub fn stop_api_server(&mut self) {
        self.control_plane.stop_api_server();
    }

    /// Starts `wq console` with further flags, and returns it with the address that it has printed.
    pub fn start_console(&self, flags: &str) -> Result<(Process, String)> {
        let log = tempfile::NamedTempFile::new_in(self.folder())?.keep()?.1;
        let mut console = Process::spawn(
            self.command(&self.tools.wq).args(["console", "--no-open"]).args(flags.split_whitespace()),
            log,
        )?;
        let address = console.await_line("")?;
        Ok((console, address))
    }

    /// Kills the API server and starts it again, on the same etcd.
    pub fn restart_api_server(&mut self) -> Result<()> {
        self.runtime.block_on(self.control_plane.restart_api_server(&self.client))
    }

    /// Sends a signal to a program's process in one pod, or in all. Returns how many there were.
    pub fn signal(&self, program: Program, pod: Option<&str>, signal: Signal) -> usize {
        self.kubelet.signal(program, pod, signal)
    }

    /// While a program is down, its processes are killed and not started again.
    pub fn set_down(&self, program: Program, is_down: bool) {
        self.kubelet.set_down(program, is_down);
    }

    /// While a Service is cut off, the API server cannot reach its pods, however ready they are.
    pub fn set_cut_off(&self, service: &str, is_cut_off: bool) {
        self.kubelet.network.set_cut_off(service, is_cut_off);
    }

    pub fn process_id(&self, program: Program) -> Option<u32> {
        self.kubelet.process_id(program)
    }

    /// Where a program's ready pods listen.
    pub fn addresses(&self, program: Program) -> Vec<Ipv4Addr> {
        self.kubelet.addresses(program)
    }

    /// An address of this sandbox that nothing else listens on.
    pub fn spare_address(&self) -> Ipv4Addr {
        self.kubelet.network.new_pod_address()
    }

    /// What a program's pods have logged, pod after pod.
    pub fn logs(&self, program: Program) -> String {
        self.kubelet.logs(program)
    }

    /// The API server's record of every write by a ServiceAccount, one JSON object a line.
    pub fn audit_log(&self) -> Result<String> {
        Ok(std::fs::read_to_string(self.folder().join(control_plane::AUDIT_LOG))?)
    }
}
