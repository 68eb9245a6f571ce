//! Chooses a run for each folder, newest first, and says why it passes others over.

use std::collections::BTreeMap;

use seongbun_proto::ingest_gate::v1::{Category, PassedOver, Verdict};
use seongbun_runtime::{BatchDate, RunId, count};
use seongbun_tables::Exclusion;

use crate::bronze::Bronze;
use crate::keys::is_import;

/// How many of a folder's runs are tried before it counts as unresolved.
const RUNS_TRIED: usize = 6;
/// A run's size is compared with the median of up to this many older ones.
const RUNS_COMPARED: usize = 6;
const FEWEST_COMPARED: usize = 3;
/// A run with less than this share of that median is too small.
const SMALLEST_SHARE: f64 = 0.5;

/// For this long a crawl is fresh.
const FRESH_DAYS: i64 = 14;

pub const UNVERIFIED: &str = "unverified";
pub const PARTIAL: &str = "partial";
const TOO_SMALL: &str = "too small";
const EXCLUDED: &str = "excluded";

/// By folder and run: the records in each file, or why one cannot be read.
pub type Findings = BTreeMap<(String, String), Result<BTreeMap<String, u32>, String>>;

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub bronze: &'a Bronze,
    pub exclusions: &'a [Exclusion],
    pub findings: &'a Findings,
    pub date: BatchDate,
    pub skip_checks: bool,
    /// A backfill's run. No later one is eligible.
    pub as_of: Option<&'a str>,
    pub allow_incomplete: bool,
}

impl<'a> Gate<'a> {
    /// `None` for a folder that has no eligible run.
    pub(super) fn choose(&self, folder: &str) -> Option<Category> {
        let mut category = Category {
            folder: folder.into(),
            ..Category::default()
        };
        let mut runs_tried = 0;
        let mut has_refused_a_run = false;
        for (run, files) in self.bronze.folders[folder].iter().rev() {
            let mut pass_over = |(kind, detail): (&str, String)| {
                category.passed_over.push(PassedOver {
                    run_id: run.clone(),
                    kind: kind.into(),
                    detail,
                });
            };
            if let Some(reason) = self.ineligibility(folder, run) {
                pass_over(reason);
                continue;
            }
            let Some(fault) = self.fault(folder, run) else {
                category.set_verdict(self.verdict_on(folder, run, has_refused_a_run));
                return Some(Category {
                    run_id: run.clone(),
                    part_count: count(files.len()),
                    ..category
                });
            };
            pass_over(fault);
            has_refused_a_run = true;
            if self.exclusion(folder, run).is_none() {
                runs_tried += 1;
            }
            if runs_tried == RUNS_TRIED {
                break;
            }
        }
        // To bar every run of a shop, or of a category that is no longer crawled, is to retire it.
        let is_retired = runs_tried == 0 && !self.is_targeted(folder);
        category.set_verdict(if self.may_go_on_without(folder) {
            Verdict::LeftOut
        } else {
            Verdict::Unresolved
        });
        (has_refused_a_run && !is_retired).then_some(category)
    }

    /// To bar a category's newest run, and name the category, is to accept that it may have none.
    fn may_go_on_without(&self, folder: &str) -> bool {
        let newest = self.newest_run(folder);
        let names_it =
            |bar: &Exclusion| Some(bar.run_id.as_str()) == newest && bar.category == folder;
        self.as_of.is_none() && self.exclusions.iter().any(names_it)
    }

