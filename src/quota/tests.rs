use super::account::{Account, Quota};
use super::demand::{Demand, PodSet};
use super::tree::{Member, Tree, Usage};
use crate::base::Quantity;

fn account() -> Account {
    Account::new("f", "gpu")
}

/// `quota` is the nominal quota, the borrowing limit and the lending limit, with `-` for no limit.
fn member<'a>(name: &'a str, cohort: &'a str, quota: &str) -> Member<'a> {
    let figures: Vec<Option<Quantity>> = quota.split(' ').map(|figure| figure.parse().ok()).collect();
    let quota = Quota { nominal: figures[0].unwrap(), borrowing: figures[1], lending: figures[2] };
    Member { name, cohort: (!cohort.is_empty()).then_some(cohort), groups: Some(vec![vec![vec![(account(), quota)]]]) }
}

/// What the queue has free, and what it can reach.
fn standing(tree: &Tree, held: &[(&str, u64)], queue: &str) -> (u64, u64) {
    let mut usage = Usage::default();
    for (holder, amount) in held {
        tree.charge(&mut usage, tree.queue(holder).unwrap(), &account(), Quantity::whole(*amount));
    }
    let balance = tree.balance(&usage, tree.queue(queue).unwrap(), &account()).unwrap();
    (balance.free.floor(), balance.reach.floor())
}

#[test]
fn limits_hold_at_every_level_of_a_tree() {
    let queues = [member("a", "left", "2 - -"), member("b", "left", "4 - 1"), member("c", "top", "8 - -")];
    let tree = Tree::new(queues, [member("left", "top", "1 3 -")]);
    assert_eq!(["a", "b", "c"].map(|queue| standing(&tree, &[], queue)), [(7, 7), (10, 10), (12, 12)]);
    assert_eq!(standing(&tree, &[("b", 3)], "a"), (7, 7), "what b keeps back is used first");
    assert_eq!(standing(&tree, &[("c", 11)], "b"), (4, 10));
}

#[test]
fn an_overdrawn_cohort_takes_even_what_a_queue_keeps_back() {
    let tree = Tree::new([member("a", "c", "4 - 0"), member("b", "c", "2 - -")], []);
    assert_eq!(standing(&tree, &[("b", 5)], "a"), (1, 6));
}

#[test]
fn a_circle_of_cohorts_or_an_unreadable_member_puts_only_its_own_tree_in_doubt() {
    let unreadable = Member { groups: None, ..member("broken", "z", "0 - -") };
    let queues = [member("a", "x", "1 - -"), member("b", "z", "1 - -"), unreadable, member("c", "", "1 - -")];
    let tree = Tree::new(queues, [member("x", "y", "0 - -"), member("y", "x", "0 - -")]);
    assert_eq!(["a", "b", "c"].map(|queue| tree.is_known(tree.queue(queue).unwrap())), [false, false, true]);
}

#[test]
fn only_several_sets_of_pods_may_spread_over_flavors() {
    let flavor =
        |name: &str| vec![(Account::new(name, "gpu"), Quota { nominal: Quantity::whole(2), ..Quota::default() })];
    let tree = Tree::new([Member { name: "q", cohort: None, groups: Some(vec![vec![flavor("a"), flavor("b")]]) }], []);
    for (sets, allowed, fits) in [(1, "ab", false), (2, "ab", true), (2, "a", false)] {
        let pod_sets = vec![PodSet::default(); sets].into();
        let demand = Demand { amounts: [("gpu".into(), Quantity::whole(3))].into(), pod_sets };
        let fit = tree.fit(&Usage::IDLE, tree.queue("q").unwrap(), &demand, |flavor| allowed.contains(flavor));
        assert_eq!(fit.is_ok(), fits, "{sets} {allowed}");
    }
}
