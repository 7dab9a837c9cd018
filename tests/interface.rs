//! What a release has offered stays. The files under `tests/released` are only ever added to.

use crate::support::*;

/// Later releases may add keys and warnings, and reword sentences.
fn keeps(now: &Value, released: &Value) -> bool {
    let is_prose = |key: &str| ["message", "detail"].contains(&key);
    match released {
        Value::Object(fields) => fields.iter().all(|(key, then)| {
            now.get(key).is_some_and(|now| if is_prose(key) { now.is_string() } else { keeps(now, then) })
        }),
        Value::Array(items) => now
            .as_array()
            .is_some_and(|now| now.len() == items.len() && now.iter().zip(items).all(|(a, b)| keeps(a, b))),
        scalar => now == scalar,
    }
}

#[test]
fn every_released_plan_is_still_given() {
    let files = files_in("tests/released/plans");
    assert!(files.len() >= 16);
    for file in files {
        let released: Value = serde_json::from_str(&read(&file)).unwrap();
        let output = wq("plan -f - -o json --cluster tests/released/cluster.yaml", released["addon"].to_string());
        let (mut now, then) = (output.json(), &released["plan"]);
        let is_old = |warning: &Value| then["warnings"].each("reason").contains(&warning["reason"].text());
        now["warnings"].as_array_mut().unwrap().retain(is_old);
        // Any other object would be rewritten by an upgrade, and any other key would restart Kueue.
        for exact in ["objects", "kueueConfiguration"] {
            assert_eq!(now[exact], then[exact], "{file}");
        }
        assert!(keeps(&now, then), "{file}: {now}");
        assert_eq!(output.code, i32::from(then["verdict"] == "Refused"), "{file}");
    }
}

/// Each field with its type, and with each of its choices.
fn fields(schema: &Value, path: &str) -> Vec<String> {
    let (schema, path) = schema.get("items").map_or((schema, path.to_owned()), |items| (items, format!("{path}[]")));
    let rules = schema["x-kubernetes-validations"].each("rule");
    let by_rule = rules.iter().find_map(|rule| serde_json::from_str::<Value>(rule.strip_prefix("self in ")?).ok());
    let choices = by_rule.as_ref().unwrap_or(&schema["enum"]).items().iter();
    let mut lines: Vec<_> = choices.map(|choice| format!("{path} = {}", choice.text())).collect();
    lines.push(format!("{path} {}", schema["type"].as_str().unwrap_or("any")));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        lines.extend(fields(property, &format!("{path}.{name}")));
    }
    lines
}

#[test]
fn every_released_field_keeps_its_type_and_its_choices() {
    let crd = parse_yaml(&wq("crd", "").ok()).remove(0);
    let now = fields(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "");
    for line in read("tests/released/fields.txt").lines() {
        assert!(now.iter().any(|field| field == line), "{line}");
    }
}

#[test]
fn every_released_command_keeps_its_flags() {
    for line in read("tests/released/flags.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = wq(&format!("{command} -h"), "").ok();
        let words: Vec<_> = help.split([' ', ',', ']', '\n']).collect();
        for flag in flags.split(' ') {
            assert!(words.contains(&flag), "wq {command} {flag}");
        }
    }
}

#[test]
fn every_released_chart_value_is_taken_and_keeps_its_default() {
    let released: Value = serde_json::from_str(&read("tests/released/values.json")).unwrap();
    let defaults = parse_yaml(&read(&format!("{CHART}/values.yaml"))).remove(0);
    assert!(keeps(&defaults, &released), "{defaults}");
    helm_template(&released).ok();
}
