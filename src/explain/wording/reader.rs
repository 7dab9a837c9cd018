//! Who a message is for. Every name of other work passes through here.

use crate::base::{Quantity, calendar, text};
use crate::explain::queues::Queues;
use crate::kueue::submission::{Subject, WorkName};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub queues: &'a Queues<'a>,
    /// The one namespace whose names they may see; `None` for all.
    pub namespace: Option<&'a str>,
}

impl Reader<'_> {
    pub fn sees(self, namespace: &str) -> bool {
        self.namespace.is_none_or(|own| own == namespace)
    }

    /// In the add-on's time zone.
    pub(super) fn time(self, second: i64) -> String {
        calendar::show(second, &self.queues.facts.zone())
    }

    pub(super) fn name(self, work: Subject<'_>) -> String {
        if self.sees(work.namespace) { work.to_string() } else { "work in another namespace".to_owned() }
    }

    /// `named` are the first of `count`.
    pub(super) fn names(self, named: &[Subject<'_>], count: usize) -> String {
        let seen = named.iter().filter(|work| self.sees(work.namespace)).take(text::LONGEST_LIST - 1);
        let mut parts: Vec<_> = seen.map(Subject::to_string).collect();
        match count - parts.len() {
            0 => {}
            more if parts.is_empty() => parts.push(text::count(more, "other workload")),
            more => parts.push(format!("{more} more")),
        }
        text::list(parts)
    }

    /// "Job ml/a holds 4 and work in other namespaces holds 2".
    pub(super) fn holdings(self, held: &[(WorkName, Quantity)]) -> String {
        let (seen, hidden): (Vec<_>, Vec<_>) = held.iter().partition(|(work, _)| self.sees(&work.namespace));
        let hidden = hidden.into_iter().map(|(_, amount)| *amount).reduce(|sum, amount| sum + amount);
        let seen = seen.into_iter().map(|(work, amount)| format!("{} holds {amount}", work.subject()));
        text::list(seen.chain(hidden.map(|amount| format!("work in other namespaces holds {amount}"))))
    }
}
