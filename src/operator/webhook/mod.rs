//! The webhooks. All fail open, and each answers only at the secret path that it is [registered](registration) with.

mod addon;
mod certificate;
mod experience;
mod gate;
mod growth;
mod listener;
mod model;
mod mutation;
mod registration;
mod report;
mod submitter;
mod turn;
mod work;

use std::convert::Infallible;
use std::future;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, FromRequest, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use k8s_openapi::ByteString;
use kube::core::admission::{AdmissionRequest, AdmissionReview};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

pub use certificate::{is_ready, keep as keep_certificate};

use self::experience::KeptExperience;
use self::listener::TlsListener;
use self::turn::Turn;
use super::runtime::Context;
use crate::cluster::Received;
use crate::limits::door::Door;

/// A review holds the old and the new object, each up to the API server's own limit of 3 MiB.
const LARGEST_REVIEW: usize = 8 << 20;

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

pub async fn serve(listener: Option<TcpListener>, context: Arc<Context>) -> Infallible {
    if let Some(tcp) = listener {
        let listener = TlsListener::new(tcp, context.store.clone());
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
    let Some(request) = read(call).await else { return StatusCode::BAD_REQUEST.into_response() };
    let sees_all_names = hook == "whole-report";
    let mut response = match hook.as_str() {
        "addon" => turns.addons.take(context, request, addon::judge).await,
        "deployment" => turns.models.take(context, request, model::judge).await,
        "growth" => turns.models.take(context, request, growth::judge).await,
        "report" | "whole-report" if let Some(question) = report::question(&request) => {
            let answer = move |request| report::answer_about_past(&context, &request, &question, sees_all_names);
            turns.past_reports.run(request, answer).await.0
        }
        "report" | "whole-report" => {
            let kept = turns.experience.clone();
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

async fn read(call: extract::Request) -> Option<AdmissionRequest<Received>> {
    let body = Bytes::from_request(call, &()).await.ok()?;
    serde_json::from_slice::<AdmissionReview<Received>>(&body).ok()?.try_into().ok()
}
