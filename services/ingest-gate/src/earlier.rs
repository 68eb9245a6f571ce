//! Lets a category that has no usable run keep the listings that were last published.

use seongbun_lake::Lake;
use seongbun_proto::ingest_gate::v1::{Category, Decision, Verdict};
use seongbun_runtime::{Kind, Result};
use seongbun_tables::CURRENT;
use seongbun_tables::record::Published;

use crate::decide::{Gate, LEFT_OUT};
use crate::staging::{self, Input, hash_of_parts};

/// Those listings are still staged, whatever has become of their files in Bronze.
pub async fn keep_listings(lake: &Lake, gate: &Gate<'_>, decision: &mut Decision) -> Result<()> {
    let is_left_out = |category: &Category| category.verdict() == Verdict::LeftOut;
    if !decision.categories.iter().any(is_left_out) {
        return Ok(());
    }
    let Some(published) = last_decision(lake).await? else {
        return Ok(());
    };
    for category in decision
        .categories
        .iter_mut()
        .filter(|category| is_left_out(category))
    {
        let Some(earlier) = published
            .chosen()
            .find(|earlier| earlier.folder == category.folder)
        else {
            continue;
        };
        if is_barred_as_published(lake, gate, earlier).await? {
            continue;
        }
        let left_out = format!("{}: {LEFT_OUT}", category.folder);
        let kept = format!(
            "{}: kept the listings of {}",
            category.folder, earlier.run_id
        );
        for reason in &mut decision.reasons {
            *reason = reason.replacen(&left_out, &kept, 1);
        }
        *category = Category {
            verdict: Verdict::Kept.into(),
            passed_over: std::mem::take(&mut category.passed_over),
            seen_before: true,
            ..earlier.clone()
        };
    }
    Ok(())
}

/// What those listings, and a Skip, need in staging.
pub async fn staged_files(lake: &Lake) -> Result<Vec<String>> {
    match last_decision(lake).await {
        Ok(decision) => Ok(decision.map_or_else(Vec::new, |decision| decision.staged_files())),
        Err(error) if error.kind == Kind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

async fn last_decision(lake: &Lake) -> Result<Option<Decision>> {
    let Some(current) = lake.load(&CURRENT).await? else {
        return Ok(None);
    };
    match Published::last(&current)? {
        Some(batch) => staging::decision(lake, &batch.decision).await.map(Some),
        None => Ok(None),
    }
}

/// A bar on files that were damaged since says nothing against what was published of them.
async fn is_barred_as_published(lake: &Lake, gate: &Gate<'_>, earlier: &Category) -> Result<bool> {
    let Category { folder, run_id, .. } = earlier;
    if gate.exclusion(folder, run_id).is_none() {
        return Ok(false);
    }
    let today = Input::read(
        lake,
        folder,
        run_id,
        gate.bronze.files(folder, run_id),
        None,
    )
    .await?;
    Ok(today.hash() == hash_of_parts(&earlier.parts))
}
