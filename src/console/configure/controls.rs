//! Which fields the form shows, and on which step. Their kinds, choices and hints come from the CRD's schema.

use serde_json::Value;

use crate::api::crd;
use crate::base::json::ValueExt;

pub const QUEUEING: &str = "/spec/configuration/workloadQueueing";
pub const VERSION: &str = "/spec/version";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Version,
    Settings,
    Gang,
    Advanced,
    Resources,
    Review,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Queues,
    LocalQueues,
}

pub struct Control {
    /// Where its value is in the document, and its name in the form.
    pub pointer: String,
    pub label: String,
}

/// Where the form has a field, or the nearest thing above it.
pub struct Spot {
    pub step: Step,
    pub entry: Option<(List, usize)>,
    pub control: Option<Control>,
}

fn controls(base: &str, fields: &[(&str, &str)]) -> Vec<Control> {
    fields
        .iter()
        .map(|(path, label)| Control { pointer: format!("{base}/{path}"), label: (*label).to_owned() })
        .collect()
}

impl Step {
    pub const ALL: [Self; 6] =
        [Self::Version, Self::Settings, Self::Gang, Self::Advanced, Self::Resources, Self::Review];

    pub fn title(self) -> &'static str {
        match self {
            Self::Version => "Version",
            Self::Settings => "Settings",
            Self::Gang => "Gang scheduling",
            Self::Advanced => "Advanced",
            Self::Resources => "Resources",
            Self::Review => "Review",
        }
    }

    pub fn name(self) -> String {
        self.title().to_lowercase().replace(' ', "-")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|step| step.name() == name)
    }

    /// But for those of the lists.
    pub fn controls(self) -> Vec<Control> {
        match self {
            Self::Version => controls("/spec", &[("version", "Kueue release"), ("clusterName", "Cluster name")]),
            Self::Settings => controls(
                QUEUEING,
                &[("integrations", "Kinds of work that are queued"), ("autoLocalQueues", "Automatic LocalQueues")],
            ),
            Self::Gang => controls(
                QUEUEING,
                &[("gangScheduling/enabled", "Gang scheduling"), ("gangScheduling/timeout", "Time to become ready")],
            ),
            Self::Advanced => {
                let queueing = [
                    ("fairSharing/enabled", "Fair sharing"),
                    ("timeZone", "Time zone"),
                    ("gpuHourlyPrice", "Price of a GPU-hour"),
                    ("gpuResource", "GPU resource"),
                    ("gpuCapacity", "Stated GPU capacity"),
                ];
                let others = [
                    ("configuration/availability", "Availability"),
                    ("options/timeout", "Time allowed for a change"),
                    ("options/waitForReady", "Wait for the queues"),
                    ("options/dryRun", "Only check, and change nothing"),
                ];
                controls(QUEUEING, &queueing).into_iter().chain(controls("/spec", &others)).collect()
            }
            Self::Resources => controls(
                "/spec/configuration/resources",
                &[
                    ("requests/cpu", "CPU request"),
                    ("requests/memory", "Memory request"),
                    ("limits/cpu", "CPU limit"),
                    ("limits/memory", "Memory limit"),
                ],
            ),
            Self::Review => Vec::new(),
        }
    }
}

impl List {
    pub const ALL: [Self; 2] = [Self::Queues, Self::LocalQueues];

    pub fn key(self) -> &'static str {
        match self {
            Self::Queues => "clusterQueues",
            Self::LocalQueues => "localQueues",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Queues => "queue",
            Self::LocalQueues => "LocalQueue",
        }
    }

    pub fn named(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|list| list.key() == key)
    }

    pub fn pointer(self) -> String {
        format!("{QUEUEING}/{}", self.key())
    }

    pub fn entry_pointer(self, index: usize) -> String {
        format!("{}/{index}", self.pointer())
    }

    pub fn entries(self, document: &Value) -> &[Value] {
        document.pointer(&self.pointer()).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// Those that are always in sight, and the rest.
    pub fn controls(self, index: usize, entry: &Value) -> [Vec<Control>; 2] {
        let base = self.entry_pointer(index);
        if self == Self::LocalQueues {
            return [
                controls(
                    &base,
                    &[("namespace", "Namespace"), ("clusterQueue", "Queue"), ("name", "Name, if not the queue's")],
                ),
                Vec::new(),
            ];
        }
        let mut main = controls(&base, &[("name", "Name"), ("cohort", "Cohort")]);
        let flavors = &entry["quota"]["flavors"];
        let counted = flavors.items().enumerate().filter(|(_, flavor)| flavor["resources"].is_null());
        main.extend(counted.map(|(place, flavor)| Control {
            pointer: format!("{base}/quota/flavors/{place}/gpu"),
            label: format!("GPUs of {}", flavor["name"].text()),
        }));
        let mut more = Vec::new();
        if flavors.items().next().is_none() {
            main.extend(controls(&base, &[("quota/gpu", "GPUs")]));
            more = controls(
                &base,
                &[("borrowingLimit/gpu", "Borrows at most (GPUs)"), ("lendingLimit/gpu", "Lends at most (GPUs)")],
            );
        }
        main.extend(controls(&base, &[("quota/cpu", "CPU cores"), ("quota/memory", "Memory")]));
        let rest = [
            ("reclaim", "Takes back lent quota"),
            ("preemption", "Preemption"),
            ("queueing", "Order"),
            ("weight", "Weight"),
            ("runTime/default", "Usual time limit"),
            ("runTime/max", "Longest time limit"),
            ("budget/gpuHours", "Budget in GPU-hours"),
            ("budget/per", "Budget period"),
            ("perUser/gpu", "GPUs per user"),
            ("hold", "Hold admission"),
        ];
        more.extend(controls(&base, &rest));
        [main, more]
    }
}

