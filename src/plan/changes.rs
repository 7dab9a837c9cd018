//! What carrying out a plan would change, old value beside new.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::difference::{self, FieldChange, Fields, flatten, object_fields};
use super::verdict::Plan;
use crate::base::text;
use crate::facts::Facts;
use crate::kueue::{MANAGER, Setup, configuration};
use crate::object::{Extras, Key, Kind, Manifest};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub action: Action,
    #[serde(flatten)]
    pub key: Key,
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Action {
    /// Kueue is installed.
    Install,
    /// Kueue's pods are replaced.
    Restart,
    /// It becomes the operator's as it is.
    Adopt,
    Create,
    Update,
    /// A LocalQueue is deleted and made again, to lead to another ClusterQueue.
    Replace,
    /// It is removed or replaced once its work is done.
    Drain,
    Remove,
}

/// Under these, a field that no entry's `kueueSpec` has set is someone else's.
const ONLY_BY_EXTRAS: [&str; 4] = ["admissionScope", "flavorFungibility", "nodeTaints", "preemption"];

pub fn of(plan: &Plan, facts: &Facts) -> Vec<Change> {
    let desired = &plan.desired;
    let draining: BTreeSet<&Key> = desired.draining.iter().map(|manifest| &manifest.key).collect();
    let obsolete: BTreeSet<&Key> = desired.obsolete.iter().collect();
    let wanted: BTreeSet<&Key> = desired.queues.iter().map(|manifest| &manifest.key).collect();

    // The manager stands for all that Kueue is installed with.
    let manager = desired.adopted.iter().filter(|key| key.kind == Kind::Deployment);
    let mut changes: Vec<_> =
        manager.map(|key| Change { action: Action::Adopt, key: key.clone(), fields: Vec::new() }).collect();
    changes.extend(desired.kueue.iter().filter_map(|setup| kueue_change(setup, facts)));
    for manifest in &desired.queues {
        let key = &manifest.key;
        let fate = if draining.contains(key) {
            Some(Action::Drain)
        } else if obsolete.contains(key) {
            Some(Action::Replace)
        } else if desired.adopted.contains(key) {
            Some(Action::Adopt)
        } else {
            None
        };
        changes.extend(queue_change(manifest, fate, desired.former_extras.get(key), facts));
    }
    let leaving = draining
        .into_iter()
        .map(|key| (Action::Drain, key))
        .chain(desired.obsolete.iter().map(|key| (Action::Remove, key)));
    changes.extend(leaving.filter(|(_, key)| !wanted.contains(key)).map(|(action, key)| Change {
        action,
        key: key.clone(),
        fields: Vec::new(),
    }));
    changes
}

fn queue_change(manifest: &Manifest, fate: Option<Action>, former: Option<&Extras>, facts: &Facts) -> Option<Change> {
    let live = facts.objects.get(&manifest.key);
    if live.is_some_and(|live| live.stored.matches(manifest)) {
        return None;
    }
    let kind = manifest.key.kind;
    if let (Some(live), Some(Action::Adopt)) = (live, fate) {
        let fields = difference::of_objects(kind, &live.meaning().0, &manifest.meaning().0);
        return Some(Change { action: Action::Adopt, key: manifest.key.clone(), fields });
    }
    let new = object_fields(kind, &manifest.phrased_like(live.map(|live| &live.stored)));
    let mut old = live.map(|live| object_fields(kind, &live.stored.body())).unwrap_or_default();
    let former = former.map(|Extras(keys)| object_fields(kind, keys)).unwrap_or_default();
    let plain = live.map(|live| object_fields(kind, &live.meaning().0)).unwrap_or_default();
    // Defaults and other people's fields stay, so only what we may have set can go.
    let was_held = live.and_then(|live| live.as_cluster_queue()).is_some_and(|queue| queue.is_held);
    old.retain(|field, _| match field.split('.').next().unwrap_or_default() {
        _ if new.contains_key(field) || former.contains_key(field) => true,
        "stopPolicy" => was_held,
        top if top == "hold" || difference::is_limit(top) => true,
        top => plain.contains_key(field) && !ONLY_BY_EXTRAS.contains(&top),
    });
    let action = fate.unwrap_or(if live.is_some() { Action::Update } else { Action::Create });
    let fields = difference::between(&old, &new);
    (action != Action::Update || !fields.is_empty()).then(|| Change { action, key: manifest.key.clone(), fields })
}

fn kueue_change(setup: &Setup, facts: &Facts) -> Option<Change> {
    let key = Key::namespaced(Kind::Deployment, &setup.configuration.namespace, MANAGER);
    let mut new = flatten(&json!({"version": setup.version, "replicas": setup.replicas()}));
    let Some((live, manager)) = facts.manager() else {
        return Some(Change { action: Action::Install, key, fields: difference::between(&Fields::new(), &new) });
    };
    let keys = setup.configuration.keys(setup.version);
    new.extend(flatten(&json!({"configuration": keys, "resources": setup.resources})));
    let resources = &live.stored.body()["spec"]["template"]["spec"]["containers"][0]["resources"];
    let running = facts.configuration().map(|(_, running)| running.with_gates(&manager.flagged_gates).written);
    let mut old = flatten(
        &json!({"version": manager.version, "replicas": manager.replicas, "configuration": running, "resources": resources}),
    );
    let ours = flatten(&json!({"configuration": manager.setup_keys.as_ref().map(|keys| &keys.written)}));
    // A Kueue that is adopted loses whatever neither the add-on nor the release sets.
    let usual = flatten(&json!({"configuration": configuration::usual_keys()}));
    let is_envelope = |field: &str| {
        ["apiVersion", "kind", "leaderElection.leaderElect", "leaderElection.resourceName"]
            .iter()
            .any(|key| field.strip_prefix("configuration.") == Some(key))
    };
    old.retain(|field, value| {
        let is_lost = !live.stored.is_ours() && usual.get(field) != Some(value) && !is_envelope(field);
        new.contains_key(field) || ours.contains_key(field) || is_lost
    });
    let fields = difference::between(&old, &new);
    let action = if manager.setup_digest == setup.digest() { Action::Update } else { Action::Restart };
    (action == Action::Restart || !fields.is_empty()).then_some(Change { action, key, fields })
}

impl Change {
    pub fn starts_kueue(&self) -> bool {
        matches!(self.action, Action::Install | Action::Restart)
    }

    /// "create ClusterQueue training".
    pub fn headline(&self) -> String {
        match self.action {
            Action::Install => "install Kueue".to_owned(),
            Action::Restart => "restart Kueue".to_owned(),
            Action::Adopt if self.key.kind == Kind::Deployment => {
                "adopt Kueue, with its CRDs, roles and webhooks".to_owned()
            }
            Action::Adopt => format!("adopt {}", self.key),
            Action::Create => format!("create {}", self.key),
            Action::Update => format!("update {}", self.key),
            Action::Replace => format!("replace {}", self.key),
            Action::Drain => format!("drain {}", self.key),
            Action::Remove => format!("remove {}", self.key),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if self.action != Action::Create && !self.fields.is_empty() {
            write!(f, ": {}", text::list(&self.fields))?;
        }
        Ok(())
    }
}
