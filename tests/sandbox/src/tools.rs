//! The programs that `scripts/setup.sh` links into `.tools`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The release that the operator's image carries.
const SHIPPED_KUEUE: &str = "v0.17.0";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders down")
}

#[derive(Clone)]
pub struct Tools {
    /// The folder with etcd, the Kubernetes servers and kubectl.
    pub kubernetes: PathBuf,
    pub helm: PathBuf,
    pub wq: PathBuf,
}

impl Tools {
    pub fn new(wq: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self { kubernetes: Self::find("kubernetes/bin")?, helm: Self::find("helm/bin/helm")?, wq: wq.into() })
    }

    pub fn find(path: &str) -> Result<PathBuf> {
        let found = repository().join(".tools").join(path);
        ensure!(found.exists(), "{} is missing; make test installs it", found.display());
        Ok(found)
    }

    pub fn kueue_manager(version: &str) -> Result<PathBuf> {
        Self::find(&format!("kueue-{version}/manager"))
    }

    pub fn kueue_releases(version: &str) -> Result<PathBuf> {
        Self::find(&format!("kueue-{version}/release"))
    }

    pub(crate) fn shipped_releases() -> Result<PathBuf> {
        Self::kueue_releases(SHIPPED_KUEUE)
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
