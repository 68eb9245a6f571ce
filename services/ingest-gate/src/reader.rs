//! Reads each run that the gate chooses once, and stages those that it admits.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::{Lake, Local};
use seongbun_proto::ingest_gate::v1::{Category, Decision, Verdict};
use seongbun_runtime::Result;
use seongbun_spread::Executors;

use crate::bronze::Bronze;
use crate::decide::{Findings, Gate};
use crate::guard::{self, Log};
use crate::piece::{self, Piece, Purpose, ReadPiece};
use crate::staging::{self, Input, hash_of_parts};

const PARALLEL_UPLOADS: usize = 12;

/// A folder, and one of its runs.
type Source = (String, String);

fn source(category: &Category) -> Source {
    (category.folder.clone(), category.run_id.clone())
}

#[derive(Default)]
struct ReadRun {
    input: Input,
    /// The name of each piece in staging, with its rows if they are not there yet.
    pieces: Vec<(String, Option<Local>)>,
}

pub struct Reader<'a> {
    lake: &'a Lake,
    bronze: &'a Bronze,
    log: &'a Log,
    executors: Option<&'a Executors>,
    runs: BTreeMap<Source, ReadRun>,
    pub findings: Findings,
}

impl<'a> Reader<'a> {
    pub fn new(
        lake: &'a Lake,
        bronze: &'a Bronze,
        log: &'a Log,
        executors: Option<&'a Executors>,
    ) -> Self {
        Self {
            lake,
            bronze,
            log,
            executors,
            runs: BTreeMap::new(),
            findings: Findings::new(),
        }
    }

    /// Reads the runs that the gate chooses, and lets it choose again while that finds faults.
    pub async fn decide(&mut self, gate: Gate<'_>) -> Result<Decision> {
        loop {
            let mut decision = Gate {
                findings: &self.findings,
                ..gate
            }
            .decide();
            let unread: Vec<Source> = decision
                .chosen()
                .map(source)
                .filter(|source| !self.runs.contains_key(source))
                .collect();
            if unread.is_empty() {
                self.describe(&mut decision);
                return Ok(decision);
            }
            self.read(unread).await?;
        }
    }

    /// Input that was published and is still staged is only hashed: that is a Skip.
    async fn read(&mut self, sources: Vec<Source>) -> Result<()> {
        let is_staged = try_join_all(sources.iter().map(|source| self.is_staged(source))).await?;
        let mut pieces = Vec::new();
        let mut skipped = Vec::new();
        for (source, is_staged) in sources.iter().zip(is_staged) {
            let purpose = if is_staged {
                Purpose::Hash
            } else {
                Purpose::Stage
            };
            pieces.extend(self.pieces(source, purpose));
            skipped.extend(is_staged.then_some(source));
        }
        let mut runs = self.read_pieces(pieces).await?;

        let has_changed = |source: &&Source| {
            let logged = self.log.get(&source.0, &source.1).map(guard::hash_of_run);
            logged != Some(runs[*source].input.hash())
        };
        let changed = skipped.into_iter().filter(has_changed);
        let again = Vec::from_iter(changed.flat_map(|source| self.pieces(source, Purpose::Stage)));
        runs.extend(self.read_pieces(again).await?);

        for (source, run) in runs {
            let Input {
                unreadable,
                records,
                ..
            } = &run.input;
            if let Some(cause) = unreadable {
                self.findings.insert(source.clone(), Err(cause.clone()));
            } else if !records.is_empty() {
                self.findings.insert(source.clone(), Ok(records.clone()));
            }
            self.runs.insert(source, run);
        }
        Ok(())
    }

    fn pieces(&self, (folder, run): &Source, purpose: Purpose) -> Vec<Piece> {
        let files = self.bronze.files(folder, run);
        Piece::all_of(&self.lake.env().settings, folder, run, files, purpose)
    }

