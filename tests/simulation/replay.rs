//! `wq replay` on history files, with outcomes that can be worked out by hand.

use tempfile::NamedTempFile;

use crate::support::*;

const COLUMNS: &str = "queue,gpu,name,priority,outcome,flavor,user,kind,cpu";
/// A Monday.
const MIDNIGHT: &str = "2027-03-01T00:00:00Z";

/// Each line has the minutes at which it was submitted, started and ended, and then as many of [`COLUMNS`] as it likes.
fn history(lines: &[&str]) -> String {
    let row = |line: &&str| {
        let cells: Vec<_> = line.split(',').collect();
        let time = |minutes: &&str| {
            jiff::Timestamp::from_second(second(&MIDNIGHT.into()) + 60 * minutes.parse::<i64>().unwrap())
                .unwrap()
                .to_string()
        };
        [cells[..3].iter().map(time).collect::<Vec<_>>().join(","), cells[3..].join(",")].join(",")
    };
    format!("submitted,started,ended,{COLUMNS}\n{}\n", lines.iter().map(row).collect::<Vec<_>>().join("\n"))
}

fn saved(spec: &Value) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, addon(spec).to_string()).unwrap();
    file
}

fn replay(spec: &Value, history: impl AsRef<[u8]>, flags: &str) -> Output {
    let file = saved(spec);
    wq(&format!("replay -f {} --history - --offline {flags}", file.path().display()), history)
}

fn queue_a(fields: &Value) -> Value {
    queues(&json!([merged(json!({"name": "a", "quota": {"gpu": 4}}), fields)]))
}

