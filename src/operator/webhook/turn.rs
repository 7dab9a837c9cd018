//! Makes reviews one at a time, fairly among namespaces.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use tokio::sync::Mutex;

use crate::cluster::Received;
use crate::operator::runtime::{Context, compute};

/// Namespaces are spread over the lanes, and only the head of each waits for the thread. So they take turns.
#[derive(Default)]
pub struct Turn {
    lanes: [Mutex<()>; 32],
    spread: RandomState,
    thread: Arc<Mutex<()>>,
}

impl Turn {
    /// As [`Self::run`], and the time goes into the metrics.
    pub async fn take(
        &self,
        context: Arc<Context>,
        request: AdmissionRequest<Received>,
        judge: impl FnOnce(&Context, AdmissionRequest<Received>) -> AdmissionResponse + Send + 'static,
    ) -> AdmissionResponse {
        let shared = context.clone();
        let (response, took) = self.run(request, move |request| judge(&shared, request)).await;
        context.metrics.observe_review(took);
        response
    }

    /// Also returns how long the review took, without the wait.
    pub async fn run(
        &self,
        request: AdmissionRequest<Received>,
        judge: impl FnOnce(AdmissionRequest<Received>) -> AdmissionResponse + Send + 'static,
    ) -> (AdmissionResponse, Duration) {
        let [lane, ..] = self.spread.hash_one(&request.namespace).to_le_bytes();
        let _head = self.lanes[usize::from(lane) % self.lanes.len()].lock().await;
        let thread = self.thread.clone().lock_owned().await;
        compute(move || {
            // The review goes on if its caller gives up, so it holds the lock itself.
            let _thread = thread;
            judge(request)
        })
        .await
    }
}