    /// Whether staging has the run as it was published.
    async fn is_staged(&self, source: &Source) -> Result<bool> {
        let (folder, run) = source;
        let Some(logged) = self.log.get(folder, run) else {
            return Ok(false);
        };
        let manifest = self.bronze.manifest(run);
        let listed = manifest.and_then(|manifest| manifest.categories.get(folder)?.records());
        if listed.is_some_and(|listed| i64::from(listed) != logged.expected_record_count) {
            return Ok(false);
        }
        let exists = async |piece: Piece| {
            let published = |name: &String| {
                let hash = logged.parts.as_ref()?.get(name)?;
                Some((name.clone(), hash.clone()))
            };
            let hash = hash_of_parts(&piece.files.keys().filter_map(published).collect());
            let location = self.lake.staged(&piece.staged_name(&hash))?;
            Result::<_>::Ok(self.lake.store().size(&location).await?.is_some())
        };
        let found = try_join_all(self.pieces(source, Purpose::Hash).into_iter().map(exists));
        Ok(!found.await?.contains(&false))
    }

    async fn read_pieces(&self, pieces: Vec<Piece>) -> Result<BTreeMap<Source, ReadRun>> {
        let read = piece::read_all(self.lake, self.executors, &pieces).await?;
        let mut runs = BTreeMap::<Source, ReadRun>::new();
        for (piece, ReadPiece { input, rows }) in pieces.into_iter().zip(read) {
            let name = piece.staged_name(&input.hash());
            let run = runs.entry((piece.folder, piece.run)).or_default();
            run.pieces.push((name, rows));
            run.input.add(input);
        }
        Ok(runs)
    }

    /// Adds what reading found to the decision.
    fn describe(&self, decision: &mut Decision) {
        for category in &mut decision.categories {
            let Some(ReadRun { input, pieces }) = self.runs.get(&source(category)) else {
                continue;
            };
            category.content_hash = input.hash();
            category.parts = input.hashes.clone();
            category.seen_before = self.log.has(category);
            category.staged =
                staging::name(&category.folder, &category.run_id, &category.content_hash);
            if pieces.len() > 1 {
                category.staged_pieces = pieces.iter().map(|(name, _)| name.clone()).collect();
            }
            category.rows = match self.log.get(&category.folder, &category.run_id) {
                Some(logged) if input.records.is_empty() => {
                    seongbun_runtime::count(logged.expected_record_count)
                }
                _ => input.records.values().sum(),
            };
        }
    }

    /// Runs that were passed over are guarded too: a change must not pass as a quiet substitution.
    pub async fn changed_input(&self, gate: &Gate<'_>, decision: &Decision) -> Result<Vec<String>> {
        let mut changes = Vec::new();
        for category in &decision.categories {
            let folder = &category.folder;
            let oldest = category
                .passed_over
                .last()
                .filter(|_| category.run_id.is_empty())
                .map_or(&category.run_id, |passed| &passed.run_id);
            for published in self.log.since(folder, oldest) {
                let run = &published.batch_id;
                if !gate.is_eligible(folder, run) || gate.exclusion(folder, run).is_some() {
                    continue;
                }
                let hashes = match self.runs.get(&(folder.clone(), run.clone())) {
                    Some(run) => run.input.hashes.clone(),
                    None => {
                        Input::read(self.lake, folder, run, self.bronze.files(folder, run), None)
                            .await?
                            .hashes
                    }
                };
                let listed = self
                    .bronze
                    .manifest(run)
                    .and_then(|manifest| manifest.categories.get(folder));
                changes.extend(guard::changes(published, &hashes, listed));
            }
        }
        Ok(changes)
    }

    pub async fn stage(&self, decision: &Decision) -> Result<()> {
        let runs = decision
            .chosen()
            .filter(|category| category.verdict() != Verdict::Kept)
            .filter_map(|category| self.runs.get(&source(category)));
        let mut uploads = Vec::new();
        for (name, rows) in runs.flat_map(|run| &run.pieces) {
            let location = self.lake.staged(name)?;
            let upload =
                |rows: Local| async move { self.lake.store().upload(&location, &rows.path).await };
            uploads.extend(rows.clone().map(upload));
        }
        stream::iter(uploads)
            .buffer_unordered(PARALLEL_UPLOADS)
            .try_collect()
            .await
    }
}
