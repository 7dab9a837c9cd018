//! The cluster at a glance: who holds the GPUs, what waits, and what needs someone.

use maud::{Markup, html};

use crate::api::status::{Capacity, CapacitySource, Phase, Status};
use crate::base::{Quantity, text};
use crate::console::address::Address;
use crate::console::html::parts::{self, card, notice, tile};
use crate::console::html::queue_table;
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Answer, Session, addon_right};
use crate::inquiry::Error;
use crate::kueue::{PRIORITY_LABEL, QUEUE_LABEL};
use crate::view::words::{self, Tone};
use crate::view::{Overview, Question, Report, Summary, Topic, short_user};

const MOST_SOURCES: usize = 20;

pub async fn overview(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let question = Question { selection: Some(address.selection()), ..session.inquiry.question(Topic::Overview) };
    let Answer { report: Report::Overview(overview, status), is_operator_away } = session.ask(&question).await? else {
        return Err(Error::WrongAnswer.into());
    };
    // Without the operator, someone who may not read the add-on cannot tell.
    let lacks_addon = overview.phase.is_none() && status.is_none() && (!is_operator_away || overview.missing.is_none());
    let may_set_up = lacks_addon && session.may(addon_right("create")).await?;
    let body = html! {
        header.title { h1 { "Overview" } (phase(&overview, status.as_deref())) }
        @if lacks_addon { (no_addon(may_set_up, is_operator_away)) } @else { (parts::operator_away(is_operator_away)) }
        @if let Some(status) = &status { (refusals(status)) } @else if overview.phase == Some(Phase::Refused) {
            (notice(Tone::Doubtful, "The last change to the queues is refused", &html! { p { "Those below stay in force. An admin can see why." } }))
        }
        @if overview.kueue_is_down {
            (notice(Tone::Bad, "Kueue is down", &html! { p {
                "Work that runs goes on, and nothing new is admitted until Kueue is back. An admin can see why with "
                code { "kubectl describe pods -A -l app.kubernetes.io/name=kueue" } "."
            } }))
        }
        @if !overview.lacks_kueue { (cluster(address, &overview, status.as_deref())) }
        (parts::notes(&overview.missing))
    };
    Ok(Reply::page("Overview", body))
}

fn phase(overview: &Overview, status: Option<&Status>) -> Markup {
    let bare = || overview.phase.map(|phase| (words::verdict::of_phase(phase), phase.to_string(), String::new()));
    html! {
        @if let Some((tone, word, message)) = status.and_then(words::verdict::of_addon).or_else(bare) {
            p #phase { (parts::badge(tone, word)) @if status.is_some_and(|own| own.refusals.is_empty()) { " " (message) } }
        }
    }
}

fn no_addon(may_set_up: bool, is_operator_away: bool) -> Markup {
    html! {
        section.card.trouble {
            h2 { "This cluster has no add-on yet" }
            p { "The add-on says how the GPUs are shared. The operator checks it against what the cluster can provision, runs Kueue and keeps the queues." }
            @if is_operator_away {
                p { "No operator answers either. If its chart is not installed yet, start with that: " code { "helm install workload-queueing" } "." }
            }
            @if may_set_up { p { a.button.primary href="/configure" { "Set up the queues" } } } @else { p { "Ask an admin of the cluster to set it up." } }
        }
    }
}

fn refusals(status: &Status) -> Markup {
    let body = html! {
        ul.findings { @for finding in &status.refusals { li { b { (parts::spaced(&finding.reason)) } " " (finding.message) } } }
        p { "Nothing was changed, and the spec last accepted stays in force. " a href="/configure/review" { "Review and correct it" } }
    };
    html! { @if !status.refusals.is_empty() { (notice(Tone::Bad, "The add-on is refused", &body)) } }
}

fn cluster(address: &Address, overview: &Overview, status: Option<&Status>) -> Markup {
    let (summary, warnings) = (overview.summary.as_ref(), status.map_or(&[][..], |status| &status.warnings));
    html! {
        @if let Some(summary) = summary { (tiles(summary)) }
        div.columns {
            div {
                (card("Queues", &queues(address, overview)))
                @if let Some(summary) = summary.filter(|own| own.stuck_count > 0) { (card("Stuck until someone acts", &stuck(summary))) }
                @if !warnings.is_empty() {
                    (card("Warnings", &html! { ul.findings { @for own in warnings { li { b { (parts::spaced(&own.reason)) } " " (own.message) } } } }))
                }
                @if overview.cluster_queues.is_some() || !overview.priority_classes.is_empty() { (card("To submit work", &labels(overview))) }
            }
            div {
                @if let Some(summary) = summary { (card("Who holds the GPUs", &holders(summary, overview))) }
                @if let Some(capacity) = status.and_then(|own| own.capacity.as_ref()) { (card("What the cluster can provision", &ceiling(capacity))) }
            }
        }
    }
}