/// "name start-end", in minutes, with the outcome if it has not succeeded.
fn timeline(spec: &Value, lines: &[&str], flags: &str) -> String {
    let show = |run: &Value| {
        let [start, end] = ["started", "ended"].map(|key| (second(&run[key]) - second(&MIDNIGHT.into())) / 60);
        format!("{} {start}-{end} {}", run["name"].text(), run["outcome"].text()).replace(" Succeeded", "")
    };
    csv_rows(&replay(spec, history(lines), &format!("-o csv {flags}")).ok())
        .iter()
        .map(show)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn the_report_sets_the_record_beside_the_proposal_and_leads_with_who_gains_and_loses() {
    let file = history(&["0,0,60,a,2", "0,60,120,a,2", "0,0,60,b,2", "0,0,60,b,2", "0,60,90,b,4"]);
    let spec =
        |a: u32, b: u32| queues(&json!([{"name": "a", "quota": {"gpu": a}}, {"name": "b", "quota": {"gpu": b}}]));
    let report = replay(&spec(4, 2), &file, "-o json").json();
    let waits = |mean: u32, median: u32, max: u32| json!({"mean": mean, "median": median, "p95": max, "max": max});
    let queue = |name: &str, runs: u32, never_fit: u32, hours: f64, waits: Value| json!({"name": name, "runs": runs, "neverFit": never_fit, "timedOut": 0, "preemptions": 0, "gpuHours": hours, "waitSeconds": waits});
    let recorded = [queue("a", 2, 0, 4.0, waits(1800, 0, 3600)), queue("b", 3, 0, 6.0, waits(1200, 0, 3600))];
    let proposed = [queue("a", 2, 0, 4.0, waits(0, 0, 0)), queue("b", 3, 1, 4.0, waits(1800, 0, 3600))];
    assert_eq!(report["recorded"], json!({"utilization": 10.0 / 12.0, "queues": recorded}));
    assert_eq!(report["proposed"], json!({"utilization": 8.0 / 12.0, "queues": proposed}));
    assert_eq!(report.get("base"), None);

    let text = replay(&spec(4, 2), &file, "").ok();
    assert!(
        text.starts_with("b loses: never fit 0 -> 1, mean wait 20m0s -> 30m0s\na gains: mean wait 30m0s -> 0s\n"),
        "{text}"
    );
    let base = saved(&spec(4, 2));
    let with_base = |flags: &str| replay(&spec(4, 2), &file, &format!("--base {} {flags}", base.path().display()));
    assert_eq!(with_base("-o json").json()["base"], report["proposed"]);
    assert_has(&with_base("").ok(), "No queue's wait differs much from the base.");
    assert_has(&with_base("").ok(), "RECORDED   BASE  PROPOSED");
}

#[test]
fn at_one_instant_ends_come_first_and_then_arrivals_in_the_order_of_the_file() {
    let lines =
        ["10,99,109,a,4,z", "0,0,10,a,4,first", "10,10,20,a,4,y", "10,10,10,a,4,brief", "10,10,20,a,4,urgent,5"];
    assert_eq!(timeline(&queue_a(&json!({})), &lines, ""), "first 0-10, urgent 10-20, z 20-30, y 30-40, brief 40-40");
}

#[test]
fn small_work_passes_unless_the_queue_is_strict_and_what_never_fits_stops_nothing() {
    let lines = ["0,0,10,a,3,p", "1,1,11,a,9,huge", "2,2,12,a,4,q", "3,3,4,a,1,small"];
    assert_eq!(timeline(&queue_a(&json!({})), &lines, ""), "p 0-10, small 3-4, q 10-20");
    assert_eq!(timeline(&queue_a(&json!({"queueing": "StrictFIFO"})), &lines, ""), "p 0-10, q 10-20, small 20-21");
    assert_eq!(
        replay(&queue_a(&json!({"hold": true})), history(&lines), "-o json").json()["proposed"]["queues"][0]["neverFit"],
        4
    );
}

#[test]
fn preempted_work_starts_over_and_its_recorded_runs_are_one_piece() {
    let lines = ["0,0,10,a,4,low,0,Preempted", "10,10,15,a,4,high,9,Succeeded", "0,15,45,a,4,low,0,Succeeded"];
    assert_eq!(timeline(&queue_a(&json!({})), &lines, ""), "low 0-10 Preempted, high 10-15, low 15-45");
    assert_eq!(timeline(&queue_a(&json!({"preemption": "Never"})), &lines, ""), "low 0-30, high 30-35");
    let report = replay(&queue_a(&json!({})), history(&lines), "-o json").json();
    let queue = &report["recorded"]["queues"][0];
    assert_eq!(json!([queue["runs"], queue["preemptions"], queue["waitSeconds"]["max"]]), json!([2, 1, 300]));
    assert_eq!(report["recorded"], report["proposed"]);
}

#[test]
fn work_that_shrinks_keeps_its_place_and_a_models_replicas_are_each_a_piece() {
    let lines = ["0,50,60,a,4,j,0,Resized", "0,60,70,a,1,j,0,Succeeded", "1,1,6,a,4,big,0", "2,2,7,a,3,fits"];
    assert_eq!(timeline(&queue_a(&json!({})), &lines, ""), "j 0-10 Resized, j 10-20, fits 10-15, big 20-25");
    let replicas = ["0,0,10,a,4,m,0,Preempted,,,Deployment", "0,10,20,a,4,m,0,Deleted,,,Deployment"];
    assert_eq!(timeline(&queue_a(&json!({"runTime": {"max": "1m"}})), &replicas, ""), "m 0-10, m 10-20 Deleted");
}

#[test]
fn each_limit_has_its_effect() {
    let lines = ["0,0,120,a,1,x,0,,,ann,,3", "1,1,61,a,1,y,0,,,ann,,3", "2,2,62,a,1,z,0,,,bo,,1"];
    let night = json!([{"start": "01:00", "end": "01:30", "quota": {"gpu": 4}}]);
    for (fields, expected) in [
        (json!({"quota": {"jobs": 2}}), "x 0-120, y 1-61, z 61-121"),
        (json!({"quota": {"cpu": 4}}), "x 0-120, z 2-62, y 120-180"),
        (json!({"perUser": {"gpu": 1}}), "x 0-120, z 2-62, y 120-180"),
        (json!({"perUser": {"jobs": 1}}), "x 0-120, z 2-62, y 120-180"),
        (json!({"runTime": {"max": "90m"}}), "x 0-90 TimedOut, y 1-61, z 2-62"),
        (json!({"quota": {"gpu": 1}, "budget": {"gpuHours": 2, "per": "Day"}}), "x 0-120, y 1440-1500, z 1500-1560"),
        (json!({"quota": {"gpu": 1}, "windows": night}), "x 0-120, y 60-120, z 60-120"),
        (
            json!({"quota": {"gpu": 0}, "windows": [{"days": ["Tue"], "quota": {"gpu": 2}}]}),
            "x 1440-1560, y 1440-1500, z 1500-1560",
        ),
    ] {
        assert_eq!(timeline(&queue_a(&fields), &lines, ""), expected, "{fields}");
    }
}

#[test]
fn a_shorter_wait_is_no_gain_if_work_is_cut_off_for_it() {
    let file = history(&["0,0,60,a,4", "0,60,120,a,4"]);
    let text = replay(&queue_a(&json!({"runTime": {"max": "1m"}})), file, "").ok();
    assert!(text.starts_with("a loses: timed out 0 -> 2, mean wait 30m0s -> 30s\n"), "{text}");
}

#[test]
fn a_period_is_in_the_add_ons_time_zone() {
    let spec = merged(queue_a(&json!({})), &queueing(&json!({"timeZone": "Asia/Tokyo"})));
    let file = history(&["0,0,60,a,4"]);
    assert_has(&replay(&spec, &file, "--since 2027-03-01T09:00").ok(), "1 run from 2027-03-01 09:00 JST");
    assert_has(&replay(&spec, &file, "--until 2027-03-01T08:00").ok(), "nothing to replay");
}

#[test]
fn a_run_keeps_its_flavor_unless_it_may_have_any() {
    let flavors = ["fast", "slow"].map(|name| json!({"name": name, "nodeLabels": {"type": name}}));
    let quota = json!({"quota": {"gpu": null, "flavors": [{"name": "fast", "gpu": 1}, {"name": "slow", "gpu": 1}]}});
    let spec = merged(queue_a(&quota), &queueing(&json!({"flavors": flavors})));
    let lines = ["0,0,10,a,1,x,0,,slow", "1,1,11,a,1,y,0,,slow", "2,2,12,a,1,z,0,,gone"];
    assert_eq!(timeline(&spec, &lines, ""), "x 0-10, z 2-12, y 10-20");
    assert_eq!(timeline(&spec, &lines, "--any-flavor"), "x 0-10, y 1-11, z 10-20");
}

#[test]
fn quota_is_cut_to_the_ceiling_and_a_spec_that_would_be_refused_is_not_replayed() {
    let spec = |gpus: u32| {
        let all = ["a", "b"].map(|name| json!({"name": name, "cohort": "c", "quota": {"gpu": gpus}}));
        merged(queues(&json!(all)), &queueing(&json!({"gpuCapacity": 8})))
    };
    let lines = ["0,0,10,a,6,x", "1,1,11,b,6,y"];
    assert_eq!(timeline(&spec(6), &lines, ""), "x 0-10, y 10-20");
    assert_has(&replay(&spec(6), history(&lines), "-o csv").stderr, "The quota of a and b is cut to the ceiling");
    assert_has(&replay(&spec(2), history(&lines), "-o csv").stderr, "Left out: 2 runs that would never fit");
    let refused = replay(&spec(9), history(&lines), "-o json");
    refused.assert_fails(1, "refused: GpuQuotaAboveCapacity");
}

#[test]
fn a_queue_that_the_spec_lacks_is_an_error_until_it_is_mapped() {
    let (spec, file) = (queue_a(&json!({})), history(&["0,0,10,old,4", "0,0,10,older,4"]));
    for (flags, advice) in [
        (
            "",
            "runs in \"old\" and \"older\", and this add-on has no such ClusterQueue, but only a; send each to one of those with --map OLD=NEW, such as --map old=a",
        ),
        ("--map old=a --map older=b", "no ClusterQueue \"b\", which --map names; it has a"),
        ("--map old=a --map old=b", "sends \"old\" to two queues"),
        ("--map old", "write it as OLD=NEW"),
    ] {
        let output = replay(&spec, &file, flags);
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, advice);
    }
    let base = saved(&queues(&json!([{"name": "old", "quota": {"gpu": 4}}, {"name": "older", "quota": {"gpu": 4}}])));
    let report = replay(&spec, &file, &format!("--map old=a,older=a -o json --base {}", base.path().display())).json();
    let longest = ["recorded", "base", "proposed"]
        .map(|side| json!([report[side]["queues"].each("name"), report[side]["queues"][0]["waitSeconds"]["max"]]));
    assert_eq!(json!(longest), json!([[["a"], 0], [["a"], 0], [["a"], 600]]));
}

