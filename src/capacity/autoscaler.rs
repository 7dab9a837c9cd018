//! The cluster autoscaler's status ConfigMap: node groups with a size but no shape.

use std::sync::Arc;

use kube::api::DynamicObject;
use serde::Deserialize;

use super::gke;
use super::group::{Evidence, Groups, Member, Shape, Share, Size, live_units};
use super::link::aks_pool_and_size;
use crate::base::json::ValueExt;
use crate::base::{Bound, text};

pub const CONFIG_MAP: &str = "cluster-autoscaler-status";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    groups: Result<Groups, Unusable>,
}

/// A status in a namespace where it is not believed. It is never parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stray {
    pub namespace: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unusable {
    #[error("the cluster autoscaler is starting")]
    Initializing,
    #[error("the cluster autoscaler's status is in no known format")]
    Unparsable,
}

impl Report {
    pub fn read(object: &DynamicObject) -> Self {
        Self { groups: parse(object.data["data"]["status"].text()) }
    }
}

/// The groups of the cluster's autoscalers; `None` if it has none.
pub(super) fn groups(reports: &[Arc<Report>]) -> Option<Result<Groups, Unusable>> {
    if reports.is_empty() {
        return None;
    }
    if let Some(unusable) = reports.iter().filter_map(|report| report.groups.as_ref().err()).min() {
        return Some(Err(*unusable));
    }
    let mut merged = Groups::new();
    for (name, size) in reports.iter().flat_map(|report| report.groups.iter().flatten()) {
        merged.entry(name.clone()).and_modify(|known| *known = (*size).max(*known)).or_insert(*size);
    }
    Some(Ok(merged))
}

fn parse(status: &str) -> Result<Groups, Unusable> {
    if status.trim_start().starts_with("Cluster-autoscaler status at") {
        parse_text(status)
    } else {
        parse_yaml(status)
    }
}

/// The format since 1.30.
fn parse_yaml(status: &str) -> Result<Groups, Unusable> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        autoscaler_status: Option<String>,
        node_groups: Option<Vec<Group>>,
    }
    #[derive(Deserialize)]
    struct Group {
        name: String,
        health: Option<Size>,
    }

    let status: Status = serde_saphyr::from_str(status).map_err(|_| Unusable::Unparsable)?;
    match (status.autoscaler_status.as_deref(), status.node_groups) {
        (Some("Initializing"), _) => Err(Unusable::Initializing),
        (None, None) => Err(Unusable::Unparsable),
        (_, groups) => {
            Ok(groups.into_iter().flatten().map(|group| (group.name, group.health.unwrap_or_default())).collect())
        }
    }
}

fn parse_text(status: &str) -> Result<Groups, Unusable> {
    if !status.contains("Cluster-wide:") && !status.contains("NodeGroups:") {
        return Err(if status.contains("Initializing") { Unusable::Initializing } else { Unusable::Unparsable });
    }
    let number_after =
        |line: &str, key: &str| line.split_once(key)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let mut groups: Vec<(String, Size)> = Vec::new();
    for line in status.lines().map(str::trim).skip_while(|line| *line != "NodeGroups:") {
        if let Some(name) = line.strip_prefix("Name:") {
            groups.push((name.trim().to_owned(), Size::default()));
        } else if line.starts_with("Health:")
            && let Some((_, size)) = groups.last_mut()
        {
            *size = Size {
                min: number_after(line, "minSize="),
                max: number_after(line, "maxSize="),
                target: number_after(line, "cloudProviderTarget="),
            };
        }
    }
    Ok(groups.into_iter().collect())
}

pub(super) fn share(
    size: Size,
    room: Option<gke::SharedRoom>,
    shape: Option<&(Shape, Evidence)>,
    members: &[Member<'_>],
) -> Share {
    let is_without_any = shape.is_some_and(|(shape, _)| shape.units == 0);
    let Some(max) = size.max else {
        if is_without_any {
            return Share::of_nodes(members);
        }
        return Share::between(live_units(members), Bound::Unbounded, "its status gives no maximum size".to_owned());
    };
    let up_to = |nodes| Share::of_sized_group(nodes, shape.cloned(), members);
    let room = match room {
        Some(room) if !is_without_any => room,
        _ => return up_to(max),
    };
    let own = up_to(room.target);
    let total = text::count(room.total, "node");
    if room.is_certain {
        let detail =
            format!("its pool may have {total} in all zones together, and those to come count under its first zone");
        return Share { detail, ..own };
    }
    let alone = up_to(max);
    let detail = format!("{}; or no more than now, if its pool's limit is {total} in all zones together", alone.detail);
    Share { at_least: own.at_least, detail, ..alone }
}

/// What a group's own name says of its nodes. On Azure only the N family has accelerators.
pub(super) fn named_shape(group: &str) -> Option<(Shape, Evidence)> {
    let (_, size) = aks_pool_and_size(group)?;
    (!size.starts_with("standard_n")).then_some((Shape { units: 0, instance_type: None }, Evidence::VmSize))
}
