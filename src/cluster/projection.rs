//! What each kind of object is cut down to, and where that goes in a snapshot.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta};

use super::own::{CertificateSecret, InstallationRecord, RecordHead, SavedState, WebhookConfiguration};
use super::query::Query;
use super::snapshot::Snapshot;
use crate::api::spec::Marks;
use crate::api::{self, Addon, Integration};
use crate::base::labels;
use crate::capacity::node::Node;
use crate::capacity::{autoscaler, devices, karpenter, machines, on_demand};
use crate::facts::Namespace;
use crate::kueue::MANAGER_SELECTOR;
use crate::kueue::event::ObservedEvent;
use crate::kueue::live::Live;
use crate::kueue::manager::ManagerPod;
use crate::kueue::pod_state::PodState;
use crate::kueue::priority::PodPriorityClass;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind, Ownership};
use crate::settings::Document;
use crate::state::{State, installation};
use crate::usage::transition::{self, Transition};

/// Two are equal unless the difference matters, so that a heartbeat is no change.
pub trait Projection: PartialEq + Send + Sync + Sized + 'static {
    /// `None` for an object that is as good as absent.
    fn read(object: &DynamicObject, query: &Query) -> Option<Self>;

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot);

    /// Says in the snapshot that these were read, even if there are none.
    fn mark_known(_query: &Query, _snapshot: &mut Snapshot) {}

    /// False for one that is of interest only as it arrives.
    fn is_kept(&self) -> bool {
        true
    }

    /// Sees each change before it is made.
    fn follow(_old: Option<&Self>, _new: Option<&Self>, _news: &mut News) {}
}

/// What comes of one change to a table.
#[derive(Debug)]
pub struct News {
    pub arrival: Arrival,
    pub is_change: bool,
    /// The change is only to what the operator itself reports.
    pub is_echo: bool,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Listed,
    Watched,
    /// The answer to our own server-side apply, or to another write of ours.
    Applied,
    Written,
}

impl News {
    pub fn by(arrival: Arrival) -> Self {
        Self { arrival, is_change: false, is_echo: false, transitions: Vec::new() }
    }
}

/// For those that are only read and collected.
macro_rules! projections {
    ($($type:ty: |$object:ident, $query:pat_param| $read:expr, |$snapshot:ident| $place:expr;)*) => {
        $(impl Projection for $type {
            fn read($object: &DynamicObject, $query: &Query) -> Option<Self> {
                $read.into()
            }

            fn add_to(self: Arc<Self>, $snapshot: &mut Snapshot) {
                $place.extend([self]);
            }
        })*
    };
}

projections! {
    ManagerPod: |object, _| Self::read(object), |snapshot| snapshot.facts.manager_pods;
    ObservedEvent: |object, query| Self::read(object, query.namespace.is_some()), |snapshot| snapshot.facts.events;
    karpenter::NodePool: |object, _| Self::read(object), |snapshot| snapshot.fleet().pools;
    karpenter::Overlay: |object, _| Self::read(object), |snapshot| snapshot.fleet().overlays;
    on_demand::ComputeClass: |object, _| Self::read(object), |snapshot| snapshot.fleet().compute_classes;
    machines::MachineGroup: |object, query| Self::read(object, query.group, &query.kind), |snapshot| snapshot.fleet().machine_groups;
    machines::Template: |object, query| Self::read(object, &query.kind), |snapshot| snapshot.fleet().machine_templates;
    autoscaler::Report: |object, _| Self::read(object), |snapshot| snapshot.fleet().autoscalers;
    autoscaler::Stray: |object, _| Self { namespace: object.namespace()? }, |snapshot| snapshot.fleet().stray_autoscalers;
    devices::Slice: |object, _| Self::read(object), |snapshot| snapshot.fleet().slices;
    devices::Class: |object, _| Self::read(object), |snapshot| snapshot.fleet().device_classes;
    PodPriorityClass: |object, _| Self::read(object), |snapshot| snapshot.facts.pod_priority_classes;
    InstallationRecord: |object, _| Self::read(object), |snapshot| snapshot.installation_records;
    CertificateSecret: |object, _| Self::read(object), |snapshot| Only(&mut snapshot.certificate);
    WebhookConfiguration: |object, query| Self::read(Kind::named(&query.kind)?, object), |snapshot| snapshot.webhook_configurations;
}

