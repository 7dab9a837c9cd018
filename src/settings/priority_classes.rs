//! The declared priority classes.

use super::field::Field;
use super::finding::{Findings, Reason};
use super::{extras, values};
use crate::api::spec;
use crate::object::Extras;

#[derive(Clone, Debug)]
pub struct PriorityClass {
    pub field: Field,
    pub name: String,
    pub value: i32,
    pub description: Option<String>,
    pub extras: Option<Extras>,
}

pub fn read(written: &[spec::PriorityClass], findings: &mut Findings) -> Vec<PriorityClass> {
    let named =
        values::named_entries(written, |entry| entry.name.as_ref(), &Field::queueing("priorityClasses"), findings);
    let class = |(name, field, entry): (&str, Field, &spec::PriorityClass)| {
        if entry.value.is_none() {
            findings.invalid(&field.key("value"), "is missing; give a whole number, higher for work that goes first");
        }
        if name == "default" {
            let field = field.key("name");
            let message = format!(
                "{field} is default, which from Kueue v0.20 gives its priority to all work that names no class; use another name, unless that is what you want"
            );
            findings.warn(Reason::DefaultPriorityClass, &field, message);
        }
        Some(PriorityClass {
            name: name.to_owned(),
            description: entry.description.clone().filter(|text| !text.is_empty()),
            extras: extras::read(&entry.marks, None, [], &field, findings),
            value: entry.value?,
            field,
        })
    };
    named.into_iter().filter_map(class).collect()
}
