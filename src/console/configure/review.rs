//! The last step: the verdict, the changes, whose work they expose, the replay, and how to carry them out.

use maud::{Markup, html};

use super::check::Check;
use super::controls::{List, Spot, Step};
use super::form::{Form, Remark, entry_address, entry_name, step_address};
use crate::api::{self, Addon};
use crate::base::text;
use crate::console::address::word;
use crate::console::html::parts::{self, card, notice};
use crate::object::Keeper;
use crate::plan::changes::{Action, Change};
use crate::settings::Findings;
use crate::view::words::{self, Tone};

const MOST_FINDINGS: usize = 20;
const MOST_CHANGES: usize = 50;
const MOST_FIELDS: usize = 20;
/// A longer one is only offered as a file.
const LONGEST_YAML: usize = 60_000;

/// How a change gets into the cluster.
pub enum Way {
    Deploy,
    Through(Keeper),
    SomeoneElse,
    /// Not as it is.
    Conflict,
}

impl Way {
    pub fn is_helm(&self) -> bool {
        matches!(self, Self::Through(Keeper::Helm { .. }))
    }
}

pub struct Review<'a> {
    pub form: &'a Form<'a>,
    /// Of the draft as it is now.
    pub check: Option<&'a Check>,
    pub live: Option<&'a Addon>,
    pub way: &'a Way,
    pub replay: Option<Markup>,
    pub yaml: &'a str,
}

impl Review<'_> {
    pub fn page(&self) -> Markup {
        let is_change = self.form.draft.is_edited() || self.live.is_none();
        let passed = self.check.filter(|check| check.passes());
        html! {
            div #verdict role="status" {
                @if let (Some(live), false) = (self.live, is_change) { (in_force(live)) }
                @else if !matches!(self.way, Way::Conflict) { (self.verdict()) }
            }
            (self.findings())
            @if let (Some(check), true) = (passed, is_change) {
                (card("What changes", &changes(&check.changes)))
                (card("Whose work it exposes", &self.exposure()))
            }
            @if let Some(replay) = &self.replay { (card("If the last 30 days ran again", replay)) }
            @if is_change { (self.carrying_out(passed)) }
            (card(if self.way.is_helm() { "As Helm values" } else { "As YAML" }, &html! {
                p.aside {
                    @if self.yaml.len() <= LONGEST_YAML { button type="button" #copy { "Copy" } " " }
                    a.button href="/configure/addon.yaml" download { "Download" }
                }
                @if self.yaml.len() <= LONGEST_YAML { pre #yaml tabindex="0" role="group" aria-label="The YAML" { (self.yaml) } }
                @else { p.muted { "It is too long to show here." } }
            }))
        }
    }

    fn verdict(&self) -> Markup {
        let Some(check) = self.check else {
            return notice(Tone::Plain, "Checking…", &html! { p { "The dry run is under way." } });
        };
        let Findings { refusals, warnings, .. } = &check.findings;
        let counts = text::list(words::plan_counts(refusals.len(), warnings.len(), check.changes.len()));
        let unchecked = text::list(check.unchecked.iter().map(word));
        let summary = html! { p {
            @if counts.is_empty() { "No object changes." } @else { (counts) "." }
            @if !unchecked.is_empty() { " Not checked: " (unchecked) "." }
        } };
        match check.failure() {
            Some(failure) => notice(Tone::Bad, "The dry run fails", &html! { p { (parts::sentence(failure)) } }),
            None if check.passes() => notice(Tone::Good, "The dry run passes", &summary),
            None => notice(Tone::Bad, "The dry run is refused", &summary),
        }
    }

    fn findings(&self) -> Markup {
        let (form, flagged) = (self.form, &self.form.draft.flagged);
        let is_elsewhere = |own: &&Remark<'_>| {
            own.control().is_some_and(|control| flagged.contains(&control.pointer)) || own.warns_of_exposure()
        };
        let rest: Vec<_> = form.remarks.iter().filter(|own| !is_elsewhere(own)).collect();
        let spots = flagged.iter().filter_map(|pointer| Spot::of(pointer, &form.draft.document));
        let fields = html! {
            @for spot in spots { @if let Some(control) = &spot.control {
                div.flagged data-key=(control.pointer) {
                    p.crumbs { (self.link(&spot)) }
                    (form.control(control, false))
                    @if self.check.is_some() && form.remarks_at(&control.pointer).next().is_none() { (parts::badge(Tone::Good, "Corrected")) }
                }
            } }
            @for own in rest.iter().take(MOST_FINDINGS) { div.flagged { @if let Some(spot) = &own.spot { p.crumbs { (self.link(spot)) } } (own.show()) } }
            (and_more(rest.len(), MOST_FINDINGS, "wq plan"))
        };
        html! { @if !flagged.is_empty() || !rest.is_empty() { (card("Findings", &form.around(Step::Review, &fields))) } }
    }

    fn link(&self, spot: &Spot) -> Markup {
        let entry = |list: List, index: usize| entry_name(list, index, &list.entries(&self.form.draft.document)[index]);
        html! {
            @if let Some((list, index)) = spot.entry {
                a href={ (entry_address(list, index)) "#" (list.key()) "-" (index) } { (spot.step.title()) " / " (entry(list, index)) }
            } @else { a href=(step_address(spot.step)) { (spot.step.title()) } }
        }
    }

    fn exposure(&self) -> Markup {
        let exposing: Vec<_> = self.form.remarks.iter().filter(|own| own.finding.reason.exposes_work()).collect();
        html! {
            @if exposing.is_empty() { p.muted { "Nobody's. The dry run finds no work that would be stopped, stuck or open to eviction." } }
            @for own in exposing.iter().take(MOST_FINDINGS) { (own.show()) }
            (and_more(exposing.len(), MOST_FINDINGS, "wq plan"))
        }
    }

    fn carrying_out(&self, passed: Option<&Check>) -> Markup {
        let advice = match self.way {
            Way::Deploy => return card("Deploy", &self.deploy(passed)),
            Way::Conflict => return html! {},
            Way::SomeoneElse => "You may not write the add-on. Give the YAML below to someone who may.".to_owned(),
            Way::Through(Keeper::Helm { namespace, release }) => {
                format!(
                    "Helm manages this add-on, and would undo a change made here. Put the values below into those of release {release} in namespace {namespace}, and upgrade it."
                )
            }
            Way::Through(Keeper::GitOps(tool) | Keeper::Controller(tool)) => {
                format!(
                    "This add-on is managed by {tool}, which would undo a change made here. Put the YAML below where it reads the add-on from."
                )
            }
        };
        card("How to apply it", &html! { p { (advice) } })
    }

    fn deploy(&self, passed: Option<&Check>) -> Markup {
        html! {
            form #deploy method="post" action="/configure/review" autocomplete="off" {
                input type="hidden" name="revision" value=(self.form.draft.revision);
                @if self.live.is_some() {
                    div.field {
                        label for="confirmation" { "To change the add-on, type its name, " code { (api::NAME) } }
                        input #confirmation name="name" required spellcheck="false";
                    }
                }
                button.primary disabled[passed.is_none()] { "Deploy" }
                @if passed.is_none() { span.muted { "It needs a dry run that passes." } }
            }
        }
    }
}

