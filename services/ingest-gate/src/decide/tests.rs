use seongbun_proto::ingest_gate::v1::{Decision, Verdict};
use seongbun_runtime::BatchDate;
use seongbun_tables::Exclusion;

use super::*;
use crate::bronze::Bronze;
use crate::bronze::Stored;
use crate::manifest::{Listed, Manifest};

const CREAM: &str = "oliveyoung/스킨케어/크림";
const TONER: &str = "oliveyoung/스킨케어/토너";
const PART: &str = "part_0000.json";

#[derive(Default)]
struct Case {
    bronze: Bronze,
    exclusions: Vec<Exclusion>,
    findings: Findings,
    skip_checks: bool,
}

impl Case {
    /// Complete crawls of one category, on July 1st and the days after.
    fn of(counts: &[u32]) -> Self {
        let mut case = Self::default();
        for (records, day) in counts.iter().zip(1..) {
            case.add(CREAM, &format!("202607{day:02}"), *records);
        }
        case
    }

    fn add(&mut self, folder: &str, run: &str, records: u32) {
        self.files(folder, run)
            .insert(PART.into(), Stored::default());
        let manifest = self.manifest(run);
        let listed = Listed {
            parts: [(PART.into(), Some(records))].into(),
            count: Some(records),
            expected_urls: None,
        };
        manifest.categories.insert(folder.into(), listed);
        manifest
            .targets
            .get_or_insert_default()
            .insert(folder.into());
        manifest.completed.insert(folder.into());
    }

    fn files(&mut self, folder: &str, run: &str) -> &mut crate::bronze::Files {
        self.bronze
            .folders
            .entry(folder.into())
            .or_default()
            .entry(run.into())
            .or_default()
    }

    fn manifest(&mut self, run: &str) -> &mut Manifest {
        let interrupted = || {
            Ok(Manifest {
                status: "interrupted".into(),
                ..Manifest::default()
            })
        };
        self.bronze
            .manifests
            .entry(run.into())
            .or_insert_with(interrupted)
            .as_mut()
            .unwrap()
    }

    fn listed(&mut self, run: &str) -> &mut Listed {
        self.manifest(run).categories.get_mut(CREAM).unwrap()
    }

    fn decide(&self) -> Decision {
        let bronze = &self.bronze;
        let exclusions = &self.exclusions;
        let findings = &self.findings;
        let skip_checks = self.skip_checks;
        let date = BatchDate::parse("date", "2026-07-15").unwrap();
        Gate {
            bronze,
            exclusions,
            findings,
            date,
            skip_checks,
            as_of: None,
            allow_incomplete: false,
        }
        .decide()
    }

    #[track_caller]
    fn expect(&self, status: u32, verdict: Verdict, run: &str) -> Decision {
        let decision = self.decide();
        let cream = decision
            .categories
            .iter()
            .find(|category| category.folder == CREAM)
            .unwrap();
        assert_eq!(
            (decision.status, cream.verdict(), cream.run_id.as_str()),
            (status, verdict, run),
            "{decision:#?}"
        );
        assert_eq!(decision.metrics["gate_status"], f64::from(status));
        decision
    }
}

#[test]
fn an_interrupted_run_that_completed_the_category_is_fresh() {
    let decision = Case::of(&[10, 10]).expect(0, Verdict::Fresh, "20260702");
    assert_eq!(
        (
            decision.metrics.len(),
            decision.metrics["max_source_age_days"]
        ),
        (12, 13.0)
    );
}

#[test]
fn later_and_unfinished_runs_are_not_eligible() {
    let mut case = Case::of(&[10, 10]);
    case.manifest("20260702").status = "in_progress".into();
    case.add(CREAM, "20260716", 10);
    assert_eq!(
        case.expect(0, Verdict::Fresh, "20260701").frontier,
        "20260701"
    );
    case.add(CREAM, "20260715_235959", 10);
    case.expect(0, Verdict::Fresh, "20260715_235959");
}

#[test]
fn an_invalid_run_id_warns_while_it_is_the_newest() {
    for invalid in ["oliveyoung_crawl_20260703_101010", "20260732"] {
        let mut case = Case::of(&[10]);
        case.add(CREAM, invalid, 10);
        assert_eq!(
            case.expect(1, Verdict::Fresh, "20260701").metrics["invalid_run_ids"],
            1.0
        );
    }
    let mut case = Case::of(&[10]);
    case.add(CREAM, "oliveyoung_crawl_20260601_101010", 10);
    case.expect(0, Verdict::Fresh, "20260701");
}

