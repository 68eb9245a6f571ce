//! What newer annexes and lists change in a check.

use std::sync::Arc;

use seongbun_answers::Responder;
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::{Finding, ListChange, MarketCheck};
use seongbun_reference::figures;
use seongbun_reference::files::Loaded;
use seongbun_runtime::{Error, Result, blocking};
use seongbun_tables::record::Published;

use crate::cache::{ReferenceCache, Version};
use crate::content::Content;
use crate::import::{with_annexes, with_lists};
use crate::user_files::load;

pub struct Versions {
    pub newer: Arc<Responder>,
    /// The same but for its annexes and lists.
    pub older: Option<Older>,
}

pub struct Older {
    pub responder: Arc<Responder>,
    pub description: String,
}

/// Files are held against today's lists. Without files, today's are held against those of the
/// published batch, or else against the built-in ones.
pub async fn versions(
    cache: &ReferenceCache,
    files: Vec<File>,
    published: Option<Published>,
) -> Result<Versions> {
    let today = cache.newest().await?;
    if !files.is_empty() {
        let content = today.content.clone();
        let tried = blocking(move || Version::new(with_files(&content, load(&files)?)?)).await?;
        let older = Older {
            responder: today.responder().await?,
            description: "today's lists".to_owned(),
        };
        return Ok(Versions {
            newer: tried.responder().await?,
            older: Some(older),
        });
    }
    let mut earlier = Vec::new();
    if let Some(batch) = published {
        let content = cache.staged_content(&batch.reference).await?;
        earlier.extend(
            content.map(|content| (content, format!("the lists of the batch {}", batch.date))),
        );
    }
    earlier.push((Content::default(), "the built-in lists".to_owned()));
    let differs = |content: &Content| {
        content.annexes != today.content.annexes || content.lists != today.content.lists
    };
    let mut older = None;
    if let Some((content, description)) = earlier.into_iter().find(|(content, _)| differs(content))
    {
        let version = Version::new(Content {
            annexes: content.annexes,
            lists: content.lists,
            ..Content::clone(&today.content)
        })?;
        older = Some(Older {
            responder: version.responder().await?,
            description,
        });
    }
    Ok(Versions {
        newer: today.responder().await?,
        older,
    })
}

fn with_files(content: &Content, loaded: Loaded) -> Result<Content> {
    let has_ingredients =
        !(loaded.joined.is_empty() && loaded.kcia.is_empty() && loaded.cosing.is_empty());
    if has_ingredients || !loaded.allergens.is_empty() {
        return Err(Error::field(
            "files",
            "only annexes and a market's lists can be tried",
        ));
    }
    Ok(Content {
        annexes: with_annexes(content.annexes.clone(), loaded.annexes),
        lists: with_lists(content.lists.clone(), &loaded.lists),
        ..content.clone()
    })
}

/// One for each market in which this product's findings differ.
pub fn between(product: u32, before: &[MarketCheck], after: &[MarketCheck]) -> Vec<ListChange> {
    let change = |after: &MarketCheck| {
        let before = before.iter().find(|before| before.market == after.market)?;
        let change = ListChange {
            product,
            market: after.market.clone(),
            before: before.outcome,
            after: after.outcome,
            gained: findings_only_in(after, before),
            lost: findings_only_in(before, after),
            allergens_gained: allergens_only_in(after, before),
            allergens_lost: allergens_only_in(before, after),
        };
        let has_findings = !(change.gained.is_empty() && change.lost.is_empty());
        let has_allergens =
            !(change.allergens_gained.is_empty() && change.allergens_lost.is_empty());
        (has_findings || has_allergens).then_some(change)
    };
    after.iter().filter_map(change).collect()
}

/// A new date or new wording is no change. An ingredient's entry is the same while it has the same
/// ground and figures.
fn findings_only_in(some: &MarketCheck, others: &MarketCheck) -> Vec<Finding> {
    let is_same = |one: &Finding, other: &Finding| {
        (&one.name, one.ground, one.amount) == (&other.name, other.ground, other.amount)
            && figures(&one.limit) == figures(&other.limit)
    };
    let is_new = |finding: &&Finding| !others.findings.iter().any(|other| is_same(finding, other));
    some.findings.iter().filter(is_new).cloned().collect()
}

fn allergens_only_in(some: &MarketCheck, others: &MarketCheck) -> Vec<String> {
    let names = some.allergens.iter().map(|allergen| allergen.name.clone());
    names
        .filter(|name| others.allergens.iter().all(|other| other.name != *name))
        .collect()
}
