//! The spec, parsed once into values that cannot be wrong. Every fault of the spec alone is found here.

mod cluster_queues;
mod cohorts;
mod document;
mod entitlement;
mod explicit;
mod extra_configuration;
mod extras;
mod field;
mod finding;
mod flavors;
mod limits;
mod local_queues;
mod priority_classes;
mod quotas;
mod schedule;
mod selectors;
mod shape;
mod values;
mod windows;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::tz::TimeZone;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde_json::Value;

pub use cluster_queues::ClusterQueue;
pub use cohorts::Cohort;
pub use document::Document;
pub use entitlement::{Allotment, Entitlement, GpuQuota, GpuShare, Holder};
pub use extra_configuration::{LEASE_KEYS, owned_keys};
pub use extras::is_operators;
pub use field::{Field, Step};
pub use finding::{Finding, Findings, Reason};
pub use flavors::{Flavor, NO_RESOURCE, Topology};
pub use local_queues::LocalQueue;
pub use priority_classes::PriorityClass;
pub use shape::check_value;
pub use values::{as_weight, default_timeout};

use self::flavors::Flavors;
use crate::api::Integration;
use crate::api::spec::{self, Availability, MAX_SPEC_BYTES, Spec};
use crate::base::json::ValueExt;
use crate::base::{Duration, Quantity, text};
use crate::kueue::Resources;
use crate::object::{Extras, Key, Kind};

#[derive(Clone, Debug)]
pub struct Settings {
    pub cluster_name: Option<String>,
    pub version: Option<String>,
    pub options: Options,
    pub availability: Option<Availability>,
    pub resources: Resources,
    pub states_resources: bool,
    /// Never empty: with none declared, it holds the default queue.
    pub cluster_queues: Vec<ClusterQueue>,
    pub cohorts: Vec<Cohort>,
    pub local_queues: Vec<LocalQueue>,
    pub selecting_local_queues: Vec<(LocalQueue, LabelSelector)>,
    pub has_automatic_local_queues: bool,
    pub namespace_selector: Option<LabelSelector>,
    /// `None` if the spec does not say.
    pub holds_unlabelled_work: Option<bool>,
    /// `None` if the spec does not say.
    pub gang: Option<Gang>,
    /// Empty if the spec does not say.
    pub stated_integrations: BTreeSet<Integration>,
    pub gpu_resource: Option<String>,
    pub gpu_capacity: Option<u64>,
    pub ignored_resources: Vec<(Field, String)>,
    pub has_built_in_ignored_resources: bool,
    pub flavors: Vec<Flavor>,
    pub topologies: Vec<Topology>,
    pub priority_classes: Vec<PriorityClass>,
    /// `None` if the spec does not say.
    pub has_fair_sharing: Option<bool>,
    pub extra_configuration: Option<Value>,
    pub time_zone: TimeZone,
    gpu_hourly_price: Option<f64>,
}

/// What makes one object. The key of an entry that selects namespaces has none.
pub struct Entry<'a> {
    pub key: Key,
    pub field: &'a Field,
    pub extras: Option<&'a Extras>,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub is_dry_run: bool,
    pub waits_for_ready: bool,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gang {
    Off,
    On(Duration),
}

impl Settings {
    fn read(document: &Value, findings: &mut Findings) -> Self {
        let spec = parse(document, findings);
        let configuration = spec.configuration.unwrap_or_default();
        let queueing = configuration.workload_queueing.unwrap_or_default();
        findings.acknowledged = acknowledged(queueing.acknowledged_warnings.as_deref().unwrap_or_default(), findings);
        let flavors = Flavors::read(&queueing, findings);
        let cohorts = cohorts::read(&queueing.cohorts.unwrap_or_default(), &flavors, findings);
        let time_zone = values::time_zone(queueing.time_zone.as_deref(), findings);
        let cluster_queues = cluster_queues::read(
            &queueing.cluster_queues.unwrap_or_default(),
            &flavors,
            &cohorts,
            &time_zone,
            findings,
        );
        let (local_queues, selecting_local_queues) =
            local_queues::read(&queueing.local_queues.unwrap_or_default(), &cluster_queues, findings);
        let gang_scheduling = queueing.gang_scheduling.unwrap_or_default();
        let queued = queueing.queued_namespaces.unwrap_or_default();
        let has_fair_sharing = queueing.fair_sharing.and_then(|sharing| sharing.enabled);
        let features = [
            ("waitForPodsReady", "gangScheduling", gang_scheduling.enabled == Some(true)),
            ("fairSharing", "fairSharing", has_fair_sharing == Some(true)),
        ];
        let selector =
            queued.selector.map(|own| selectors::read(&own, &Field::queueing("queuedNamespaces.selector"), findings));
        Self {
            cluster_name: spec.cluster_name.filter(|name| !name.is_empty()),
            version: spec.version.filter(|version| !version.is_empty()),
            options: options(&spec.options.unwrap_or_default(), findings),
            availability: configuration.availability,
            states_resources: configuration.resources.is_some(),
            resources: resources(configuration.resources.unwrap_or_default(), findings),
            local_queues,
            selecting_local_queues,
            flavors: flavors.declared,
            topologies: flavors.topologies,
            cohorts,
            namespace_selector: selector.filter(|selector| *selector != LabelSelector::default()),
            holds_unlabelled_work: queued.unlabelled_work,
            has_built_in_ignored_resources: queueing.built_in_ignored_resources.unwrap_or(true),
            priority_classes: priority_classes::read(&queueing.priority_classes.unwrap_or_default(), findings),
            has_fair_sharing,
            time_zone,
            gpu_hourly_price: values::decimal(
                queueing.gpu_hourly_price.as_ref(),
                &Field::queueing("gpuHourlyPrice"),
                findings,
            ),
            extra_configuration: queueing
                .kueue_configuration
                .and_then(|keys| extra_configuration::read(&keys, features, findings)),
            cluster_queues,
            has_automatic_local_queues: queueing.auto_local_queues.unwrap_or(true),
            gang: gang(&gang_scheduling, findings),
            stated_integrations: integrations(queueing.integrations.unwrap_or_default(), findings),
            gpu_resource: queueing.gpu_resource.and_then(|resource| gpu_resource(resource, findings)),
            gpu_capacity: values::devices(queueing.gpu_capacity.as_ref(), &Field::queueing("gpuCapacity"), findings),
            ignored_resources: ignored_resources(queueing.ignored_resources.unwrap_or_default(), findings),
        }
    }

