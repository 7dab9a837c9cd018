//! Objects that someone else has made. With [`api::ADOPT`], one that already is what the spec says becomes ours.

use std::collections::{BTreeMap, BTreeSet};

use super::difference;
use super::planner::Planner;
use crate::api;
use crate::base::{Bound, text};
use crate::kueue::live::Live;
use crate::object::{Keeper, Key, Kind, Manifest};
use crate::quota::Account;
use crate::settings::{Field, Findings, Reason};

/// Whether the name is free, ours, or that of an object to adopt. With no `wanted`, its content does not count.
pub fn is_free(
    planner: &Planner<'_>,
    key: &Key,
    wanted: impl FnOnce() -> Option<Manifest>,
    is_new: bool,
    field: &Field,
    findings: &mut Findings,
) -> bool {
    let Some(live) = planner.facts.objects.get(key).filter(|live| !live.stored.is_ours()) else { return true };
    let problem = if planner.is_adopting {
        let Some(obstacle) = obstacle(live, wanted().as_ref()) else { return true };
        obstacle
    } else {
        format!(
            "exists and is not the operator's; delete it, have wq import adopt it as it is, or hand it over with: {}",
            key.handover_command()
        )
    };
    findings.refuse_if_new(is_new, Reason::NameTaken, field, format!("{field} needs {key}, which {problem}"));
    false
}

/// It continues a sentence about the object.
pub fn obstacle(live: &Live, wanted: Option<&Manifest>) -> Option<String> {
    if let Some(Keeper::Controller(owner)) = live.stored.keeper.as_deref() {
        return Some(format!(
            "{owner} controls; stop that controller from managing it, then remove its metadata.ownerReferences"
        ));
    }
    if live.stored.is_deleting {
        return Some("is being deleted; wait until it has gone".to_owned());
    }
    let (old, new) = (live.meaning(), wanted?.meaning());
    (old != new).then(|| {
        let fields = difference::describe(live.key.kind, &old, &new);
        format!("differs ({fields}); adopt it as wq import prints it, and change it afterwards")
    })
}

/// The accelerators that a queue or a cohort has already as it is adopted, which are no raise.
pub fn inherited_quota(planner: &Planner<'_>, holder: &Key, flavor: &str, resource: &str) -> Option<Bound> {
    let live = planner.facts.objects.get(holder)?;
    if !planner.is_adopting || planner.was_declared(holder) {
        return None;
    }
    let account = Account::new(flavor, resource);
    let (_, quota) = live.member()?.groups?.into_iter().flatten().flatten().find(|(own, _)| *own == account)?;
    Some(quota.nominal.floor().into())
}

/// Those of the wanted objects that are not yet ours. Says how to retire the tools that made them.
pub fn among(planner: &Planner<'_>, wanted: impl Iterator<Item = Key>, findings: &mut Findings) -> BTreeSet<Key> {
    if !planner.is_adopting {
        return BTreeSet::new();
    }
    let facts = planner.facts;
    let adopted: BTreeSet<_> = wanted.filter(|key| facts.is_foreign(key)).collect();
    let mut by_keeper: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for live in adopted.iter().filter_map(|key| facts.objects.get(key)) {
        by_keeper.entry(live.stored.keeper.as_deref()).or_default().push(&live.key);
    }
    for (keeper, keys) in by_keeper {
        let (tool, way_out) = match keeper {
            Some(Keeper::Helm { namespace, release }) => {
                // Whoever can write a LocalQueue could otherwise have an administrator delete any release's history.
                let may_be_forged = keys.iter().all(|key| key.kind == Kind::LocalQueue && key.namespace != *namespace);
                let way_out = if may_be_forged {
                    "check that the release has them, and take them out of it".to_owned()
                } else {
                    format!(
                        "do not upgrade or uninstall it, but once it holds nothing else that you need it for, have Helm forget it: kubectl delete secret -n {namespace} -l owner=helm,name={release}"
                    )
                };
                (format!("Helm's release {namespace}/{release}"), way_out)
            }
            Some(Keeper::GitOps(tool)) => {
                (tool.clone(), "suspend it first, and take them out of it with pruning off".to_owned())
            }
            Some(Keeper::Controller(_)) | None => continue,
        };
        let message = format!(
            "the annotation {} takes {} from {tool}, which would put them back as they were, and is kept from deleting them; {way_out}",
            api::ADOPT,
            text::count(keys.len(), "object"),
        );
        findings.warn(Reason::AdoptedFromTool, &Field::at("spec"), message);
    }
    adopted
}
