//! `resources.transformations`, by which Kueue charges one resource as others.
//!
//! Kueue writes its own sum into a Workload only once it has tried to admit that, which in a strict
//! queue may be days later.

use std::borrow::Cow;

use serde_json::Value;

use super::pods::{self, Amounts};
use crate::base::Quantity;
use crate::base::json::ValueExt;
use crate::quota::{Demand, PODS};

/// `None` if a rule applies whose result needs more than the demand holds.
pub fn apply<'d>(rules: &[Value], asked: &'d Demand, is_ignored: impl Fn(&str) -> bool) -> Option<Cow<'d, Demand>> {
    let rule_for = |resource: &str| rules.iter().find(|rule| rule["input"] == resource && !is_ignored(resource));
    if !asked.amounts.iter().any(|(resource, _)| rule_for(resource).is_some()) {
        return Some(Cow::Borrowed(asked));
    }
    // Kueue works pod by pod, and the demand of several sets of pods is only their sum.
    if asked.is_divisible() {
        return None;
    }
    let count = asked.of(PODS).floor();
    let each = |resource: &str| asked.of(resource).scaled(1, count);

    let mut charged = Amounts::new();
    for (resource, _) in &asked.amounts {
        let rule = rule_for(resource).unwrap_or(&Value::Null);
        let mut input = each(resource);
        if rule["strategy"] != "Replace" {
            pods::add(&mut charged, [(&**resource, input)]);
        }
        if let Some(by) = rule["multiplyBy"].as_str() {
            // Kueue tells a request of 0 from none, and its releases differ in what they retain.
            if each(by) == Quantity::ZERO || is_ignored(by) || rule["strategy"] != "Replace" {
                return None;
            }
            input = input.times(each(by));
        }
        for (output, factor) in rule["outputs"].entries() {
            pods::add(&mut charged, [(output, Quantity::from_json(factor).ok()?.times(input))]);
        }
    }
    let for_all = |(resource, each): (&str, Quantity)| {
        let rounded = if resource == "cpu" { each.rounded_to_millis() } else { each.rounded_to_units() };
        (resource.into(), rounded * count)
    };
    let amounts = charged.into_iter().filter(|(_, each)| *each > Quantity::ZERO).map(for_all).collect();
    Some(Cow::Owned(Demand { amounts, ..asked.clone() }))
}
