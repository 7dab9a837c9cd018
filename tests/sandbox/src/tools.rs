//! The programs that `scripts/setup.sh` links into `.tools`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders down")
}

#[derive(Clone)]
pub struct Tools {
    /// The folder with etcd, the Kubernetes servers and kubectl.
    pub kubernetes: PathBuf,
    pub helm: PathBuf,
    pub wq: PathBuf,
    /// Whether a pod may wait for a shipped Kueue to be compiled, as for an image to be pulled.
    pub compiles_kueue: bool,
}

impl Tools {
    pub fn new(wq: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self {
            kubernetes: Self::find("kubernetes/bin")?,
            helm: Self::find("helm/bin/helm")?,
            wq: wq.into(),
            compiles_kueue: false,
        })
    }

    pub fn find(path: &str) -> Result<PathBuf> {
        let found = repository().join(".tools").join(path);
        ensure!(found.exists(), "{} is missing; make test or make test-wide installs it", found.display());
        Ok(found)
    }

    pub fn kueue_manager(version: &str) -> Result<PathBuf> {
        Self::find(&format!("kueue-{version}/manager"))
    }

    pub fn kueue_manifest(version: &str) -> Result<PathBuf> {
        Self::find(&format!("kueue-releases/{version}.yaml"))
    }

    /// The folder with its `bin/wq` and its `charts`. A pod gets that binary if the version is its image's tag.
    pub fn earlier_release(version: &str) -> Result<PathBuf> {
        Self::find(&format!("wq-{version}"))
    }

    /// The folder that the operator's image carries.
    pub fn shipped_releases() -> Result<PathBuf> {
        Self::find("kueue-releases")
    }

    /// `None` if that release's manager is there, or is not to be compiled.
    pub(crate) fn compilation(&self, version: &str) -> Option<Command> {
        let is_due =
            self.compiles_kueue && Self::kueue_manifest(version).is_ok() && Self::kueue_manager(version).is_err();
        is_due.then(|| {
            let mut command = Command::new(repository().join("scripts/setup.sh"));
            command.arg(version);
            command
        })
    }

    /// The folders of kubectl, helm and wq, as a `PATH`.
    pub fn own_path(&self) -> String {
        let folders = [Some(self.kubernetes.as_path()), self.helm.parent(), self.wq.parent()];
        folders.into_iter().flatten().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(":")
    }

    pub(crate) fn path(&self) -> String {
        format!("{}:{}", self.own_path(), std::env::var("PATH").unwrap_or_default())
    }
}