fn and_more(count: usize, most_shown: usize, command: &str) -> Markup {
    html! { @if count > most_shown { p.note { "And " (count - most_shown) " more. " code { (command) } " lists them all." } } }
}

fn in_force(live: &Addon) -> Markup {
    let is_seen = live.status.observed_generation == Some(live.generation());
    let seen = if is_seen { words::verdict::of_addon(&live.status) } else { None };
    let (tone, word, message) =
        seen.unwrap_or((Tone::Doubtful, "Written".to_owned(), "the operator has yet to see it".to_owned()));
    notice(
        tone,
        &word,
        &html! { p { (parts::sentence(&message)) " You have made no change since. " a href="/" { "To the overview" } } },
    )
}

fn changes(changes: &[Change]) -> Markup {
    html! {
        @if changes.is_empty() { p.muted { "Only the add-on itself." } }
        ul.changes { @for change in changes.iter().take(MOST_CHANGES) {
            @let (tone, sign) = match change.action {
                Action::Install | Action::Adopt | Action::Create => (Tone::Good, "+"),
                Action::Restart | Action::Update | Action::Replace => (Tone::Doubtful, "~"),
                Action::Drain | Action::Remove => (Tone::Bad, "−"),
            };
            li {
                span.sign.(parts::class(tone)) aria-hidden="true" { (sign) } b { (change.headline()) }
                @if change.action != Action::Create {
                    @for field in change.fields.iter().take(MOST_FIELDS) { code { (field) } }
                    @if change.fields.len() > MOST_FIELDS { small { "and " (text::count(change.fields.len() - MOST_FIELDS, "more field")) } }
                }
            }
        } }
        (and_more(changes.len(), MOST_CHANGES, "wq plan -o json"))
        @if !changes.iter().any(Change::starts_kueue) { p.note { "Kueue does not restart." } }
    }
}
