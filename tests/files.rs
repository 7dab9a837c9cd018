//! The command line on files, with no cluster to reach.

use crate::support::*;

const EXAMPLE: &str = "examples/two-teams.yaml";
const HEAD: &str =
    "apiVersion: platform.astropulse.io/v1\nkind: K8sClusterAddon\nmetadata: {name: workload-queueing}\n";

fn plan(file: impl AsRef<[u8]>) -> Output {
    wq("plan -f - --offline -o json", file)
}

fn with_queues(lines: &str) -> String {
    format!("{HEAD}spec:\n  configuration:\n    workloadQueueing:\n      clusterQueues:\n{lines}")
}

#[test]
fn every_capacity_case_gives_its_bounds() {
    let cases = read("tests/cases/capacity/expected.tsv");
    let rows: Vec<Vec<&str>> = cases.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/capacity")).unwrap();
    assert_eq!(rows.len(), files.count() - 1, "each file needs a row");
    for row in rows {
        let capacity = wq(&format!("capacity -o json --cluster tests/cases/capacity/{}", row[0]), "").json();
        let bounds = ["atLeast", "atMost"].map(|bound| capacity[bound].to_string().replace('"', ""));
        assert_eq!(bounds, row[1..3], "{}: {}", row[0], row[3]);
    }
}

#[test]
fn a_flavor_that_no_pool_launches_for_is_uncertain_and_is_told_a_key_that_works() {
    let (case, key) = ("tests/cases/flavors/product-pool-at-zero", "karpenter.k8s.aws/instance-gpu-name");
    let plan = |addon: &str| wq(&format!("plan -f - -o json --cluster {case}.yaml"), addon).json();
    let bounds =
        |plan: &Value| ["atLeast", "atMost"].map(|bound| plan["capacity"]["flavors"][0][bound].as_u64().unwrap());
    let addon = read(&format!("{case}.addon.yaml"));
    let doubtful = plan(&addon);
    assert_eq!((bounds(&doubtful), doubtful["warnings"].each("reason")), ([0, 12], vec!["GpuCapacityUncertain"]));
    assert_has(doubtful["warnings"][0]["message"].text(), &format!("use {key}=l4"));
    let mended = plan(&addon.replace("nvidia.com/gpu.product: NVIDIA-L4", &format!("{key}: l4")));
    assert_eq!((bounds(&mended), &mended["warnings"]), ([12, 12], &json!([])));
}

