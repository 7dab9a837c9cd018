//! Reaching the API server: through a proxy, and while a part of it is away.

use std::io::{Read, Write, copy};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;

use crate::support::*;

/// SOCKS5 without a password, to an IPv4 address.
fn relay(mut client: TcpStream) -> std::io::Result<()> {
    let (mut greeting, mut request) = ([0; 3], [0; 10]);
    client.read_exact(&mut greeting)?;
    client.write_all(&[5, 0])?;
    client.read_exact(&mut request)?;
    let [.., first, second, third, fourth, high, low] = request;
    let address = Ipv4Addr::new(first, second, third, fourth);
    assert!(address.is_loopback());
    let mut server = TcpStream::connect((address, u16::from_be_bytes([high, low])))?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
    std::thread::spawn(move || copy(&mut answers, &mut back));
    copy(&mut client, &mut server)?;
    server.shutdown(Shutdown::Both)
}

#[test]
fn a_kubeconfig_may_name_a_socks_proxy() {
    let cluster = Cluster::start();
    let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let mut config = parse_yaml(&std::fs::read_to_string(cluster.kubeconfig()).unwrap()).remove(0);
    config["clusters"][0]["cluster"]["proxy-url"] = format!("socks5://{}", proxy.local_addr().unwrap()).into();
    let file = cluster.folder().join("proxied.kubeconfig");
    std::fs::write(&file, config.to_string()).unwrap();
    let (arrived, arrivals) = mpsc::channel();
    std::thread::spawn(move || {
        for client in proxy.incoming().flatten().take_while(|_| arrived.send(()).is_ok()) {
            std::thread::spawn(|| relay(client));
        }
    });
    let capacity = cluster.run("wq", &format!("capacity -o json --kubeconfig={}", file.display()), "").json();
    assert_eq!((&capacity["atMost"], arrivals.try_recv()), (&json!(8), Ok(())));
}

#[test]
fn a_group_that_is_unavailable_is_reported_as_that_and_not_as_silence() {
    let cluster = Cluster::start();
    let service = json!({"namespace": "ml", "name": "absent"});
    let spec = json!({"group": "karpenter.sh", "version": "v1", "service": service, "groupPriorityMinimum": 1, "versionPriority": 1});
    cluster.create(&object(API_SERVICE, "v1.karpenter.sh", &json!({"spec": spec})));
    let mut capacity = Value::Null;
    eventually("the pools cannot be read", || {
        capacity = cluster.run("wq", "capacity -o json", "").json();
        capacity["atMost"] == "unbounded"
    });
    assert_has(&capacity["sources"][0]["detail"].text().to_lowercase(), "service unavailable");
}
