//! Work, one row for each piece.

use maud::{Markup, html};

use super::parts::{self, or_nothing};
use crate::base::text;
use crate::console::address::{Address, word};
use crate::explain::{Cause, Outlook};
use crate::view::{Order, Page, WorkRow, WorkState, words};

const COLUMNS: [(&str, Option<Order>, bool); 8] = [
    ("Name", Some(Order::Name), false),
    ("State", Some(Order::Line), false),
    ("Starts in", None, false),
    ("Queue", Some(Order::Queue), false),
    ("User", Some(Order::User), false),
    ("GPUs", Some(Order::Gpu), true),
    ("Priority", Some(Order::Priority), true),
    ("For", Some(Order::Time), true),
];

pub fn work_table(address: &Address, work: &[WorkRow], page: Option<&Page>, now: i64) -> Markup {
    let selection = address.selection();
    html! {
        table.rows.work {
            thead { tr { @for (name, order, is_figure) in COLUMNS {
                @let is_current = order == Some(selection.order);
                @let direction = if is_figure == selection.is_reversed { "ascending" } else { "descending" };
                th.number[is_figure] aria-sort=[is_current.then_some(direction)] {
                    @if let Some(order) = order {
                        @let reverse = if is_current && !selection.is_reversed { "1" } else { "" };
                        a href=(address.anew_with("sort", word(order)).with("reverse", reverse)) { (name) }
                    } @else { (name) }
                }
            } } }
            tbody { @for own in work { (row(own, now)) } }
        }
        (parts::pager(address, "skip", page, selection.take))
    }
}

fn row(row: &WorkRow, now: i64) -> Markup {
    let why = &row.why;
    html! {
        tr data-key=(why.work.subject()) {
            th scope="row" { (parts::work_link(&why.work)) }
            td.lead {
                (parts::badge(words::verdict::of_state(row.state), word(row.state)))
                @if why.reason != Cause::Admitted {
                    small title=(why.message) { @if row.state == WorkState::Running && why.outlook == Outlook::Waiting { "Part of it waits: " } (parts::spaced(why.reason)) @if let Some(place) = why.place { " · #" (place) " in line" } }
                }
            }
            td data-label="Starts in" { (or_nothing(why.estimated_start.as_ref().and_then(|start| words::start::briefly(start, now)))) }
            td data-label="Queue" {
                @if let Some(queue) = &row.cluster_queue { a href=(Address::queue(queue)) { (queue) } } @else { (or_nothing(row.queue.as_deref().map(text::name))) }
            }
            td data-label="User" { (or_nothing(row.short_user().map(text::name))) }
            td.number data-label="GPUs" { (or_nothing(row.gpu)) @if let Some(flavor) = &row.flavor { small { (flavor) } } }
            td.number data-label="Priority" { (or_nothing(row.priority)) }
            td.number data-label="For" { (or_nothing(row.seconds_in_state(now).map(text::seconds))) }
        }
    }
}
