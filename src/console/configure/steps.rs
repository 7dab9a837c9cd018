//! The steps before the review, and the way between all of them.

use maud::{Markup, html};
use serde_json::Value;

use super::controls::{Control, List, QUEUEING, Step, is_within, schema_at};
use super::form::{ENTRIES_ON_PAGE, Form, entry_name, step_address};
use crate::base::json::ValueExt;
use crate::base::text;
use crate::console::address::Address;
use crate::console::html::parts::{self, card};
use crate::view::Selection;
use crate::view::words::Tone;

pub fn navigation(form: &Form<'_>, current: Step) -> Markup {
    let refusals = |step| {
        form.remarks
            .iter()
            .filter(|own| own.is_refusal && own.spot.as_ref().is_some_and(|spot| spot.step == step))
            .count()
    };
    html! {
        nav.steps aria-label="Steps" data-key="steps" { ol { @for step in Step::ALL {
            li { a href=(step_address(step)) aria-current=[(step == current).then_some("step")] {
                (step.title())
                @if let count @ 1.. = refusals(step) { " " (parts::badge(Tone::Bad, html! { (count) span.unseen { " refused" } })) }
            } }
        } } }
    }
}

pub fn page(form: &Form<'_>, address: &Address, step: Step) -> Markup {
    let (title, introduction) = match step {
        Step::Version => (
            "Version",
            "The operator installs Kueue, which admits the work. Every field is optional: leave one empty for its default.",
        ),
        Step::Settings => ("Integrations", "Work of other kinds passes the queues by."),
        Step::Gang => {
            ("Gang scheduling", "For work whose pods are of no use unless they all run, such as distributed training.")
        }
        Step::Advanced => ("Advanced", "Most clusters need none of these."),
        Step::Resources | Step::Review => (
            "Resources",
            "What each copy of Kueue itself requests and may use. A change restarts Kueue, and running work goes on.",
        ),
    };
    let fields = html! {
        @if step == Step::Settings { @for own in List::ALL { (list(form, address, own)) } }
        (card(title, &html! {
            p.muted { (introduction) }
            div.fields.roomy { @for control in step.controls() { (form.control(&control, true)) } }
            @if step == Step::Advanced { (kept(form.draft.document.pointer(QUEUEING).unwrap_or(&Value::Null), QUEUEING, &shown_pointers())) }
        }))
        p.buttons {
            @if let Some(back) = (step as usize).checked_sub(1) { button name="do" value={ "go " (Step::ALL[back].name()) } { "Back" } }
            @if let Some(next) = Step::ALL.get(step as usize + 1) { button.primary #next name="do" value={ "go " (next.name()) } { "Next: " (next.title()) } }
        }
    };
    html! {
        @if step == Step::Settings && (address.query.get("q").is_some() || List::ALL.iter().any(|own| own.entries(&form.draft.document).len() > ENTRIES_ON_PAGE)) {
            (parts::filters(address, &[], &parts::search(address, "q", "Find an entry", "Queue, cohort or namespace")))
        }
        (form.around(step, &fields))
    }
}

fn shown_pointers() -> Vec<String> {
    Step::ALL.into_iter().flat_map(Step::controls).map(|own| own.pointer).chain(List::ALL.map(List::pointer)).collect()
}

fn kept(mapping: &Value, base: &str, shown: &[String]) -> Markup {
    let is_hidden = |key: &&str| !shown.iter().any(|own| is_within(own, &format!("{base}/{key}")));
    let hidden = text::list(mapping.entries().map(|(key, _)| key).filter(is_hidden).map(text::name));
    html! { @if !hidden.is_empty() { p.note { "Not shown here, and kept as it is: " (hidden) "." } } }
}

fn list(form: &Form<'_>, address: &Address, list: List) -> Markup {
    let selection = Selection {
        skip: address.query.number(list.key()).unwrap_or_default(),
        take: ENTRIES_ON_PAGE,
        ..address.selection()
    };
    let matches = selection.matcher();
    let mut entries: Vec<_> = list.entries(&form.draft.document).iter().enumerate().collect();
    // One that is being renamed must not vanish.
    entries.retain(|(index, entry)| {
        matches(&["name", "cohort", "namespace", "clusterQueue"].map(|key| entry[key].text()))
            || form.draft.was_typed_in(&list.entry_pointer(*index))
    });
    let page = selection.cut(&mut entries);
    card(
        if list == List::Queues { "Queues" } else { "LocalQueues" },
        &html! {
            p.muted { (schema_at(&list.pointer())["description"].text()) }
            @for (index, own) in entries { (entry(form, list, index, own)) }
            (parts::pager(address, list.key(), Some(&page), ENTRIES_ON_PAGE))
            p { button id={ "add-" (list.key()) } name="do" value={ "add " (list.key()) } { "Add a " (list.noun()) } }
            details id={ "about-" (list.key()) } {
                summary { "What the fields mean" }
                dl.facts { @for control in list.controls(0, &Value::Null).iter().flatten() { dt { (control.label) } dd { (control.hint()) } } }
            }
        },
    )
}

fn entry(form: &Form<'_>, list: List, index: usize, entry: &Value) -> Markup {
    let (pointer, name) = (list.entry_pointer(index), entry_name(list, index, entry));
    let [main, more] = list.controls(index, entry);
    let shown: Vec<_> = main.iter().chain(&more).map(|own| own.pointer.clone()).collect();
    let set = more.iter().filter(|own| !own.shown(&form.draft.document).is_empty()).count();
    let has_remark = |control: &Control| form.remarks_at(&control.pointer).next().is_some();
    html! {
        fieldset.entry id={ (list.key()) "-" (index) } {
            legend.unseen { (name) }
            div.fields {
                @for control in &main { (form.field(control, &html! {})) }
                button.remove data-key="remove" name="do" value={ "remove " (list.key()) " " (index) } aria-label={ "Remove " (name) } { "Remove" }
            }
            @if !more.is_empty() {
                details data-key="more" open[more.iter().any(has_remark)] {
                    summary { "Sharing and limits" @if set > 0 { " (" (set) " set)" } }
                    div.fields { @for control in &more { (form.field(control, &html! {})) } }
                }
            }
            @for control in main.iter().chain(&more) { (form.about(control, false)) }
            @for own in form.remarks_at(&pointer) { (own.show()) }
            (kept(entry, &pointer, &shown))
        }
    }
}
