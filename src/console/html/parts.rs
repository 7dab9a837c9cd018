//! Small things that many pages have.

use std::fmt::Display;

use maud::{Markup, Render, html};

use crate::base::text;
use crate::console::address::Address;
use crate::console::session::Past;
use crate::kueue::submission::WorkName;
use crate::view::Page;
use crate::view::words::Tone;

pub const NOTHING: &str = "–";

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
        Tone::Plain => "plain",
    }
}

pub fn badge(tone: Tone, word: impl Render) -> Markup {
    html! { span.badge.(class(tone)) { (word) } }
}

pub fn notice(tone: Tone, title: &str, body: &Markup) -> Markup {
    html! { div.notice.(class(tone)) data-key=(title) { strong { (title) } (body) } }
}

pub fn card(title: &str, body: &Markup) -> Markup {
    html! { section.card data-key=(title) { h2 { (title) } (body) } }
}

pub fn empty(title: &str, advice: impl Render) -> Markup {
    html! { div.empty { strong { (title) } p { (advice) } } }
}

/// Or, in its place, why it is not there.
pub fn of_past<T>(past: &Past<T>, show: impl FnOnce(&T) -> Markup) -> Markup {
    match past.report() {
        None => empty("Reading the record", "The figures come by themselves."),
        Some(Err(problem)) => empty("There is no history to show", sentence(problem)),
        Some(Ok(report)) => show(report),
    }
}

pub fn tile(label: &str, figure: impl Render, below: impl Render) -> Markup {
    html! { div.tile { dt { (label) } dd.figure { (figure) } dd { (below) } } }
}

pub fn notes<T: AsRef<str>>(sentences: impl IntoIterator<Item = T>) -> Markup {
    html! { @for sentence in sentences { p.note { (sentence.as_ref()) } } }
}

pub fn operator_away(is_away: bool) -> Markup {
    let advice = html! { p { "This is read straight from the cluster, with your own rights. If the operator is down, holds and limits wait until it is back, and an admin can look at its pods. If it is older than this wq, upgrade it." } };
    html! { @if is_away { (notice(Tone::Doubtful, "The operator does not answer", &advice)) } }
}

/// A message that was written to follow "error:".
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let mut sentence: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    if !message.ends_with(['.', '?']) {
        sentence.push('.');
    }
    sentence
}

/// "QuotaInUse" as "Quota in use".
pub fn spaced(name: impl Display) -> String {
    let mut words = String::new();
    for letter in name.to_string().chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.extend([' ', letter.to_ascii_lowercase()]);
        } else {
            words.push(letter);
        }
    }
    words.replace("Gpu", "GPU").replace(" gpu", " GPU").replace(" kueue", " Kueue")
}

/// "12,345.6", with fewer decimals the larger it is.
pub fn number(value: f64) -> String {
    let written = if value >= 100.0 { format!("{value:.0}") } else { text::decimal(value) };
    let Some((whole, decimals)) = written.split_once('.') else { return grouped(written) };
    format!("{whole}.{}", decimals.trim_end_matches('0')).trim_end_matches('.').to_owned()
}

/// A whole number, with a comma between its thousands.
pub fn grouped(whole: impl Display) -> String {
    whole.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

pub fn or_nothing(value: Option<impl Display>) -> String {
    value.map_or_else(|| NOTHING.to_owned(), |value| value.to_string())
}

pub fn work_link(work: &WorkName) -> Markup {
    html! {
        @if let Some(address) = Address::work(work) { a href=(address) { (work.name) } } @else { (text::name(&work.name)) }
        small { (work.kind) " in " (work.namespace) }
    }
}

/// The parts side by side, each in the fill of its place. The figures must stand beside it.
pub fn bar(parts: &[f64], whole: f64) -> Markup {
    let share = |amount: f64| if whole > 0.0 { (amount / whole * 100.0).min(100.0) } else { 0.0 };
    html! {
        svg.bar aria-hidden="true" {
            @for (index, part) in parts.iter().enumerate().filter(|(_, part)| **part > 0.0) {
                rect x=(percent(share(parts[..index].iter().sum()))) width=(percent(share(*part))) height="100%" fill=(fill(index)) {}
            }
        }
    }
}

pub fn percent(share: f64) -> String {
    // An empty sum is -0, which would be written with its sign.
    format!("{:.2}%", share + 0.0)
}

pub fn fill(index: usize) -> String {
    format!("url(#fill-{index})")
}

pub fn swatch(index: usize) -> Markup {
    html! { svg.swatch aria-hidden="true" { rect width="100%" height="100%" fill=(fill(index)) {} } }
}

/// A form whose fields are the page's query. `kept` are those that it passes on without showing them.
pub fn filters(address: &Address, kept: &[&str], fields: &Markup) -> Markup {
    html! {
        form #filters action=(address.path) role="search" autocomplete="off" {
            (fields)
            @for name in kept { input type="hidden" name=(name) value=(address.query.text(name)); }
            button.unseen tabindex="-1" { "Apply" }
        }
    }
}

pub fn search(address: &Address, name: &str, label: &str, example: &str) -> Markup {
    html! { label { span { (label) } input type="search" id=(name) name=(name) value=(address.query.text(name)) placeholder=(example); } }
}

pub fn choices(label: &str, links: impl IntoIterator<Item = (Address, Markup, bool)>) -> Markup {
    html! {
        nav.choices aria-label=(label) {
            @for (address, words, is_current) in links { a href=(address) aria-current=[is_current.then_some("true")] { (words) } }
        }
    }
}

/// `field` is where the address says how many rows to skip.
pub fn pager(address: &Address, field: &str, page: Option<&Page>, rows: usize) -> Markup {
    let Some(&Page { skipped, total, .. }) = page.filter(|page| page.total > rows) else { return html! {} };
    html! {
        p.pager {
            span { (grouped(skipped + 1)) " to " (grouped(total.min(skipped + rows))) " of " (grouped(total)) }
            @if skipped > 0 { a.button data-key="earlier" href=(address.with(field, skipped.saturating_sub(rows))) { "Previous" } }
            @if skipped + rows < total { a.button data-key="later" href=(address.with(field, skipped + rows)) { "Next" } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_names_read_as_people_write_them() {
        assert_eq!([0.0, 0.0125, 2.5, 40.0, 1_234_567.8].map(number), ["0", "0.0125", "2.5", "40", "1,234,568"]);
        assert_eq!(["QuotaInUse", "NoGpuCapacity"].map(spaced), ["Quota in use", "No GPU capacity"]);
    }
}
