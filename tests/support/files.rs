//! The repository's own files. Paths start at its root.

use serde_json::Value;

pub fn read(path: &str) -> String {
    std::fs::read_to_string(sandbox::repository().join(path)).unwrap()
}

pub fn parse_yaml(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap()
}

/// Sorted, and without those of its subfolders.
pub fn files_in(folder: &str) -> Vec<String> {
    let paths = std::fs::read_dir(sandbox::repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .filter(|path| path.is_file())
        .map(|path| format!("{folder}/{}", path.file_name().unwrap().display()))
        .collect();
    files.sort();
    files
}
