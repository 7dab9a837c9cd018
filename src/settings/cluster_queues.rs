//! The declared ClusterQueues.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde_json::json;

use super::cohorts::Cohort;
use super::entitlement::{Entitlement, GpuQuota, GpuShare, Holder};
use super::extras::{self, Claim};
use super::field::Field;
use super::finding::{Findings, Reason};
use super::flavors::Flavors;
use super::quotas::Quotas;
use super::schedule::Schedule;
use super::windows::{self, Coming, Window};
use super::{explicit, limits, selectors, values};
use crate::api::spec::{self, NameOrEmpty, Preemption, Queueing, Reclaim};
use crate::base::{Quantity, calendar, names, text};
use crate::kueue::DEFAULT_QUEUE;
use crate::kueue::queue::Victims;
use crate::kueue::queue_limits::QueueLimits;
use crate::object::{Extras, Kind};

#[derive(Clone, Debug)]
pub struct ClusterQueue {
    pub field: Field,
    pub name: String,
    pub cohort: Option<String>,
    /// The top of that cohort's tree.
    pub root: Option<String>,
    pub preemption: Victims,
    pub reclaim: Victims,
    pub quota: Entitlement,
    /// In the short form: whether its flavors have one. Either all do or none.
    pub has_topology: bool,
    pub weight: Option<Quantity>,
    pub queueing: Option<Queueing>,
    pub is_held: bool,
    pub admission_checks: BTreeSet<String>,
    /// `None` for a closed queue.
    pub namespace_selector: Option<LabelSelector>,
    pub limits: QueueLimits,
    pub windows: Vec<Window>,
    /// Each other quota that will be in force, the soonest first.
    pub coming: Vec<Coming>,
    pub extras: Option<Extras>,
}

impl ClusterQueue {
    pub fn holder(&self) -> Holder<'_> {
        Holder {
            kind: Kind::ClusterQueue,
            name: &self.name,
            field: &self.field,
            root: self.root.as_deref(),
            quota: &self.quota,
        }
    }

    /// Puts the open window's quota in force. `windows` is left with the others that may yet be.
    pub(super) fn move_to(&mut self, now: i64, zone: &TimeZone) {
        let timeline = windows::timeline(&self.windows, now, zone);
        let open = timeline.first().and_then(|(_, open)| *open);
        let is_loan =
            open.and_then(|index| self.windows.get(index)).is_some_and(|own| !own.schedule.dates().is_empty());
        let mut seen = BTreeSet::from([open]);
        for (index, &(from, other)) in timeline.iter().enumerate() {
            if !seen.insert(other) {
                continue;
            }
            let window = other.and_then(|index| self.windows.get(index));
            let (quota, jobs) = window.map_or((&self.quota, self.limits.jobs), |own| (&own.quota, own.jobs));
            // What is in force now does not come back after a loan, so the usual quota fills the gaps.
            let fills_gaps = is_loan && window.is_none();
            let until = if fills_gaps { None } else { timeline.get(index + 1).map(|(until, _)| *until) };
            self.coming.push(Coming { from, until, quota: quota.clone(), jobs });
        }
        if let Some(window) = open.and_then(|index| self.windows.get_mut(index)) {
            std::mem::swap(&mut self.quota, &mut window.quota);
            self.limits.jobs = window.jobs;
        }
        self.windows.retain(|window| !window.schedule.ahead(now, zone).is_empty());
        self.limits.next_quota_change = self.coming.first().map(|next| calendar::timestamp(next.from));
    }
}

pub fn read(
    written: &[spec::ClusterQueue],
    flavors: &Flavors,
    cohorts: &[Cohort],
    zone: &TimeZone,
    findings: &mut Findings,
) -> Vec<ClusterQueue> {
    let list = Field::queueing("clusterQueues");
    if written.is_empty() {
        return vec![cluster_queue(
            (DEFAULT_QUEUE, list, &spec::ClusterQueue::default()),
            flavors,
            GpuQuota::Whole,
            zone,
            findings,
        )];
    }
    let unset_gpu = if written.len() == 1 { GpuQuota::Whole } else { GpuQuota::Borrowed };
    let named = values::named_entries(written, |entry| entry.name.as_ref(), &list, findings);
    let mut queues: Vec<_> =
        named.into_iter().map(|entry| cluster_queue(entry, flavors, unset_gpu, zone, findings)).collect();
    if let Some(queue) = queues.iter().find(|queue| queue.name == DEFAULT_QUEUE && !queue.quota.is_explicit()) {
        let field = queue.field.key("name");
        let message = format!(
            "{field} is reserved for the queue that the operator makes when none is declared; choose another name"
        );
        findings.refuse(Reason::ReservedQueueName, &field, message);
    }
    let roots: BTreeMap<_, _> = cohorts.iter().map(|cohort| (&cohort.name, &cohort.root)).collect();
    for queue in &mut queues {
        queue.root = queue.cohort.as_ref().map(|cohort| roots.get(cohort).copied().unwrap_or(cohort).clone());
    }
    warn_of_misspelt_cohorts(&queues, cohorts, findings);
    queues
}

