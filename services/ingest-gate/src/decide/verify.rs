//! Compares a run's files and counts with its manifest.

use std::collections::BTreeSet;

use seongbun_proto::ingest_gate::v1::RunCheck;
use seongbun_runtime::{count, some_of};

use super::gate::Gate;
use crate::keys::{is_import, key_of};
use crate::manifest::Listed;

impl Gate<'_> {
    /// Why a folder's run is unverified.
    pub(super) fn disagreement(&self, folder: &str, run: &str) -> Option<String> {
        let mut check = RunCheck::default();
        self.compare(folder, run, &mut check);
        if !check.missing_parts.is_empty() {
            return Some(format!(
                "the manifest lists files that are missing: {}",
                some_of(&check.missing_parts, 3)
            ));
        }
        if self.allow_incomplete && self.as_of == Some(run) {
            return None;
        }
        match self.bronze.manifests.get(run) {
            None => Some("it has no manifest".into()),
            Some(Err(cause)) => Some(cause.clone()),
            _ if !check.rogue_parts.is_empty() => Some(format!(
                "the manifest does not list {}",
                some_of(&check.rogue_parts, 3)
            )),
            _ => (!check.count_mismatch.is_empty()).then(|| some_of(&check.count_mismatch, 3)),
        }
    }

    fn compare(&self, folder: &str, run: &str, check: &mut RunCheck) {
        let files = self.bronze.files(folder, run);
        let unlisted = Listed::default();
        let listed = self
            .bronze
            .manifest(run)
            .and_then(|manifest| manifest.categories.get(folder))
            .unwrap_or(&unlisted);
        let key = |name: &String| key_of(folder, run, name);
        check.files += count(files.len());
        check.missing_parts.extend(
            listed
                .parts
                .keys()
                .filter(|name| !files.contains_key(*name))
                .map(key),
        );
        check.rogue_parts.extend(
            files
                .keys()
                .filter(|name| !listed.parts.contains_key(*name))
                .map(key),
        );
        let found = self
            .findings
            .get(&(folder.into(), run.into()))
            .and_then(|found| found.as_ref().ok());
        for (name, records) in found.into_iter().flatten() {
            if let Some(stated) = listed
                .parts
                .get(name)
                .copied()
                .flatten()
                .filter(|stated| stated != records)
            {
                check.count_mismatch.push(format!(
                    "{} has {records} records, and the manifest says {stated}",
                    key(name)
                ));
            }
        }
        let sum = listed
            .sum_of_parts()
            .or_else(|| found.map(|found| found.values().sum()));
        if let Some((sum, stated)) = sum.zip(listed.count).filter(|(sum, stated)| sum != stated) {
            check.count_mismatch.push(format!(
                "the parts of {folder} have {sum} records, and the manifest says {stated}"
            ));
        }
    }
}

/// How a whole run agrees with its manifest.
pub fn check_run(gate: &Gate<'_>, run: &str) -> RunCheck {
    let manifest = gate.bronze.manifest(run);
    let mut check = RunCheck::default();
    let listed = manifest
        .into_iter()
        .flat_map(|manifest| manifest.categories.keys());
    let folders: BTreeSet<_> = gate
        .bronze
        .folders
        .keys()
        .filter(|folder| !is_import(folder))
        .chain(listed)
        .collect();
    for folder in folders.iter() {
        gate.compare(folder, run, &mut check);
    }
    if let Some(manifest) = manifest {
        let sum: u64 = manifest
            .categories
            .values()
            .filter_map(Listed::records)
            .map(u64::from)
            .sum();
        if let Some(total) = manifest.total.filter(|total| u64::from(*total) != sum) {
            check.count_mismatch.push(format!(
                "the categories have {sum} records, and the manifest's total is {total}"
            ));
        }
        check.partial = manifest
            .targets
            .iter()
            .flatten()
            .filter(|folder| manifest.is_partial(folder))
            .cloned()
            .collect();
        check.status = manifest.status.clone();
        check.total_products = manifest.total.unwrap_or(0);
    }
    check
}
