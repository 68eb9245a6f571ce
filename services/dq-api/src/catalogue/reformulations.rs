//! `ListReformulations`: the rows of a change log whose ingredients changed.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use seongbun_lake::{Filter, Lake, row};
use seongbun_proto::dq_api::v1::{ListReformulationsRequest, Reformulation, Reformulations};
use seongbun_proto::normalizer::v1::Profile;
use seongbun_runtime::{BatchDate, Channel, Kind, Result, count};
use seongbun_tables::dates::without_backfills;
use seongbun_tables::record::{Derived, Published};
use seongbun_tables::{CHANGE_LOG, CURRENT, HISTORY, MART, Names, Text};

use crate::limits::{MOST_ROWS, limit};
use crate::names::profiles;

const DEFAULT_LIMIT: u32 = 50;

row! {
    struct Logged {
        product_id: String,
        goods_no: Text,
        product_brand: Text,
        product_name: Text,
        renamed_from: Text,
        renamed_to: Text,
        allergens_added: Names,
        ingredients_added: Names,
        ingredients_removed: Names,
        ingredients_cause: Text,
        label_complete: Option<bool>,
    }
}

pub async fn list(
    lake: &Lake,
    normalizer: &Channel,
    date: BatchDate,
    request: &ListReformulationsRequest,
) -> Result<Reformulations> {
    let limit = limit(request.limit, DEFAULT_LIMIT, MOST_ROWS)?;
    refuse_without_log(lake, date).await?;
    let mut rows: Vec<Logged> = lake.rows_where(&CHANGE_LOG, Filter::on(date)).await?;
    let renamed = rows
        .iter()
        .filter_map(|row| row.renamed_to.clone().zip(row.product_name.clone()));
    let former_names: HashMap<String, String> = renamed.collect();
    rows.retain(|row| {
        row.ingredients_cause.is_some() || row.allergens_added.iter().flatten().next().is_some()
    });

    let added = rows
        .iter()
        .flat_map(|row| row.ingredients_added.iter().flatten());
    let added: Vec<String> = added.unique().cloned().collect();
    let known = profiles(normalizer, &added).await?;
    let known: HashMap<String, Profile> = added
        .into_iter()
        .zip(known)
        .filter_map(|(name, profile)| Some((name, profile?)))
        .collect();

    let mut all: Vec<Reformulation> = rows
        .into_iter()
        .map(|row| describe(row, &known, &former_names))
        .collect();
    all.retain(|change| {
        let gains_allergens =
            !change.allergens_added.is_empty() || !change.other_allergens_added.is_empty();
        change.cause != "reference" || gains_allergens || request.reread
    });
    all.sort_by_cached_key(|change| {
        let differences = change.ingredients_added.len() + change.ingredients_removed.len();
        let weight = (
            change.allergens_added.len(),
            change.other_allergens_added.len(),
            differences,
        );
        (Reverse(weight), change.product_id.clone())
    });
    Ok(Reformulations {
        batch_date: date.to_string(),
        total: count(all.len()),
        gained_allergens: count(
            all.iter()
                .filter(|change| !change.allergens_added.is_empty())
                .count(),
        ),
        products: all
            .into_iter()
            .skip(request.offset as usize)
            .take(limit)
            .collect(),
    })
}

/// An empty answer must mean that nothing changed.
async fn refuse_without_log(lake: &Lake, date: BatchDate) -> Result<()> {
    if lake
        .count(&HISTORY, without_backfills(Filter::on(date)))
        .await?
        == 0
    {
        return Err(Kind::NotFound.error(format!(
            "no batch has the date {date}. `seongbun status` lists the dates"
        )));
    }
    let [Some(current), mart] = lake.load_all([&CURRENT, &MART]).await? else {
        return Ok(());
    };
    let built = mart
        .map(|mart| mart.record::<Derived>())
        .transpose()?
        .flatten();
    match current.record::<Published>()? {
        Some(batch)
            if batch.date == date && built.is_none_or(|gold| gold.silver != batch.snapshot) =>
        {
            Err(Kind::NotFound.error(format!(
                "the change log of {date} is not built yet: run that batch again"
            )))
        }
        _ => Ok(()),
    }
}

fn describe(
    row: Logged,
    known: &HashMap<String, Profile>,
    former_names: &HashMap<String, String>,
) -> Reformulation {
    let added = row.ingredients_added.unwrap_or_default();
    let added_that = |passes: fn(&Profile) -> bool| -> Vec<String> {
        added
            .iter()
            .filter(|name| known.get(*name).is_some_and(passes))
            .cloned()
            .collect()
    };
    Reformulation {
        former_name: former_names
            .get(&row.product_id)
            .cloned()
            .unwrap_or_default(),
        product_id: row.product_id,
        goods_no: row.goods_no.unwrap_or_default(),
        product_brand: row.product_brand.unwrap_or_default(),
        product_name: row.product_name.unwrap_or_default(),
        renamed_from: row.renamed_from.unwrap_or_default(),
        // A log of format version 1 has no such column.
        allergens_added: row
            .allergens_added
            .unwrap_or_else(|| added_that(|profile| profile.allergen)),
        other_allergens_added: added_that(|profile| {
            !profile.allergen && !profile.allergen_lists.is_empty()
        }),
        ingredients_removed: row.ingredients_removed.unwrap_or_default(),
        cause: row
            .ingredients_cause
            .unwrap_or_else(|| "variant".to_owned()),
        label_complete: row.label_complete,
        ingredients_added: added,
    }
}