#[test]
fn an_unverified_run_is_substituted() {
    let faults: [fn(&mut Case); 8] = [
        |case| drop(case.bronze.manifests.remove("20260702")),
        |case| {
            drop(
                case.bronze
                    .manifests
                    .insert("20260702".into(), Err("not JSON".into())),
            )
        },
        |case| case.manifest("20260702").categories.clear(),
        |case| {
            drop(
                case.files(CREAM, "20260702")
                    .insert("part_0001.json".into(), Stored::default()),
            )
        },
        |case| {
            case.listed("20260702")
                .parts
                .extend([("part_0001.json".into(), Some(0))])
        },
        |case| case.listed("20260702").count = Some(11),
        |case| {
            drop(case.findings.insert(
                (CREAM.into(), "20260702".into()),
                Ok([(PART.into(), 9)].into()),
            ))
        },
        |case| {
            drop(
                case.findings
                    .insert((CREAM.into(), "20260702".into()), Err("unreadable".into())),
            )
        },
    ];
    for fault in faults {
        let mut case = Case::of(&[10, 10]);
        fault(&mut case);
        let metrics = case.expect(1, Verdict::Substituted, "20260701").metrics;
        assert_eq!(
            (
                metrics["categories_unverified"],
                metrics["categories_substituted"]
            ),
            (1.0, 1.0)
        );
    }
}

#[test]
fn a_partial_run_is_substituted_only_when_its_targets_are_known() {
    let mut case = Case::of(&[10, 10]);
    case.manifest("20260702").completed.clear();
    assert_eq!(
        case.expect(1, Verdict::Substituted, "20260701").metrics["categories_partial_input"],
        1.0
    );
    case.manifest("20260702").targets = None;
    case.expect(0, Verdict::Fresh, "20260702");
}

#[test]
fn a_run_under_half_the_median_of_three_to_six_older_ones_is_substituted() {
    Case::of(&[100, 100, 100, 49]).expect(1, Verdict::Substituted, "20260703");
    Case::of(&[100, 100, 100, 50]).expect(0, Verdict::Fresh, "20260704");
    Case::of(&[100, 0, 100, 10]).expect(0, Verdict::Fresh, "20260704");
    Case::of(&[900, 900, 900, 900, 900, 900, 900, 20, 20, 20, 20, 10]).expect(
        0,
        Verdict::Fresh,
        "20260712",
    );
}

#[test]
fn six_runs_are_tried_and_then_the_batch_is_blocked() {
    let mut case = Case::of(&[10; 7]);
    for day in 3..=7 {
        case.manifest(&format!("2026070{day}")).completed.clear();
    }
    case.expect(1, Verdict::Substituted, "20260702");
    case.manifest("20260702").completed.clear();
    assert_eq!(
        case.expect(2, Verdict::Unresolved, "").metrics["categories_unresolved"],
        1.0
    );
}

#[test]
fn a_stale_category_warns_from_its_third_missed_run() {
    let mut case = Case::of(&[10]);
    for (run, status) in [("20260702", 0), ("20260703", 0), ("20260704", 1)] {
        case.add(TONER, run, 10);
        case.manifest(run)
            .targets
            .as_mut()
            .unwrap()
            .insert(CREAM.into());
        let metrics = case.expect(status, Verdict::Stale, "20260701").metrics;
        assert_eq!(
            (metrics["categories_stale"], metrics["categories_missing"]),
            (1.0, 1.0)
        );
    }
}

#[test]
fn a_category_outside_the_targets_takes_its_newest_run_unchecked() {
    let mut case = Case::of(&[10, 10]);
    case.manifest("20260702").completed.clear();
    for run in ["20260703", "20260704", "20260705"] {
        case.add(TONER, run, 10);
    }
    assert_eq!(
        case.expect(0, Verdict::Stale, "20260702").metrics["categories_untargeted_input"],
        1.0
    );
}

#[test]
fn under_nine_tenths_of_the_expected_urls_warns() {
    for (records, status) in [(90, 0), (89, 1)] {
        let mut case = Case::of(&[records]);
        case.listed("20260701").expected_urls = Some(100);
        assert_eq!(
            case.expect(status, Verdict::Fresh, "20260701").metrics["categories_low_coverage"],
            f64::from(status)
        );
    }
}

#[test]
fn fifteen_targets_with_nothing_warn() {
    for (targets, status) in [(14, 0), (15, 1)] {
        let mut case = Case::of(&[10]);
        case.manifest("20260701")
            .targets
            .as_mut()
            .unwrap()
            .extend((0..targets).map(|n| format!("oliveyoung/a/{n}")));
        case.expect(status, Verdict::Fresh, "20260701");
    }
}

#[test]
fn skip_mode_takes_the_newest_finished_run_and_says_when_the_gate_would_not_have() {
    let mut case = Case {
        skip_checks: true,
        ..Case::of(&[10, 10])
    };
    case.expect(0, Verdict::Fresh, "20260702");
    case.manifest("20260702").completed.clear();
    case.expect(3, Verdict::Fresh, "20260702");
    case.manifest("20260701").completed.clear();
    case.expect(3, Verdict::Fresh, "20260702");
}

#[test]
fn an_excluded_run_is_barred_in_skip_mode_too() {
    let mut case = Case::of(&[10, 10]);
    case.exclusions.push(Exclusion {
        run_id: "20260702".into(),
        category: TONER.into(),
        ..Exclusion::default()
    });
    case.expect(0, Verdict::Fresh, "20260702");
    case.exclusions[0].category.clear();
    case.expect(1, Verdict::Substituted, "20260701");
    case.skip_checks = true;
    case.expect(3, Verdict::Substituted, "20260701");
}
