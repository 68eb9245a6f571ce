//! What Bronze holds: its files by folder and run, and the runs' manifests.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::Lake;
use seongbun_product::composed;
use seongbun_runtime::{BatchDate, Result, RunId};

use crate::manifest::Manifest;

pub const CRAWLS: &str = "oliveyoung";
pub const IMPORTS: &str = "imports";

/// The gate tries 6 runs and compares with 6 more. The rest is room for runs that never finished.
const RUNS_KEPT: usize = 24;
const MAX_MANIFEST_BYTES: u64 = 256 << 20;

/// A run's files in one folder, by name.
pub type Files = BTreeMap<String, Stored>;

#[derive(Clone, Debug, Default)]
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

pub struct PartKey {
    pub folder: String,
    pub run: String,
    pub name: String,
}

impl PartKey {
    /// `None` for any other key, such as an image's or that of a Mac's `._` file.
    pub fn parse(key: &str) -> Option<Self> {
        let key = composed(key);
        let (folder, rest) = key.rsplit_once("/run_id=")?;
        let (run, name) = rest.split_once('/')?;
        let depth = if folder.starts_with(IMPORTS) { 2 } else { 3 };
        let extension = name.strip_prefix("part_")?.rsplit_once('.')?.1.to_lowercase();
        (folder.split('/').count() == depth && ["json", "jsonl", "ndjson"].contains(&extension.as_str()))
            .then(|| Self { folder: folder.into(), run: run.into(), name: name.into() })
    }
}

impl Bronze {
    /// Leaves out runs that are too old to matter to a batch of this date.
    pub async fn list(lake: &Lake, date: BatchDate) -> Result<Self> {
        let (store, bucket) = (lake.store(), &lake.env().settings.bucket);
        let (mut bronze, mut manifests) = (Self::default(), BTreeMap::new());
        for root in [CRAWLS, IMPORTS] {
            for object in store.list(&format!("{bucket}/{root}")).await? {
                let stored = Stored { key: format!("{root}/{}", object.key), size: object.size };
                let manifest_of =
                    object.key.strip_prefix("_manifests/run_id=").and_then(|key| key.strip_suffix("/manifest.json"));
                if let Some(run) = manifest_of {
                    manifests.insert(run.to_owned(), stored);
                } else if let Some(PartKey { folder, run, name }) = PartKey::parse(&stored.key) {
                    bronze.folders.entry(folder).or_default().entry(run).or_default().insert(name, stored);
                }
            }
        }
        let is_due = |run: &&String| RunId::parse(run).is_some_and(|run| run.date() <= date);
        let mut wanted: BTreeSet<_> = manifests.keys().rev().filter(is_due).take(RUNS_KEPT).cloned().collect();
        for runs in bronze.folders.values_mut() {
            let recent: Vec<_> = runs.keys().rev().filter(is_due).take(RUNS_KEPT).cloned().collect();
            runs.retain(|run, _| !is_due(&run) || recent.contains(run));
            wanted.extend(recent);
        }
        manifests.retain(|run, _| wanted.contains(run));
        let read = stream::iter(manifests).map(|(run, Stored { key, size })| async move {
            if size > MAX_MANIFEST_BYTES {
                return Ok((run, Err(format!("{key} is over {} MiB", MAX_MANIFEST_BYTES >> 20))));
            }
            let manifest = Manifest::parse(&store.get(&format!("{bucket}/{key}")).await?);
            Result::<_>::Ok((run, manifest.map_err(|error| format!("{key} cannot be read: {error}"))))
        });
        bronze.manifests = read.buffered(8).try_collect().await?;
        Ok(bronze)
    }

    pub fn manifest(&self, run: &str) -> Option<&Manifest> {
        self.manifests.get(run)?.as_ref().ok()
    }

    pub fn files(&self, folder: &str, run: &str) -> &Files {
        static NONE: Files = Files::new();
        self.folders.get(folder).and_then(|runs| runs.get(run)).unwrap_or(&NONE)
    }

    /// The crawler's runs, oldest first.
    pub fn runs(&self) -> BTreeSet<&str> {
        let crawled = self.folders.iter().filter(|(folder, _)| !is_import(folder)).flat_map(|(_, runs)| runs.keys());
        crawled.chain(self.manifests.keys()).map(String::as_str).collect()
    }
}

pub fn is_import(folder: &str) -> bool {
    folder.starts_with(IMPORTS)
}

pub fn key_of(folder: &str, run: &str, name: &str) -> String {
    format!("{folder}/run_id={run}/{name}")
}
