//! Kueue's release manifests, read from files and fitted to the cluster once, at start.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::options::InstallOptions;
use super::version::Version;
use super::{GROUP, MANAGER, configuration};
use crate::base::json::ValueExt;
use crate::base::text;
use crate::object::{Key, Kind, Manifest};

const UPSTREAM_NAMESPACE: &str = "kueue-system";

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the Kueue release at {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot list {}; give --kueue-releases a folder with the manifests.yaml of a Kueue release", folder.display())]
    List { folder: PathBuf, source: io::Error },
    #[error("{} is not YAML", path.display())]
    Parse { path: PathBuf, source: serde_yaml::Error },
    #[error("{} is not a Kueue release that can be installed: {problem}; use the manifests.yaml of an upstream release", path.display())]
    Unusable { path: PathBuf, problem: String },
}

pub(super) struct Release {
    pub summary: ReleaseSummary,
    /// The objects that no setting of the add-on changes.
    pub constant: Vec<Arc<Manifest>>,
    pub configuration: (Key, Value),
    pub manager: (Key, Value),
    pub webhooks: Vec<(Key, Value)>,
}

/// As much of a release as planning needs. The operator publishes it for `wq plan`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseSummary {
    pub version: Version,
    pub objects: BTreeSet<Key>,
    /// The API versions of each CRD.
    pub crds: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default)]
pub struct Catalog {
    pub(super) releases: BTreeMap<Version, Release>,
}

impl Catalog {
    /// Reads every `.yaml` and `.yaml.gz` in the folders and in their direct subfolders.
    pub fn load(folders: &[PathBuf], options: &InstallOptions) -> Result<Self, LoadError> {
        let mut catalog = Self::default();
        for folder in folders {
            for path in
                manifest_files(folder, 1).map_err(|source| LoadError::List { folder: folder.clone(), source })?
            {
                let release = Release::load(&path, options)?;
                catalog.releases.insert(release.summary.version, release);
            }
        }
        Ok(catalog)
    }

    pub fn summaries(&self) -> Vec<ReleaseSummary> {
        self.releases.values().map(|release| release.summary.clone()).collect()
    }
}

/// Whether only the visibility API needs the object.
pub fn is_of_visibility(key: &Key) -> bool {
    key.name.starts_with("kueue-visibility-server")
        || key.kind == Kind::ApiService && key.name.ends_with(&format!(".visibility.{GROUP}"))
}

fn manifest_files(folder: &Path, depth: u8) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A ConfigMap volume holds each file again under `..data`.
        if name.starts_with('.') || name == "lost+found" {
            continue;
        }
        if path.is_dir() && depth > 0 {
            files.extend(manifest_files(&path, depth - 1)?);
        } else if name
            .trim_end_matches(".gz")
            .rsplit_once('.')
            .is_some_and(|(_, extension)| matches!(extension, "yaml" | "yml"))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn read_text(path: &Path) -> io::Result<String> {
    if path.extension().is_none_or(|extension| extension != "gz") {
        return fs::read_to_string(path);
    }
    let mut text = String::new();
    flate2::read::GzDecoder::new(fs::File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}

impl Release {
    fn load(path: &Path, options: &InstallOptions) -> Result<Self, LoadError> {
        let unusable = |problem: &str| LoadError::Unusable { path: path.to_owned(), problem: problem.to_owned() };
        let text = read_text(path).map_err(|source| LoadError::Read { path: path.to_owned(), source })?;

        let (mut objects, mut crds) = (BTreeSet::new(), BTreeMap::new());
        let (mut constant, mut webhooks, mut shipped, mut manager) = (Vec::new(), Vec::new(), None, None);
        for document in serde_yaml::Deserializer::from_str(&text) {
            let mut body =
                Value::deserialize(document).map_err(|source| LoadError::Parse { path: path.to_owned(), source })?;
            if body.is_null() {
                continue;
            }
            let kind = Kind::named(body["kind"].text()).filter(|kind| !kind.is_kueues());
            let kind = kind.ok_or_else(|| {
                unusable(&format!("it holds an object of kind {}", text::quoted(body["kind"].text())))
            })?;
            relocate(&mut body, &options.namespace);
            if kind == Kind::Namespace {
                body.merge(json!({"metadata": {"name": options.namespace}}));
            }
            let key = Key::namespaced(kind, body["metadata"]["namespace"].text(), body["metadata"]["name"].text());
            if !options.has_visibility && is_of_visibility(&key) {
                continue;
            }
            if let Some(file) = body["data"][configuration::FILE].as_str() {
                let parsed =
                    serde_yaml::from_str(file).map_err(|source| LoadError::Parse { path: path.to_owned(), source })?;
                shipped = Some((key, parsed));
                continue;
            }
            objects.insert(key.clone());
            if kind == Kind::CustomResourceDefinition {
                let versions = body["spec"]["versions"].items().map(|version| version["name"].text().to_owned());
                crds.insert(key.name.clone(), versions.collect::<BTreeSet<_>>());
            }
            match kind {
                Kind::Deployment if key.name == MANAGER => manager = Some((key, body)),
                Kind::MutatingWebhookConfiguration | Kind::ValidatingWebhookConfiguration => webhooks.push((key, body)),
                _ => constant.push(Arc::new(Manifest::new(key, body))),
            }
        }

        let manager = manager.ok_or_else(|| unusable(&format!("it has no Deployment {MANAGER}")))?;
        let image = manager.1["spec"]["template"]["spec"]["containers"][0]["image"].text();
        let version =
            Version::of_image(image).ok_or_else(|| unusable("the manager's image tag is not a release number"))?;
        let configuration = shipped.ok_or_else(|| unusable("it has no Configuration"))?;
        if !crds.get("clusterqueues.kueue.x-k8s.io").is_some_and(|versions| versions.contains("v1beta2")) {
            return Err(unusable("it does not serve kueue.x-k8s.io/v1beta2"));
        }
        Ok(Self { summary: ReleaseSummary { version, objects, crds }, constant, configuration, manager, webhooks })
    }
}

/// Moves an object, and whatever it refers to, out of upstream's namespace.
fn relocate(body: &mut Value, namespace: &str) {
    match body {
        Value::Array(items) => items.iter_mut().for_each(|item| relocate(item, namespace)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if name == "namespace" && field == UPSTREAM_NAMESPACE {
                    *field = namespace.into();
                }
                relocate(field, namespace);
            }
        }
        _ => {}
    }
}
