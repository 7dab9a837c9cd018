//! The declared cohorts, and the trees that they form.

use std::collections::{BTreeMap, BTreeSet};

use super::entitlement::{Entitlement, Holder};
use super::extras::{self, Claim};
use super::field::Field;
use super::finding::Findings;
use super::flavors::Flavors;
use super::quotas::Quotas;
use super::{explicit, values};
use crate::api::spec::{self, NameOrEmpty};
use crate::base::{Quantity, text};
use crate::object::{Extras, Kind};

#[derive(Clone, Debug)]
pub struct Cohort {
    pub field: Field,
    pub name: String,
    pub parent: Option<String>,
    /// The top of its tree, which may be itself.
    pub root: String,
    pub weight: Option<Quantity>,
    pub quota: Entitlement,
    pub extras: Option<Extras>,
}

impl Cohort {
    pub fn holder(&self) -> Holder<'_> {
        Holder { kind: Kind::Cohort, name: &self.name, field: &self.field, root: Some(&self.root), quota: &self.quota }
    }
}

pub fn read(written: &[spec::Cohort], flavors: &Flavors, findings: &mut Findings) -> Vec<Cohort> {
    let named = values::named_entries(written, |entry| entry.name.as_ref(), &Field::queueing("cohorts"), findings);
    let mut cohorts: Vec<_> = named.into_iter().map(|entry| cohort(entry, flavors, findings)).collect();
    let parents: BTreeMap<_, _> =
        cohorts.iter().filter_map(|own| Some((own.name.clone(), own.parent.clone()?))).collect();
    let mut in_circles = BTreeSet::new();
    for cohort in &mut cohorts {
        let above = || std::iter::successors(Some(&cohort.name), |name| parents.get(*name)).take(parents.len() + 1);
        if let Some(length) = above().skip(1).position(|name| *name == cohort.name)
            && !in_circles.contains(&cohort.name)
        {
            let circle = text::list(above().take(length + 1));
            findings.invalid(
                &cohort.field.key("parent"),
                format_args!("closes a cycle of {circle}; give one of them no parent"),
            );
            in_circles.extend(above().take(length + 1).cloned());
        }
        cohort.root = above().last().cloned().unwrap_or_default();
    }
    cohorts
}

fn cohort((name, field, entry): (&str, Field, &spec::Cohort), flavors: &Flavors, findings: &mut Findings) -> Cohort {
    let quotas = Quotas::of_cohort(entry, &field, findings);
    let weight = values::weight(entry.weight.as_ref(), &field.key("weight"), findings);
    let claims = [
        Claim::always("parentName", "parent"),
        Claim::always("resourceGroups", "quota"),
        Claim::when(weight.is_some(), "fairSharing.weight", "weight"),
    ];
    Cohort {
        name: name.to_owned(),
        parent: findings.check(&field.key("parent"), NameOrEmpty::parse(entry.parent.as_ref())).map(str::to_owned),
        root: String::new(),
        weight,
        quota: if quotas.is_explicit() {
            explicit::read(&quotas, flavors, findings)
        } else {
            quotas.short_of_cohort(flavors, findings)
        },
        extras: extras::read(&entry.marks, entry.kueue_spec.as_ref(), claims, &field, findings),
        field,
    }
}
