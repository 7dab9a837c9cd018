//! `wq` as `cargo install` makes it, from the packaged crate and from a git URL, used away from the checkout.

use crate::support::*;

fn works_when_installed_from(source: &str) {
    let wq = tools().wq.with_file_name(format!("installed/{source}/bin/wq"));
    assert!(wq.exists(), "make test-wide installs it");
    let cluster = Cluster::start_with(Tools { wq: wq.clone(), ..tools() });
    let folder = cluster.folder().join("elsewhere");
    cluster.run("cp", &format!("-r examples {}", folder.display()), "").ok();
    let run =
        |arguments: &str| Output::of(cluster.command(&wq).args(arguments.split(' ')).current_dir(&folder), "").ok();

    assert_has(&run("plan -f two-teams.yaml --offline"), "Accepted");
    assert_has(&run("replay -f history/reclaim.yaml --history history/week.csv --offline"), "inference");
    cluster.install("");
    cluster.apply_example("examples/two-teams.yaml");
    cluster.submit_running("first", "training", &json!({GPU: 1}));
    assert_has(&run("import"), "name: training");
    let console = Console::start(&cluster, "");
    console.await_text("main", "Who holds the GPUs");
    // Only the page's script brings this without a reload.
    console.visit("/work");
    cluster.submit("second", "training", &json!({GPU: 1}));
    console.await_text(".work", "second");
}

#[test]
fn from_the_packaged_crate() {
    works_when_installed_from("package");
}

#[test]
fn from_a_git_url() {
    works_when_installed_from("git");
}