fn cluster_queue(
    (name, field, entry): (&str, Field, &spec::ClusterQueue),
    flavors: &Flavors,
    unset_gpu: GpuQuota,
    zone: &TimeZone,
    findings: &mut Findings,
) -> ClusterQueue {
    let faults = findings.refusals.len();
    let quotas = Quotas::of_queue(entry, &field, findings);
    let has_no_quota = entry.kueue_spec.as_ref().is_some_and(|keys| keys.0["resourceGroups"] == json!([]));
    if has_no_quota && entry.quota.is_some() {
        findings.invalid(
            &field.key("kueueSpec").key("resourceGroups"),
            "is also set by this entry's quota; remove one of the two",
        );
    }
    let mut queue = ClusterQueue {
        name: name.to_owned(),
        cohort: findings.check(&field.key("cohort"), NameOrEmpty::parse(entry.cohort.as_ref())).map(str::to_owned),
        root: None,
        preemption: match entry.preemption.unwrap_or_default() {
            Preemption::LowerPriority => Victims::LowerPriority,
            Preemption::LowerOrNewerEqualPriority => Victims::LowerOrNewerEqualPriority,
            Preemption::Never => Victims::Never,
        },
        reclaim: match entry.reclaim.unwrap_or_default() {
            Reclaim::Never => Victims::Never,
            Reclaim::LowerPriority => Victims::LowerPriority,
            Reclaim::Any => Victims::Any,
        },
        quota: if quotas.is_explicit() || has_no_quota {
            explicit::read(&quotas, flavors, findings)
        } else {
            quotas.short_of_queue(flavors, unset_gpu, findings)
        },
        has_topology: false,
        weight: values::weight(entry.weight.as_ref(), &field.key("weight"), findings),
        queueing: entry.queueing,
        is_held: entry.hold.unwrap_or(false),
        admission_checks: admission_checks(entry.admission_checks.as_deref().unwrap_or_default(), &field, findings),
        namespace_selector: namespace_selector(entry, &field, findings),
        limits: limits::read(entry, &field, findings),
        windows: Vec::new(),
        coming: Vec::new(),
        extras: None,
        field: field.clone(),
    };
    queue.extras = extras::read(&entry.marks, entry.kueue_spec.as_ref(), claims(entry, &queue), &queue.field, findings);
    queue.admission_checks.extend(
        extras::admission_checks(queue.extras.as_ref()).filter(|name| names::is_object_name(name)).map(str::to_owned),
    );
    queue.has_topology = check_topology(&queue.quota, &field, flavors, findings);
    // Each window would repeat a fault of the usual quota.
    if findings.refusals.len() == faults {
        for (index, written) in entry.windows.iter().flatten().enumerate() {
            let field = field.key("windows").entry(index, None);
            let schedule = Schedule::read(written, &field, zone, findings);
            let Some(stated) =
                windows::overlaid(entry.quota.as_ref(), written.quota.as_ref(), &field.key("quota"), findings)
            else {
                continue;
            };
            let jobs = values::count(stated.jobs.as_ref(), &field.key("quota").key("jobs"), findings);
            let quota = window_quota(&queue, &quotas.in_window(stated, &field), flavors, unset_gpu, findings);
            if let Some(schedule) = schedule {
                queue.windows.push(Window { field, schedule, quota, jobs });
            }
        }
    }
    if queue.reclaim != Victims::Never && queue.cohort.is_none() {
        let field = queue.field.key("reclaim");
        findings.warn(
            Reason::SettingIgnored,
            &field,
            format!("{field} has no effect, since a queue outside a cohort lends nothing; set cohort"),
        );
    }
    queue
}

fn window_quota(
    queue: &ClusterQueue,
    quotas: &Quotas<'_>,
    flavors: &Flavors,
    unset_gpu: GpuQuota,
    findings: &mut Findings,
) -> Entitlement {
    let faults = findings.refusals.len();
    let field = quotas.window.unwrap_or(&queue.field);
    let mut quota = if quotas.is_explicit() {
        explicit::read(quotas, flavors, findings)
    } else {
        quotas.short_of_queue(flavors, unset_gpu, findings)
    };
    let form = (quota.is_explicit(), check_topology(&quota, field, flavors, findings));
    if form != (queue.quota.is_explicit(), queue.has_topology) && findings.refusals.len() == faults {
        findings
            .invalid(&field.key("quota"), "has another form than the queue's own quota; list the same flavors in both");
    }
    // What the window leaves as it is goes by the field that states it.
    for share in &mut quota.gpus {
        let is_same = |usual: &&GpuShare| {
            (&usual.flavor, &usual.resource, usual.quota) == (&share.flavor, &share.resource, share.quota)
        };
        if let Some(usual) = queue.quota.gpus.iter().find(is_same) {
            share.field = usual.field.clone();
        }
    }
    quota
}

