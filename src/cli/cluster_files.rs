//! The files and folders of `--cluster`.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::error::Error;
use super::input;
use crate::base::{text, yaml};
use crate::cluster::files::{Files, ObjectError};

const MOST_MEBIBYTES: u64 = 256;

/// Returns the warnings, each with its file.
pub fn read(paths: &[PathBuf], files: &mut Files) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    for path in paths {
        let is_folder = path.is_dir();
        for path in if is_folder { manifests_in(path)? } else { vec![path.clone()] } {
            add(&path, is_folder, files)?;
            let own = std::mem::take(&mut files.warnings);
            warnings.extend(own.into_iter().map(|warning| format!("{}: {warning}", input::name_of(&path))));
        }
    }
    Ok(warnings)
}

/// Those that `kubectl apply -R -f` would read, but for hidden ones.
fn manifests_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| input::fault(folder, text::causes(&error)))?;
        let is_manifest = entry.path().extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json");
        if is_manifest && !entry.file_type().is_dir() {
            paths.push(entry.into_path());
        }
    }
    if paths.is_empty() {
        return Err(input::fault(folder, "it holds no .yaml, .yml or .json file; name a folder that does"));
    }
    Ok(paths)
}

/// A folder may hold other YAML too, such as a chart's values.
fn add(path: &Path, is_in_folder: bool, files: &mut Files) -> Result<(), Error> {
    if path.file_stem().is_some_and(|stem| stem == "kustomization") {
        files.warnings.insert(
            "its patches and namespace are not applied; if it has any, give the output of kubectl kustomize".to_owned(),
        );
        return Ok(());
    }
    let text = input::read_text(path, MOST_MEBIBYTES)?;
    let mut objects = 0;
    let added = yaml::for_each_object(&text, |object| -> Result<(), Box<dyn std::error::Error>> {
        objects += 1;
        match files.add(object) {
            Err(error @ ObjectError::Untyped) if is_in_folder => {
                files.warnings.insert(format!("{error}, so that is passed over"));
            }
            added => added?,
        }
        Ok(())
    });
    added.map_err(|error| input::fault(path, yaml::as_helm_template(&text).map_or(error, Into::into)))?;
    // A failed `kubectl get > file` leaves an empty file, which must not pass for an empty cluster.
    if objects == 0 && !is_in_folder && !text.contains("items") {
        return Err(input::fault(path, "it is empty; save the cluster with kubectl get nodes,namespaces -o yaml"));
    }
    Ok(())
}
