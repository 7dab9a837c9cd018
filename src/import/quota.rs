//! Resource groups as an entry's `quota`, `borrowingLimit` and `lendingLimit`.

use serde_json::{Value, json};

use crate::base::Quantity;
use crate::base::json::{self, ValueExt};
use crate::kueue::queue::{FlavorQuotas, GPU_FLAVOR, ResourceGroup, ResourceQuota};
use crate::quota::{self, GENERAL_RESOURCES};

type Part = fn(&ResourceQuota) -> Option<Quantity>;

const LISTS: [(&str, Part); 3] = [
    ("quota", |quota| Some(quota.nominal_quota)),
    ("borrowingLimit", |quota| quota.borrowing_limit),
    ("lendingLimit", |quota| quota.lending_limit),
];

fn flavors(groups: &[ResourceGroup]) -> impl Iterator<Item = &FlavorQuotas> {
    groups.iter().flat_map(|group| &group.flavors)
}

/// A whole number without its quotes, if it is small enough for every reader.
pub fn unquoted(amount: Value) -> Value {
    amount.text().parse::<u32>().map_or(amount, Value::from)
}

fn written(amount: Option<Quantity>) -> Value {
    unquoted(json!(amount))
}

pub fn explicit(groups: &[ResourceGroup]) -> Value {
    let list = |part: Part| {
        let entry = |flavor: &FlavorQuotas| {
            let amounts = flavor.resources.iter().map(|quota| (&quota.name, written(part(quota)))).collect();
            let resources = json::without_nulls(&amounts);
            resources.is_object().then(|| json!({"name": flavor.name, "resources": resources}))
        };
        let entries: Vec<_> = flavors(groups).filter_map(entry).collect();
        json!({"flavors": (!entries.is_empty()).then_some(entries)})
    };
    LISTS.into_iter().map(|(name, part)| (name, list(part))).collect()
}

/// A guess, which is right for what the short form has rendered.
pub fn short(groups: &[ResourceGroup], is_in_cohort: bool) -> Value {
    let quotas = flavors(groups).flat_map(|flavor| flavor.resources.iter().map(|quota| (flavor.name.as_str(), quota)));
    let (mut general, mut shares): (Vec<_>, Vec<_>) =
        quotas.partition(|(_, quota)| GENERAL_RESOURCES.contains(&&*quota.name));
    general.retain(|(_, quota)| quota.nominal_quota != quota::no_limit(&quota.name));
    let is_by_flavor = shares.iter().any(|(flavor, _)| *flavor != GPU_FLAVOR);
    shares.retain(|(flavor, _)| !is_by_flavor || *flavor != GPU_FLAVOR);

    let list = |name: &str, part: Part| {
        // Here 0 forbids borrowing, and no number is what allows it.
        let gpus = |quota: &ResourceQuota| {
            let only_borrows = is_in_cohort && quota.borrowing_limit != Some(Quantity::ZERO);
            let unsaid = if only_borrows { "quota" } else { "borrowingLimit" };
            if quota.nominal_quota > Quantity::ZERO || name != unsaid { part(quota) } else { None }
        };
        let mut list: Value = general.iter().map(|(_, quota)| (&quota.name, written(part(quota)))).collect();
        let entries = shares
            .iter()
            .map(|(flavor, quota)| json::without_nulls(&json!({"name": flavor, "gpu": written(gpus(quota))})));
        let entries: Vec<_> = entries.filter(|entry| name == "quota" || !entry["gpu"].is_null()).collect();
        match entries.first() {
            Some(_) if is_by_flavor => list["flavors"] = entries.into(),
            Some(only) => list["gpu"] = only["gpu"].clone(),
            None => {}
        }
        list
    };
    LISTS.into_iter().map(|(name, part)| (name, list(name, part))).collect()
}