pub fn is_within(pointer: &str, above: &str) -> bool {
    pointer.strip_prefix(above).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Spot {
    pub fn of(pointer: &str, document: &Value) -> Option<Self> {
        let holds_it = |control: &Control| is_within(pointer, &control.pointer);
        if let Some(list) = List::ALL.into_iter().find(|list| is_within(pointer, &list.pointer())) {
            let index = pointer[list.pointer().len()..].split('/').nth(1).and_then(|part| part.parse().ok());
            let entry = index.and_then(|index: usize| Some((index, list.entries(document).get(index)?)));
            let control =
                entry.and_then(|(index, entry)| list.controls(index, entry).into_iter().flatten().find(holds_it));
            return Some(Self { step: Step::Settings, entry: entry.map(|(index, _)| (list, index)), control });
        }
        let on =
            |step: Step| Some(Self { step, entry: None, control: Some(step.controls().into_iter().find(holds_it)?) });
        Step::ALL.into_iter().find_map(on)
    }

    /// Of the control or the entry that shows the field's findings.
    pub fn pointer(&self) -> Option<String> {
        let entry = || self.entry.map(|(list, index)| list.entry_pointer(index));
        self.control.as_ref().map(|control| control.pointer.clone()).or_else(entry)
    }
}

pub fn schema_at(pointer: &str) -> &'static Value {
    pointer
        .split('/')
        .skip(1)
        .fold(crd::schema(), |schema, part| schema.get("items").unwrap_or(&schema["properties"][part]))
}

impl Control {
    pub fn schema(&self) -> &'static Value {
        schema_at(&self.pointer)
    }

    /// A key that several fields share says little about any one of them.
    pub fn hint(&self) -> String {
        let (above, _) = self.pointer.rsplit_once('/').unwrap_or_default();
        let [own, parents] = [&self.pointer, above].map(|pointer| schema_at(pointer)["description"].text());
        match above.rsplit('/').next() {
            Some("borrowingLimit" | "lendingLimit") => parents.to_owned(),
            Some("requests" | "limits") => format!("{own} {parents}"),
            _ if self.pointer.ends_with("/enabled") => format!("{parents} {own}"),
            _ => own.to_owned(),
        }
    }

    pub fn is_list(&self) -> bool {
        self.schema()["type"] == "array"
    }

    /// Empty for free text.
    pub fn choices(&self) -> Vec<&'static str> {
        let schema = self.schema();
        if schema["type"] == "boolean" {
            return vec!["true", "false"];
        }
        schema.get("items").unwrap_or(schema)["enum"].items().filter_map(Value::as_str).collect()
    }

    /// As the form has it: one text, or one for each box that is ticked.
    pub fn shown(&self, document: &Value) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let mut shown = match document.pointer(&self.pointer).unwrap_or(&Value::Null) {
            Value::Null if self.is_list() => self.choices().into_iter().take(1).map(str::to_owned).collect(),
            Value::Null => Vec::new(),
            Value::Array(items) if self.is_list() => items.iter().map(text).collect(),
            value => vec![text(value)],
        };
        shown.retain(|text| !text.is_empty());
        shown.sort();
        shown
    }

    /// Text that is not of the field's kind stays text, and the plan says what is wrong with it.
    pub fn value(&self, typed: &[String]) -> Value {
        if self.is_list() {
            return typed.into();
        }
        let Some(text) = typed.first() else { return Value::Null };
        let is_exact = |value: &Value| {
            (value.is_number() || value.is_boolean()) && serde_json::to_string(value).is_ok_and(|own| own == *text)
        };
        let parsed = text.parse().ok().filter(|value| self.schema()["type"] != "string" && is_exact(value));
        parsed.unwrap_or_else(|| text.as_str().into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_control_is_a_field_of_the_resource() {
        let entries = [json!({}), json!({"quota": {"flavors": [{"name": "h100"}]}})];
        let of_lists =
            List::ALL.iter().flat_map(|list| entries.iter().flat_map(|entry| list.controls(0, entry))).flatten();
        for control in Step::ALL.into_iter().flat_map(Step::controls).chain(of_lists) {
            assert!(!control.schema()["description"].text().is_empty(), "{}", control.pointer);
        }
    }
}
