//! Stores dictionaries, when all are sound.

use std::collections::BTreeMap;

use seongbun_lake::{Change, Lake, Remove, Row, Table, TableDef};
use seongbun_proto::normalizer::v1::{SyncRequest, SyncResponse};
use seongbun_reference::dictionaries::{
    BRAND_ALIASES, CUSTOM, Dictionaries, GARBAGE, NAME_RULES, TYPOS, WORD_TYPOS,
};
use seongbun_runtime::{DICTIONARY_FILES, Epoch, Kind, Result, count};
use seongbun_tables as tables;

use crate::checks::{check, refuse_id_changes};
use crate::content::{LEASE, Sources};
use crate::dictionary_rows::DictionaryRows;
use crate::user_files::with_files;

pub fn dictionary_tables() -> [&'static TableDef; 3] {
    [&tables::TYPO_MAP, &tables::GARBAGE, &tables::CUSTOM]
}

pub async fn sync(lake: &Lake, request: SyncRequest) -> Result<SyncResponse> {
    // Most syncs change nothing, and so need no lease.
    let planned = PlannedSync::plan(lake, &request).await?;
    if request.dry_run || planned.response.tables_written.is_empty() {
        return Ok(planned.response);
    }
    let write = |_| async {
        PlannedSync::plan(lake, &request)
            .await?
            .write(lake, Epoch::new(request.epoch))
            .await
    };
    lake.with_lease(LEASE, write).await
}

/// The stored dictionaries with the request's files in their place, checked.
struct PlannedSync {
    sources: Sources,
    rows: DictionaryRows,
    response: SyncResponse,
}

impl PlannedSync {
    async fn plan(lake: &Lake, request: &SyncRequest) -> Result<Self> {
        let sources = Sources::load(lake).await?;
        let is_sent = |name: &&str| {
            request
                .files
                .iter()
                .any(|file| file.name.eq_ignore_ascii_case(name))
        };
        let mut needed = DICTIONARY_FILES
            .into_iter()
            .filter(|name| *name != BRAND_ALIASES);
        let replaces_all = needed.all(|name| is_sent(&name));
        let stored = match sources.dictionaries().await {
            // Rows that another tool broke must not stand in the way of the sync that mends them.
            Err(error) if error.kind == Kind::Refused && replaces_all => None,
            other => Some(other?),
        };
        let next = with_files(&stored.clone().unwrap_or_default(), &request.files)?;
        let warnings = check(lake, &next).await?;
        let renames = stored
            .as_ref()
            .is_none_or(|stored| stored.name_rules != next.name_rules);
        if renames && !request.accept_id_changes {
            let old_rules = stored
                .as_ref()
                .and_then(|stored| stored.listing_rules().ok());
            refuse_id_changes(lake, old_rules, &next).await?;
        }

        let now = lake.env().clock.now().into();
        let rows = DictionaryRows::new(&next, now);
        let differs = match stored.map(|stored| DictionaryRows::new(&stored, now)) {
            Some(old) => [
                old.typos != rows.typos,
                old.garbage != rows.garbage,
                old.custom != rows.custom,
            ],
            None => [true; 3],
        };
        let changed = dictionary_tables()
            .into_iter()
            .zip(differs)
            .filter(|(_, differs)| *differs);
        let response = SyncResponse {
            entries: entries_by_file(&next),
            tables_written: changed.map(|(def, _)| def.name.clone()).collect(),
            warnings,
        };
        Ok(Self {
            sources,
            rows,
            response,
        })
    }

    /// `batch` is the epoch of the batch that asks, if one does.
    async fn write(self, lake: &Lake, batch: Option<Epoch>) -> Result<SyncResponse> {
        let changes = [
            self.change(lake, &tables::TYPO_MAP, &self.rows.typos)
                .await?,
            self.change(lake, &tables::GARBAGE, &self.rows.garbage)
                .await?,
            self.change(lake, &tables::CUSTOM, &self.rows.custom)
                .await?,
        ];
        let changes = changes.into_iter().flatten().collect();
        match batch {
            Some(epoch) => lake.fenced(epoch).commit(changes).await?,
            None => {
                lake.unfenced("a running batch reads the version that it pinned")
                    .commit(changes)
                    .await?
            }
        }
        Ok(self.response)
    }

    async fn change<R: Row + Sync>(
        &self,
        lake: &Lake,
        def: &TableDef,
        rows: &[R],
    ) -> Result<Option<Change>> {
        if !self.response.tables_written.contains(&def.name) {
            return Ok(None);
        }
        let files = lake.ensure(def).await?.write_rows(rows.to_vec()).await?;
        let read = self.sources.table(def).and_then(Table::data_snapshot);
        Ok(Some(Change::rows(def, Remove::All, files).if_rows_of(read)))
    }
}

fn entries_by_file(all: &Dictionaries) -> BTreeMap<String, u32> {
    let entries = [
        (TYPOS, all.typos.len()),
        (WORD_TYPOS, all.word_typos.len()),
        (NAME_RULES, all.name_rules.len()),
        (
            GARBAGE,
            all.garbage.exact.len() + all.garbage.contains.len(),
        ),
        (CUSTOM, all.custom.len()),
    ];
    let aliases =
        (!all.brand_aliases.is_empty()).then_some((BRAND_ALIASES, all.brand_aliases.len()));
    let entries = entries.into_iter().chain(aliases);
    entries
        .map(|(file, entries)| (file.to_owned(), count(entries)))
        .collect()
}
