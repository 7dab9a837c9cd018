//! The Dockerfile's last stage, assembled by buildah from inputs that were built here.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use sandbox::Process;

use crate::support::*;

fn buildah(cluster: &Cluster, arguments: &str) -> Command {
    let (tools, storage) = (Tools::find("buildah").unwrap(), cluster.folder().join("images"));
    let mut command = cluster.command(tools.join("bin/buildah"));
    command.env("CONTAINERS_HELPER_BINARY_DIR", tools.join("lib/podman"));
    command.env("CONTAINERS_REGISTRIES_CONF", "/dev/null");
    command.env("BUILDAH_ISOLATION", "chroot").env("TMPDIR", cluster.folder());
    command
        .args(["--storage-driver=vfs", "--root"])
        .arg(storage.join("root"))
        .arg("--runroot")
        .arg(storage.join("run"));
    command.args(arguments.split_whitespace());
    command
}

#[test]
fn the_images_operator_runs_as_its_user_and_installs_kueue_from_its_own_releases() {
    let cluster = Cluster::installed("");
    let inputs = cluster.folder().join("inputs");
    let binaries = inputs.join(if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-amd64" });
    fs::create_dir_all(&binaries).unwrap();
    fs::copy(Path::new(env!("CARGO_BIN_EXE_wq")).with_file_name("static/wq"), binaries.join("wq"))
        .expect("make test-wide links it");
    cluster
        .run("cp", &format!("-rL {} {}/releases", Tools::shipped_releases().unwrap().display(), inputs.display()), "")
        .ok();
    fs::create_dir_all(cluster.folder().join(".config/containers")).unwrap();
    fs::write(
        cluster.folder().join(".config/containers/policy.json"),
        json!({"default": [{"type": "insecureAcceptAnything"}]}).to_string(),
    )
    .unwrap();
    let run = |arguments: &str| Output::of(&mut buildah(&cluster, arguments), "");
    run(&format!(
        "build --pull=never --build-context binaries={0} --build-context kueue={0} --tag wq .",
        inputs.display()
    ))
    .ok();
    let image = run("inspect --type image wq").json()["OCIv1"]["config"].take();
    assert_eq!((&image["User"], &image["Entrypoint"]), (&json!("65532:65532"), &json!(["/wq"])));
    let container = run("from --pull=never --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 wq").ok();

    let mounted = cluster.folder().join("mounted");
    let token = cluster.kubectl(&format!("create token {NAME} -n {NAME}")).ok();
    fs::create_dir(&mounted).unwrap();
    for (name, content, mode) in
        [("kubeconfig", cluster.kubeconfig_with(token.trim()), 0o644), ("roots.yaml", String::new(), 0o600)]
    {
        fs::write(mounted.join(name), content).unwrap();
        fs::set_permissions(mounted.join(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let wq = format!(
        "run --volume {}:/mounted:ro --env KUBECONFIG=/mounted/kubeconfig --env WQ_BIND_ADDRESS={} --env WQ_IDENTITY=image {container} -- /wq",
        mounted.display(),
        cluster.spare_address()
    );
    assert_has(&run(&format!("{wq} plan -f /mounted/roots.yaml")).stderr, "Permission denied");

    let pod = cluster.get(DEPLOYMENT, OPERATOR)["spec"]["template"]["spec"].take();
    cluster.patch(DEPLOYMENT, OPERATOR, &json!({"spec": {"replicas": 0}}));
    eventually("the sandbox's own operator has gone", || cluster.pods_of(NAME).is_empty());
    let mut operator = buildah(&cluster, &wq);
    operator.args(pod["containers"][0]["args"].items().iter().map(ValueExt::text));
    let _operator = Process::spawn(&mut operator, cluster.folder().join("image.log")).unwrap();

    cluster.set_spec(&json!({"version": "v0.99.0"}));
    assert_has(cluster.await_phase("Refused")["message"].text(), "it has v0.17.0, v0.17.8 and v0.19.2");
    assert_eq!(cluster.deploy(&one_queue(4, &json!({})))["kueueVersion"], DEFAULT_KUEUE);
    cluster.submit_running("first", "a", &json!({GPU: 4}));
}