fn claims(entry: &spec::ClusterQueue, queue: &ClusterQueue) -> [Claim; 9] {
    [
        Claim::always("cohortName", "cohort"),
        Claim::always("namespaceSelector", "namespaceSelector"),
        Claim::always("resourceGroups", "quota"),
        Claim::when(entry.preemption.is_some(), "preemption.withinClusterQueue", "preemption"),
        Claim::when(entry.reclaim.is_some(), "preemption.reclaimWithinCohort", "reclaim"),
        Claim::when(queue.weight.is_some(), "fairSharing.weight", "weight"),
        Claim::when(queue.queueing.is_some(), "queueingStrategy", "queueing"),
        Claim::when(queue.is_held, "stopPolicy", "hold"),
        Claim::when(!queue.admission_checks.is_empty(), "admissionChecksStrategy.admissionChecks", "admissionChecks"),
    ]
}

fn namespace_selector(entry: &spec::ClusterQueue, queue: &Field, findings: &mut Findings) -> Option<LabelSelector> {
    let field = queue.key("namespaceSelector");
    let is_closed = entry.closed.unwrap_or(false);
    let Some(selector) = &entry.namespace_selector else { return (!is_closed).then(LabelSelector::default) };
    if is_closed {
        findings.invalid(&field, "is set beside closed, which lets no namespace in; remove one of the two");
    }
    Some(selectors::read(selector, &field, findings))
}

fn admission_checks(names: &[String], queue: &Field, findings: &mut Findings) -> BTreeSet<String> {
    let mut checks = BTreeSet::new();
    for (index, name) in names.iter().enumerate() {
        let field = queue.key("admissionChecks").entry(index, None);
        if !names::is_object_name(name) {
            findings.invalid(&field, format_args!("is {}; write the name of an AdmissionCheck", text::quoted(name)));
        } else if !checks.insert(name.clone()) {
            findings.invalid(&field, format_args!("repeats {name}; list it once"));
        }
    }
    checks
}

/// With a topology, Kueue needs all of a queue's resources in one group. Returns whether it has one.
fn check_topology(quota: &Entitlement, holder: &Field, flavors: &Flavors, findings: &mut Findings) -> bool {
    if quota.is_explicit() {
        return false;
    }
    let own: Vec<_> = quota.gpus.iter().filter_map(|share| flavors.named(&share.flavor)).collect();
    let Some(first) = own.iter().find(|flavor| flavor.topology_name.is_some()) else {
        return false;
    };

    if let Some(other) = own.iter().find(|flavor| flavor.topology_name.is_none()) {
        let problem = format!(
            "has {}, which has a topology, beside {}; give both a topology, or use two queues",
            first.name, other.name
        );
        findings.invalid(&holder.key("quota").key("flavors"), problem);
    }
    for (resource, _) in quota.general.iter().filter(|(_, allotment)| own.len() > 1 && allotment.nominal.is_some()) {
        let problem = "would apply to each flavor by itself, since they have a topology; remove it, or use one queue for each flavor";
        findings.invalid(&holder.key("quota").key(resource), problem);
    }
    true
}

/// A cohort exists by being named, so a typo silently makes a second one.
fn warn_of_misspelt_cohorts(queues: &[ClusterQueue], declared: &[Cohort], findings: &mut Findings) {
    const MOST_COMPARED: usize = 50;
    let of_queues = queues.iter().map(|queue| (&queue.cohort, &queue.field, "cohort"));
    let mut cohorts: BTreeMap<&str, Vec<_>> =
        declared.iter().map(|cohort| (cohort.name.as_str(), Vec::new())).collect();
    for (cohort, entry, key) in of_queues.chain(declared.iter().map(|cohort| (&cohort.parent, &cohort.field, "parent")))
    {
        if let Some(cohort) = cohort {
            cohorts.entry(cohort).or_default().push((entry, key));
        }
    }
    if cohorts.len() > MOST_COMPARED {
        return;
    }
    for (cohort, members) in cohorts.iter().filter(|(name, _)| declared.iter().all(|own| own.name != **name)) {
        let others = cohorts.keys().copied().filter(|other| other != cohort);
        if let ([(entry, key)], Some(other)) = (members.as_slice(), text::nearest(cohort, others)) {
            let field = entry.key(key);
            let message =
                format!("{field} is {cohort}, which no other queue is in, so nothing is shared; did you mean {other}?");
            findings.warn(Reason::SuspiciousCohort, &field, message);
        }
    }
}