    /// With the quotas of the windows that are open at this Unix second.
    pub fn at(&self, now: i64) -> Cow<'_, Self> {
        let mut settings = Cow::Borrowed(self);
        if self.cluster_queues.iter().any(|queue| !queue.windows.is_empty()) {
            for queue in &mut settings.to_mut().cluster_queues {
                queue.move_to(now, &self.time_zone);
            }
        }
        settings
    }

    /// The start of the period and each moment in it at which a window changes a quota, with the first that had those quotas.
    pub fn quota_changes(&self, period: &Range<i64>) -> Vec<(i64, i64)> {
        windows::changes(self.cluster_queues.iter().map(|queue| &queue.windows[..]), period, &self.time_zone)
    }

    /// Of one GPU-hour.
    pub fn price(&self, flavor: &str) -> Option<f64> {
        self.flavors.iter().find(|own| own.name == flavor).and_then(|own| own.hourly_price).or(self.gpu_hourly_price)
    }

    /// The resources that the spec says are accelerators.
    pub fn accelerators(&self) -> impl Iterator<Item = &String> {
        self.flavors.iter().flat_map(|flavor| &flavor.resource).chain(&self.gpu_resource)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        fn entry<'a>(kind: Kind, name: &str, field: &'a Field, extras: Option<&'a Extras>) -> Entry<'a> {
            Entry { key: Key::cluster(kind, name), field, extras }
        }
        let local = self.local_queues.iter().chain(self.selecting_local_queues.iter().map(|(queue, _)| queue));
        (self.cohorts.iter().map(|own| entry(Kind::Cohort, &own.name, &own.field, own.extras.as_ref())))
            .chain(
                self.priority_classes
                    .iter()
                    .map(|own| entry(Kind::WorkloadPriorityClass, &own.name, &own.field, own.extras.as_ref())),
            )
            .chain(self.topologies.iter().map(|own| entry(Kind::Topology, &own.name, &own.field, own.extras.as_ref())))
            .chain(
                self.flavors.iter().map(|own| entry(Kind::ResourceFlavor, &own.name, &own.field, own.extras.as_ref())),
            )
            .chain(
                self.cluster_queues
                    .iter()
                    .map(|own| entry(Kind::ClusterQueue, &own.name, &own.field, own.extras.as_ref())),
            )
            .chain(local.map(|own| Entry { key: own.key.clone(), field: &own.field, extras: own.extras.as_ref() }))
    }

    pub fn extras(&self) -> BTreeMap<Key, Extras> {
        self.entries().filter_map(|entry| Some((entry.key, entry.extras?.clone()))).collect()
    }

    /// The queues, and then the cohorts.
    pub fn holders(&self) -> impl Iterator<Item = Holder<'_>> {
        self.cluster_queues.iter().map(ClusterQueue::holder).chain(self.cohorts.iter().map(Cohort::holder))
    }

    /// Those, and each queue again with the quota of each of its windows.
    pub fn holders_at_any_time(&self) -> impl Iterator<Item = Holder<'_>> {
        let queues = self.cluster_queues.iter();
        self.holders().chain(
            queues.flat_map(|queue| queue.windows.iter().map(|own| Holder { quota: &own.quota, ..queue.holder() })),
        )
    }

    pub fn has_short_queues(&self) -> bool {
        self.cluster_queues.iter().any(|queue| !queue.quota.is_explicit())
    }

    pub fn integrations(&self) -> BTreeSet<Integration> {
        if self.stated_integrations.is_empty() { [Integration::Job].into() } else { self.stated_integrations.clone() }
    }

    pub fn ignores(&self, prefix: &str) -> bool {
        self.ignored_resources.iter().any(|(_, own)| own == prefix)
    }

    pub fn gang_timeout(&self) -> Option<Duration> {
        match &self.gang {
            Some(Gang::On(timeout)) => Some(timeout.clone()),
            Some(Gang::Off) | None => None,
        }
    }
}

