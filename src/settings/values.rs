//! Single values: quantities, counts, durations, names and the time zone. Empty text counts as unset.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde_json::Value;

use super::field::Field;
use super::finding::{Findings, Reason};
use crate::api::spec::{Count, MAX_COUNT, Name, Scalar, Timeout};
use crate::base::json::{self, ValueExt};
use crate::base::{Duration, Quantity, names, text};
use crate::kueue::configuration::IGNORED_PREFIXES;
use crate::quota;

/// An amount of `resource`, which is cpu or memory.
pub fn quantity(written: Option<&Scalar>, resource: &str, field: &Field, findings: &mut Findings) -> Option<Quantity> {
    let Scalar(value) = written.filter(|Scalar(value)| value.as_str().is_none_or(|text| !text.trim().is_empty()))?;
    let quantity = amount(value, field, findings)?;
    let most = quota::no_limit(resource);
    if quantity > most {
        let shown = json::show(value);
        findings
            .invalid(field, format_args!("is {shown}, above the largest allowed, {most}; leave it out for no limit"));
        return None;
    }
    warn_of_slip(value, quantity, resource, field, findings);
    Some(quantity)
}

pub fn amount(value: &Value, field: &Field, findings: &mut Findings) -> Option<Quantity> {
    let parsed = Quantity::from_json(value).map_err(|error| format!("is {}, which {error}", json::show(value)));
    findings.check(field, parsed.map(Some))
}

pub fn warn_of_slip(written: &Value, quantity: Quantity, resource: &str, field: &Field, findings: &mut Findings) {
    let doubt = match resource {
        "memory" if quantity > Quantity::ZERO && quantity < Quantity::mebi(1) => Some(
            "less than 1Mi, since a bare number counts bytes and m means thousandths; write a unit such as Mi or Gi",
        ),
        "cpu" if quantity.has_binary_suffix() || quantity >= Quantity::whole(1_000_000) => {
            Some("a great many cores; write cores as 64 and thousandths as 500m")
        }
        _ => None,
    };
    if let Some(doubt) = doubt {
        findings.warn(
            Reason::SuspiciousQuantity,
            field,
            format!("{field} is {}, which is {doubt}", json::show(written)),
        );
    }
}

pub fn count(written: Option<&Count>, field: &Field, findings: &mut Findings) -> Option<u64> {
    findings.check(field, written?.parse())
}

/// A count of accelerators, of which people sometimes want a part.
pub fn devices(written: Option<&Count>, field: &Field, findings: &mut Findings) -> Option<u64> {
    let written = written?;
    let is_fraction = Quantity::from_json(&written.0).is_ok_and(|amount| Quantity::whole(amount.floor()) != amount);
    let why = if is_fraction {
        ", since pods ask for whole devices (a time-sliced or MIG GPU counts as several)"
    } else {
        ""
    };
    findings.check(field, written.parse().map_err(|problem| problem + why))
}

pub fn timeout<const SHORTEST: u64>(
    written: Option<&Timeout<SHORTEST>>,
    field: &Field,
    findings: &mut Findings,
) -> Duration {
    written.and_then(|timeout| findings.check(field, timeout.parse())).unwrap_or_else(default_timeout)
}

pub fn default_timeout() -> Duration {
    Duration::minutes(10)
}

/// The entries whose names are sound and used for the first time, each with its field.
pub fn named_entries<'a, T>(
    entries: &'a [T],
    name_of: fn(&T) -> Option<&Name>,
    list: &Field,
    findings: &mut Findings,
) -> Vec<(&'a str, Field, &'a T)> {
    let mut first_use = BTreeMap::new();
    let mut named = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let field = list.entry(index, name_of(entry).map(|name| name.0.as_str()));
        let Some(name) = findings.check(&field.key("name"), Name::parse(name_of(entry))) else { continue };
        let first = *first_use.entry(name).or_insert(index);
        if first == index {
            named.push((name, field, entry));
        } else {
            findings.invalid(
                &field.key("name"),
                format_args!("is used by entries {first} and {index}; give each its own name"),
            );
        }
    }
    named
}

pub fn weight(written: Option<&Scalar>, field: &Field, findings: &mut Findings) -> Option<Quantity> {
    let Scalar(value) = written.filter(|Scalar(value)| value != "")?;
    let weight = as_weight(value);
    if weight.is_none() {
        findings.invalid(
            field,
            format_args!("is {}; write a number from 0 to {MAX_COUNT}, with at most three decimals", json::show(value)),
        );
    }
    weight
}

/// `None` unless an entry's `weight` can hold it.
pub fn as_weight(value: &Value) -> Option<Quantity> {
    let weight = Quantity::from_json(value).ok()?;
    (weight == weight.rounded_to_millis() && weight <= Quantity::whole(MAX_COUNT)).then_some(weight)
}

/// Whether `resource` is set, and names something that a device plugin could advertise.
pub fn extended_resource(resource: &str, field: &Field, findings: &mut Findings) -> bool {
    let shown = text::quoted(resource);
    if resource.is_empty() {
        false
    } else if !resource.contains('/') || !names::is_qualified_name(resource) {
        findings.invalid(
            field,
            format_args!("is {shown}; write an extended resource name, such as nvidia.com/gpu or google.com/tpu"),
        );
        false
    } else if IGNORED_PREFIXES.iter().any(|prefix| resource.starts_with(prefix)) {
        findings.invalid(
            field,
            format_args!("is {shown}, a network device that quota always ignores; name an accelerator"),
        );
        false
    } else {
        true
    }
}

/// Hours or a price. It is no quantity, in which 5m would be five thousandths.
pub fn decimal(written: Option<&Scalar>, field: &Field, findings: &mut Findings) -> Option<f64> {
    let Scalar(value) = written.filter(|Scalar(value)| value != "")?;
    let number = value.as_f64().or_else(|| value.text().trim().parse().ok()).filter(|own| (0.0..=1e9).contains(own));
    let problem =
        || format!("is {}; write a number from 0 to {MAX_COUNT} with no unit, such as 2.5", json::show(value));
    findings.check(field, number.map(Some).ok_or_else(problem))
}

pub fn time_zone(written: Option<&str>, findings: &mut Findings) -> TimeZone {
    let Some(name) = written.filter(|name| !name.is_empty()) else { return TimeZone::UTC };
    let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let known: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let city = format!("/{}", name.replace(' ', "_").to_lowercase());
        let by_city = || known.iter().map(String::as_str).find(|own| own.to_lowercase().ends_with(&city));
        // Abbreviations that differ by one letter, such as PST and EST, are hours apart.
        let places = known.iter().map(String::as_str).filter(|own| own.contains('/'));
        let fix = match by_city().or_else(|| text::nearest(name, places)) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "write an IANA name, such as Europe/Berlin".to_owned(),
        };
        format!("is {}, which is no time zone; {fix}", text::quoted(name))
    });
    findings.check(&Field::queueing("timeZone"), zone.map(Some)).unwrap_or(TimeZone::UTC)
}
