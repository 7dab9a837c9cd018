//! Other projects' real controllers. Each runs beside the control plane as its administrator, with
//! the CRDs and webhooks of its own release.

use std::fs;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Result, ensure};
use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Process, Sandbox, Tools};

const CRD: &str = "apiextensions.k8s.io/v1/CustomResourceDefinition";
const POLL: Duration = Duration::from_millis(100);
const WEBHOOK_PORT: u16 = 9443;

#[derive(Clone, Copy)]
pub enum Neighbour<'a> {
    Flux,
    JobSet,
    /// With the instance types of its simulated cloud.
    Karpenter(&'a Value),
    KubeRay,
    LeaderWorkerSet,
}

impl Neighbour<'_> {
    fn name(self) -> &'static str {
        match self {
            Self::Flux => "flux",
            Self::JobSet => "jobset",
            Self::Karpenter(_) => "karpenter",
            Self::KubeRay => "kuberay",
            Self::LeaderWorkerSet => "lws",
        }
    }

    /// Its flags, and the content of `configuration.json`.
    fn settings(self, address: Ipv4Addr) -> (&'static str, Value) {
        let with_webhooks = |api_version: &str| {
            json!({
                "apiVersion": api_version,
                "kind": "Configuration",
                "leaderElection": {"leaderElect": false},
                "internalCertManagement": {"enable": false},
                "webhook": {"host": address, "port": WEBHOOK_PORT, "certDir": "."},
                "metrics": {"bindAddress": "0"},
                "health": {"healthProbeBindAddress": "0"},
            })
        };
        match self {
            Self::Flux => ("--metrics-addr=0 --health-addr=0 --requeue-dependency=1s", Value::Null),
            Self::JobSet => ("--config=configuration.json", with_webhooks("config.jobset.x-k8s.io/v1alpha1")),
            Self::Karpenter(instance_types) => (
                "--instance-types-file-path=configuration.json --disable-leader-election --metrics-port=0 --health-probe-port=0 \
                 --batch-idle-duration=4s --feature-gates=StaticCapacity=true",
                instance_types.clone(),
            ),
            // Through the API server, so that it looks up no name of a Ray dashboard.
            Self::KubeRay => (
                "--metrics-addr=0 --health-probe-bind-address=0 --enable-leader-election=false --use-kubernetes-proxy",
                Value::Null,
            ),
            Self::LeaderWorkerSet => ("--config=configuration.json", with_webhooks("config.lws.x-k8s.io/v1alpha1")),
        }
    }
}

fn manifest(name: &str) -> Result<Vec<Value>> {
    let text = fs::read_to_string(Tools::find(&format!("manifests/{name}.yaml"))?)?;
    Ok(serde_yaml::Deserializer::from_str(&text).map(Value::deserialize).collect::<Result<_, _>>()?)
}

impl Sandbox {
    /// Creates the CRDs of `.tools/manifests/NAME.yaml`, and returns once they are served.
    pub fn install_crds(&self, name: &str) -> Result<()> {
        let mut crds = manifest(name)?;
        crds.retain(|object| object["kind"] == "CustomResourceDefinition");
        self.create_all(crds.iter().cloned())?;
        for crd in crds.iter().filter_map(|crd| crd["metadata"]["name"].as_str()) {
            let is_established =
                |condition: &Value| condition["type"] == "Established" && condition["status"] == "True";
            while !self.get(CRD, crd)?["status"]["conditions"]
                .as_array()
                .is_some_and(|all| all.iter().any(is_established))
            {
                std::thread::sleep(POLL);
            }
        }
        Ok(())
    }

    pub fn start_neighbour(&self, neighbour: Neighbour<'_>) -> Result<Process> {
        let (name, address) = (neighbour.name(), self.spare_address());
        let (folder, (flags, configuration)) = (self.folder().join(name), neighbour.settings(address));
        let identity = rcgen::generate_simple_self_signed([address.to_string()])?;
        fs::create_dir(&folder)?;
        fs::write(folder.join("tls.crt"), identity.cert.pem())?;
        fs::write(folder.join("tls.key"), identity.signing_key.serialize_pem())?;
        fs::write(folder.join("configuration.json"), configuration.to_string())?;
        self.install_crds(name)?;

        let mut command = self.command(Tools::find(&format!("{name}/manager"))?);
        command.args(flags.split_whitespace()).current_dir(&folder).env("TMPDIR", &folder);
        let mut process = Process::spawn(&mut command, folder.join("log"))?;
        for mut registration in manifest(name)?.into_iter().filter(|object| object["webhooks"].is_array()) {
            while std::net::TcpStream::connect((address, WEBHOOK_PORT)).is_err() {
                ensure!(process.exit_status().is_none(), "{name} has ended:\n{}", process.log_tail());
                std::thread::sleep(POLL);
            }
            for webhook in registration["webhooks"].as_array_mut().into_iter().flatten() {
                let path = webhook["clientConfig"]["service"]["path"].as_str().unwrap_or_default();
                let url = format!("https://{address}:{WEBHOOK_PORT}{path}");
                webhook["clientConfig"] = json!({"url": url, "caBundle": ByteString(identity.cert.pem().into())});
            }
            self.create(&registration, false)?;
        }
        Ok(process)
    }
}