    pub(super) fn newest_run(&self, folder: &str) -> Option<&'a str> {
        let mut runs = self.bronze.folders[folder].keys().map(String::as_str);
        runs.rfind(|run| self.is_eligible(folder, run))
    }

    /// The frontier's age in days, if a newer crawl is overdue.
    pub(super) fn frontier_overdue_days(&self) -> Option<i64> {
        let frontier = RunId::parse(self.frontier()?)?;
        Some((self.date.0 - frontier.date().0).num_days()).filter(|days| *days > FRESH_DAYS)
    }

    fn verdict_on(&self, folder: &str, chosen_run: &str, has_refused_a_newer: bool) -> Verdict {
        if has_refused_a_newer {
            Verdict::Substituted
        } else if is_import(folder)
            || (Some(chosen_run) == self.frontier() && self.frontier_overdue_days().is_none())
        {
            Verdict::Fresh
        } else {
            Verdict::Stale
        }
    }

    pub(super) fn ineligibility(&self, folder: &str, run: &str) -> Option<(&'static str, String)> {
        let Some(id) = RunId::parse(run) else {
            return Some(("invalid", "its id is not a date".into()));
        };
        // An import has no date of its own: the next batch takes it, whatever that is named.
        let dated = !is_import(folder) || self.as_of.is_some();
        if dated && (id.date() > self.date || self.as_of.is_some_and(|as_of| run > as_of)) {
            return Some(("later", "it is after the batch".into()));
        }
        let running = !is_import(folder)
            && self
                .bronze
                .manifest(run)
                .is_some_and(|manifest| manifest.in_progress());
        running.then(|| ("in progress", "the crawler has not finished it".into()))
    }

    pub fn is_eligible(&self, folder: &str, run: &str) -> bool {
        self.ineligibility(folder, run).is_none()
    }

    /// Newest first.
    pub(super) fn eligible_runs(&self) -> impl Iterator<Item = &'a str> {
        self.bronze
            .runs()
            .into_iter()
            .rev()
            .filter(|run| self.is_eligible("", run))
    }

    pub(super) fn frontier(&self) -> Option<&'a str> {
        self.eligible_runs().next()
    }

    /// A frontier that does not name its targets is taken to have had all.
    pub(super) fn is_targeted(&self, folder: &str) -> bool {
        let targets = self
            .frontier()
            .and_then(|run| self.bronze.manifest(run)?.targets.as_ref());
        !is_import(folder) && targets.is_none_or(|targets| targets.contains(folder))
    }

    pub fn exclusion(&self, folder: &str, run: &str) -> Option<&Exclusion> {
        self.exclusions
            .iter()
            .find(|bar| bar.run_id == run && (bar.category.is_empty() || bar.category == folder))
    }

    /// Why an eligible run is passed over.
    pub(super) fn fault(&self, folder: &str, run: &str) -> Option<(&'static str, String)> {
        if let Some(bar) = self.exclusion(folder, run) {
            return Some((EXCLUDED, bar.reason.clone()));
        }
        if let Some(Err(cause)) = self.findings.get(&(folder.into(), run.into())) {
            return Some((UNVERIFIED, cause.clone()));
        }
        if self.skip_checks || !self.is_targeted(folder) {
            return None;
        }
        if let Some(cause) = self.disagreement(folder, run) {
            return Some((UNVERIFIED, cause));
        }
        if self.bronze.manifest(run)?.is_partial(folder) {
            return Some((PARTIAL, "it was targeted and not completed".into()));
        }
        let records = self.records(folder, run)?;
        let median = self.usual_records(folder, run)?;
        (f64::from(records) < median * SMALLEST_SHARE).then(|| {
            (
                TOO_SMALL,
                format!("it has {records} products, and the median is {median}"),
            )
        })
    }

    pub(super) fn records(&self, folder: &str, run: &str) -> Option<u32> {
        self.bronze.manifest(run)?.categories.get(folder)?.records()
    }

    /// The median of the positive counts of older runs, if there are enough.
    pub(super) fn usual_records(&self, folder: &str, run: &str) -> Option<f64> {
        let older = self
            .eligible_runs()
            .filter(|older| *older < run && self.exclusion(folder, older).is_none());
        let counts = older
            .filter_map(|older| self.records(folder, older))
            .filter(|records| *records > 0);
        let counts: Vec<_> = counts.take(RUNS_COMPARED).map(f64::from).collect();
        (counts.len() >= FEWEST_COMPARED).then(|| seongbun_runtime::median(counts))
    }
}
