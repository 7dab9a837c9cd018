//! One ClusterQueue or cohort: its quota, its settings, its use over time and its work in order.

use maud::{Markup, html};

use crate::console::address::Address;
use crate::console::html::parts::{self, card};
use crate::console::html::{chart, queue_table, work_table};
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Answer, Session};
use crate::inquiry::Error;
use crate::kueue::QUEUE_LABEL;
use crate::usage::Grouping;
use crate::view::words::{self, Tone};
use crate::view::{AskedPeriod, BudgetUse, Detail, Measure, Only, Question, Report, Series, Topic, UsageReport};

const SINCE: &str = "30d";

pub async fn queue(session: &Session, address: &Address, topic: Topic) -> Result<Reply, Trouble> {
    let queue_name = if let Topic::ClusterQueue(name) = &topic { Some(name.clone()) } else { None };
    let past = async {
        let only = Only::Queue(queue_name?);
        Some(session.usage(AskedPeriod::starting(SINCE), vec![Grouping::User, Grouping::Day], Some(only)).await)
    };
    let question = Question { selection: Some(address.selection()), ..session.inquiry.question(topic) };
    let (answer, past) = tokio::join!(session.ask(&question), past);
    let Answer { report: Report::Detail(detail), is_operator_away } = answer? else {
        return Err(Error::WrongAnswer.into());
    };
    let is_queue = detail.is_queue();
    let body = html! {
        header.title {
            p.crumbs { a href="/" { "Overview" } @if let Some(parent) = &detail.parent { " / " a href=(Address::cohort(parent)) { (parent) } } }
            h1 { (detail.name) " " span.kind { @if is_queue { "queue" } @else { "cohort" } } }
        }
        (parts::operator_away(is_operator_away))
        div.columns {
            div {
                (card("Quota", &html! {
                    (queue_table(&detail.queues, &detail.cohorts, is_queue))
                    @if detail.queues.len() >= address.selection().take { p { a href=(Address::new("/").with("q", &detail.name)) { "Find its other queues on the overview" } } }
                }))
                @if let Some(past) = &past { (card("Use in the last 30 days, by user", &parts::of_past(past, use_over_time))) }
            }
            div { (budget(&detail)) (card("Settings and limits", &settings(&detail))) }
        }
        (card("Work, in order", &html! {
            @if detail.work.is_empty() { (no_work(&detail)) }
            @else { (work_table(address, &detail.work, detail.page.as_ref(), question.now)) }
        }))
        (parts::notes(&detail.missing))
    };
    Ok(Reply::page(&detail.name, body))
}

fn use_over_time(report: &UsageReport) -> Markup {
    if report.total.gpu_hours <= 0.0 {
        return parts::empty("No GPU was held in that time", "Use shows here as soon as work runs.");
    }
    html! {
        p.total {
            b { (parts::number(report.total.gpu_hours)) } " "
            span.muted { "GPU-hours" @if let Some(cost) = report.total.cost { ", at a cost of " (parts::number(cost)) } }
        }
        (chart(&Series::of(report, Grouping::User, Measure::GpuHours), Measure::GpuHours))
        (parts::notes(report.span.caveats(None)))
    }
}

fn no_work(detail: &Detail) -> Markup {
    match (&detail.missing, &detail.policy) {
        (Some(missing), _) => parts::empty("None of your work runs or waits here", missing),
        (None, Some(policy)) if policy.local_queues.is_empty() => parts::empty(
            "No work runs or waits here",
            "No namespace has a LocalQueue for it yet, and a Job needs one to get here.",
        ),
        _ => parts::empty(
            "No work runs or waits here",
            html! { "Work joins a queue with the label " code { (QUEUE_LABEL) } "." },
        ),
    }
}

fn budget(detail: &Detail) -> Markup {
    let Some(BudgetUse::Known(spending)) = detail.own_limits().and_then(|limits| limits.budget.as_ref()) else {
        return html! {};
    };
    let (used, budget) = (spending.used_gpu_hours, spending.budget);
    card(
        &format!("Budget for this {}", budget.per.noun()),
        &html! {
            p.total {
                b { (parts::number(used)) } " " span.muted { "of " (parts::number(budget.gpu_hours)) " GPU-hours" } " "
                @if spending.is_spent() { (parts::badge(Tone::Bad, "Spent")) } @else if spending.is_low() { (parts::badge(Tone::Doubtful, "Low")) }
            }
            (parts::bar(&[used], budget.gpu_hours))
        },
    )
}

fn settings(detail: &Detail) -> Markup {
    let rows = words::queue::settings(detail);
    html! {
        @if rows.is_empty() { p.muted { "It has none of its own. Its queues lend each other what they do not use." } }
        @else { dl.facts { @for (label, words) in rows { dt { (parts::spaced(label)) } dd { (words) } } } }
    }
}
