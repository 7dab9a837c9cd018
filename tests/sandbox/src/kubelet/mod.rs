//! The stand-in for every node's kubelet. It makes Nodes ready, and gives each scheduled pod a task.

mod container;
mod mounts;
mod ordinary;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{Patch, PatchParams};
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, ResourceExt};
use rustix::process::Signal;
use serde_json::json;
use tokio::sync::watch;

pub use ordinary::{NEVER_READY, NEVER_STOPS, RUN_SECONDS};

use crate::Tools;
use crate::control_plane::Access;
use crate::network::Network;
use crate::process::Process;

const RETRY: Duration = Duration::from_millis(200);

/// The programs whose pods really run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    Operator,
    Kueue,
}

type Running = (Program, Weak<Mutex<Process>>);

pub struct Kubelet {
    client: Client,
    tools: Tools,
    folder: PathBuf,
    access: Access,
    pub network: Arc<Network>,
    /// By pod name. Each process belongs to its pod's task, and ends with it.
    processes: Mutex<BTreeMap<String, Running>>,
    down: Mutex<BTreeSet<Program>>,
}

impl Kubelet {
    pub fn new(client: Client, tools: Tools, folder: &Path, access: Access, network: Arc<Network>) -> Self {
        Self {
            client,
            tools,
            folder: folder.join("pods"),
            access,
            network,
            processes: Mutex::default(),
            down: Mutex::default(),
        }
    }

    pub async fn run(self: Arc<Self>) {
        tokio::join!(self.ready_nodes(), self.clone().dispatch_pods());
    }

    pub fn signal(&self, program: Program, pod: Option<&str>, signal: Signal) -> usize {
        let processes = self.processes.lock().unwrap();
        let chosen = processes.iter().filter(|(name, (own, _))| *own == program && pod.is_none_or(|pod| pod == *name));
        chosen
            .filter_map(|(_, (_, process))| process.upgrade())
            .filter(|process| process.lock().unwrap().signal(signal))
            .count()
    }

    pub fn set_down(&self, program: Program, is_down: bool) {
        if is_down {
            self.down.lock().unwrap().insert(program);
            self.signal(program, None, Signal::KILL);
        } else {
            self.down.lock().unwrap().remove(&program);
        }
    }

    pub fn process_id(&self, program: Program) -> Option<u32> {
        let processes = self.processes.lock().unwrap();
        processes
            .values()
            .filter(|(own, _)| *own == program)
            .find_map(|(_, process)| Some(process.upgrade()?.lock().unwrap().id()))
    }

    pub fn addresses(&self, program: Program) -> Vec<std::net::Ipv4Addr> {
        self.network.ready_addresses(|pod| container::program_of(pod) == Some(program))
    }

    pub fn logs(&self, program: Program) -> String {
        let processes = self.processes.lock().unwrap();
        let pods = processes.iter().filter(|(_, (own, _))| *own == program);
        pods.map(|(pod, _)| {
            format!("==> {pod}\n{}", fs::read_to_string(self.folder.join(pod).join("log")).unwrap_or_default())
        })
        .collect()
    }

    async fn ready_nodes(&self) {
        let nodes: Api<Node> = Api::all(self.client.clone());
        let mut events = watcher(nodes.clone(), watcher::Config::default()).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(node) | Event::InitApply(node)) => register(&nodes, &node).await,
                Ok(_) => {}
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        }
    }

    /// Each task sees its pod's latest version, and its channel closes when the pod is gone.
    async fn dispatch_pods(self: Arc<Self>) {
        let mut tasks: BTreeMap<String, watch::Sender<Pod>> = BTreeMap::new();
        let mut listed = BTreeSet::new();
        let mut events =
            watcher(Api::<Pod>::all(self.client.clone()), watcher::Config::default().fields("spec.nodeName!=")).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(pod) | Event::InitApply(pod)) => {
                    let uid = pod.uid().unwrap_or_default();
                    listed.insert(uid.clone());
                    tasks.entry(uid).or_insert_with(|| self.start_task(&pod)).send_replace(pod);
                }
                Ok(Event::Delete(pod)) => drop(tasks.remove(&pod.uid().unwrap_or_default())),
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitDone) => tasks.retain(|uid, _| listed.contains(uid)),
                Err(_) => tokio::time::sleep(RETRY).await,
            }
        }
    }

    fn start_task(self: &Arc<Self>, pod: &Pod) -> watch::Sender<Pod> {
        let (sender, updates) = watch::channel(pod.clone());
        match container::program_of(pod) {
            Some(program) => tokio::spawn(container::run(self.clone(), program, updates)),
            None => tokio::spawn(ordinary::run(self.client.clone(), updates)),
        };
        sender
    }
}

/// Fills in what a kubelet would report and the Node's author left out.
async fn register(nodes: &Api<Node>, node: &Node) {
    let status = node.status.clone().unwrap_or_default();
    if status.conditions.is_some() && node.labels().contains_key("kubernetes.io/hostname") {
        return;
    }
    let mut capacity = json!({"cpu": "8", "memory": "32Gi", "ephemeral-storage": "500Gi", "pods": "250"});
    // Karpenter's simulated cloud gives a node's real size only as allocatable.
    status
        .capacity
        .iter()
        .chain(&status.allocatable)
        .flatten()
        .for_each(|(name, amount)| capacity[name] = json!(amount));
    let conditions =
        status.conditions.map_or_else(|| json!([{"type": "Ready", "status": "True"}]), |given| json!(given));
    let patch = json!({
        "metadata": {"labels": {"kubernetes.io/hostname": node.name_any()}},
        "status": {"capacity": capacity, "allocatable": capacity, "conditions": conditions},
    });
    let _ = nodes.patch_status(&node.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await;
}