/// The place of an object that is asked for by name.
struct Only<'a, T>(&'a mut Option<T>);

impl<T> Only<'_, T> {
    fn extend(self, [only]: [T; 1]) {
        *self.0 = Some(only);
    }
}

impl Projection for Addon {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(object.clone().into())
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.has_stated_capacity = self.states_capacity();
        snapshot.facts.has_limits = !self.is_deleting();
        snapshot.addon = Some(self);
    }

    fn follow(old: Option<&Self>, new: Option<&Self>, news: &mut News) {
        let metadata = |addon: &Self| ObjectMeta { resource_version: None, ..addon.metadata.clone() };
        news.is_echo =
            old.zip(new).is_some_and(|(old, new)| metadata(old) == metadata(new) && old.document == new.document);
    }
}

impl Projection for SavedState {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(Self::read(object))
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        if let Ok(State { decisions, .. }) = &self.state {
            let facts = &mut snapshot.facts;
            facts.draining = decisions.draining_queues.iter().map(|entry| entry.key.clone()).collect();
            facts.run_time_since.clone_from(&decisions.run_time_since);
            if let Some(settings) = decisions.accepted.as_deref().map(Document::settings) {
                facts.accelerators = settings.accelerators().cloned().collect();
                facts.time_zone = Some(settings.time_zone.clone());
            }
        }
        snapshot.saved = Some(self);
    }
}

impl Projection for RecordHead {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(Self::read(object))
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.meters.clone_from(&self.meters);
        snapshot.record = Some(self);
    }
}

impl Projection for PodState {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Self::read(object)
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.pods.get_or_insert_default().push(self);
    }

    fn mark_known(query: &Query, snapshot: &mut Snapshot) {
        if !snapshot.facts.unread.contains_key(&query.to_string()) {
            snapshot.facts.pods.get_or_insert_default();
        }
    }
}

impl Projection for Node {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(Self::read(object))
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.fleet().nodes.push(self);
    }

    fn mark_known(_: &Query, snapshot: &mut Snapshot) {
        snapshot.fleet();
    }
}

impl Projection for Namespace {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        // A hand-written file lacks the label, and selectors use it.
        let mut labels = object.labels().clone();
        labels.insert(labels::NAMESPACE_NAME.to_owned(), object.name_any());
        object.metadata.deletion_timestamp.is_none().then(|| Self { name: object.name_any(), labels })
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.namespaces.get_or_insert_default().insert(self.name.clone(), self);
    }

    fn mark_known(_: &Query, snapshot: &mut Snapshot) {
        snapshot.facts.namespaces.get_or_insert_default();
    }
}

/// CRDs are large, so other people's are known by their metadata alone.
#[derive(PartialEq)]
pub struct CrdName {
    name: String,
    is_ours: bool,
    operator_namespace: Option<String>,
}

impl Projection for CrdName {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(Self {
            name: object.name_any(),
            is_ours: Ownership::of(&object.metadata) != Ownership::Foreign,
            operator_namespace: object.annotations().get(installation::NAMESPACE_ANNOTATION).cloned(),
        })
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.crds.get_or_insert_default().insert(self.name.clone(), self.is_ours);
        if self.name == api::CRD {
            snapshot.operator_namespace.clone_from(&self.operator_namespace);
        }
    }

    fn mark_known(_: &Query, snapshot: &mut Snapshot) {
        snapshot.facts.crds.get_or_insert_default();
    }
}