#[test]
fn the_crd_files_are_current() {
    let generated = wq("crd", "").ok();
    for folder in ["crds", "charts/workload-queueing/crds"] {
        assert!(read(&format!("{folder}/k8sclusteraddons.platform.astropulse.io.yaml")) == generated, "run make crd");
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_plan() {
    let clean = read(EXAMPLE);
    let object = parse_yaml(&clean).remove(0);
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let stored =
        json!({"metadata": {"uid": "1", "generation": 3, "managedFields": []}, "status": {"phase": "Deployed"}});
    let anchored = clean
        .replace("- {namespace: ml, clusterQueue: inference}", "- &ml {namespace: ml, clusterQueue: inference}")
        .replace("- {namespace: ml, clusterQueue: training}", "- {<<: *ml, clusterQueue: training}");
    let forms: [(&str, Vec<u8>); 10] = [
        ("BOM", format!("\u{feff}{clean}").into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("anchors", anchored.into()),
        ("other documents", format!("---\nkind: Namespace\n---\n---\n{clean}---\n# the end\n").into()),
        ("empty keys", format!("{clean}      gangScheduling:\n    availability:\n  options:\n").into()),
        ("quoted numbers", clean.replace("gpu: 4", "gpu: '4'").replace("\"64\"", "64.0").into()),
        ("JSON", serde_json::to_vec_pretty(&object).unwrap()),
        (
            "kubectl get",
            serde_yaml::to_string(&json!({"kind": "List", "items": [merged(object, &stored)]})).unwrap().into(),
        ),
    ];
    let expected = plan(&clean).ok();
    for (form, file) in forms {
        assert!(file != clean.as_bytes(), "{form}");
        assert_eq!(plan(file).ok(), expected, "{form}");
    }
}

#[test]
fn the_verdict_comes_first_and_each_finding_has_its_line() {
    let file = with_queues(
        "        - name: a\n          preemption: never\n          quota:\n            gpu: 9\n            memory: 16\n",
    );
    let output = wq("plan -f - --cluster tests/cases/capacity/int-limit-live-nodes.yaml", file);
    let lines: Vec<_> = output.stdout.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!((output.code, lines[0]), (1, "Refused: 2 refusals, 1 warning"));
    let starts = [
        "<stdin>:9: refused: InvalidSpec: clusterQueues[a].preemption",
        "<stdin>:11: refused: GpuQuotaAboveCapacity: clusterQueues[a].quota.gpu is 9, more than the 4 accelerators",
        "<stdin>:12: warning: SuspiciousQuantity",
        "Ceiling: 4 nvidia.com/gpu",
        "  4  NodePool",
        "Not checked: namespaces, crds, kueue",
    ];
    assert_eq!(lines.len(), starts.len() + 1, "{}", output.stdout);
    for (line, start) in lines[1..].iter().zip(starts) {
        assert!(line.starts_with(start), "{line}");
    }
}

#[test]
fn the_output_formats_hold_the_same_objects() {
    let json = plan(read(EXAMPLE)).json();
    let keys: Vec<_> = json.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "capacity",
            "changes",
            "kueueConfiguration",
            "nextQuotaChange",
            "objects",
            "refusals",
            "unchecked",
            "verdict",
            "warnings"
        ]
    );
    assert_eq!(json["kueueConfiguration"]["integrations"]["frameworks"], json!(["batch/job", "deployment"]));
    assert_eq!(parse_yaml(&wq(&format!("plan -f {EXAMPLE} --offline -o yaml"), "").ok()), json["objects"].items());
    assert_has(&wq("completions bash", "").ok(), "--offline");
}

#[test]
fn what_cannot_be_read_exits_with_2_and_says_why() {
    let offline = "plan -f - --offline";
    for (arguments, input, complaint) in [
        (offline, with_queues("        - name: a\n          name: b\n"), "line 9: the key \"name\" is repeated"),
        (
            offline,
            with_queues("        - &a {name: a}\n        - {name: b, <<: *a}\n"),
            "line 9: the key \"name\" stands above a <<",
        ),
        (offline, with_queues("\t- name: a\n"), "indented with a tab"),
        (offline, format!("{HEAD}---\n{HEAD}"), "a cluster has one"),
        (offline, HEAD.replace("Addon", "AddOn"), "the kind is misspelt"),
        (offline, format!("{HEAD}\0spec: 1"), "control character"),
        (offline, HEAD.replace(": ", ":\u{a0}").replace("kind:\u{a0}", "kind: "), "no-break spaces"),
        (offline, format!("```yaml\n{HEAD}```"), "line 1: it is a Markdown fence"),
        (offline, String::new(), "it holds no K8sClusterAddon"),
        ("plan -f nowhere.yaml --offline", String::new(), "nowhere.yaml: No such file"),
        ("plan -f -", HEAD.to_owned(), "cannot set up a connection"),
        ("capacity --cluster -", String::new(), "it is empty"),
        ("capacity --cluster -", "NAME STATUS\nn1 Ready\n".to_owned(), "kubectl get -o yaml"),
    ] {
        let output = wq(arguments, input);
        output.assert_fails(2, complaint);
    }
}

#[test]
fn input_that_would_blow_up_is_refused() {
    for (file, complaint) in blow_ups() {
        let output = plan(&file);
        assert_eq!(output.code, 2, "{}", &file[..30]);
        assert_has(&output.stderr, complaint);
    }
}

#[test]
fn a_list_inside_a_list_is_read_too() {
    let nested = json!({"kind": "List", "items": [{"kind": "List", "items": [node("n", 8)]}]});
    assert_eq!(wq("capacity --cluster - -o json", nested.to_string()).json()["atMost"], 8);
}
