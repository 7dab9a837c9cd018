//! A Kueue Workload, cut down to a few hundred bytes. Times are Unix seconds, by the API server's clock.

use std::fmt;
use std::sync::Arc;

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use serde::{Deserialize, Serialize};

use super::claims::Claims;
use super::eviction::{Deactivation, Eviction};
use super::reasons::{self, Meaning};
use super::submission::Subject;
use super::workload_body::Body;
use crate::api::{self, Integration};
use crate::base::json::{self, ValueExt};
use crate::base::recent::Recent;
use crate::base::{Quantity, text};
use crate::quota::{Account, Demand};

const REPLACES: &str = "kueue.x-k8s.io/workload-slice-replacement-for";
const GATED_BY: &str = "kueue.x-k8s.io/admission-gated-by";

static DEMANDS: Recent<Demand> = Recent::new();
static MESSAGES: Recent<str> = Recent::new();

pub fn resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(super::GROUP, "v1beta2", "Workload"))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "Kueue reports each of them by itself")]
pub struct Workload {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub created: i64,
    pub local_queue: String,
    pub owner: Option<Owner>,
    /// The pods of a group share one Workload. These are their names, but for the owner's.
    pub other_pods: Box<[String]>,
    pub reservation: Option<Reservation>,
    /// When it last joined its queue.
    pub queued_at: i64,
    pub admitted_at: Option<i64>,
    pub evicted_at: Option<i64>,
    pub finished_at: Option<i64>,
    pub finish: Finish,
    pub has_ready_pods: bool,
    pub is_active: bool,
    /// Why the operator has deactivated it, if it has. It is then the one to activate it again.
    pub gate: Option<Gate>,
    /// It is MultiKueue's copy of a Workload in another cluster, whose limits it has passed.
    pub is_remote: bool,
    /// The time limit that Kueue knows of, and how long it has run before this admission.
    pub limit_seconds: Option<i32>,
    pub past_seconds: i32,
    /// The other controllers that keep it out of the line.
    pub gated_by: Option<Box<str>>,
    /// It stands for no work of its own. From v0.19, Kueue keeps that of a StatefulSet at zero, out of the line. With
    /// concurrent admission it makes a variant of each Workload for each flavor, and the parent shows the outcome.
    pub is_dormant: bool,
    pub priority: i64,
    /// Empty once quota is reserved.
    pub demand: Arc<Demand>,
    /// Whether the demand is Kueue's own sum, and not just what the pods ask for.
    pub is_charged: bool,
    pub claims: Claims,
    /// Of an elastic job that grows: the name of the Workload that runs, and that this one is to replace.
    pub grows_from: Option<Box<str>>,
    /// The cluster that MultiKueue has sent it to.
    pub worker: Option<Box<str>>,
    /// Why Kueue has turned it down.
    pub pending_message: Option<Arc<str>>,
    pub eviction: Option<Box<Eviction>>,
    /// Each admission check that has not passed, with its message.
    pub pending_checks: Box<[String]>,
}

/// The values of [`api::GATED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gate {
    BudgetSpent,
    JobCapReached,
    UserCapReached,
    FlavorHeld,
    PriorityClassNotAllowed,
    #[serde(other)]
    Held,
}

/// How it has finished, if it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Finish {
    #[default]
    Succeeded,
    Failed,
    /// By one of another size.
    Replaced,
    OwnerGone,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub integration: Integration,
    pub name: String,
    pub uid: String,
}

/// The quota that a workload holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reservation {
    pub cluster_queue: String,
    pub since: i64,
    pub usage: Vec<(Account, Quantity)>,
    pub pods: u64,
    /// Whether Kueue chose its nodes.
    pub has_topology: bool,
}

impl Reservation {
    /// In all flavors.
    pub fn of(&self, resource: &str) -> Quantity {
        self.usage.iter().filter(|(account, _)| *account.resource == *resource).map(|(_, amount)| *amount).sum()
    }

    pub fn has_flavor(&self, flavor: &str) -> bool {
        self.usage.iter().any(|(account, _)| *account.flavor == *flavor)
    }
}

