//! Reads the files that a user names. Services are sent their content, never their paths.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use seongbun_proto::common::v1::File;
use seongbun_runtime::{Context, DICTIONARY_FILES, Kind, MAX_REQUEST_BYTES, Result};

/// Leaves room for the rest of a request.
const MAX_BYTES: u64 = MAX_REQUEST_BYTES as u64 - 65_536;

pub fn read(path: &Path, encoding: Option<&str>) -> Result<File> {
    Ok(read_all(&[path.to_owned()], encoding)?.remove(0))
}

pub fn read_all(paths: &[PathBuf], encoding: Option<&str>) -> Result<Vec<File>> {
    let mut total = 0;
    let read = |path: &PathBuf| {
        total += std::fs::metadata(path).context(path.display())?.len();
        if total > MAX_BYTES {
            return Err(Kind::TooLarge.error(format!(
                "{}: one command takes up to {} MiB of files",
                path.display(),
                MAX_REQUEST_BYTES >> 20
            )));
        }
        let name = name_of(path);
        let encoding = encoding.unwrap_or_default().to_owned();
        Ok(File {
            name,
            content: std::fs::read(path).context(path.display())?,
            encoding,
        })
    };
    paths.iter().map(read).collect()
}

/// A file stands for itself, and a folder for the sheets in it.
pub fn sheets(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    // Excel's lock files start with a tilde, and a Mac's companions with a dot.
    let is_sheet = |name: &str| {
        !name.starts_with(['~', '.'])
            && [".csv", ".tsv", ".xlsx"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    in_folder(path, is_sheet, "CSV or .xlsx files")
}

pub fn dictionaries(folder: &Path) -> Result<Vec<File>> {
    read_all(
        &in_folder(
            folder,
            |name| DICTIONARY_FILES.contains(&name),
            &DICTIONARY_FILES.join(", "),
        )?,
        None,
    )
}

fn in_folder(folder: &Path, wanted: impl Fn(&str) -> bool, what: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect());
    let mut paths: Vec<PathBuf> = entries.context(folder.display())?;
    paths.retain(|path| wanted(&name_of(path).to_lowercase()));
    paths.sort();
    if paths.is_empty() {
        return Err(Kind::NotFound.error(format!("{} has none of these: {what}", folder.display())));
    }
    Ok(paths)
}

pub fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
