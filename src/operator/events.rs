//! Kubernetes Events. One that cannot be sent is logged and never fails a pass.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use tracing::warn;

use super::runtime::Context;
use crate::api::status::Phase;
use crate::api::{self, Addon};
use crate::base::{json, text};
use crate::kueue::submission::Submission;
use crate::plan::changes::{Action, Change};

const LONGEST_NOTE: usize = 1024;

pub struct Note {
    name: String,
    regarding: ObjectReference,
    is_warning: bool,
    reason: String,
    message: String,
}

impl Note {
    pub fn on_phase(addon: &Addon, phase: Phase, message: &str) -> Self {
        let is_warning = matches!(phase, Phase::Refused | Phase::Failed);
        Self { is_warning, ..Self::on_addon(addon, phase.to_string(), message.to_owned()) }
    }

    pub fn on_change(addon: &Addon, changes: &[Change]) -> Self {
        let describe = |change: &Change| match &change.fields[..] {
            fields if fields.is_empty() || change.action == Action::Create => change.headline(),
            fields => format!("{} ({})", change.headline(), text::list(fields)),
        };
        let all: Vec<_> = changes.iter().map(describe).collect();
        let summary = if all.is_empty() { "no queue changes".to_owned() } else { all.join("; ") };
        Self::on_addon(addon, "Changed".to_owned(), format!("Generation {} is accepted: {summary}", addon.generation()))
    }

    pub fn on_budget(addon: &Addon, reason: &str, message: String) -> Self {
        Self { is_warning: true, ..Self::on_addon(addon, reason.to_owned(), message) }
    }

    fn on_addon(addon: &Addon, reason: String, message: String) -> Self {
        let regarding = ObjectReference {
            api_version: Some(api::API_VERSION.to_owned()),
            kind: Some(api::KIND.to_owned()),
            name: addon.metadata.name.clone(),
            uid: addon.metadata.uid.clone(),
            ..ObjectReference::default()
        };
        let name = format!("{}.{:x}", api::NAME, Timestamp::now().as_nanosecond());
        Self { name, regarding, is_warning: false, reason, message }
    }

    /// Its name follows from the work and the reason, so there are never two.
    pub fn on_work(work: &Submission, reason: String, message: String) -> Self {
        let (group, version, kind) = work.integration.gvk();
        let regarding = ObjectReference {
            api_version: Some(format!("{group}/{version}").trim_start_matches('/').to_owned()),
            kind: Some(kind.to_owned()),
            namespace: Some(work.namespace.clone()),
            name: Some(work.name.clone()),
            uid: Some(work.uid.clone()),
            ..ObjectReference::default()
        };
        let name = format!("{}.{}", api::NAME, json::digest(&format!("{}{reason}", work.uid)));
        Self { name, regarding, is_warning: true, reason, message }
    }

    /// kube's `Recorder` would fold a second refusal into the first and keep the first's message.
    pub async fn send(self, context: &Context) {
        // Those on the add-on name everyone's work, and the only other place for them, `default`, may have tenants.
        let namespace = self.regarding.namespace.as_deref().unwrap_or("kube-system");
        let events = Api::namespaced(context.client.clone(), namespace);
        let event = Event {
            metadata: ObjectMeta { name: Some(self.name), ..ObjectMeta::default() },
            event_time: Some(MicroTime(Timestamp::now())),
            action: Some("Reconcile".to_owned()),
            type_: Some(if self.is_warning { "Warning" } else { "Normal" }.to_owned()),
            reason: Some(self.reason),
            note: Some(text::plain(&self.message, LONGEST_NOTE)),
            regarding: Some(self.regarding),
            reporting_controller: Some(api::NAME.to_owned()),
            reporting_instance: Some(context.config.identity.clone()),
            ..Event::default()
        };
        let sent = context.writer().send("send an Event", events.create(&PostParams::default(), &event)).await;
        if let Err(error) = sent {
            warn!(error = text::causes(&error), "an Event is not sent");
        }
    }
}
