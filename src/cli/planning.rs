//! What `wq plan` and `wq replay` share: an add-on file, and the cluster that it is judged on.

use std::path::{Path, PathBuf};

use super::addon_file::{self, AddonFile};
use super::assumed::Assumed;
use super::connection::Connection;
use super::error::Error;
use super::output::{self, BAD, DOUBTFUL, paint};
use super::{cluster_files, input};
use crate::cluster::files::Files;
use crate::cluster::{Snapshot, Source};
use crate::inquiry::Reading;
use crate::settings::{Finding, Findings};
use crate::state::Installation;

pub fn check_stdin<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<(), Error> {
    if paths.filter(|path| input::is_stdin(path)).count() > 1 {
        return Err(input::fault(
            "-".as_ref(),
            "it is named twice, and can be read only once; put one of the two into a file",
        ));
    }
    Ok(())
}

pub fn read_addon(path: &Path) -> Result<AddonFile, Error> {
    AddonFile::parse(&input::read_text(path, addon_file::MOST_MEBIBYTES)?).map_err(|error| input::fault(path, error))
}

pub async fn read_cluster(
    connection: &Connection,
    files: &[PathBuf],
    is_offline: bool,
    assumed: Assumed,
) -> Result<Reading, Error> {
    let assumed = assumed.into_installation(connection.namespace.clone());
    if is_offline || !files.is_empty() {
        return read_files(files, assumed);
    }
    Ok(Reading::for_planning(&connection.inquiry().await?, assumed).await?)
}

/// The cluster that the files stand for, as before a first install.
pub fn read_files(paths: &[PathBuf], installation: Installation) -> Result<Reading, Error> {
    let mut files = Files::new(Source::for_planning(&installation));
    files.kueue = installation.kueue.clone();
    for warning in cluster_files::read(paths, &mut files)? {
        output::tell(&format!("warning: {warning}"))?;
    }
    let snapshot = if paths.is_empty() { Snapshot::default() } else { files.into_snapshot() };
    Ok(Reading::offline(snapshot, installation))
}

/// For the file of `--base`, with its own faults.
pub fn not_in_force(path: &Path, base: &AddonFile, faults: &[Finding]) -> Error {
    let first = faults.first().map(|fault| format!("line {}: {fault}", base.line_of(&fault.field))).unwrap_or_default();
    input::fault(
        path,
        format_args!("it cannot have been in force ({first}); give the add-on that is, or leave out --base"),
    )
}

/// In the form that editors and CI annotations pick up: `file:line: ...`.
pub fn finding_lines(findings: &Findings, file: &AddonFile, name: &str) -> Vec<String> {
    let line =
        |label: String, finding: &Finding| format!("{name}:{}: {label}: {finding}", file.line_of(&finding.field));
    let refusals = findings.refusals.iter().map(|finding| line(paint(BAD, "refused"), finding));
    refusals.chain(findings.warnings.iter().map(|finding| line(paint(DOUBTFUL, "warning"), finding))).collect()
}