#[test]
fn a_bad_history_gets_its_row_and_cause_and_one_from_a_spreadsheet_reads_the_same() {
    let (spec, file) = (queue_a(&json!({})), history(&["0,0,10,a,4,=x", "0,10,20,a,4"]));
    let bad = replay(&spec, file.replace("a,4\n", "a,four\n"), "");
    assert_eq!(bad.code, 2);
    assert_has(&bad.stderr, "<stdin>: row 3: gpu is \"four\"");
    let placeholder = replay(&spec, file.replacen("2027-03-01T00:00:00Z", "0001-01-01T00:00:00Z", 1), "");
    assert_has(&placeholder.stderr, "from 0001-01-01T00:00:00Z to 2027-03-01T00:20:00Z, over 30 years");
    let from_excel = format!("\u{feff}{}", file.replace(',', ";").replace('\n', "\r\n"));
    assert_eq!(replay(&spec, from_excel, "").ok(), replay(&spec, &file, "").ok());
    assert_has(&replay(&spec, &file, "-o csv").ok(), ",'=x,");
    assert_has(&replay(&spec, &file, "--since 2027-03-02").ok(), "nothing to replay");
    assert_eq!(replay(&spec, &file, "--since 2027-03-01T00:15Z -o json").json()["proposed"]["queues"][0]["runs"], 1);
    assert_has(&replay(&spec, &file, "--since 2027-03-01T00:15Z").ok(), "The period starts amid work");
    assert!(!replay(&spec, &file, "--since 2027-03-01").ok().contains("amid work"));
    assert_has(&wq("replay -f examples/two-teams.yaml --offline", "").stderr, "--history");
}

