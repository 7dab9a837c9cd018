//! Controls, each with its findings beside it.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::Value;

use super::check::Check;
use super::controls::{Control, List, Spot, Step, VERSION};
use super::draft::Draft;
use crate::api::Integration;
use crate::base::text;
use crate::console::address::Address;
use crate::console::html::parts;
use crate::kueue::Version;
use crate::settings::Finding;
use crate::view::words::Tone;

pub const ENTRIES_ON_PAGE: usize = 20;
/// Of one field.
const MOST_FINDINGS: usize = 3;

pub struct Remark<'a> {
    pub finding: &'a Finding,
    pub is_refusal: bool,
    pub spot: Option<Spot>,
}

pub struct Form<'a> {
    pub draft: &'a Draft,
    /// The refusals first.
    pub remarks: Vec<Remark<'a>>,
    /// Their indexes, by the pointer of the control or entry that shows them.
    placed: BTreeMap<String, Vec<usize>>,
    releases: Vec<Version>,
}

impl Remark<'_> {
    pub fn control(&self) -> Option<&Control> {
        self.spot.as_ref()?.control.as_ref()
    }

    /// The review has a card for those, so they are not among its findings.
    pub fn warns_of_exposure(&self) -> bool {
        !self.is_refusal && self.finding.reason.exposes_work()
    }

    pub fn show(&self) -> Markup {
        let (tone, word) = if self.is_refusal { (Tone::Bad, "Refused") } else { (Tone::Doubtful, "Warning") };
        html! { p.remark.(parts::class(tone)) { b { (word) ": " (parts::spaced(self.finding.reason)) "." } " " (self.finding.message) } }
    }
}

pub fn step_address(step: Step) -> Address {
    Address::new(format!("/configure/{}", step.name()))
}

pub fn entry_address(list: List, index: usize) -> Address {
    step_address(Step::Settings).with(list.key(), index / ENTRIES_ON_PAGE * ENTRIES_ON_PAGE)
}

pub fn entry_name(list: List, index: usize, entry: &Value) -> String {
    let name = match list {
        List::Queues => entry["name"].as_str().map(str::to_owned),
        List::LocalQueues => entry["namespace"].as_str().map(|namespace| format!("in {namespace}")),
    };
    format!("{} {}", list.noun(), text::name(&name.unwrap_or_else(|| (index + 1).to_string())))
}

impl<'a> Form<'a> {
    /// A check of an earlier edition has its findings on other entries.
    pub fn new(draft: &'a Draft, check: Option<&'a Check>) -> Self {
        let findings = check.filter(|check| check.edition == draft.edition).map(|check| &check.findings);
        let all = findings.into_iter().flat_map(|all| [(&all.refusals, true), (&all.warnings, false)]);
        let remark = |finding: &'a Finding, is_refusal| Remark {
            finding,
            is_refusal,
            spot: Spot::of(&finding.field.pointer(), &draft.document),
        };
        let remarks: Vec<_> =
            all.flat_map(|(all, is_refusal)| all.iter().map(move |own| remark(own, is_refusal))).collect();
        let mut placed = BTreeMap::<_, Vec<_>>::new();
        for (index, remark) in remarks.iter().enumerate() {
            if let Some(pointer) = remark.spot.as_ref().and_then(Spot::pointer) {
                placed.entry(pointer).or_default().push(index);
            }
        }
        let reading = check.and_then(|check| check.reading.value.as_ref().ok());
        let releases = reading.map_or(Version::SHIPPED.into(), |own| {
            own.installation.releases.iter().map(|release| release.version).collect()
        });
        Self { draft, remarks, placed, releases }
    }

    pub fn remarks_at(&self, pointer: &str) -> impl Iterator<Item = &Remark<'a>> {
        self.placed.get(pointer).into_iter().flatten().take(MOST_FINDINGS).map(|index| &self.remarks[*index])
    }

    pub fn around(&self, step: Step, fields: &Markup) -> Markup {
        html! {
            form.draft id={ "draft-" (self.draft.edition) } method="post" action="/configure/draft" autocomplete="off" {
                // Enter presses the first button.
                button.unseen tabindex="-1" name="do" value="stay" { "Save" }
                input type="hidden" name="edition" value=(self.draft.edition);
                input type="hidden" name="step" value=(step.name());
                (fields)
            }
        }
    }

    pub fn control(&self, control: &Control, has_hint: bool) -> Markup {
        self.field(control, &self.about(control, has_hint))
    }

    pub fn about(&self, control: &Control, has_hint: bool) -> Markup {
        html! {
            div id={ (control.pointer) ":about" } {
                @if has_hint { p.hint { (control.hint()) } }
                @for own in self.remarks_at(&control.pointer) { (own.show()) }
            }
        }
    }

    /// In a row of fields, what is [about](Self::about) it stands below the row.
    pub fn field(&self, control: &Control, below: &Markup) -> Markup {
        let (pointer, shown) = (&control.pointer, control.shown(&self.draft.document));
        let is_invalid = self.remarks_at(pointer).any(|own| own.is_refusal).then_some("true");
        let about = format!("{pointer}:about");
        let (choices, value) = (self.choices(control, &shown), shown.first().map_or("", String::as_str));
        html! {
            @if control.is_list() {
                fieldset.field.whole id=(pointer) aria-describedby=(about) {
                    legend { (control.label) }
                    input type="hidden" name=(pointer);
                    div.boxes { @for choice in &choices {
                        label { input type="checkbox" name=(pointer) value=(choice) checked[shown.contains(choice)]; (choice_name(choice)) }
                    } }
                    (below)
                }
            } @else {
                div.field data-key=(pointer) {
                    label for=(pointer) title=(control.hint()) { (control.label) }
                    @if choices.is_empty() {
                        input id=(pointer) name=(pointer) value=(value) spellcheck="false" aria-invalid=[is_invalid] aria-describedby=(about);
                    } @else {
                        select id=(pointer) name=(pointer) aria-invalid=[is_invalid] aria-describedby=(about) {
                            option value="" { "Default" }
                            @for choice in &choices { option value=(choice) selected[choice == value] { (choice_name(choice)) } }
                        }
                    }
                    (below)
                }
            }
        }
    }

    /// With what the draft has, so that saving the form never drops it.
    fn choices(&self, control: &Control, shown: &[String]) -> Vec<String> {
        let mut choices: Vec<_> = control.choices().into_iter().map(str::to_owned).collect();
        if control.pointer == VERSION {
            choices.extend(self.releases.iter().rev().map(ToString::to_string));
        }
        if !choices.is_empty() {
            choices.extend(shown.iter().filter(|own| !choices.contains(own)).cloned().collect::<Vec<_>>());
        }
        choices
    }
}

fn choice_name(choice: &str) -> &str {
    match choice {
        "true" => "Yes",
        "false" => "No",
        other => serde_json::from_value(other.into()).map_or(other, |kind| Integration::kind(kind)),
    }
}