fn parse(document: &Value, findings: &mut Findings) -> Spec {
    let field = Field::at("spec");
    let bytes = document["spec"].to_string().len();
    if bytes > MAX_SPEC_BYTES {
        findings.invalid(
            &field,
            format_args!("is {bytes} bytes as JSON, and the limit is {MAX_SPEC_BYTES}; use fewer or shorter names"),
        );
        return Spec::default();
    }
    let mut document = document.clone();
    shape::check(&mut document, findings);
    match serde_json::from_value::<Option<Spec>>(document.get_mut("spec").map(Value::take).unwrap_or_default()) {
        Ok(spec) => spec.unwrap_or_default(),
        Err(error) => {
            findings.invalid(&field, format_args!("cannot be read: {}", text::causes(&error)));
            Spec::default()
        }
    }
}

fn options(options: &spec::Options, findings: &mut Findings) -> Options {
    Options {
        is_dry_run: options.dry_run.unwrap_or(false),
        waits_for_ready: options.wait_for_ready.unwrap_or(true),
        timeout: values::timeout(options.timeout.as_ref(), &Field::at("spec.options.timeout"), findings),
    }
}

fn acknowledged(written: &[String], findings: &mut Findings) -> BTreeSet<Reason> {
    let reason = |(index, word): (usize, &String)| {
        let parsed = serde_json::from_value(word.as_str().into()).map_err(|_| {
            let schema = schemars::schema_for!(Reason).to_value();
            let fix = text::nearest(word, schema["enum"].items().map(ValueExt::text)).map_or_else(
                || "write the word that a warning starts with".to_owned(),
                |near| format!("did you mean {near}?"),
            );
            format!("is {}, which is no reason; {fix}", text::quoted(word))
        });
        findings.check(&Field::queueing("acknowledgedWarnings").entry(index, None), parsed)
    };
    written.iter().enumerate().filter_map(reason).collect()
}

fn gang(gang: &spec::GangScheduling, findings: &mut Findings) -> Option<Gang> {
    let timeout = values::timeout(gang.timeout.as_ref(), &Field::queueing("gangScheduling.timeout"), findings);
    gang.enabled.map(|is_enabled| if is_enabled { Gang::On(timeout) } else { Gang::Off })
}

fn resources(written: spec::Resources, findings: &mut Findings) -> Resources {
    let (requests, limits) = (written.requests.unwrap_or_default(), written.limits.unwrap_or_default());
    let mut resources = Resources { requests: [].into(), limits: [].into() };
    for (name, request, limit, default_request, default_limit) in [
        ("cpu", requests.cpu, limits.cpu, Quantity::milli(500), Quantity::whole(2)),
        ("memory", requests.memory, limits.memory, Quantity::mebi(512), Quantity::mebi(512)),
    ] {
        let field = |list: &str| Field::at("spec.configuration.resources").key(list).key(name);
        let request = values::quantity(request.as_ref(), name, &field("requests"), findings);
        let limit = values::quantity(limit.as_ref(), name, &field("limits"), findings);
        match (request, limit) {
            (_, Some(limit)) if limit == Quantity::ZERO => {
                findings.invalid(&field("limits"), "is 0; give Kueue some, or leave the limit out");
            }
            (Some(request), Some(limit)) if request > limit => {
                findings.invalid(
                    &field("requests"),
                    format_args!("is {request}, above the limit of {limit}; lower it or raise the limit"),
                );
            }
            _ => {}
        }
        let request = request.unwrap_or_else(|| limit.map_or(default_request, |limit| limit.min(default_request)));
        resources.requests.insert(name, request.rounded_to_millis());
        resources.limits.insert(name, limit.unwrap_or(default_limit.max(request)).rounded_to_millis());
    }
    resources
}

fn integrations(listed: Vec<Integration>, findings: &mut Findings) -> BTreeSet<Integration> {
    let mut integrations = BTreeSet::new();
    for (index, integration) in listed.into_iter().enumerate() {
        if !integrations.insert(integration) {
            findings.invalid(
                &Field::queueing("integrations").entry(index, None),
                format_args!("repeats {integration}; list it once"),
            );
        }
    }
    integrations
}

fn gpu_resource(resource: String, findings: &mut Findings) -> Option<String> {
    let field = Field::queueing("gpuResource");
    values::extended_resource(&resource, &field, findings).then_some(resource)
}

fn ignored_resources(prefixes: Vec<String>, findings: &mut Findings) -> Vec<(Field, String)> {
    let is_name_character = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    let mut sound = Vec::new();
    for (index, prefix) in prefixes.into_iter().enumerate() {
        let field = Field::queueing("ignoredResources").entry(index, None);
        if !prefix.is_empty() && prefix.chars().all(is_name_character) {
            sound.push((field, prefix));
        } else {
            findings.invalid(
                &field,
                format_args!(
                    "is {}; write the start of a resource name, such as example.com/, with no wildcard",
                    text::quoted(&prefix)
                ),
            );
        }
    }
    sound
}
