//! A batch's summary, for a person.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_proto::GateStatus;
use seongbun_proto::coordinator::v1::{Outcome, Summary};
use seongbun_proto::ingest_gate::v1::{Decision, Verdict};
use seongbun_runtime::{metric_text, thousands};

use crate::output::{Page, Tone};

const WARNING: &str = "err_UNMAPPED_RESIDUAL";

pub fn describe(page: &mut Page, summary: &Summary, dry_run: bool) {
    if let Some(decision) = &summary.gate {
        gate(page, decision, dry_run);
    }
    if summary.outcome() != Outcome::NothingToDo {
        if let Some(batch) = &summary.silver {
            rows(page, &batch.metrics);
        }
        changes(page, &summary.gold);
    }
    if !summary.stages.is_empty() {
        page.heading("Stages");
        let row = |report: &seongbun_proto::coordinator::v1::StageReport| {
            let failed = matches!(
                report.outcome(),
                Outcome::Failed | Outcome::Blocked | Outcome::Cancelled
            );
            let detail = if failed {
                String::new()
            } else {
                report.detail.clone()
            };
            let outcome = if report.outcome() == Outcome::Skipped {
                "-".into()
            } else {
                report.outcome().word()
            };
            (
                if failed { Tone::Alarm } else { Tone::Plain },
                [
                    report.stage().word(),
                    outcome,
                    format!("{:.2} s", report.seconds),
                    detail,
                ],
            )
        };
        page.toned_table(&[], summary.stages.iter().map(row));
    }
    if dry_run {
        plan(page, summary);
    }
    page.list("Unusual for this lake", &summary.anomalies);
    if summary.too_little_history && summary.outcome() == Outcome::Done {
        page.line("  Anomaly checks: too little history.");
    }
    if !matches!(summary.outcome(), Outcome::Failed | Outcome::Cancelled) {
        page.heading(&summary.message);
    }
}

fn plan(page: &mut Page, summary: &Summary) {
    match summary
        .pending_stages()
        .map(|stage| stage.word())
        .join(", ")
        .as_str()
    {
        _ if summary.outcome() != Outcome::NothingToDo => {}
        "" => page.heading("Every stage is up to date."),
        stages => page.heading(format_args!("Stages that would run: {stages}")),
    }
}

fn gate(page: &mut Page, decision: &Decision, every_category: bool) {
    if every_category {
        page.heading(format_args!(
            "Input (the frontier is {})",
            if decision.frontier.is_empty() {
                "empty"
            } else {
                &decision.frontier
            }
        ));
        let rows = decision.categories.iter().map(|category| {
            let passed = category
                .passed_over
                .iter()
                .map(|run| format!("{} {}: {}", run.run_id, run.kind, run.detail))
                .join("\n");
            let tone = match category.verdict() {
                Verdict::Unresolved => Tone::Alarm,
                Verdict::Substituted | Verdict::LeftOut | Verdict::Kept => Tone::Notice,
                _ => Tone::Plain,
            };
            let seen = if category.seen_before {
                ", seen before"
            } else {
                ""
            };
            (
                tone,
                [
                    category.folder.clone(),
                    category.verdict().word() + seen,
                    category.run_id.clone(),
                    thousands(category.rows),
                    passed,
                ],
            )
        });
        page.toned_table(&["category", "verdict", "run", "rows", "passed over"], rows);
    }
    let heading = match decision.gate_status() {
        GateStatus::Blocked => "The gate blocks this batch",
        GateStatus::Overridden => "The gate was skipped, and would have intervened",
        GateStatus::Passed | GateStatus::Warned => "The gate warns",
    };
    page.list(heading, &decision.reasons);
}

fn rows(page: &mut Page, metrics: &BTreeMap<String, f64>) {
    let row = |label: &str, metric: &str| {
        [
            label.to_owned(),
            thousands(metrics.get(metric).copied().unwrap_or(0.0)),
        ]
    };
    let mut rows = vec![
        row("in", "bronze_loaded"),
        row("kept", "silver_ok"),
        row("  from a bundle", "bundles_recovered"),
        row("  with unknown pieces", WARNING),
        row("rejected", "silver_rejected"),
    ];
    let reasons = metrics
        .iter()
        .filter(|(name, _)| *name != WARNING)
        .sorted_by(|a, b| b.1.total_cmp(a.1));
    rows.extend(
        reasons
            .filter_map(|(name, _)| Some(row(&format!("  {}", name.strip_prefix("err_")?), name))),
    );
    page.heading("Rows");
    page.table(&[], rows);
}

fn changes(page: &mut Page, metrics: &BTreeMap<String, f64>) {
    if metrics.is_empty() {
        return;
    }
    let labels = [
        ("new", "products_new"),
        ("removed", "products_removed"),
        ("changed", "products_changed"),
        ("  reformulated", "products_reformulated"),
        ("ingredients with an INCI name", "match_rate"),
    ];
    page.heading("Changes");
    page.table(
        &[],
        labels.map(|(label, name)| {
            [
                label.to_owned(),
                metric_text(name, metrics.get(name).copied().unwrap_or(0.0)),
            ]
        }),
    );
}
