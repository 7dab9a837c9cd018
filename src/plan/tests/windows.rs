use jiff::Timestamp;

use super::*;
use crate::quota::{Account, Tree, Usage};

fn with_windows(zone: &str, windows: Value) -> Value {
    let mut queue = json!({"name": "a", "quota": {"gpu": 2, "cpu": 8}});
    queue["windows"] = windows;
    document(json!({"timeZone": zone, "clusterQueues": [queue]}))
}

fn plan_at(document: &Value, time: &str) -> Plan {
    let (installation, state, facts) = (Installation::default(), State::default(), facts(&gpus(8)));
    planned(document, Inputs { now: time.parse().unwrap(), ..inputs(&installation, &state, &facts) })
}

/// From `start` on, each moment at which the plan says to look again, in UTC, with the GPU quota from then.
fn timeline(document: &Value, start: &str, changes: usize) -> Vec<String> {
    let step = |at: &Timestamp| plan_at(document, &at.to_string()).review.valid_until;
    let describe = |at: Timestamp| {
        let gpus = |at: Timestamp| quota(&plan_at(document, &at.to_string()), "a", GPU)[..1].to_owned();
        assert_ne!(gpus(at), gpus(at - jiff::SignedDuration::from_secs(1)), "{at}");
        format!("{} {}", at.strftime("%m-%d %H:%M"), gpus(at))
    };
    std::iter::successors(Some(start.parse().unwrap()), step).skip(1).take(changes).map(describe).collect()
}

#[test]
fn a_night_runs_past_midnight_and_a_months_end_and_belongs_to_the_day_that_it_starts_on() {
    let nights = with_windows("UTC", json!([{"days": ["Sun"], "start": "22:00", "end": "06:00", "quota": {"gpu": 6}}]));
    assert_eq!(timeline(&nights, "2027-02-01T03:00:00Z", 1), ["02-01 06:00 2"]);
    assert_eq!(timeline(&nights, "2027-02-22T07:00:00Z", 3), ["02-28 22:00 6", "03-01 06:00 2", "03-07 22:00 6"]);
    assert_eq!(quota(&plan_at(&nights, "2027-03-01T00:00:00Z"), "a", "cpu"), "8 - -");
}

#[test]
fn a_window_keeps_its_hours_on_the_clock_through_both_changes_of_it() {
    let nights = with_windows("Europe/Berlin", json!([{"start": "22:00", "end": "06:00", "quota": {"gpu": 6}}]));
    assert_eq!(timeline(&nights, "2027-03-27T12:00:00Z", 3), ["03-27 21:00 6", "03-28 04:00 2", "03-28 20:00 6"]);
    assert_eq!(timeline(&nights, "2027-10-30T12:00:00Z", 3), ["10-30 20:00 6", "10-31 05:00 2", "10-31 21:00 6"]);

    let early = |end| {
        with_windows("Europe/Berlin", json!([{"days": ["Sun"], "start": "02:30", "end": end, "quota": {"gpu": 6}}]))
    };
    assert_eq!(timeline(&early("04:00"), "2027-03-27T12:00:00Z", 2), ["03-28 01:30 6", "03-28 02:00 2"]);
    assert_eq!(timeline(&early("03:00"), "2027-03-22T12:00:00Z", 1), ["04-04 00:30 6"]);
    assert_eq!(timeline(&early("04:00"), "2027-10-30T12:00:00Z", 2), ["10-31 00:30 6", "10-31 03:00 2"]);
}

#[test]
fn the_first_window_wins_and_days_that_touch_are_one_stretch() {
    let loan = json!({"from": "2027-03-06", "until": "2027-05-02T12:00:00+02:00", "quota": {"gpu": 8}});
    let both = with_windows("America/New_York", json!([loan, {"days": ["Sat", "Sun"], "quota": {"gpu": 4}}]));
    assert_eq!(
        timeline(&both, "2027-02-25T00:00:00Z", 5),
        ["02-27 05:00 4", "03-01 05:00 2", "03-06 05:00 8", "05-02 10:00 4", "05-03 04:00 2"]
    );
    let until_monday = with_windows(
        "UTC",
        json!([{"until": "2027-06-07", "quota": {"gpu": 8}}, {"days": ["Sat"], "quota": {"gpu": 4}}]),
    );
    assert_eq!(timeline(&until_monday, "2027-01-01T00:00:00Z", 2), ["06-07 00:00 2", "06-12 00:00 4"]);
}

#[test]
fn the_quotas_to_come_are_published_alike_at_any_time_until_the_next_change() {
    let windows =
        json!([{"until": "2027-01-14", "quota": {"gpu": 8}}, {"days": ["Wed"], "quota": {"gpu": 4, "jobs": 1}}]);
    let document = with_windows("UTC", windows);
    for day in 1..14 {
        let queue = rendered(&plan_at(&document, &format!("2027-01-{day:02}T12:00:00Z")), "a");
        let limits = queue["metadata"]["annotations"]["platform.astropulse.io/limits"].text();
        let gpus = |count: &str| json!({"wq-gpu": {GPU: {"nominal": count}}});
        assert_eq!(
            serde_json::from_str::<Value>(limits).unwrap()["laterQuotas"],
            json!([
                {"from": "2027-01-14T00:00:00Z", "flavors": gpus("2")},
                {"from": "2027-01-20T00:00:00Z", "until": "2027-01-21T00:00:00Z", "flavors": gpus("4"), "jobs": 1},
            ])
        );
    }
}

