//! The queues as a table of 80 columns. The bars read the same without colour.

use std::collections::BTreeSet;

use super::output::{self, DOUBTFUL, GOOD, HEADING, paint};
use crate::api::status::Status;
use crate::base::{Quantity, text};
use crate::kueue::submission::WorkName;
use crate::view::{CohortUse, Overview, QueueState, QueueUse, ResourceUse, TreeLine, words};

const MOST_WARNINGS: usize = 3;
const BAR: u128 = 10;
const NAME: usize = 14;
const RESOURCE: usize = 8;
/// Cohorts further down are indented no further.
const DEEPEST: usize = 12;

pub fn overview(overview: &Overview, status: Option<&Status>) -> Vec<String> {
    let queues = overview.main_queues();
    let mut lines = [status.map(headline).unwrap_or_default(), table(queues, &overview.cohorts)].concat();
    if overview.lacks_kueue {
        lines.push("Kueue is not installed.".to_owned());
    }
    let remarks = remarks(overview, queues);
    if !remarks.is_empty() {
        lines.push(String::new());
    }
    lines.extend(remarks.iter().flat_map(|remark| output::wrap(remark)));
    lines
}

fn remarks(overview: &Overview, queues: &[QueueUse]) -> Vec<String> {
    let mut remarks = Vec::new();
    for queue in queues {
        if let Some(problem) = &queue.problem {
            remarks.push(format!("Note: {} {}: {problem}", queue.kind, queue.name));
        }
    }
    remarks.extend(words::limits::remarks(queues, &overview.held_flavors, &overview.time_zone));
    if overview.cluster_queues.is_some() {
        let own = text::list(overview.queues.iter().map(words::queue::local));
        remarks.push(format!("Your queues: {}.", if own.is_empty() { "none" } else { &own }));
    }
    if !overview.priority_classes.is_empty() {
        let classes =
            overview.priority_classes.iter().map(|class| format!("{} ({})", text::name(&class.name), class.value));
        remarks.push(format!("Priority classes: {}.", text::list(classes)));
    }
    remarks.extend(words::queue::lost_accelerators(overview));
    if !overview.stuck.is_empty() {
        remarks.push(format!(
            "Stuck: {}. wq why KIND/NAME says why.",
            text::list(overview.stuck.iter().map(WorkName::subject))
        ));
    }
    remarks
}

fn headline(status: &Status) -> Vec<String> {
    let Some((tone, word, message)) = words::verdict::of_addon(status) else { return Vec::new() };
    let mut lines = output::wrap(&format!("{word}: {message}"));
    if let Some(first) = lines.first_mut() {
        *first = first.replacen(&word, &paint(output::style(tone), &word), 1);
    }
    // One of each reason, so that many of one hide no other.
    let shown = status.warnings.chunk_by(|a, b| a.reason == b.reason).filter_map(<[_]>::first).take(MOST_WARNINGS);
    for warning in shown.clone() {
        lines.extend(output::wrap(&text::plain(&format!("{}: {}", warning.reason, warning.message), 1000)));
    }
    if let more @ 1.. = status.warnings.len() - shown.count() {
        lines.push(format!("kubectl describe k8sclusteraddon shows {}.", text::count(more, "more warning")));
    }
    lines.push(String::new());
    lines
}

pub fn table(queues: &[QueueUse], cohorts: &[CohortUse]) -> Vec<String> {
    if queues.is_empty() {
        return vec!["There is no queue to show.".to_owned()];
    }
    let header = row(
        &format!("{:NAME$}", "QUEUE"),
        &format!("{:RESOURCE$} {:12} {:>11} {:>8}", "RESOURCE", "USE", "USED/QUOTA", "BORROWED"),
        ["ADMIT", "WAIT", "LONGEST"],
    );
    let mut lines = vec![paint(HEADING, header)];
    for (depth, line) in TreeLine::all(queues, cohorts) {
        lines.extend(match line {
            TreeLine::Cohort(cohort) => cohort_lines(cohort, depth),
            TreeLine::NoCohort => vec![paint(HEADING, "no cohort")],
            TreeLine::Queue(queue) => queue_lines(queue, depth),
        });
    }
    lines
}

fn indent(depth: usize) -> String {
    "  ".repeat(depth.min(DEEPEST))
}

