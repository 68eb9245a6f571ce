//! From the choices for all categories to the gate's status, reasons and metrics.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_proto::GateStatus;
use seongbun_proto::ingest_gate::v1::{Category, Decision, Verdict};
use seongbun_runtime::{RunId, Stamp, count};

use super::gate::{Gate, PARTIAL, UNVERIFIED};
use crate::keys::is_import;

/// The gate warns of a category whose chosen run is this many behind the newest.
const UNUSABLE_RUNS: usize = 3;
/// It warns of a run that has less than this share of the products that the crawler expected.
const LOW_COVERAGE: f64 = 0.9;
/// It warns when the newest run has nothing for this many of its targets.
const MISSING_TARGETS: usize = 15;

pub const LEFT_OUT: &str = "left out";

impl Gate<'_> {
    pub fn decide(&self) -> Decision {
        let categories = self
            .bronze
            .folders
            .keys()
            .filter_map(|folder| self.choose(folder))
            .collect();
        let mut decision = self.judge(categories);
        if self.skip_checks && decision.gate_status() != GateStatus::Blocked {
            let checked = Self {
                skip_checks: false,
                ..*self
            }
            .decide();
            let would_intervene = checked.categories.iter().any(|category| {
                matches!(
                    category.verdict(),
                    Verdict::Substituted | Verdict::Unresolved
                )
            });
            if would_intervene {
                decision.status = GateStatus::Overridden.number();
                decision.reasons = checked.reasons;
                decision.metrics = checked.metrics;
            }
        }
        decision
            .metrics
            .insert("gate_status".into(), decision.status.into());
        decision
    }

    fn judge(&self, mut categories: Vec<Category>) -> Decision {
        let frontier = self.frontier().unwrap_or_default();
        let targets = self
            .bronze
            .manifest(frontier)
            .into_iter()
            .flat_map(|manifest| manifest.targets.iter().flatten());
        let missing: Vec<_> = targets
            .filter(|folder| self.bronze.files(folder, frontier).is_empty())
            .cloned()
            .collect();

        let (unresolved, others): (Vec<_>, Vec<_>) = categories
            .iter()
            .partition(|category| category.verdict() == Verdict::Unresolved);
        let mut reasons: Vec<_> = unresolved
            .iter()
            .chain(&others)
            .flat_map(|category| self.reasons(category))
            .collect();
        for folder in self.bronze.folders.keys() {
            reasons.extend(
                self.invalid_newest(folder)
                    .map(|run| format!("{folder}: its newest run, {run}, has an invalid id")),
            );
        }
        if missing.len() >= MISSING_TARGETS {
            reasons.push(format!(
                "{} targets have nothing in {frontier}",
                missing.len()
            ));
        }
        let status = match (unresolved.is_empty(), reasons.is_empty()) {
            (false, _) => GateStatus::Blocked,
            (true, false) => GateStatus::Warned,
            (true, true) => GateStatus::Passed,
        };
        let metrics = self.metrics(&categories, &missing);
        categories.sort_by(|a, b| a.folder.cmp(&b.folder));
        Decision {
            status: status.number(),
            frontier: frontier.into(),
            categories,
            reasons,
            metrics,
            missing,
            frontier_overdue_days: count(self.frontier_overdue_days().unwrap_or(0)),
            ..Decision::default()
        }
    }

    fn metrics(&self, categories: &[Category], missing: &[String]) -> BTreeMap<String, f64> {
        let having = |test: &dyn Fn(&Category) -> bool| {
            count(categories.iter().filter(|category| test(category)).count())
        };
        let passed =
            |category: &Category, kind| category.passed_over.iter().any(|run| run.kind == kind);
        let crawled = categories
            .iter()
            .filter(|category| !is_import(&category.folder));
        let ages = crawled
            .filter_map(|category| RunId::parse(&category.run_id))
            .map(|run| (self.date.0 - run.date().0).num_days());
        let metrics = [
            (
                "categories_substituted",
                having(&|category| category.verdict() == Verdict::Substituted),
            ),
            (
                "categories_unresolved",
                having(&|category| category.verdict() == Verdict::Unresolved),
            ),
            (
                "categories_partial_input",
                having(&|category| passed(category, PARTIAL)),
            ),
            (
                "categories_left_out",
                having(&|category| category.verdict() == Verdict::LeftOut),
            ),
            ("categories_missing", count(missing.len())),
            (
                "categories_stale",
                having(&|category| category.verdict() == Verdict::Stale),
            ),
            (
                "categories_low_coverage",
                having(&|category| self.low_coverage(category).is_some()),
            ),
            (
                "categories_unverified",
                having(&|category| passed(category, UNVERIFIED)),
            ),
            (
                "categories_untargeted_input",
                having(&|category| {
                    !is_import(&category.folder) && !self.is_targeted(&category.folder)
                }),
            ),
            (
                "invalid_run_ids",
                count(
                    self.bronze
                        .runs()
                        .into_iter()
                        .filter(|run| RunId::parse(run).is_none())
                        .count(),
                ),
            ),
            ("max_source_age_days", count(ages.max().unwrap_or(0))),
        ];
        metrics
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect()
    }

    fn reasons(&self, category: &Category) -> Vec<String> {
        let folder = &category.folder;
        let run = category.run_id.as_str();
        let refused = category
            .passed_over
            .iter()
            .filter(|passed| self.is_eligible(folder, &passed.run_id));
        let refused = refused
            .map(|passed| format!("{} is {} ({})", passed.run_id, passed.kind, passed.detail))
            .join("; ");
        let mut reasons = match category.verdict() {
            Verdict::Unresolved => {
                let newest = self.newest_run(folder).unwrap_or_default();
                return vec![format!(
                    "{folder}: no usable run. {refused}. To go on without it, run \
                     `seongbun gate exclude {newest} --category '{folder}' --reason WHY`"
                )];
            }
            Verdict::LeftOut => return vec![format!("{folder}: {LEFT_OUT}, since {refused}")],
            Verdict::Substituted => vec![format!("{folder}: took {run}, since {refused}")],
            _ => Vec::new(),
        };
        let newer = self
            .eligible_runs()
            .take_while(|newer| *newer > run)
            .count();
        if newer >= UNUSABLE_RUNS && self.is_targeted(folder) {
            reasons.push(format!("{folder}: nothing usable in the last {newer} runs"));
        }
        reasons.extend(self.low_coverage(category).map(|(got, expected)| {
            format!("{folder}: {run} has {got} of {expected} expected products")
        }));
        reasons
    }

    fn low_coverage(&self, category: &Category) -> Option<(u32, u32)> {
        let listed = self
            .bronze
            .manifest(&category.run_id)?
            .categories
            .get(&category.folder)?;
        listed
            .records()
            .zip(listed.expected_urls)
            .filter(|(got, expected)| f64::from(*got) < LOW_COVERAGE * f64::from(*expected))
    }

    /// A manual run's id ends in its time, so a later crawl ends the warning.
    fn invalid_newest(&self, folder: &str) -> Option<&str> {
        let due = self.bronze.folders[folder]
            .keys()
            .filter(|run| RunId::parse(run).is_none() || self.is_eligible(folder, run));
        let due = due.filter(|run| self.exclusion(folder, run).is_none());
        let newest = due.max_by_key(|run| {
            Stamp::of_job(run).map_or_else(|| run.to_string(), |stamp| stamp.to_string())
        })?;
        RunId::parse(newest).is_none().then_some(newest)
    }
}