#[test]
fn no_window_promises_more_than_the_ceiling_of_a_cohort_that_is_cut() {
    let window = json!([{"from": "2099-01-01", "quota": {"gpu": 6}}]);
    let both = queues(json!([
        {"name": "a", "cohort": "c", "quota": {"gpu": 8}, "windows": window},
        {"name": "b", "cohort": "c", "quota": {"gpu": 8}},
    ]));
    let plan = first_plan(&both, &gpus(8));
    let facts = Facts { has_limits: true, ..super::super::Outcome::of(plan, &facts(&gpus(8))).facts };
    let (tree, account) = (facts.tree([], []), Account::new("wq-gpu", GPU));
    let later = facts.later(&tree, 0);
    let reach = |(_, then, queue): (i64, &Tree, _)| then.balance(&Usage::IDLE, queue, &account).unwrap().reach.floor();
    assert_eq!(later.of(&tree, tree.queue("b").unwrap()).map(reach).collect::<Vec<_>>(), [8]);
}

#[test]
fn each_window_that_may_yet_open_is_checked_against_the_ceiling_and_once() {
    let at = |windows: Value| reasons(&plan_at(&with_windows("", windows), "2027-01-01T00:00:00Z"));
    assert_eq!(at(json!([{"from": "2028-01-01", "quota": {"gpu": 9}}])), ["!GpuQuotaAboveCapacity"]);
    let ended = json!([{"until": "2026-01-01", "quota": {"gpu": 9}}]);
    assert_eq!(at(ended.clone()), [""; 0]);
    let after = |earlier: Value| {
        let state = state_of(first_plan(&with_windows("", earlier), &gpus(8)));
        reasons(&plan_after(&state, &with_windows("UTC", ended.clone()), &gpus(8))).concat()
    };
    assert_eq!([after(json!([])), after(ended.clone())], ["SettingIgnored", ""]);
    let usual =
        queues(json!([{"name": "a", "quota": {"gpu": 9}, "windows": [{"until": "2099-01-01", "quota": {"cpu": 1}}]}]));
    let fields: Vec<_> =
        first_plan(&usual, &gpus(8)).review.findings.refusals.iter().map(|own| own.field.to_string()).collect();
    assert_eq!(fields, ["clusterQueues[a].quota.gpu"]);

    let accepted = with_windows("", json!([{"days": ["Sat"], "quota": {"gpu": 8}}]));
    let shrunk = plan_after(&state_of(first_plan(&accepted, &gpus(8))), &accepted, &gpus(4));
    assert_eq!(reasons(&shrunk), ["GpuQuotaAboveCapacity"]);
}

#[test]
fn a_window_changes_only_the_flavors_and_resources_that_it_names_and_lends_no_more_than_it_has() {
    let flavors =
        json!([{"name": "x", "resources": {"cpu": 4, GPU: 4}}, {"name": "y", "resources": {"cpu": 2, GPU: 2}}]);
    let window =
        json!({"until": "2099-01-01", "quota": {"jobs": 3, "flavors": [{"name": "x", "resources": {GPU: 1}}]}});
    let lending = json!({"flavors": [{"name": "x", "resources": {GPU: 3}}]});
    let queue = json!({"name": "a", "cohort": "c", "quota": {"flavors": flavors}, "lendingLimit": lending, "windows": [window]});
    let plan =
        first_plan(&document(json!({"flavors": [{"name": "x"}, {"name": "y"}], "clusterQueues": [queue]})), &gpus(8));
    assert_eq!(plan.review.findings.refusals, []);
    assert_eq!([quota(&plan, "a", GPU), quota(&plan, "a", "cpu")], ["1 - 1, 2 - -", "4 - -, 2 - -"]);
    assert!(
        rendered(&plan, "a")["metadata"]["annotations"]["platform.astropulse.io/limits"].text().contains(r#""jobs":3"#)
    );
}

#[test]
fn a_time_limit_counts_from_when_it_was_set_or_last_lowered() {
    let limit = |max: &str, gpu: u64| queues(json!([{"name": "a", "quota": {"gpu": gpu}, "runTime": {"max": max}}]));
    let mut state = state_of(first_plan(&limit("1h", 1), &gpus(8)));
    state.decisions.run_time_since.insert("a".to_owned(), 5);
    let since = |document: Value| plan_after(&state, &document, &gpus(8)).next.run_time_since["a"];
    assert_eq!([since(limit("1h", 1)), since(limit("2h", 2)), since(limit("30m", 1))], [5, 5, NOW.as_second()]);
}