impl Workload {
    pub fn read(object: &DynamicObject) -> Self {
        let owners = object.owner_references().iter().filter_map(|owner| {
            Some(Owner {
                integration: Integration::of_kind(&owner.kind)?,
                name: owner.name.clone(),
                uid: owner.uid.clone(),
            })
        });
        // A StatefulSet's Workload is owned by its pods too.
        let mut owners: Vec<_> = owners.collect();
        owners.sort_by_key(|owner| owner.integration == Integration::Pod);
        let mut owners = owners.into_iter();
        let owner = owners.next();
        let is_of_pods = owner.as_ref().is_some_and(|owner| owner.integration == Integration::Pod);
        let created = object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second());
        let bare = Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            uid: object.uid().unwrap_or_default(),
            created,
            queued_at: created,
            is_active: true,
            gate: object.annotations().get(api::GATED).and_then(|why| serde_json::from_value(why.as_str().into()).ok()),
            is_remote: object.labels().contains_key(super::MULTIKUEUE_ORIGIN),
            gated_by: object.annotations().get(GATED_BY).filter(|by| !by.is_empty()).map(|by| text::name(by).into()),
            is_dormant: object.owner_references().iter().any(|owner| owner.kind == "Workload"),
            owner,
            grows_from: object.annotations().get(REPLACES).and_then(|path| Some(path.split_once('/')?.1.into())),
            other_pods: if is_of_pods { owners.map(|pod| pod.name).collect() } else { Box::default() },
            ..Self::default()
        };
        match json::parse(&object.data) {
            Ok(body) => bare.with(&body, object),
            // It must still keep its queue in place.
            Err(why) => Self {
                local_queue: object.data["spec"]["queueName"].text().to_owned(),
                pending_message: Some(format!("its Workload cannot be read ({why})").into()),
                ..bare
            },
        }
    }

    fn with(self, body: &Body<'_>, object: &DynamicObject) -> Self {
        let since =
            |type_: &str| body.true_condition(type_).map(|condition| condition.last_transition_time.as_second());
        let reservation = body.status.admission.as_ref().map(|admission| Reservation {
            cluster_queue: admission.cluster_queue.to_owned(),
            since: since("QuotaReserved").unwrap_or(self.created),
            usage: body.usage(),
            pods: body.pods_left().map(|(_, left)| left).sum(),
            has_topology: admission.has_topology(),
        });
        let (demand, refusal) = match reservation {
            Some(_) => (Demand::default(), None),
            None => (body.demand(), body.condition("QuotaReserved")),
        };
        let means = |type_: &str, meaning: Meaning| {
            body.condition(type_).is_some_and(|condition| reasons::meaning(condition.reason) == Some(meaning))
        };
        let rejection = if means("Requeued", Meaning::Inadmissible) { refusal } else { None };
        let checks = body.status.admission_checks.iter().filter(|check| check.state != "Ready");
        let exceeded_limit =
            if body.spec.active == Some(false) { object.annotations().get(api::TIMED_OUT) } else { None };
        let stopped = exceeded_limit
            .map(|limit| Eviction::Deactivated(Deactivation::TimedOut { limit_seconds: limit.parse().ok() }));
        Self {
            local_queue: body.spec.queue_name.to_owned(),
            reservation,
            queued_at: since("Requeued").unwrap_or(self.created),
            admitted_at: since("Admitted"),
            evicted_at: since("Evicted"),
            finished_at: since("Finished"),
            finish: match body.true_condition("Finished").map(|condition| condition.reason) {
                None | Some("Succeeded") => Finish::Succeeded,
                Some("WorkloadSliceReplaced") => Finish::Replaced,
                Some("OwnerNotFound") => Finish::OwnerGone,
                Some(_) => Finish::Failed,
            },
            limit_seconds: body.spec.maximum_execution_time_seconds,
            past_seconds: body.status.accumulated_past_execution_time_seconds,
            has_ready_pods: since("PodsReady").is_some(),
            is_active: body.spec.active != Some(false),
            is_dormant: self.is_dormant
                || means("QuotaReserved", Meaning::ScaledToZero)
                    && self.owner.as_ref().is_some_and(|owner| owner.integration == Integration::StatefulSet),
            priority: body.spec.priority,
            demand: DEMANDS.share(demand),
            is_charged: body.is_charged(),
            claims: if body.has_claims() {
                Claims::with(rejection.map(|condition| condition.message))
            } else {
                Claims::Absent
            },
            worker: body.status.cluster_name.map(|name| text::name(name).into()),
            pending_message: refusal.map(|condition| MESSAGES.share(text::plain(condition.message, 500))),
            eviction: stopped.or_else(|| Eviction::read(body, object.metadata.generation)).map(Box::new),
            pending_checks: checks
                .map(|check| match check.message {
                    "" => text::name(check.name),
                    message => format!("{} ({})", text::name(check.name), text::plain(message, 200)),
                })
                .collect(),
            ..self
        }
    }

    /// The ClusterQueue whose quota it holds.
    pub fn reserved_in(&self) -> Option<&str> {
        Some(&self.reservation.as_ref()?.cluster_queue)
    }

    pub fn is_admitted(&self) -> bool {
        self.admitted_at.is_some()
    }

    /// Why it is out of its queue, if it is.
    pub fn deactivation(&self) -> Option<&Deactivation> {
        match self.eviction.as_deref() {
            _ if self.is_active => None,
            Some(Eviction::Deactivated(cause)) => Some(cause),
            _ => Some(&Deactivation::ByHand),
        }
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.deactivation(), Some(Deactivation::TimedOut { .. }))
    }

    /// Kueue's message, if it has any of these in it.
    pub fn says(&self, parts: &[&str]) -> Option<&str> {
        self.pending_message.as_deref().filter(|words| parts.iter().any(|part| words.contains(part)))
    }

    /// Its owner, or else itself.
    pub fn subject(&self) -> Subject<'_> {
        let (kind, name) =
            self.owner.as_ref().map_or(("Workload", &self.name), |owner| (owner.integration.kind(), &owner.name));
        Subject { kind, namespace: &self.namespace, name }
    }

    /// All that it stands for.
    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let first = self.subject();
        std::iter::once(first).chain(self.other_pods.iter().map(move |name| Subject { name, ..first }))
    }
}

