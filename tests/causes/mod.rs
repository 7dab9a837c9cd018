//! Each cause is brought about, told to an admin and a tenant alike, and mended as its message advises.

mod cases;
mod entry;
pub mod limits;
mod obstacle;
mod start;
mod turn;

use crate::support::*;

/// An outlook, a reason, and a part of the message.
type Told<'a> = [&'a str; 3];

impl Cluster {
    /// For work that exists. It is deleted once it has started, which frees its quota.
    #[track_caller]
    fn mend(&self, target: &str, [outlook, reason, part]: Told<'_>, fix: impl FnOnce()) {
        assert_has(&self.await_told(target, outlook, reason), part);
        fix();
        self.await_started(target);
        // Kueue keeps a pod for as long as its group runs.
        let waits = !target.starts_with("pod/");
        self.as_tenant(&format!("delete {target} --cascade=foreground --wait={waits} --timeout=2m"));
    }

    #[track_caller]
    fn submit_and_mend(&self, work: &Value, told: Told<'_>, fix: impl FnOnce()) {
        self.create_as(&self.tenant(), work);
        self.mend(&target_of(work), told, fix);
    }

    /// For advice to submit it again, here as a Job of one GPU in queue `a`.
    #[track_caller]
    fn submit_and_redo(&self, work: &Value, told: Told<'_>) {
        self.submit_and_mend(work, told, || self.resubmit(&gpu_job(work["metadata"]["name"].text(), "a", 1)));
    }
}

#[test]
fn every_released_cause_has_a_test_here_but_for_the_fallback() {
    let tests: String = files_in("tests/causes").iter().map(|file| read(file)).collect();
    let (released, mut count) = (read("tests/released/reasons.txt"), 0);
    for cause in released.lines().filter_map(|line| line.strip_prefix("cause ")).filter(|cause| *cause != "Pending") {
        assert!(tests.contains(&format!("\"{cause}\"")), "{cause}");
        count += 1;
    }
    assert_eq!(count + 1, read("src/explain/cause.rs").split('}').nth(1).unwrap().matches(",\n").count());
}
