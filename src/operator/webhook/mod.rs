//! The webhooks. All fail open, and each answers only at the secret path that it is [registered](registration) with.

mod addon;
mod certificate;
mod experience;
mod gate;
mod growth;
mod model;
mod mutation;
mod registration;
mod report;
mod submitter;
mod work;

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{future, io};

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, FromRequest, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use axum::{Json, Router};
use k8s_openapi::ByteString;
use kube::core::admission::{AdmissionRequest, AdmissionResponse, AdmissionReview};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, MutexGuard, OwnedMutexGuard};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

pub use certificate::{is_ready, keep as keep_certificate};

use self::experience::KeptExperience;
use super::runtime::{Context, compute};
use crate::cluster::Received;
use crate::limits::door::Door;

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// A review holds the old and the new object, each up to the API server's own limit of 3 MiB.
const LARGEST_REVIEW: usize = 8 << 20;

type Request = AdmissionRequest<Received>;

/// Each kind of review that takes thought is made one at a time. So a flood of one kind takes one thread, and delays no other.
#[derive(Default)]
struct Turns {
    addons: Turn,
    models: Turn,
    reports: Turn,
    past_reports: Turn,
    door: Arc<Mutex<Door>>,
    experience: Arc<Mutex<KeptExperience>>,
}

/// Namespaces are spread over the lanes, and only the head of each waits for the thread. So they take turns.
#[derive(Default)]
struct Turn {
    lanes: [Mutex<()>; 32],
    spread: RandomState,
    thread: Arc<Mutex<()>>,
}

pub async fn serve(listener: Option<TcpListener>, context: Arc<Context>) -> Infallible {
    if let Some(tcp) = listener {
        let listener = TlsListener { tcp, context: context.clone(), handshakes: JoinSet::new(), serving: None };
        let routes = Router::new().fallback(review).layer(DefaultBodyLimit::max(LARGEST_REVIEW));
        // axum retries a failed accept, so this does not return.
        let _ = axum::serve(listener, routes.with_state((context, Arc::default()))).await;
    }
    future::pending().await
}

async fn review(State((context, turns)): State<(Arc<Context>, Arc<Turns>)>, call: extract::Request) -> Response {
    let Some(hook) = registration::hook_at(&context.store, call.uri().path()) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let read = |body: Bytes| serde_json::from_slice::<AdmissionReview<Received>>(&body).ok()?.try_into().ok();
    let Some::<Request>(request) = Bytes::from_request(call, &()).await.ok().and_then(read) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let mut response = match hook.as_str() {
        "addon" => turns.addons.take(context, request, addon::judge).await,
        "deployment" => turns.models.take(context, request, model::judge).await,
        "growth" => turns.models.take(context, request, growth::judge).await,
        "report" | "whole-report" if let Some(question) = report::past_question(&request) => {
            let (_head, thread) = turns.past_reports.enter(&request).await;
            let sees_all_names = hook == "whole-report";
            compute(move || (report::answer_about_past(&context, &request, &question, sees_all_names), thread))
                .await
                .0
                .0
        }
        "report" | "whole-report" => {
            let (kept, sees_all_names) = (turns.experience.clone(), hook == "whole-report");
            let answer = move |context: &Context, request| {
                report::answer(context, &request, &mut kept.blocking_lock(), sees_all_names)
            };
            turns.reports.take(context, request, answer).await
        }
        "submitter" => work::admit(&context, &request, false).await,
        "controller" => work::admit(&context, &request, true).await,
        "gate" => gate::judge(&context, &turns.door, &request).await,
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    // kube would write each byte as a number, and a report may have millions.
    let patch = response.patch.take().map(ByteString);
    let mut review = json!(response.into_review());
    review["response"]["patch"] = json!(patch);
    Json(review).into_response()
}

impl Turn {
    async fn enter(&self, request: &Request) -> (MutexGuard<'_, ()>, OwnedMutexGuard<()>) {
        let [lane, ..] = self.spread.hash_one(&request.namespace).to_le_bytes();
        let head = self.lanes[usize::from(lane) % self.lanes.len()].lock().await;
        (head, self.thread.clone().lock_owned().await)
    }

    async fn take(
        &self,
        context: Arc<Context>,
        request: Request,
        judge: impl FnOnce(&Context, Request) -> AdmissionResponse + Send + 'static,
    ) -> AdmissionResponse {
        let ((_head, thread), shared) = (self.enter(&request).await, context.clone());
        let (response, took) = compute(move || {
            let _thread = thread;
            judge(&shared, request)
        })
        .await;
        context.metrics.observe_review(took);
        response
    }
}

/// Handshakes run apart from the accept loop, so a silent client holds up nobody.
struct TlsListener {
    tcp: TcpListener,
    context: Arc<Context>,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
    serving: Option<TlsAcceptor>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    // A renewed certificate is served only once the API server trusts it.
                    self.serving = certificate::trusted_acceptor(&self.context.store).or(self.serving.take());
                    if let Some(handshake) = self.serving.as_ref().map(|acceptor| acceptor.accept(stream)) {
                        self.handshakes.spawn(async move { Some((timeout(HANDSHAKE_DEADLINE, handshake).await.ok()?.ok()?, peer)) });
                    }
                }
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
