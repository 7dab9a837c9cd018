//! Cohorts and queues, with their own, borrowed and free quota.

use maud::{Markup, html};

use super::parts::{self, NOTHING, badge};
use crate::base::{Quantity, text};
use crate::console::address::Address;
use crate::view::words::{self, Tone};
use crate::view::{CohortUse, QueueState, QueueUse, ResourceUse, TreeLine};

const DEEPEST: usize = 3;
/// Of one queue, so that a page stays small.
const MOST_ACCOUNTS: usize = 8;

/// With `is_whole`, no resource is left out.
pub fn queue_table(queues: &[QueueUse], cohorts: &[CohortUse], is_whole: bool) -> Markup {
    let most = if is_whole { usize::MAX } else { MOST_ACCOUNTS };
    html! {
        table.queues {
            thead { tr {
                th { "Queue" } th { "Resource" } th.use { "Use of quota" }
                @for name in ["Own", "Borrowed", "Free", "Admitted", "Waiting"] { th.number { (name) } }
            } }
            @for (depth, line) in TreeLine::all(queues, cohorts) {
                @match line {
                    TreeLine::Cohort(cohort) => {
                        @let name = html! { a href=(Address::cohort(&cohort.name)) { (cohort.name) } " " span.kind { "cohort" } };
                        tbody.cohort data-key={ "cohort " (cohort.name) } { (rows(&name, depth, &cohort.resources, most, None)) }
                    }
                    TreeLine::NoCohort => tbody.cohort { tr { th colspan="8" scope="rowgroup" { "In no cohort" } } },
                    TreeLine::Queue(queue) => tbody data-key=(queue.name) { (rows(&name(queue), depth, &queue.resources, most, Some(queue))) },
                }
            }
        }
        ul.legend {
            li { (parts::swatch(0)) "Own quota in use" }
            li { (parts::swatch(1)) "Borrowed" }
            li { span.swatch {} "Free, or on loan to the cohort" }
        }
    }
}

fn name(queue: &QueueUse) -> Markup {
    let address = match queue.name.split_once('/') {
        Some((namespace, name)) => Address::new("/work").with("namespace", namespace).with("queue", name),
        None => Address::queue(&queue.name),
    };
    html! {
        a href=(address) { (queue.name) }
        @match queue.state {
            QueueState::Active if queue.draining => { " " (badge(Tone::Doubtful, "Draining")) }
            QueueState::Active => {}
            QueueState::Held => { " " (badge(Tone::Doubtful, "Held")) }
            QueueState::Inactive => { " " (badge(Tone::Bad, "Inactive")) }
        }
        @if let Some(problem) = &queue.problem { small { (parts::sentence(problem)) } }
    }
}

fn rows(name: &Markup, depth: usize, resources: &[ResourceUse], most: usize, queue: Option<&QueueUse>) -> Markup {
    let mut shown: Vec<_> = resources.iter().filter(|account| account.is_worth_showing()).collect();
    let left_out = shown.split_off(most.min(shown.len())).len();
    let span = shown.len().max(1);
    html! {
        tr {
            th class={ "depth-" (depth.min(DEEPEST)) } scope="rowgroup" rowspan=(span) {
                (name)
                @if left_out > 0 { small { "and " (text::count(left_out, "more resource")) } }
            }
            @if let Some(first) = shown.first() { (account(first)) } @else { td.muted colspan="5" { "No limit" } }
            @if let Some(QueueUse { tally, .. }) = queue {
                td.number rowspan=(span) data-label="Admitted" { (tally.admitted) }
                td.number rowspan=(span) data-label="Waiting" {
                    (tally.waiting)
                    @if let Some(wait) = tally.longest_wait_seconds { small { "up to " (text::seconds(wait)) } }
                }
            } @else { td colspan="2" rowspan=(span) {} }
        }
        @for further in shown.iter().skip(1) { tr { (account(further)) } }
    }
}

fn account(account: &ResourceUse) -> Markup {
    let ResourceUse { used, quota, borrowed, .. } = *account;
    let resource = match account.short_name() {
        "gpu" => "GPU",
        "cpu" => "CPU",
        other => other,
    };
    html! {
        td.resource { (resource) @if let Some(flavor) = words::queue::chosen_flavor(&account.flavor) { " " span.muted { (flavor) } } }
        td.use { div {
            @if let Some(quota) = quota {
                (parts::bar(&[account.own().as_f64(), borrowed.as_f64()], used.max(quota).as_f64()))
                span { (used.rounded()) " of " (quota.rounded()) }
            } @else { span { (used.rounded()) " in use" } }
        } }
        td.number data-label="Own" { (account.own().rounded()) }
        td.number data-label="Borrowed" { @if borrowed > Quantity::ZERO { b { (borrowed.rounded()) } } @else { (NOTHING) } }
        td.number data-label="Free" { (parts::or_nothing(account.free().map(Quantity::rounded))) }
    }
}