#[test]
fn it_says_which_settings_it_leaves_out() {
    let spec = merged(
        queue_a(&json!({"admissionChecks": ["x"], "runTime": {"default": "1m"}})),
        &queueing(&json!({"gangScheduling": {"enabled": true}})),
    );
    let file = history(&["0,0,10,a,1"]);
    assert_eq!(
        replay(&spec, &file, "-o json").json()["leftOut"],
        json!(["AdmissionChecks", "GangScheduling", "DefaultRunTime"])
    );
    assert_has(
        &replay(&spec, &file, "").ok().replace('\n', " "),
        "Not simulated: admission checks, gang scheduling's timeout and",
    );
    assert_eq!(replay(&queue_a(&json!({})), &file, "-o json").json()["leftOut"], json!([]));
    assert_eq!(replay(&json!({}), &file, "-o json --map a=default").json()["leftOut"], json!(["Ceiling"]));
}

#[test]
fn estimates_are_checked_knowing_only_what_had_ended() {
    // Each takes ten minutes, and they come in fours. Nothing is known until five have ended.
    let lines: Vec<_> =
        (0..40).map(|index| index / 4 * 100 + index % 4).map(|at| format!("{at},{at},{},a,4", at + 10)).collect();
    let file = history(&lines.iter().map(String::as_str).collect::<Vec<_>>());
    let check = replay(&queue_a(&json!({})), file, "--check-estimates -o json").json()["estimates"].take();
    assert_eq!(
        json!([check["notEstimated"], check["estimated"], check["withinRange"], check["medianErrorSeconds"]]),
        json!([6, 24, 24, 0])
    );
    assert!(check["plainMedianErrorSeconds"].as_i64() > Some(200), "{check}");
}

#[test]
fn the_example_history_is_what_two_teams_gives_and_the_docs_show_what_its_proposal_does() {
    let flags = "--history examples/history/week.csv --offline";
    let same = wq(&format!("replay -f examples/two-teams.yaml {flags} -o json"), "").json();
    assert_eq!(same["recorded"], same["proposed"]);
    let command = format!("replay -f examples/history/reclaim.yaml {flags}");
    assert_has(&read("docs/forecasts.md"), &format!("$ wq {command}\n{}```", wq(&command, "").ok()));
    assert_has(&wq("usage --history examples/history/week.csv --by user", "").ok(), "(total)");
}