fn tiles(summary: &Summary) -> Markup {
    let link = |state: &str, count: usize| html! { a href=(Address::new("/work").with("state", state)) { (count) } };
    let longest =
        summary.tally.longest_wait_seconds.map(|wait| format!("stuck ones included; up to {}", text::seconds(wait)));
    let used = html! { (summary.gpu_used) @if let Some(quota) = summary.gpu_quota { small { " of " (quota) } } };
    let bar = html! { @if let Some(quota) = summary.gpu_quota {
        @if summary.gpu_used > quota { "above the quota, until work ends" } @else { (parts::bar(&[summary.gpu_used.as_f64()], quota.as_f64())) }
    } };
    html! {
        dl.tiles {
            (tile("GPUs in use", used, bar))
            (tile("Admitted workloads", link("Running", summary.tally.admitted), "a model has one for each replica"))
            (tile("Waiting workloads", link("Waiting", summary.tally.waiting), longest.as_deref().unwrap_or("nothing is in line")))
            (tile("Stuck work", link("Stuck", summary.stuck_count), if summary.stuck_count > 0 { "will never start as it is" } else { "nothing needs you" }))
        }
    }
}

fn queues(address: &Address, overview: &Overview) -> Markup {
    let (queues, selection) = (overview.main_queues(), address.selection());
    html! {
        (parts::filters(address, &[], &parts::search(address, "q", "Find a queue", "Queue or cohort")))
        @if !queues.is_empty() { (queue_table(queues, &overview.cohorts, false)) }
        @else if selection.search.is_empty() { (parts::empty("There is no queue to show", "An admin adds queues to the add-on.")) }
        @else { (parts::empty("No queue matches", "Try fewer letters.")) }
        (parts::pager(address, "skip", overview.page.as_ref(), selection.take))
        (parts::notes(overview.held_flavors.iter().map(|flavor| format!("Flavor {}", words::limits::hold(flavor)))))
    }
}

fn stuck(summary: &Summary) -> Markup {
    html! {
        ul.findings { @for why in &summary.first_stuck {
            li data-key=(why.work.subject()) { p.inline { (parts::work_link(&why.work)) (parts::badge(Tone::Bad, parts::spaced(why.reason))) } (why.message) }
        } }
        @if summary.stuck_count > summary.first_stuck.len() { p { a href="/work?state=Stuck" { "All " (summary.stuck_count) " that are stuck" } } }
    }
}

fn holders(summary: &Summary, overview: &Overview) -> Markup {
    let bar = |gpu: Quantity| parts::bar(&[gpu.as_f64()], summary.gpu_used.as_f64());
    html! {
        @if summary.gpu_used == Quantity::ZERO { p.muted { "No queued work holds a GPU." } }
        ul.shares {
            @for holder in &summary.holders {
                @let user = holder.user.as_deref();
                @let work = Address::new("/work").with("state", "Running").with("namespace", &holder.namespace).with("user", user.unwrap_or_default());
                li data-key=(work) {
                    span { a href=(work) { (user.map_or_else(|| "Unknown user".to_owned(), |own| text::name(short_user(own)))) } " " span.muted { "in " (holder.namespace) } }
                    b { (holder.gpu) } (bar(holder.gpu))
                }
            }
            @if summary.held_by_others > Quantity::ZERO { li { span { "Everyone else" } b { (summary.held_by_others) } (bar(summary.held_by_others)) } }
        }
        (parts::notes(words::queue::lost_accelerators(overview)))
    }
}

fn ceiling(capacity: &Capacity) -> Markup {
    let source = |own: &CapacitySource| {
        html! { li { span { (own.kind) " " (own.name) small { (own.detail) } } b { (words::range(own.at_least, own.at_most)) } } }
    };
    html! {
        p.total { b #ceiling { (words::range(capacity.at_least, capacity.at_most)) } " " span.muted { (capacity.resource) } }
        ul.shares {
            @for own in capacity.sources.iter().take(MOST_SOURCES) { (source(own)) }
            @for own in &capacity.flavors { li { span { "Of flavor " (own.name) } b { (words::range(own.at_least, own.at_most)) } } }
        }
        @if capacity.sources.len() > MOST_SOURCES { p.note { code { "wq capacity" } " lists every source." } }
    }
}

fn labels(overview: &Overview) -> Markup {
    let own = overview.cluster_queues.as_ref().map(|_| text::list(overview.queues.iter().map(words::queue::local)));
    let classes = overview.priority_classes.iter().map(|class| format!("{} ({})", class.name, class.value));
    html! {
        dl.facts {
            @if let Some(own) = own { dt { "Your queues" } dd { @if own.is_empty() { "none" } @else { (own) } small { "with the label " code { (QUEUE_LABEL) } } } }
            @if !overview.priority_classes.is_empty() { dt { "Priorities" } dd { (text::list(classes)) small { "with the label " code { (PRIORITY_LABEL) } } } }
        }
    }
}
