//! The counts in a snapshot's summary, under the names that other engines read.

use std::collections::HashMap;

use iceberg::spec::DataContentType::{self, Data, EqualityDeletes, PositionDeletes};
use iceberg::spec::DataFile;

use crate::read::Table;

struct Measure {
    added: &'static str,
    removed: &'static str,
    total: &'static str,
    of_file: fn(&DataFile) -> u64,
}

const MEASURES: [Measure; 6] = [
    Measure {
        added: "added-data-files",
        removed: "deleted-data-files",
        total: "total-data-files",
        of_file: |file| u64::from(file.content_type() == Data),
    },
    Measure {
        added: "added-records",
        removed: "deleted-records",
        total: "total-records",
        of_file: |file| records_if(file, Data),
    },
    Measure {
        added: "added-files-size",
        removed: "removed-files-size",
        total: "total-files-size",
        of_file: DataFile::file_size_in_bytes,
    },
    Measure {
        added: "added-delete-files",
        removed: "removed-delete-files",
        total: "total-delete-files",
        of_file: |file| u64::from(file.content_type() != Data),
    },
    Measure {
        added: "added-position-deletes",
        removed: "removed-position-deletes",
        total: "total-position-deletes",
        of_file: |file| records_if(file, PositionDeletes),
    },
    Measure {
        added: "added-equality-deletes",
        removed: "removed-equality-deletes",
        total: "total-equality-deletes",
        of_file: |file| records_if(file, EqualityDeletes),
    },
];

fn records_if(file: &DataFile, content: DataContentType) -> u64 {
    if file.content_type() == content {
        file.record_count()
    } else {
        0
    }
}

/// The counts of a snapshot that adds and removes these files at the table's head.
pub fn counts(
    table: &Table,
    added: &[&DataFile],
    removed: &[&DataFile],
) -> HashMap<String, String> {
    let mut counts: HashMap<&str, u64> = HashMap::new();
    for measure in MEASURES {
        let added: u64 = added.iter().copied().map(measure.of_file).sum();
        let removed: u64 = removed.iter().copied().map(measure.of_file).sum();
        counts.insert(measure.added, added);
        counts.insert(measure.removed, removed);
        if let Some(before) = table.total(measure.total) {
            counts.insert(measure.total, (before + added).saturating_sub(removed));
        }
    }
    counts
        .into_iter()
        .map(|(name, count)| (name.to_owned(), count.to_string()))
        .collect()
}

impl Table {
    /// A total in the head's summary. `None` if its writer left that out.
    pub(crate) fn total(&self, name: &str) -> Option<u64> {
        match self.metadata().current_snapshot() {
            Some(head) => head.summary().additional_properties.get(name)?.parse().ok(),
            None => Some(0),
        }
    }
}