/// The labels and annotations of a queue object or, with no key, of the add-on. Only an import needs them.
#[derive(PartialEq)]
pub struct Marked {
    key: Option<Key>,
    marks: Marks,
}

impl Projection for Marked {
    fn read(object: &DynamicObject, query: &Query) -> Option<Self> {
        let key = |kind| Key::namespaced(kind, &object.namespace().unwrap_or_default(), &object.name_any());
        let mut marks =
            Marks { labels: object.metadata.labels.clone(), annotations: object.metadata.annotations.clone() };
        if let Some(annotations) = &mut marks.annotations {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        Some(Self { key: Kind::named(&query.kind).map(key), marks })
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        match &self.key {
            Some(key) => drop(snapshot.marks.insert(key.clone(), self.marks.clone())),
            None => snapshot.addon_marks = self.marks.clone(),
        }
    }
}

impl Projection for Live {
    fn read(object: &DynamicObject, query: &Query) -> Option<Self> {
        let kind = Kind::named(&query.kind)?;
        // If Kueue shares the operator's namespace, the operator's state must not pass for a leftover.
        let is_own_record = kind == Kind::ConfigMap && object.name_any().starts_with(api::NAME);
        (!is_own_record).then(|| Self::read(kind, object, query.labels.as_deref() == Some(MANAGER_SELECTOR)))
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.objects.insert(self.key.clone(), self);
    }

    fn mark_known(query: &Query, snapshot: &mut Snapshot) {
        snapshot.facts.knows_kueue |= matches!(Kind::named(&query.kind), Some(Kind::ClusterQueue | Kind::Deployment));
    }

    fn follow(old: Option<&Self>, new: Option<&Self>, news: &mut News) {
        match (old, new) {
            (_, Some(new)) if news.arrival == Arrival::Applied => new.stored.accept_as_applied(),
            (Some(old), Some(new)) => new.stored.inherit_verdict(&old.stored),
            _ => {}
        }
    }
}

impl Projection for Submission {
    fn read(object: &DynamicObject, query: &Query) -> Option<Self> {
        let submission = Self::read(Integration::of_kind(&query.kind)?, object);
        // Finished work piles up, and is of use only to someone who asks about it.
        (!submission.is_over || query.keeps_ended).then_some(submission)
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.submissions.push(self);
    }
}

impl Projection for Workload {
    fn read(object: &DynamicObject, _: &Query) -> Option<Self> {
        Some(Self::read(object)).filter(|workload| !workload.is_dormant)
    }

    fn add_to(self: Arc<Self>, snapshot: &mut Snapshot) {
        snapshot.facts.workloads.push(self);
    }

    fn is_kept(&self) -> bool {
        self.finished_at.is_none()
    }

    fn follow(old: Option<&Self>, new: Option<&Self>, news: &mut News) {
        // A watch has brought the end of a finished one already. A list may bring one that was never seen.
        if old.is_some() || new.is_some_and(Self::is_kept) || news.arrival == Arrival::Listed {
            let seen = (news.arrival != Arrival::Listed).then(|| Timestamp::now().as_second());
            news.transitions.extend(transition::between(old, new, seen));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::facts::meter::Meters;

    #[test]
    fn times_are_in_the_accepted_zone_before_the_record_has_it() {
        let mut state = State::default();
        let addon = json!({"spec": {"configuration": {"workloadQueueing": {"timeZone": "Asia/Tokyo"}}}});
        state.decisions.accepted = Some(Document::new(addon).into());
        let saved = Arc::new(SavedState { resource_version: None, state: Ok(state) });
        for meters in [None, Some(Meters { time_zone: "Europe/Paris".to_owned(), ..Meters::default() })] {
            let mut snapshot = Snapshot::default();
            snapshot.facts.meters = meters.map(Arc::new);
            saved.clone().add_to(&mut snapshot);
            assert_eq!(snapshot.facts.zone().iana_name(), Some("Asia/Tokyo"));
        }
    }
}
