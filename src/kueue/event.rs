//! An Event: one of ours on work, or the only trace of something that befell it.

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;

use crate::api;
use crate::base::json::ValueExt;
use crate::base::text;

/// The reasons of Kueue's Events on a Workload that it evicts. A replica's Workload goes with its pod.
pub const GANG_EVICTION: &str = "EvictedDueToPodsReadyTimeout";
pub const PREEMPTION: &str = "Preempted";
/// Of Kueue's on a pod, when it cannot make a Workload of its group.
pub const NO_WORKLOAD: &str = "ErrWorkloadCompose";
/// Of a controller's, when the API server turns a pod down.
pub const NO_POD: &str = "FailedCreate";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObservedEvent {
    /// Its own. Anyone can write an Event that claims to be about another namespace.
    pub namespace: String,
    /// The name and uid of the object that it is about.
    pub name: String,
    pub uid: String,
    pub reason: String,
    pub message: String,
    pub is_ours: bool,
    /// When it last happened, in Unix seconds.
    pub at: i64,
}

impl ObservedEvent {
    pub fn read(object: &DynamicObject, keeps_our_message: bool) -> Self {
        let data = &object.data;
        let about = |field: &str| text::name(data["involvedObject"][field].text());
        let is_ours = data["reportingComponent"] == api::NAME;
        let times = [&data["series"]["lastObservedTime"], &data["lastTimestamp"], &data["eventTime"]];
        Self {
            namespace: object.namespace().unwrap_or_default(),
            name: about("name"),
            uid: about("uid"),
            reason: text::name(data["reason"].text()),
            message: if is_ours && !keeps_our_message {
                String::new()
            } else {
                text::plain(data["message"].text(), 1024)
            },
            is_ours,
            at: times.into_iter().find_map(|time| Timestamp::deserialize(time).ok()).map_or(0, Timestamp::as_second),
        }
    }
}
