//! Chooses the data files of a snapshot that a filter needs.

use iceberg::spec::{DataFile, Datum, PrimitiveLiteral};
use seongbun_runtime::{BatchDate, Result, blocking};

use super::files::Files;
use super::filter::{Filter, Overlap};
use super::part::{DeleteIndex, Part};
use super::table::Table;
use crate::schema::Row;

#[derive(Clone)]
pub struct Scan {
    table: Table,
    snapshot: Option<i64>,
    filter: Filter,
}

impl Table {
    /// The rows of the head.
    pub fn scan(&self) -> Scan {
        self.scan_at(self.head())
    }

    /// The rows of a snapshot. `None` has no rows.
    pub fn scan_at(&self, snapshot: Option<i64>) -> Scan {
        Scan {
            table: self.clone(),
            snapshot,
            filter: Filter::default(),
        }
    }
}

impl Scan {
    pub fn only(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    pub fn snapshot(&self) -> Option<i64> {
        self.snapshot
    }

    /// The parts that may hold matching rows, in the order in which they were added.
    pub async fn parts(&self) -> Result<Vec<Part>> {
        let mut manifests = self.table.live_manifests(self.snapshot).await?;
        manifests
            .data
            .retain(|manifest| self.filter.may_touch(&self.table, manifest));
        let (by_manifest, deletes) = futures::try_join!(
            self.table.live_entries_of_each(&manifests.data),
            DeleteIndex::read(&self.table, &manifests.deletes),
        )?;
        let mut entries = Vec::new();
        for (manifest, listed) in manifests.data.iter().zip(by_manifest) {
            entries.extend(
                listed
                    .into_iter()
                    .map(|entry| (manifest.partition_spec_id, entry)),
            );
        }
        entries.retain(|(_, entry)| self.overlap(entry.data_file()) != Overlap::None);
        entries.sort_by_key(|(_, entry)| entry.sequence_number());
        Ok(entries
            .into_iter()
            .map(|(spec_id, entry)| deletes.part(spec_id, &entry))
            .collect())
    }

    /// Brings the files to this machine.
    pub async fn open(&self) -> Result<Files> {
        self.open_parts(self.parts().await?).await
    }

    /// Brings some of [`Self::parts`] to this machine.
    pub async fn open_parts(&self, parts: Vec<Part>) -> Result<Files> {
        Files::fetch(&self.table, parts, self.filter.clone()).await
    }

    /// Gathers the rows in memory: for small tables, or a few columns.
    pub async fn rows<R: Row>(&self) -> Result<Vec<R>> {
        self.fold(Vec::new(), Vec::push).await
    }

    /// The rows of one of [`Self::parts`].
    pub async fn rows_of<R: Row>(&self, part: Part) -> Result<Vec<R>> {
        self.open_parts(vec![part])
            .await?
            .fold(Vec::new(), Vec::push)
            .await
    }

    /// Passes each row to `add`, off the async threads.
    pub async fn fold<R: Row, T: Send + 'static>(
        &self,
        start: T,
        add: impl FnMut(&mut T, R) + Send + 'static,
    ) -> Result<T> {
        self.open().await?.fold(start, add).await
    }

    /// Counts from the manifests, and reads only the files that they cannot settle.
    pub async fn count(&self) -> Result<u64> {
        let parts = self.parts().await?.into_iter();
        let (matching, mixed): (Vec<_>, Vec<_>) = parts
            .partition(|part| part.deletes.is_empty() && self.overlap(&part.file) == Overlap::All);
        let in_matching: u64 = matching.iter().map(|part| part.file.record_count()).sum();
        let mixed = self.open_parts(mixed).await?;
        let in_mixed = blocking(move || mixed.count()).await?;
        Ok(in_matching + in_mixed)
    }

    /// The one day in a column of times, if the manifest settles that for a part, and all of its
    /// rows match.
    pub fn only_day_in(&self, part: &Part, column: &str) -> Option<BatchDate> {
        let id = self.table.field(column)?.id;
        let day = |bound: &Datum| match bound.literal() {
            PrimitiveLiteral::Long(micros) => Some(BatchDate::of_micros(*micros)),
            _ => None,
        };
        let first = day(part.file.lower_bounds().get(&id)?)?;
        let last = day(part.file.upper_bounds().get(&id)?)?;
        let is_whole = part.deletes.is_empty() && self.overlap(&part.file) == Overlap::All;
        (is_whole && first == last).then_some(first)
    }

    /// The one value in a column of text, if the manifest settles that for a part.
    pub fn only_text_in(&self, part: &Part, column: &str) -> Option<String> {
        let id = self.table.field(column)?.id;
        let lowest = part.file.lower_bounds().get(&id)?;
        let is_only = part.file.upper_bounds().get(&id) == Some(lowest)
            && part.file.null_value_counts().get(&id) == Some(&0);
        match lowest.literal() {
            PrimitiveLiteral::String(text) if is_only => Some(text.clone()),
            _ => None,
        }
    }

    fn overlap(&self, file: &DataFile) -> Overlap {
        self.filter.overlap(&self.table, file)
    }
}

impl Files {
    /// The head of a table, if there is a table.
    pub async fn of(table: Option<Table>) -> Result<Option<Self>> {
        match table {
            Some(table) => Ok(Some(table.scan().open().await?)),
            None => Ok(None),
        }
    }
}
