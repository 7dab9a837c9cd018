//! Kubernetes Events. One that cannot be sent is logged and never fails a pass.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use tracing::{info, warn};

use super::Context;
use crate::api::status::{Phase, Status};
use crate::api::{self, Addon};
use crate::cluster::call;
use crate::kueue::workload::Owner;
use crate::plan::{Latecomer, Reason};
use crate::{json, text};

const LONGEST_NOTE: usize = 1024;

pub struct Events<'a> {
    context: &'a Context,
    /// The Events that stand for a cause that still holds.
    told: BTreeSet<String>,
}

impl<'a> Events<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, told: BTreeSet::new() }
    }

    pub async fn tell_phase(&self, addon: &Addon, status: &Status) {
        let Some(phase) = status.phase else { return };
        info!(%phase, message = status.message, "phase changed");
        let regarding = ObjectReference {
            api_version: Some(api::API_VERSION.to_owned()),
            kind: Some(api::KIND.to_owned()),
            name: addon.metadata.name.clone(),
            uid: addon.metadata.uid.clone(),
            ..ObjectReference::default()
        };
        let type_ = if matches!(phase, Phase::Refused | Phase::Failed) { "Warning" } else { "Normal" };
        let name = format!("{}.{:x}", api::NAME, Timestamp::now().as_nanosecond());
        self.send(name, regarding, type_, phase.to_string(), &status.message).await;
    }

    /// Tells each once. The name follows from the object, so a restart does not repeat it either.
    pub async fn tell_latecomers(&mut self, latecomers: &[Latecomer]) {
        let mut current = BTreeSet::new();
        for Latecomer { workload, message } in latecomers {
            let Some(owner) = &workload.owner else { continue };
            let name = format!("{}.{}", api::NAME, json::digest(&format!("{}{}", owner.uid, Reason::QueueDraining)));
            let events: Api<Event> = Api::namespaced(self.context.client.clone(), &workload.namespace);
            if current.insert(name.clone())
                && !self.told.contains(&name)
                && !matches!(call("read an Event", events.get_opt(&name)).await, Ok(Some(_)))
            {
                self.send(
                    name,
                    reference(owner, &workload.namespace),
                    "Warning",
                    Reason::QueueDraining.to_string(),
                    message,
                )
                .await;
            }
        }
        self.told = current;
    }

    /// kube's `Recorder` would fold a second refusal into the first and keep the first's message.
    async fn send(&self, name: String, regarding: ObjectReference, type_: &str, reason: String, note: &str) {
        let events = Api::namespaced(self.context.client.clone(), regarding.namespace.as_deref().unwrap_or("default"));
        let event = Event {
            metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() },
            event_time: Some(MicroTime(Timestamp::now())),
            action: Some("Reconcile".to_owned()),
            type_: Some(type_.to_owned()),
            reason: Some(reason),
            note: Some(text::plain(note, LONGEST_NOTE)),
            regarding: Some(regarding),
            reporting_controller: Some(api::NAME.to_owned()),
            reporting_instance: Some(self.context.config.identity.clone()),
            ..Event::default()
        };
        if let Err(error) = call("send an Event", events.create(&PostParams::default(), &event)).await {
            warn!(error = text::causes(&error), "an Event is lost");
        }
    }
}

fn reference(owner: &Owner, namespace: &str) -> ObjectReference {
    let (group, version, kind) = owner.integration.gvk();
    ObjectReference {
        api_version: Some(format!("{group}/{version}").trim_start_matches('/').to_owned()),
        kind: Some(kind.to_owned()),
        namespace: Some(namespace.to_owned()),
        name: Some(owner.name.clone()),
        uid: Some(owner.uid.clone()),
        ..ObjectReference::default()
    }
}
