//! Accepts the API server's connections, with the current certificate.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::certificate;
use crate::cluster::Store;

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);

/// Handshakes run apart from the accept loop, so a silent client holds up nobody.
pub struct TlsListener {
    tcp: TcpListener,
    store: Arc<Store>,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
    serving: Option<TlsAcceptor>,
}

impl TlsListener {
    pub fn new(tcp: TcpListener, store: Arc<Store>) -> Self {
        Self { tcp, store, handshakes: JoinSet::new(), serving: None }
    }

    fn begin_handshake(&mut self, stream: TcpStream, peer: SocketAddr) {
        // A renewed certificate is served only once the API server trusts it.
        if let Some(trusted) = certificate::trusted_acceptor(&self.store) {
            self.serving = Some(trusted);
        }
        let Some(acceptor) = &self.serving else { return };
        // Someone's write waits for each answer, so no part of one is held back. Failing that only costs time.
        let _ = stream.set_nodelay(true);
        let handshake = acceptor.accept(stream);
        self.handshakes.spawn(async move { Some((timeout(HANDSHAKE_DEADLINE, handshake).await.ok()?.ok()?, peer)) });
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => self.begin_handshake(stream, peer),
                Some(done) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = done {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
