//! The probes, and the port that they share with the metrics.
//!
//! Live means that no pass is stuck; ready means that this copy can judge an add-on. Neither fails
//! because the API server is away, since a restart would not help.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;

use super::runtime::Context;
use super::webhook;

pub async fn serve(listener: TcpListener, context: Arc<Context>) -> Infallible {
    let has_synced = Arc::new(AtomicBool::new(false));
    let ready = async move |State(context): State<Arc<Context>>| answer(unreadiness(&context, &has_synced));
    let routes = Router::new()
        .route("/healthz", get(live))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(context);
    // axum retries a failed accept, so this does not return.
    let _ = axum::serve(listener, routes).await;
    std::future::pending().await
}

async fn metrics(State(context): State<Arc<Context>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], context.metrics.encode())
}

async fn live(State(context): State<Arc<Context>>) -> (StatusCode, String) {
    answer(context.health.is_stuck().then(|| "a pass is stuck".to_owned()))
}

fn unreadiness(context: &Context, has_synced: &AtomicBool) -> Option<String> {
    if !has_synced.load(Ordering::Relaxed)
        && let Err(unready) = context.store.snapshot()
    {
        return Some(unready.to_string());
    }
    has_synced.store(true, Ordering::Relaxed);
    let lacks_certificate = context.config.webhook_address.is_some() && !webhook::is_ready(context);
    lacks_certificate.then(|| "the webhook has no trusted certificate yet".to_owned())
}

fn answer(problem: Option<String>) -> (StatusCode, String) {
    match problem {
        Some(problem) => (StatusCode::SERVICE_UNAVAILABLE, problem),
        None => (StatusCode::OK, "ok".to_owned()),
    }
}
