//! A pod's volumes, as files under the pod's own folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret, Volume};
use kube::{Api, Client, ResourceExt};

/// Where a path inside the container is on this machine.
pub fn local(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches('/'))
}

/// Writes the ConfigMap and Secret volumes, and fails if one is missing. Returns whether every
/// Secret had content.
pub async fn write(client: &Client, pod: &Pod, root: &Path) -> Result<bool> {
    let spec = pod.spec.as_ref().expect("a pod has a spec");
    let mut is_complete = true;
    for mount in spec.containers[0].volume_mounts.iter().flatten() {
        let volume = spec
            .volumes
            .iter()
            .flatten()
            .find(|volume| volume.name == mount.name)
            .expect("the API server checks mounts");
        let (files, target) =
            (contents(client, &pod.namespace().unwrap_or_default(), volume).await?, local(root, &mount.mount_path));
        is_complete &= volume.secret.is_none() || !files.is_empty();
        let folder = if mount.sub_path.is_some() { root } else { &target };
        fs::create_dir_all(folder)?;
        // In reverse, so that tls.key is there before the tls.crt that Kueue waits for.
        for (name, bytes) in
            files.iter().rev().filter(|(name, _)| mount.sub_path.as_ref().is_none_or(|only| only == *name))
        {
            let staged = root.join("staged");
            fs::write(&staged, bytes)?;
            fs::rename(staged, if mount.sub_path.is_some() { target.clone() } else { target.join(name) })?;
        }
    }
    Ok(is_complete)
}

async fn contents(client: &Client, namespace: &str, volume: &Volume) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    if let Some(source) = &volume.config_map {
        let map = Api::<ConfigMap>::namespaced(client.clone(), namespace).get(&source.name).await?;
        files.extend(map.data.into_iter().flatten().map(|(name, text)| (name, text.into_bytes())));
        files.extend(map.binary_data.into_iter().flatten().map(|(name, bytes)| (name, bytes.0)));
    }
    if let Some(name) = volume.secret.as_ref().and_then(|source| source.secret_name.as_ref()) {
        let secret = Api::<Secret>::namespaced(client.clone(), namespace).get(name).await?;
        files.extend(secret.data.into_iter().flatten().map(|(name, bytes)| (name, bytes.0)));
    }
    Ok(files)
}
