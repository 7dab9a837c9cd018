//! The operator process. Every copy watches the cluster and serves the webhook and the probes;
//! the one that holds the lease also reconciles, carries out holds and limits, records runs, and tells the authors of stuck work.
//!
//! The lease, the probes, the webhook and each watch are tasks of their own, and whatever takes
//! thought runs on further threads. So no amount of work in the cluster holds one of them up.

mod events;
mod gate;
mod probes;
mod reconcile;
mod record;
mod runtime;
mod stuck_work;
mod webhook;

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::info;

pub use runtime::Config;

use self::reconcile::Reconciler;
use self::runtime::{Context, Election, Health, Metrics, RecordedUntil, Tenure};
use crate::api::crd;
use crate::cluster::{self, Source, Store};

/// The API server keeps calling a pod's webhook for a moment after the pod is told to stop.
const WEBHOOK_DRAIN: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("cannot handle signals")]
    Signals(#[source] io::Error),
    #[error("cannot set up the metrics")]
    Metrics(#[from] prometheus::Error),
    #[error("a part of the operator has failed")]
    Task(#[source] tokio::task::JoinError),
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(client: Client, config: Config) -> Result<(), StartError> {
    let mut terminate = signal(SignalKind::terminate()).map_err(StartError::Signals)?;
    let probes = listen(config.health_address).await?;
    let reviews = match config.webhook_address {
        Some(address) => Some(listen(address).await?),
        None => None,
    };
    // Generating it takes megabytes for a moment, which the tables can reuse if they come after.
    crd::schema();
    let (store, transitions) =
        Store::new(Source::for_operator(&config.installation, &config.namespace, reviews.is_some()));
    let context = Arc::new(Context {
        config,
        client,
        store: Arc::new(store),
        tenure: Tenure::default(),
        recorded_until: RecordedUntil::default(),
        health: Health::default(),
        metrics: Metrics::new()?,
    });
    let election = Election::new(
        &context.client,
        &context.config.namespace,
        &context.config.identity,
        context.recorded_until.clone(),
    );
    info!(version = env!("CARGO_PKG_VERSION"), identity = context.config.identity, "starting");

    let mut tasks = cluster::watch(&context.client, &context.store);
    tasks.spawn(probes::serve(probes, context.clone()));
    tasks.spawn(webhook::serve(reviews, context.clone()));
    tasks.spawn(record::run(context.clone(), transitions));
    let candidacy = tasks.spawn(election.clone().run(context.tenure.clone()));
    tokio::select! {
        never = lead_when_elected(&context) => match never {},
        Some(Err(failed)) = tasks.join_next() => return Err(StartError::Task(failed)),
        _ = terminate.recv() => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    info!("stopping");
    candidacy.abort();
    election.release().await;
    if context.config.webhook_address.is_some() {
        tokio::time::sleep(WEBHOOK_DRAIN).await;
    }
    Ok(())
}

async fn lead_when_elected(context: &Arc<Context>) -> Infallible {
    loop {
        context.tenure.until(true).await;
        context.metrics.set_leading(true);
        let (closings, heard_closings) = watch::channel(Vec::new());
        tokio::select! {
            () = context.tenure.until(false) => {}
            never = Reconciler::new(context, closings).run() => match never {},
            never = gate::run(context) => match never {},
            never = stuck_work::run(context, heard_closings) => match never {},
        }
        context.metrics.set_leading(false);
    }
}

async fn listen(address: SocketAddr) -> Result<TcpListener, StartError> {
    let bound = match TcpListener::bind(address).await {
        // A node without IPv6.
        Err(error)
            if address.is_ipv6() && address.ip().is_unspecified() && error.kind() != io::ErrorKind::AddrInUse =>
        {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        bound => bound,
    };
    bound.map_err(|source| StartError::Listen { address, source })
}
