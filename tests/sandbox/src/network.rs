//! Loopback addresses for the control plane and the pods, and the part of kube-proxy that the API
//! server needs: it sends its calls to Services through a tunnel, which ends at a ready pod.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{Pod, Service};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{Api, Client, ResourceExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::sync::watch;

const RESERVATION_PORT: u16 = 7077;

pub struct Network {
    subnet: [u8; 2],
    next_host: AtomicU8,
    routes: watch::Sender<Routes>,
    _reservation: TcpListener,
}

#[derive(Default)]
struct Routes {
    ready: BTreeMap<Ipv4Addr, Pod>,
    cut_off: BTreeSet<String>,
}

impl Network {
    pub fn reserve() -> Result<Self> {
        let attempt = |_| {
            let [a, b, ..] = RandomState::new().hash_one(0).to_le_bytes();
            let subnet = [a | 128, b];
            let reservation =
                TcpListener::bind((Ipv4Addr::new(127, subnet[0], subnet[1], 1), RESERVATION_PORT)).ok()?;
            Some(Self {
                subnet,
                next_host: AtomicU8::new(0),
                routes: watch::Sender::default(),
                _reservation: reservation,
            })
        };
        (0..100).find_map(attempt).context("cannot listen on 127.0.0.0/8; the sandbox needs Linux")
    }

    pub fn control_plane(&self) -> Ipv4Addr {
        Ipv4Addr::new(127, self.subnet[0], self.subnet[1], 1)
    }

    pub fn new_pod_address(&self) -> Ipv4Addr {
        Ipv4Addr::new(127, self.subnet[0], self.subnet[1], 2 + self.next_host.fetch_add(1, Ordering::Relaxed) % 250)
    }

    pub fn set_ready(&self, address: Ipv4Addr, pod: Option<&Pod>) {
        self.routes.send_modify(|routes| {
            routes.ready.remove(&address);
            routes.ready.extend(pod.map(|pod| (address, pod.clone())));
        });
    }

    pub fn ready_addresses(&self, is_wanted: impl Fn(&Pod) -> bool) -> Vec<Ipv4Addr> {
        self.routes.borrow().ready.iter().filter(|(_, pod)| is_wanted(pod)).map(|(address, _)| *address).collect()
    }

    pub fn set_cut_off(&self, service: &str, is_cut_off: bool) {
        self.routes.send_modify(|routes| {
            routes.cut_off.remove(service);
            routes.cut_off.extend(is_cut_off.then(|| service.to_owned()));
        });
    }

    pub async fn route(self: Arc<Self>, tunnels: UnixListener, client: Client) {
        while let Ok((stream, _)) = tunnels.accept().await {
            tokio::spawn(self.clone().tunnel(stream, client.clone()));
        }
    }

    async fn tunnel(self: Arc<Self>, stream: UnixStream, client: Client) -> Result<()> {
        let mut stream = BufReader::new(stream);
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).await? > 0 {}
        let Ok((service, mut pod)) = self.connect(&request, client).await else {
            return Ok(stream.write_all(b"HTTP/1.1 503 Service Unavailable\r\n\r\n").await?);
        };
        // As the API server would. Otherwise a request's body waits 40 ms for its head to be acknowledged.
        pod.set_nodelay(true)?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        let mut routes = self.routes.subscribe();
        tokio::select! {
            _ = tokio::io::copy_bidirectional(&mut stream, &mut pod) => {}
            _ = async { routes.wait_for(|routes| routes.cut_off.contains(&service)).await.is_ok() } => {}
        }
        Ok(())
    }

    /// `request` starts `CONNECT <cluster IP>:<port>`.
    async fn connect(&self, request: &str, client: Client) -> Result<(String, TcpStream)> {
        let (ip, port) =
            request.split(' ').nth(1).and_then(|target| target.split_once(':')).context("not a CONNECT")?;
        let services = Api::<Service>::all(client).list(&Default::default()).await?;
        let service = services
            .into_iter()
            .find(|service| service.spec.as_ref().is_some_and(|spec| spec.cluster_ip.as_deref() == Some(ip)))
            .context("no Service")?;
        let endpoint = self.routes.borrow().endpoint(&service, port.parse()?).context("no endpoint")?;
        Ok((service.name_any(), TcpStream::connect(endpoint).await?))
    }
}

impl Routes {
    fn endpoint(&self, service: &Service, port: i32) -> Option<(Ipv4Addr, u16)> {
        let spec = service.spec.as_ref().filter(|_| !self.cut_off.contains(&service.name_any()))?;
        let is_selected = |pod: &Pod| {
            pod.namespace() == service.namespace()
                && spec.selector.iter().flatten().all(|(key, value)| pod.labels().get(key) == Some(value))
        };
        let (address, pod) = self.ready.iter().find(|(_, pod)| is_selected(pod))?;
        Some((
            *address,
            container_port(pod, spec.ports.as_ref()?.iter().find(|own| own.port == port)?.target_port.as_ref()?)?,
        ))
    }
}

pub fn container_port(pod: &Pod, port: &IntOrString) -> Option<u16> {
    let number = match port {
        IntOrString::Int(number) => *number,
        IntOrString::String(name) => {
            pod.spec.as_ref()?.containers[0]
                .ports
                .as_ref()?
                .iter()
                .find(|port| port.name.as_ref() == Some(name))?
                .container_port
        }
    };
    number.try_into().ok()
}