/// As its submitter knows it: `Job ml/train`.
impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subject().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(body: Value) -> Workload {
        Workload::read(&DynamicObject::new("w", &resource()).data(body))
    }

    #[test]
    fn a_pod_set_is_charged_as_the_scheduler_counts_it() {
        let asking = |cpu: u64| json!({"resources": {"requests": {"cpu": cpu}, "limits": {"cpu": 99, "a/gpu": 1}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": 1}}});
        let early = json!({"resources": {"requests": {"cpu": 3, "memory": "1Gi"}}});
        let spec = json!({"containers": [asking(1), asking(2)], "initContainers": [sidecar, early]});
        let workload = read(json!({"spec": {"podSets": [{"count": 9, "minCount": 2, "template": {"spec": spec}}]}}));
        let shown: Vec<_> = workload.demand.amounts.iter().map(|(name, amount)| format!("{amount} {name}")).collect();
        assert_eq!(shown, ["4 a/gpu", "8 cpu", "2Gi memory", "2 pods"]);
    }

    #[test]
    fn only_a_short_affinity_is_kept() {
        for (values, terms) in [(10, 1), (1000, 0)] {
            let term = json!({"matchExpressions": [{"key": "k", "operator": "In", "values": vec!["v"; values]}]});
            let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
            let workload = read(json!({"spec": {"podSets": [{"template": {"spec": {"affinity": affinity}}}]}}));
            assert_eq!(workload.demand.pod_sets[0].node_affinity.len(), terms);
        }
    }

    #[test]
    fn pods_that_will_not_run_again_hold_no_quota() {
        let assignment = json!({"name": "main", "count": 4, "flavors": {"a/gpu": "f"}, "resourceUsage": {"a/gpu": 8}});
        let status = json!({"admission": {"podSetAssignments": [assignment]}, "reclaimablePods": [{"name": "main", "count": 3}]});
        assert_eq!(
            read(json!({"status": status})).reservation.unwrap().usage,
            [(Account::new("f", "a/gpu"), Quantity::whole(2))]
        );
    }

    #[test]
    fn one_that_cannot_be_read_says_so_and_stays_in_its_queue() {
        let workload = read(json!({"spec": {"queueName": "a", "podSets": [{"count": -1}]}}));
        assert_eq!(workload.local_queue, "a");
        assert!(workload.pending_message.unwrap().contains("spec.podSets[0].count"));
    }
}
