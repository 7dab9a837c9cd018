//! etcd, the API server, the controller manager and the scheduler.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, PublicKeyData};
use serde_json::json;

use crate::Tools;
use crate::process::{Process, isolated};

pub const EGRESS_SOCKET: &str = "egress.sock";
pub const AUDIT_LOG: &str = "audit.log";
const START_DEADLINE: Duration = Duration::from_mins(3);
/// Node lifecycle and endpoints are left out: nodes never fail here, and endpoints refuse loopback.
const CONTROLLERS: &str = "clusterrole-aggregation,cronjob,deployment,disruption,garbagecollector,job,namespace,podgc,replicaset,resource-claim-controller,serviceaccount,statefulset,ttl-after-finished";

/// How to reach the API server.
#[derive(Clone)]
pub struct Access {
    address: Ipv4Addr,
    authority: String,
}

impl Access {
    pub fn kubeconfig(&self, token: &str) -> String {
        let cluster = json!({"server": format!("https://{}:6443", self.address), "certificate-authority-data": ByteString(self.authority.clone().into())});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "sandbox", "user": {"token": token}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
            "current-context": "sandbox",
        });
        config.to_string()
    }
}

pub struct ControlPlane {
    binaries: PathBuf,
    folder: PathBuf,
    access: Access,
    api_server: Option<Process>,
    others: Vec<Process>,
}

impl ControlPlane {
    /// Writes the keys and configuration files.
    pub fn new(tools: &Tools, folder: &Path, address: Ipv4Addr) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "sandbox");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::new([address.to_string()])?.signed_by(&key, &authority)?;
        let access = Access { address, authority: authority.pem() };
        let accounts = KeyPair::generate()?;
        let token: String = KeyPair::generate()?.der_bytes().iter().map(|byte| format!("{byte:02x}")).collect();

        let egress = json!({
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": folder.join(EGRESS_SOCKET)}}}}],
        });
        let writes = ["create", "update", "patch", "delete", "deletecollection"];
        let audit = json!({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"], "verbs": writes}],
        });
        for (name, content) in [
            ("server.crt", certificate.pem()),
            ("server.key", key.serialize_pem()),
            ("accounts.key", accounts.serialize_pem()),
            ("accounts.pub", accounts.public_key_pem()),
            ("tokens.csv", format!("{token},admin,admin,system:masters\n")),
            ("egress.json", egress.to_string()),
            ("audit-policy.json", audit.to_string()),
            ("kubeconfig", access.kubeconfig(&token)),
        ] {
            fs::write(folder.join(name), content)?;
        }
        Ok(Self {
            binaries: tools.kubernetes.clone(),
            folder: folder.to_owned(),
            access,
            api_server: None,
            others: Vec::new(),
        })
    }

    pub fn access(&self) -> Access {
        self.access.clone()
    }

    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub async fn client(&self) -> Result<Client> {
        let mut config = Config::from_custom_kubeconfig(
            Kubeconfig::read_from(self.admin_kubeconfig())?,
            &KubeConfigOptions::default(),
        )
        .await?;
        (config.proxy_url, config.default_retry) = (None, false);
        Ok(config.try_into()?)
    }

    pub async fn start(&mut self, client: &Client) -> Result<()> {
        let address = self.access.address;
        let etcd = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls=http://{address}:2379 --advertise-client-urls=http://{address}:2379 \
             --listen-peer-urls=http://{address}:2380 --initial-advertise-peer-urls=http://{address}:2380 --initial-cluster=default=http://{address}:2380 \
             --election-timeout=100 --heartbeat-interval=20"
        );
        self.others.push(self.spawn("etcd", &etcd)?);
        self.restart_api_server(client).await?;

        let common =
            "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=200 --kube-api-burst=400";
        self.others.push(self.spawn("kube-controller-manager", &format!("{common} --controllers={CONTROLLERS}"))?);
        self.others.push(self.spawn("kube-scheduler", common)?);
        let accounts: Api<ServiceAccount> = Api::namespaced(client.clone(), "default");
        self.wait("the controller manager", async || accounts.get("default").await.is_ok()).await
    }

    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    pub async fn restart_api_server(&mut self, client: &Client) -> Result<()> {
        let address = self.access.address;
        // This etcd cannot serve WatchList, and with that on, every watch that names no version fails.
        let flags = format!(
            "--feature-gates=WatchList=false --etcd-servers=http://{address}:2379 --bind-address={address} --advertise-address={address} --secure-port=6443 \
             --endpoint-reconciler-type=none --service-cluster-ip-range=127.77.0.0/24 --egress-selector-config-file=egress.json \
             --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
             --service-account-issuer=sandbox --service-account-key-file=accounts.pub --service-account-signing-key-file=accounts.key \
             --disable-admission-plugins=TaintNodesByCondition --audit-policy-file=audit-policy.json --audit-log-path={AUDIT_LOG}"
        );
        self.stop_api_server();
        self.api_server = Some(self.spawn("kube-apiserver", &flags)?);
        self.wait("the API server", async || crate::api::get_text(client, "/readyz").await.is_ok()).await
    }

    fn spawn(&self, program: &str, flags: &str) -> Result<Process> {
        let mut command = isolated(self.binaries.join(program), &self.folder);
        Process::spawn(
            command.args(flags.split_whitespace()).current_dir(&self.folder),
            self.folder.join(format!("{program}.log")),
        )
    }

    async fn wait(&mut self, what: &str, is_ready: impl AsyncFn() -> bool) -> Result<()> {
        let started = Instant::now();
        while !is_ready().await {
            for process in self.others.iter_mut().chain(&mut self.api_server) {
                if let Some(status) = process.exit_status() {
                    bail!("a server ended with {status} while waiting for {what}:\n{}", process.log_tail());
                }
            }
            ensure!(started.elapsed() < START_DEADLINE, "{what} did not become ready");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}
