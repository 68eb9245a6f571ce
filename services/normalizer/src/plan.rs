//! What an edit of the dictionaries would do, product by product.

use seongbun_answers::Responder;
use seongbun_lake::Lake;
use seongbun_product::{Listing, Rules};
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::{PlanResponse, PlannedChange};
use seongbun_runtime::Result;
use seongbun_tables as tables;

use crate::cache::{ReferenceCache, Version};
use crate::content::Content;
use crate::effect::{self, Labelled, main_names};
use crate::idle_entries;
use crate::user_files::with_files;

const MAX_LISTED_CHANGES: usize = 10_000;

pub async fn plan(cache: &ReferenceCache, files: &[File]) -> Result<PlanResponse> {
    let today = cache.newest().await?;
    let dictionaries = with_files(&today.content.dictionaries, files)?;
    let mut warnings = crate::checks::check(&cache.lake, &dictionaries).await?;
    let planned = Version::new(Content {
        dictionaries,
        ..Content::clone(&today.content)
    })?;
    let changes = of_products(&cache.lake, [&today, &planned]).await?;
    warnings.extend(idle_entries::warnings(planned.clone(), files).await?);
    Ok(PlanResponse {
        warnings,
        effect: Some(effect::between(&cache.lake, [today, planned]).await?),
        ..changes
    })
}

/// The products of Silver that the second version reads or names otherwise.
pub async fn of_products(lake: &Lake, [today, planned]: [&Version; 2]) -> Result<PlanResponse> {
    let rules = [
        today.content.dictionaries.listing_rules()?,
        planned.content.dictionaries.listing_rules()?,
    ];
    let (before, after) = futures::try_join!(today.responder(), planned.responder())?;
    let Some(current) = lake.load(&tables::CURRENT).await? else {
        return Ok(PlanResponse::default());
    };
    let add = move |response: &mut PlanResponse, product| {
        response.products += 1;
        if let Some(change) = compare(product, [&before, &after], &rules) {
            response.products_changed += 1;
            response
                .changes
                .extend((response.changes.len() < MAX_LISTED_CHANGES).then_some(change));
        }
    };
    current.scan().fold(PlanResponse::default(), add).await
}

fn compare(
    product: Labelled,
    responders: [&Responder; 2],
    rules: &[Rules; 2],
) -> Option<PlannedChange> {
    let [before, after] = responders.map(|responder| {
        let reading = product.read_with(responder);
        reading.map_or_else(Vec::new, |reading| main_names(responder, &reading))
    });
    let brand = product.product_brand?;
    let title = product.product_name_raw?;
    let text = product.product_ingredients_raw?;
    // The product is in Silver, so the fields that no dictionary touches are known to be there.
    let known = Listing {
        main_category: "-",
        sub_category: "-",
        url: "-",
        has_crawled_at: true,
        ..Listing::default()
    };
    let [old, new] = rules.each_ref().map(|rules| {
        rules.judge(&Listing {
            brand: &brand,
            name: &title,
            label: &text,
            ..known
        })
    });
    let only_in = |some: &[&str], others: &[&str]| {
        let lacking = some.iter().filter(|name| !others.contains(name));
        lacking.map(|name| name.to_string()).collect()
    };
    let rejection = new
        .rejection
        .filter(|_| old.rejection.is_none())
        .map(|rejection| rejection.detail);
    (before != after || old.name != new.name || rejection.is_some()).then(|| PlannedChange {
        product_id: product.product_id,
        brand,
        gained: only_in(&after, &before),
        lost: only_in(&before, &after),
        new_name: if new.name == old.name {
            String::new()
        } else {
            new.name
        },
        name: old.name,
        rejection: rejection.unwrap_or_default(),
    })
}
