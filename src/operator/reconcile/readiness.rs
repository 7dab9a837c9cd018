//! What is still missing before the add-on is Deployed, read from the facts.

use std::sync::Arc;

use crate::base::text;
use crate::facts::Facts;
use crate::kueue::Setup;
use crate::kueue::live::{Activity, Detail, Live};
use crate::kueue::manager::Manager;
use crate::object::{Key, Kind, Manifest};
use crate::plan::Plan;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Done,
    /// For something that a watch will report.
    Waiting(String),
    /// For something that has to be tried again.
    Probing(String),
    /// Kueue does not start with this Configuration, however long one waits.
    Rejected(String),
}

impl Progress {
    /// The first of the two that is not done.
    pub fn and(self, next: Self) -> Self {
        if self == Self::Done { next } else { self }
    }

    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Done => None,
            Self::Waiting(cause) | Self::Probing(cause) | Self::Rejected(cause) => Some(cause),
        }
    }
}

/// Kueue exits if it starts before its CRDs are served.
pub fn of_prerequisites(manifests: &[Arc<Manifest>], facts: &Facts) -> Progress {
    for key in manifests.iter().map(|manifest| &manifest.key) {
        let live = facts.objects.get(key);
        if live.is_some_and(|live| live.stored.is_deleting) {
            return Progress::Waiting(format!("{key} is being deleted, and is made again once it has gone"));
        }
        if key.kind == Kind::CustomResourceDefinition
            && live.is_none_or(|live| matches!(live.detail, Detail::Crd { is_established: false, .. }))
        {
            return Progress::Waiting("Kueue's CRDs are being installed".to_owned());
        }
    }
    Progress::Done
}

/// Whether all of Kueue's pods run this setup.
pub fn of_rollout(setup: &Setup, manifests: &[Arc<Manifest>], facts: &Facts) -> Progress {
    let Some((live, manager)) = facts.manager() else {
        return Progress::Waiting(format!("Kueue {} is being installed", setup.version));
    };
    let digest = setup.digest();
    let is_rolled_out = manifests.iter().any(|manifest| manifest.key == live.key && live.stored.matches(manifest))
        && manager.is_current
        && manager.available >= setup.replicas()
        // An old pod that is shutting down may still be the leader.
        && facts.manager_pods.iter().all(|pod| pod.setup_digest == digest);
    let rejection = facts.manager_pods.iter().find(|pod| pod.setup_digest == digest && pod.rejects_configuration());
    if let Some(why) = rejection.and_then(|pod| pod.trouble.as_ref()) {
        let old = if manager.available > 0 { ", and goes on with the one before" } else { "" };
        return Progress::Rejected(format!(
            "Kueue rejects its new Configuration{old}; correct kueueConfiguration ({why})"
        ));
    }
    if !is_rolled_out {
        let is_restart = facts.manager_pods.iter().any(|pod| pod.setup_digest != digest);
        let verb = if is_restart { "restarting with a new configuration" } else { "starting" };
        return Progress::Waiting(format!("Kueue {} is {verb}{}", setup.version, trouble(manager, facts)));
    }
    let lacks_ca = facts
        .objects
        .values()
        .any(|live| live.stored.is_ours() && live.detail == Detail::Webhooks { has_ca_bundles: false });
    if lacks_ca {
        return Progress::Waiting("Kueue has not yet put its CA into its webhooks".to_owned());
    }
    Progress::Done
}

/// The manager, if one of its pods is ready, or why none is.
pub fn serving_manager(facts: &Facts) -> Result<&Manager, String> {
    match facts.manager() {
        None => Err("Kueue is not installed".to_owned()),
        Some((_, manager)) if manager.available == 0 => {
            Err(format!("no copy of Kueue is ready{}", trouble(manager, facts)))
        }
        Some((_, manager)) => Ok(manager),
    }
}

fn trouble(manager: &Manager, facts: &Facts) -> String {
    let cause = manager.failure.as_ref().or_else(|| facts.manager_pods.iter().find_map(|pod| pod.trouble.as_ref()));
    cause.map(|cause| format!(" ({cause})")).unwrap_or_default()
}

pub fn of_queues(plan: &Plan, facts: &Facts) -> Progress {
    let desired = &plan.desired;
    let is_going = |live: &&Live| live.stored.is_deleting && live.stored.is_applied();
    // A ClusterQueue that still runs work is reported as draining instead.
    let busy = facts.busy_queues();
    let going = facts
        .of_kind(Kind::ClusterQueue)
        .filter(is_going)
        .map(|live| &live.key)
        .filter(|key| !busy.contains(key.name.as_str()));
    if let Some(key) = desired.obsolete.iter().chain(going).find(|key| !desired.automatic.contains(key)) {
        return Progress::Waiting(format!("{key} is being removed"));
    }
    let mut keys = desired.queues.iter().map(|manifest| &manifest.key).filter(|key| !desired.automatic.contains(key));
    if let Some(key) = keys.clone().find(|key| facts.objects.get(key).is_none_or(|live| live.stored.is_deleting)) {
        return Progress::Waiting(format!("{key} is being created"));
    }
    if !plan.review.options.waits_for_ready {
        return Progress::Done;
    }
    keys.find_map(|key| inactivity(key, facts)).map_or(Progress::Done, Progress::Waiting)
}

/// Why a queue is neither Active nor held on purpose.
fn inactivity(key: &Key, facts: &Facts) -> Option<String> {
    let live = facts.objects.get(key)?;
    let is_held = |name: &str| {
        facts.objects.get(&Key::cluster(Kind::ClusterQueue, name)).and_then(|live| live.activity.as_ref())
            == Some(&Activity::Held)
    };
    match live.activity.as_ref()? {
        Activity::Active | Activity::Held => None,
        Activity::Inactive(_) if live.bound_queue().is_some_and(is_held) => None,
        Activity::Inactive(why) if key.kind == Kind::ClusterQueue => {
            Some(format!("{key} is not Active: {}", text::plain(why, 300)))
        }
        // One message for all, or status would be rewritten as each of a thousand queues comes up.
        Activity::Inactive(_) | Activity::Unseen => Some("Kueue is activating the queues".to_owned()),
    }
}
