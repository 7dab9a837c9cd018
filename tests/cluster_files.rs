//! Cluster files with mistakes in them: none may change the ceiling in silence.

use crate::support::*;

const POOL: &str = "\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: gpus
spec:
  limits:
    nvidia.com/gpu: 8
  template:
    spec:
      requirements:
        - {key: karpenter.azure.com/sku-family, operator: In, values: ['N']}
";

fn capacity(file: &str) -> Output {
    wq("capacity --cluster - -o json", file)
}

#[track_caller]
fn assert_unreadable(output: &Output, complaints: &[&str]) {
    for complaint in complaints {
        output.assert_fails(2, complaint);
    }
}

#[test]
fn a_near_miss_of_a_kind_is_warned_of_and_any_other_kind_is_not() {
    let misspelt = capacity(&POOL.replace("NodePool", "Nodepool"));
    assert_has(&misspelt.stderr, "did you mean NodePool?");
    assert_eq!(misspelt.json()["atMost"], 0);
    for kind in ["NodePool", "NodeClaim"] {
        assert_eq!(capacity(&POOL.replace("NodePool", kind)).stderr, "", "{kind}");
    }
}

#[test]
fn a_requirement_value_that_yaml_reads_as_false_is_named() {
    assert_eq!(capacity(POOL).json()["atMost"], 8);
    assert_unreadable(&capacity(&POOL.replace("'N'", "N")), &["values", "quotes"]);
}

#[test]
fn a_node_capacity_that_is_no_quantity_is_named() {
    let node = merged(node("n", 8), &json!({"status": {"capacity": {GPU: "eight"}}}));
    assert_unreadable(&capacity(&node.to_string()), &["capacity", GPU]);
}

#[test]
fn a_pool_limit_that_is_no_quantity_is_named() {
    assert_unreadable(&capacity(&POOL.replace("gpu: 8", "gpu: eight")), &["limits", GPU]);
}

#[test]
fn a_no_break_space_in_the_indentation_is_named_with_its_line() {
    assert_unreadable(&capacity(&POOL.replace("    nvidia", "  \u{a0}\u{a0}nvidia")), &["U+00A0", "line 7"]);
}

#[test]
fn a_no_break_space_after_a_colon_is_named_with_its_line() {
    assert_unreadable(&capacity(&POOL.replace("gpu: 8", "gpu:\u{a0}8")), &["U+00A0", "line 7"]);
}

#[test]
fn the_limit_on_values_is_for_one_object_and_not_for_the_file() {
    let with_values = |name: &str, count: usize| merged(node(name, 8), &json!({"status": {"images": vec![0; count]}}));
    let list = |nodes: &[Value]| json!({"kind": "List", "items": nodes});
    let forms: [fn(&Value) -> String; 2] = [Value::to_string, |value| format!("# YAML\n{value}")];
    for form in forms {
        let large = with_values("large", 260_000);
        assert_unreadable(&capacity(&form(&large)), &["250,000 values"]);
        assert_unreadable(&capacity(&form(&list(&[large]))), &["250,000 values"]);
        let two = list(&[with_values("a", 130_000), with_values("b", 130_000)]);
        assert_eq!(capacity(&form(&two)).json()["atMost"], 16);
    }
}

#[test]
fn a_flat_add_on_with_too_many_values_is_not_blamed_on_aliases() {
    let file = addon(&queueing(&json!({"ignoredResources": vec!["x"; 260_000]})));
    let output = wq("plan -f - --offline", format!("# YAML\n{file}"));
    assert_unreadable(&output, &["250,000 values"]);
    assert!(!output.stderr.contains("aliases"), "{}", output.stderr);
}
