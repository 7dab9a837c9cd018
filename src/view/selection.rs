//! A part of a long report, for a page that cannot show it all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Words, each of which must be in one of a row's names, in any case.
    pub search: String,
    pub order: Order,
    pub is_reversed: bool,
    pub skip: usize,
    pub take: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// What runs, and then the rest as Kueue has it.
    #[default]
    Line,
    Name,
    Queue,
    User,
    Gpu,
    Priority,
    Time,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    pub skipped: usize,
    /// The rows of all pages.
    pub total: usize,
    /// How many are in each state, whichever was asked for.
    pub counts: BTreeMap<String, usize>,
}

impl Selection {
    pub fn matcher(&self) -> impl Fn(&[&str]) -> bool + use<> {
        let words: Vec<_> = self.search.split_whitespace().map(str::to_lowercase).collect();
        move |names| words.iter().all(|word| names.iter().any(|name| name.to_lowercase().contains(word)))
    }

    /// Rows may have gone since the page was asked for, so one past the end is the last.
    pub fn cut<T>(&self, rows: &mut Vec<T>) -> Page {
        let (total, take) = (rows.len(), self.take.max(1));
        let skipped = if self.skip < total { self.skip } else { total.saturating_sub(1) / take * take };
        rows.truncate(skipped.saturating_add(take));
        rows.drain(..skipped);
        Page { skipped, total, counts: BTreeMap::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_past_the_end_is_the_last() {
        let page = |skip, total| {
            let mut rows = (0..total).collect::<Vec<_>>();
            (Selection { skip, take: 2, ..Selection::default() }.cut(&mut rows).skipped, rows)
        };
        assert_eq!(
            [page(2, 5), page(usize::MAX, 5), page(4, 4), page(3, 0)],
            [(2, vec![2, 3]), (4, vec![4]), (2, vec![2, 3]), (0, vec![])]
        );
    }

    #[test]
    fn each_word_of_a_search_may_be_in_another_name() {
        let matches = Selection { search: " Train  ML ".to_owned(), ..Selection::default() }.matcher();
        assert!(matches(&["ml", "pretrain-1"]) && !matches(&["ops", "pretrain-1"]));
    }
}
