//! History files as people save them, read by `wq usage --history`.

use crate::support::*;

const CLEAN: &str = "submitted,started,ended,queue,gpu,user,cpu
2027-03-01T08:00:00Z,2027-03-01T09:00:00Z,2027-03-01T11:00:00Z,vision,4,zoë,0.5
2027-03-01T20:00:00Z,2027-03-01T23:00:00Z,2027-03-02T02:00:00Z,speech,2,bo,8
";

fn usage(flags: &str, file: impl AsRef<[u8]>) -> Output {
    wq(&format!("usage --history - {flags}"), file)
}

fn each_row(change: impl Fn(Vec<&str>) -> String) -> String {
    CLEAN.lines().map(|row| change(row.split(',').collect()) + "\n").collect()
}

#[test]
fn runs_are_summed_by_any_key_and_cut_at_the_edges() {
    let all = usage("-o json", CLEAN).json();
    assert_eq!((all["since"].text(), all["until"].text()), ("2027-03-01T09:00:00Z", "2027-03-02T02:00:00Z"));
    assert_eq!(all["rows"][0], json!({"queue": "vision", "gpuHours": 8.0, "cpuHours": 1.0, "runs": 1, "cost": null}));
    assert_eq!(
        usage("--by day --since 2027-03-01T10:00Z --until 2027-03-02T01:00Z -o csv", CLEAN).ok(),
        "day,gpuHours,cpuHours,runs,cost\n2027-03-01,6,8.5,2,\n2027-03-02,2,8,1,\n"
    );
    assert_has(&usage("--month 2027-04", CLEAN).ok(), "No work has held quota");
    let still_running = CLEAN.replace("2027-03-01T11:00:00Z", "");
    assert_eq!(usage("-o json", &still_running).json()["rows"][0]["gpuHours"], 4.0 * 17.0);
    assert_has(&usage("-o csv", still_running).stderr, "Counted until 2027-03-02 02:00 UTC");
}

#[test]
fn a_job_that_two_joined_exports_have_counts_once_and_replicas_count_each() {
    let row = |kind: &str, ended: &str| format!("{kind},x,a,1,2027-02-28 23:00,2027-02-28 23:00,{ended}\n");
    let rows = [("Job", ""), ("Job", "2027-03-01 01:00"), ("Deployment", "2027-03-01 04:00")].map(|(a, b)| row(a, b));
    let report = usage("-o json", format!("kind,name,queue,gpu,submitted,started,ended\n{}", rows.concat()).repeat(2));
    assert_eq!(report.json()["total"]["gpuHours"], 2.0 + 2.0 * 5.0);
    assert_eq!(report.json()["missing"], "Left out: 3 rows repeating a Job's run.");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 =
        |text: &str| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let german = CLEAN.replace(',', ";").replace("0.5", "0,5");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\r\n{german}"),
        german,
        format!("\n,,,\n{}", CLEAN.replace('\n', "\n\n,,,,,,\n  \n")),
        CLEAN.replace("submitted,started", " Submitted , STARTED"),
        CLEAN.replace('T', " ").replace('Z', ""),
        CLEAN.replace('T', " ").replace(":00Z", ""),
        CLEAN.replace('Z', ".000 UTC"),
        CLEAN.replace("-0", "/").replace("T0", " ").replace('T', " ").replace(":00Z", ""),
        CLEAN.replace("T23:00:00Z", " 11:00:00 PM").replace("T09:00:00Z", " 9:00 am"),
        CLEAN.replace("T09:00:00Z", "T10:00:00+01:00").replace(",4,", ",4.0,").replace("0.5", "500m"),
        each_row(|cells| cells.join(", ")),
        each_row(|cells| format!("\"{}\"", cells.join("\", \""))),
        each_row(|cells| format!("{},,", cells.join(","))),
        each_row(|cells| {
            format!("\"a note, in\ntwo lines\",{}", cells.into_iter().rev().collect::<Vec<_>>().join(","))
        }),
    ];
    let expected = usage("--by queue,user -o json", CLEAN).ok();
    for file in texts.map(String::into_bytes).into_iter().chain([utf16(CLEAN), utf16(&CLEAN.replace(',', "\t"))]) {
        let output = usage("--by queue,user -o json", &file);
        assert_eq!(output.stdout, expected, "{}{}", output.stderr, String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_file_with_no_runs_is_about_no_time_in_the_past() {
    let before = jiff::Timestamp::now().as_second();
    let report = usage("-o json", CLEAN.lines().next().unwrap()).json();
    assert!(second(&report["since"]) >= before && report["rows"] == json!([]), "{report}");
}

#[test]
fn a_file_that_cannot_be_read_gets_its_row_and_its_cause() {
    let latin1: Vec<_> = CLEAN.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let texts = [
        (
            CLEAN.replace("2027-03-01T23:00:00Z", "03/01/2027 23:00"),
            r#"row 3: started is "03/01/2027 23:00"; write the year first"#,
        ),
        (CLEAN.replace("2027-03-01T23:00:00Z", "03/01/27 23:00"), "write the year first"),
        (CLEAN.replace('\n', "\r\n\r\n").replace(",2,", ",-2,"), r#"row 5: gpu is "-2""#),
        (CLEAN.replace("2027-03-01T09:00:00Z", "46447.375"), r#"row 2: started is "46447.375"; write a time"#),
        (CLEAN.replace("03-02T02", "03-01T02"), "row 3: ended is \"2027-03-01T02:00:00Z\", before started"),
        (CLEAN.replace(",4,zoë,0.5", ""), "row 2: it has 4 cells"),
        (CLEAN.replace("vision", ""), "row 2: queue is empty"),
        (CLEAN.replace("0.5", "0,5"), "row 2: it has 8 cells, and the header has 7"),
        (CLEAN.replace("vision", "\"vision"), "row 2: a quote is not closed"),
        (
            CLEAN.replace("bo", "\"bo").replace(",cpu", ",note") + CLEAN.lines().nth(1).unwrap(),
            "row 3: a quote is not closed",
        ),
        (CLEAN.replace(",gpu", ",GPUs"), r#"row 1: there is no column gpu; if "gpus" is meant"#),
        (CLEAN.replace(",cpu", ",gpu"), "two columns named gpu"),
        (CLEAN.split_once('\n').unwrap().1.to_owned(), "row 1: it does not name the columns"),
        (String::new(), "it does not name the columns"),
    ];
    for (file, part) in
        texts.map(|(text, part)| (text.into_bytes(), part)).into_iter().chain([(latin1, "save it as UTF-8")])
    {
        let output = usage("", file);
        output.assert_fails(2, part);
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_in_the_terminal() {
    for (name, cell) in [
        ("=1+1", "'=1+1"),
        ("+a", "'+a"),
        ("-a", "'-a"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("'=1+1", "'=1+1"),
        ("''=1", "''=1"),
        ("\"a,\"\"b\"\"\"", "\"a,\"\"b\"\"\""),
        ("a\u{202e}b", "a\\u{202e}b"),
    ] {
        let file = CLEAN.replace("zoë", name);
        assert_has(&usage("--by user -o csv", &file).ok(), &format!("\n{cell},8,"));
        assert!(!usage("--by user", &file).ok().contains('\u{202e}'));
    }
}
