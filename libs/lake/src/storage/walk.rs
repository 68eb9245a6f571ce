//! Lists a folder of this machine.
//!
//! `object_store` fails a whole listing on one name that cannot be a key, such as macOS's `Icon\r`
//! or a name in CP949. Such a file is none of ours, so here it is passed over.

use std::io::ErrorKind;
use std::path::Path;

use chrono::{DateTime, Utc};
use seongbun_runtime::Result;
use walkdir::{DirEntry, WalkDir};

/// A file in a listing.
#[derive(Clone, Debug)]
pub struct Object {
    /// Relative to the listed folder.
    pub key: String,
    pub size: u64,
    pub modified: DateTime<Utc>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Follow,
    /// For files that may be deleted: what a link leads to is somebody else's.
    Skip,
}

pub fn files(folder: &Path, links: Links) -> Result<Vec<Object>> {
    let walk = WalkDir::new(folder).follow_links(links == Links::Follow);
    let mut files = Vec::new();
    for entry in entries(walk) {
        let entry = entry?;
        if let Some(metadata) = unless_gone(entry.metadata()).transpose()?
            && metadata.is_file()
        {
            files.push(Object {
                key: entry.path().strip_prefix(folder)?.display().to_string(),
                size: metadata.len(),
                modified: metadata.modified()?.into(),
            });
        }
    }
    Ok(files)
}

pub fn folders(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in entries(
        WalkDir::new(folder)
            .max_depth(1)
            .follow_links(true)
            .sort_by_file_name(),
    ) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            names.push(entry.file_name().display().to_string());
        }
    }
    Ok(names)
}

fn entries(walk: WalkDir) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    walk.min_depth(1)
        .into_iter()
        .filter_entry(can_be_a_key)
        .filter_map(unless_gone)
}

/// `object_store` writes a file as `NAME#1`, and renames it when it is whole.
fn can_be_a_key(entry: &DirEntry) -> bool {
    let Some(name) = entry.file_name().to_str() else {
        tracing::info!(path = ?entry.path(), "a file whose name is not UTF-8 is passed over");
        return false;
    };
    let is_unfinished = name.split_once('#').is_some_and(|(_, number)| {
        !number.is_empty() && number.bytes().all(|digit| digit.is_ascii_digit())
    });
    !is_unfinished && !name.contains(|letter: char| letter.is_ascii_control())
}

fn unless_gone<T>(result: walkdir::Result<T>) -> Option<walkdir::Result<T>> {
    let kind = result
        .as_ref()
        .err()
        .and_then(walkdir::Error::io_error)
        .map(std::io::Error::kind);
    (kind != Some(ErrorKind::NotFound)).then_some(result)
}
