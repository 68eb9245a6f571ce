//! What Bronze holds: its files by folder and run, and the runs' manifests.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::Lake;
use seongbun_runtime::{BatchDate, Kind, Result, RunId, blocking};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::keys::{CRAWL_DEPTH, CRAWLS, IMPORTS, PartKey, RUN, is_import};
use crate::manifest::Manifest;

const MANIFESTS: &str = "oliveyoung/_manifests";
const PARALLEL_LISTS: usize = 32;
const PARALLEL_MANIFESTS: usize = 8;
/// Larger ones are read one at a time.
const SMALL_MANIFEST_BYTES: u64 = 4 << 20;

/// The gate tries 6 runs and compares with 6 more. The rest is room for runs that never finished.
const RUNS_KEPT: usize = 24;
/// Room for 7 million parts.
const MAX_MANIFEST_BYTES: u64 = 4 << 30;

/// A run's files in one folder, by name.
pub type Files = BTreeMap<String, Stored>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stored {
    /// As storage spells it, which may not be Unicode's composed form.
    pub key: String,
    pub size: u64,
}

#[derive(Debug, Default)]
pub struct Bronze {
    /// By folder, then by run id as it is written.
    pub folders: BTreeMap<String, BTreeMap<String, Files>>,
    /// By run id. An error says why the manifest cannot be read.
    pub manifests: BTreeMap<String, Result<Manifest, String>>,
}

impl Bronze {
    /// Leaves out runs that are too old to matter to a batch of this date.
    pub async fn list(lake: &Lake, date: BatchDate) -> Result<Self> {
        let store = lake.store();
        let bucket = &lake.env().settings.bucket;
        let mut runs = run_folders(lake).await?;
        let mut bronze = Self::default();
        let manifests = runs.remove(MANIFESTS).unwrap_or_default();
        let mut wanted = recent(&manifests, date);
        let mut folders = Vec::new();
        for (folder, runs) in &runs {
            let kept = recent(runs, date);
            let named = |run: &String| format!("{RUN}{run}");
            folders.push((folder.clone(), kept.iter().copied().map(named).collect()));
            // These may sort anywhere, so each is listed by itself.
            let others = runs.iter().filter(|run| !is_due(run, date));
            folders.extend(others.map(|run| (folder.clone(), BTreeSet::from([named(run)]))));
            wanted.extend(kept);
        }
        let list = |(folder, runs): (String, BTreeSet<String>)| async move {
            let location = format!("{bucket}/{folder}");
            let objects = store.list_some(&location, &runs).await?.into_iter();
            let stored = objects.map(|object| Stored {
                key: format!("{folder}/{}", object.key),
                size: object.size,
            });
            Result::<_>::Ok(Vec::from_iter(stored))
        };
        let files = stream::iter(folders)
            .map(list)
            .buffered(PARALLEL_LISTS)
            .try_concat();
        let wanted = Vec::from_iter(
            wanted
                .into_iter()
                .filter(|run| manifests.contains(*run))
                .cloned(),
        );
        let turn = Mutex::new(());
        let manifests = stream::iter(wanted)
            .map(|run| read_manifest(lake, run, &turn))
            .buffered(PARALLEL_MANIFESTS);
        let (files, manifests) = futures::try_join!(files, manifests.try_collect::<Vec<_>>())?;
        for stored in files {
            if let Some(PartKey { folder, run, name }) = PartKey::parse(&stored.key) {
                bronze
                    .folders
                    .entry(folder)
                    .or_default()
                    .entry(run)
                    .or_default()
                    .insert(name, stored);
            }
        }
        bronze.manifests = manifests.into_iter().flatten().collect();
        Ok(bronze)
    }

    pub fn manifest(&self, run: &str) -> Option<&Manifest> {
        self.manifests.get(run)?.as_ref().ok()
    }

    pub fn files(&self, folder: &str, run: &str) -> &Files {
        static NONE: Files = Files::new();
        self.folders
            .get(folder)
            .and_then(|runs| runs.get(run))
            .unwrap_or(&NONE)
    }

    /// The crawler's runs, oldest first.
    pub fn runs(&self) -> BTreeSet<&str> {
        let crawled = self
            .folders
            .iter()
            .filter(|(folder, _)| !is_import(folder))
            .flat_map(|(_, runs)| runs.keys());
        crawled
            .chain(self.manifests.keys())
            .map(String::as_str)
            .collect()
    }
}

/// The run ids in each folder that has any.
/// Only folders are listed, since old runs' files are many.
async fn run_folders(lake: &Lake) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let mut runs = BTreeMap::<_, BTreeSet<_>>::new();
    let mut level = vec![CRAWLS.to_owned(), IMPORTS.to_owned()];
    for _ in 0..CRAWL_DEPTH {
        let list = |folder: String| async move {
            let names = lake
                .store()
                .folders(&format!("{}/{folder}", lake.env().settings.bucket))
                .await?;
            Result::<_>::Ok(Vec::from_iter(
                names.into_iter().map(|name| (folder.clone(), name)),
            ))
        };
        for (folder, name) in stream::iter(std::mem::take(&mut level))
            .map(list)
            .buffered(PARALLEL_LISTS)
            .try_concat()
            .await?
        {
            match name.strip_prefix(RUN) {
                Some(run) => _ = runs.entry(folder).or_default().insert(run.to_owned()),
                None => level.push(format!("{folder}/{name}")),
            }
        }
    }
    Ok(runs)
}

fn is_due(run: &str, date: BatchDate) -> bool {
    RunId::parse(run).is_some_and(|run| run.date() <= date)
}

fn recent(runs: &BTreeSet<String>, date: BatchDate) -> BTreeSet<&String> {
    runs.iter()
        .rev()
        .filter(|run| is_due(run, date))
        .take(RUNS_KEPT)
        .collect()
}

async fn read_manifest(
    lake: &Lake,
    run: String,
    turn: &Mutex<()>,
) -> Result<Option<(String, Result<Manifest, String>)>> {
    let key = format!("{MANIFESTS}/{RUN}{run}/manifest.json");
    let location = format!("{}/{key}", lake.env().settings.bucket);
    let up_to = |bytes| lake.store().find_up_to(&location, bytes);
    let (found, _turn) = match up_to(SMALL_MANIFEST_BYTES).await {
        Err(error) if error.kind == Kind::TooLarge => {
            let turn = turn.lock().await;
            (up_to(MAX_MANIFEST_BYTES).await, Some(turn))
        }
        found => (found, None),
    };
    let manifest = match found {
        Ok(None) => return Ok(None),
        Ok(Some(json)) => blocking(move || Manifest::parse(&json))
            .await
            .map_err(|error| format!("{key} cannot be read: {error}")),
        Err(error) if error.kind == Kind::TooLarge => {
            Err(format!("{key} is over {} GiB", MAX_MANIFEST_BYTES >> 30))
        }
        Err(error) => return Err(error),
    };
    Ok(Some((run, manifest)))
}