fn row(name: &str, usage: &str, [admitted, waiting, longest]: [&str; 3]) -> String {
    format!("{name} {usage} {admitted:>6} {waiting:>6} {longest:>8}").trim_end().to_owned()
}

fn cohort_lines(cohort: &CohortUse, depth: usize) -> Vec<String> {
    let mut lines = vec![paint(HEADING, format!("{}cohort {}", indent(depth), text::name(&cohort.name)))];
    if cohort.is_declared && cohort.resources.iter().any(ResourceUse::is_worth_showing) {
        lines.extend(rows(format!("{}(total)", indent(depth + 1)), &cohort.resources, [""; 3], depth + 1));
    }
    lines
}

fn queue_lines(queue: &QueueUse, depth: usize) -> Vec<String> {
    let state = match queue.state {
        QueueState::Active if queue.draining => " (draining)",
        QueueState::Active => "",
        QueueState::Held => " (held)",
        QueueState::Inactive => " (inactive)",
    };
    let (admitted, waiting) = (queue.tally.admitted.to_string(), queue.tally.waiting.to_string());
    let longest = queue.tally.longest_wait_seconds.map_or_else(|| "-".to_owned(), text::seconds);
    rows(format!("{}{}{state}", indent(depth), queue.name), &queue.resources, [&admitted, &waiting, &longest], depth)
}

/// Where one word cannot tell the rows apart, they are grouped by flavor.
fn rows(name: String, resources: &[ResourceUse], counts: [&str; 3], depth: usize) -> Vec<String> {
    let mut shown: Vec<_> = resources.iter().filter(|account| account.is_worth_showing()).collect();
    if shown.iter().map(|account| label(account)).collect::<BTreeSet<_>>().len() == shown.len() {
        return named_rows(name, shown.into_iter().map(|account| usage(label(account), account)), counts);
    }
    shown.sort_by_key(|account| &account.flavor);
    let mut lines = named_rows(name, std::iter::empty(), counts);
    for accounts in shown.chunk_by(|a, b| a.flavor == b.flavor) {
        let name = format!("{}in {}", indent(depth + 1), text::name(&accounts[0].flavor));
        lines.extend(named_rows(name, accounts.iter().map(|account| usage(account.short_name(), account)), [""; 3]));
    }
    lines
}

fn named_rows(name: String, mut usages: impl Iterator<Item = String>, counts: [&str; 3]) -> Vec<String> {
    // A name that does not fit gets a line of its own, so that none is cut.
    let (mut lines, name) = if name.len() > NAME { (vec![name], String::new()) } else { (Vec::new(), name) };
    let first = usages.next().unwrap_or_else(|| " ".repeat(RESOURCE + 34));
    lines.push(row(&format!("{name:NAME$}"), &first, counts));
    lines.extend(usages.map(|usage| row(&" ".repeat(NAME), &usage, [""; 3])));
    lines.retain(|line| !line.is_empty());
    lines
}

fn label(account: &ResourceUse) -> &str {
    match words::queue::chosen_flavor(&account.flavor) {
        Some(flavor) if account.is_device() => flavor,
        _ => account.short_name(),
    }
}

fn usage(label: &str, account: &ResourceUse) -> String {
    let figures = account
        .quota
        .map_or_else(|| account.used.rounded(), |quota| format!("{}/{}", account.used.rounded(), quota.rounded()));
    let borrowed = match account.quota {
        Some(_) if account.borrowed > Quantity::ZERO => account.borrowed.rounded(),
        Some(_) => "-".to_owned(),
        None => String::new(),
    };
    format!("{:RESOURCE$} {} {figures:>11} {borrowed:>8}", text::plain(label, RESOURCE), bar(account))
}

/// `#` is the queue's own quota in use, and `+` is use above it.
fn bar(ResourceUse { used, quota, .. }: &ResourceUse) -> String {
    let Some(quota) = quota else { return format!("{:12}", "") };
    let cells = |amount: Quantity| (amount.nanos() * BAR).div_ceil(used.max(quota).nanos().max(1));
    let repeat = |mark: &str, count: u128| mark.repeat(usize::try_from(count).unwrap_or_default());
    let above = cells(*used - *quota);
    let own = cells(*used) - above;
    format!(
        "[{}{}{}]",
        paint(GOOD, repeat("#", own)),
        paint(DOUBTFUL, repeat("+", above)),
        repeat(".", BAR - own - above)
    )
}
