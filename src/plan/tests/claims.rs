use super::*;
use crate::kueue::Mode;
use crate::testing::kueue;

fn class(name: &str, expression: &str) -> Value {
    let selectors = json!([{"cel": {"expression": format!("device.driver == 'gpu.nvidia.com'{expression}")}}]);
    object("resource.k8s.io/v1/DeviceClass", name, json!({"spec": {"selectors": selectors}}))
}

fn mappings(plan: &Plan) -> Value {
    let setup = plan.desired.kueue.as_ref().unwrap();
    setup.configuration.keys(setup.version)["resources"]["deviceClassMappings"].clone()
}

#[test]
fn only_classes_of_whole_devices_with_quota_are_mapped() {
    let classes = vec![
        class("gpu.nvidia.com", " && device.attributes['gpu.nvidia.com'].type == 'gpu'"),
        class("a100", " && device.attributes['gpu.nvidia.com'].type != 'mig'"),
        class("mig.nvidia.com", " && device.attributes['gpu.nvidia.com'].type == \"mig\""),
        class("small", " && device.attributes['gpu.nvidia.com'].profile == '1g.10gb'"),
        object("resource.k8s.io/v1/DeviceClass", "gpu.amd.com", json!({})),
        object("resource.k8s.io/v1/DeviceClass", "own", json!({"spec": {"extendedResourceName": GPU}})),
    ];
    let plan = first_plan(&document(json!({})), &[gpus(8), classes].concat());
    assert_eq!(mappings(&plan), json!([{"name": GPU, "deviceClassNames": ["a100", "gpu.nvidia.com", "own"]}]));
    assert_eq!(reasons(&plan), [""; 0]);
}

#[test]
fn stated_mappings_stand_and_ours_are_added() {
    let stated =
        json!([{"name": "example.com/big", "deviceClassNames": ["b"]}, {"name": GPU, "deviceClassNames": ["z"]}]);
    let document = document(json!({"kueueConfiguration": {"resources": {"deviceClassMappings": stated}}}));
    assert_eq!(
        mappings(&first_plan(&document, &[gpus(8), vec![class("a", ""), class("b", "")]].concat())),
        json!([{"name": "example.com/big", "deviceClassNames": ["b"]}, {"name": GPU, "deviceClassNames": ["z", "a"]}])
    );
}

#[test]
fn classes_that_would_make_kueue_exit_are_left_out_and_named() {
    let classes = (1..=9).map(|index| format!("c{index}")).chain(["a".repeat(64)]).map(|name| class(&name, ""));
    let plan = first_plan(&document(json!({})), &[gpus(8), classes.collect()].concat());
    assert_eq!(mappings(&plan)[0]["deviceClassNames"], json!(["c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8"]));
    assert!(
        plan.review.findings.warnings[0].message.contains("a and c9, so pods with such a claim are never admitted")
    );
}

#[test]
fn an_existing_kueue_is_told_what_it_lacks() {
    let mut installation = Installation::default();
    installation.kueue.mode = Mode::Existing;
    let mapped = json!({"resources": {"deviceClassMappings": [{"name": GPU, "deviceClassNames": ["a"]}]}});
    for (version, configuration, expected) in [
        ("v0.17.8", &mapped, Some("outside any quota; have it upgraded to v0.19.2")),
        (
            "v0.19.2",
            &json!({}),
            Some(r#"{"deviceClassMappings":[{"deviceClassNames":["a"],"name":"nvidia.com/gpu"}]}"#),
        ),
        ("v0.19.2", &mapped, None),
    ] {
        let mut running = kueue(configuration);
        running[0]["metadata"]["labels"]["app.kubernetes.io/version"] = json!(version);
        let mut facts = facts(&[gpus(8), running, vec![class("a", "")]].concat());
        (facts.knows_kueue, facts.crds) = (true, None);
        let warnings =
            planned(&document(json!({})), inputs(&installation, &State::default(), &facts)).review.findings.warnings;
        assert_eq!(warnings.len(), expected.iter().len(), "{warnings:?}");
        assert!(expected.is_none_or(|end| warnings[0].message.ends_with(end)), "{warnings:?}");
    }
}

#[test]
fn settings_under_which_claims_go_uncounted_or_kueue_exits_are_named() {
    let gates = json!({"KueueDRAIntegration": false, "KueueDRARejectWorkloadsWhenDRADisabled": false});
    let rule = json!({"input": GPU, "strategy": "Replace", "outputs": {"example.com/credits": 2}});
    for (settings, expected) in [
        (json!({"kueueConfiguration": {"featureGates": gates}}), "ClaimsNotCounted"),
        (
            json!({"gpuResource": "example.com/credits", "kueueConfiguration": {"resources": {"transformations": [rule]}}}),
            "ClaimsNotCounted",
        ),
        (
            json!({"kueueConfiguration": {"featureGates": {"DynamicResourceAllocation": true}}}),
            "!KueueConfigurationDiffers",
        ),
    ] {
        assert_eq!(reasons(&first_plan(&document(settings), &[gpus(8), vec![class("a", "")]].concat())), [expected]);
    }
}
