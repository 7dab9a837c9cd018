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
    let count = Some(asked.of(PODS).floor()).filter(|_| !asked.is_divisible())?;
    let each = |resource: &str| asked.of(resource).scaled(1, count);

    let mut charged = Amounts::new();
    for (resource, _) in &asked.amounts {
        let (rule, mut input) = (rule_for(resource).unwrap_or(&Value::Null), each(resource));
        if rule["strategy"] != "Replace" {
            pods::add(&mut charged, [(&**resource, input)]);
        }
        if let Some(by) = rule["multiplyBy"].as_str() {
            // Kueue tells a request of 0 from none, and its releases differ in what they retain.
            let is_plain = each(by) > Quantity::ZERO && !is_ignored(by) && rule["strategy"] == "Replace";
            input = is_plain.then(|| input.times(each(by)))?;
        }
        for (output, factor) in rule["outputs"].entries() {
            pods::add(&mut charged, [(output, Quantity::from_json(factor).ok()?.times(input))]);
        }
    }
    let for_all = |(resource, each): (&str, Quantity)| {
        (resource.into(), if resource == "cpu" { each.rounded_to_millis() } else { each.rounded_to_units() } * count)
    };
    let amounts = charged.into_iter().filter(|(_, each)| *each > Quantity::ZERO).map(for_all).collect();
    Some(Cow::Owned(Demand { amounts, ..asked.clone() }))
}
