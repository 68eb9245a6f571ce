//! For those who keep the dictionaries: what to add next, and what an edit would do.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use seongbun_answers::{AvoidList, Detail, Responder, Summarizer};
use seongbun_label::fold_name;
use seongbun_lake::row;
use seongbun_product::{Brands, Listing, Rules};
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::{
    NormalizeRequest, PlanResponse, PlannedChange, SuggestResponse, Suggestion,
};
use seongbun_reference::dictionaries::{CUSTOM, WORD_TYPOS};
use seongbun_runtime::{Result, blocking, count};
use seongbun_tables::{self as tables, Names, Text};
use serde_json::json;

use crate::aliases;
use crate::cache::{ReferenceCache, Version};
use crate::content::Content;
use crate::user_files::with_files;

const MAX_LISTED_CHANGES: usize = 10_000;
/// A piece this similar to a name is offered as its typo, and any other as a new name.
const TYPO_SIMILARITY: f64 = 0.7;

row! {
    struct Residue {
        product_id: String,
        product_name: Text,
        unknown_pieces: Names,
    }
}

row! {
    struct Labelled {
        product_id: String,
        product_brand: Text,
        product_name_raw: Text,
        product_ingredients_raw: Text,
    }
}

pub async fn suggest(cache: &ReferenceCache, limit: usize) -> Result<SuggestResponse> {
    let rows = cache.lake.rows::<Residue>(&tables::ERROR).await?;
    let version = cache.newest().await?;
    let responder = version.responder().await?;
    let brands = Brands::new(&version.content.dictionaries.brand_aliases());
    let brand_aliases = aliases::suggest(&cache.lake, &brands, limit).await?;
    blocking(move || {
        let mut pieces: HashMap<String, BTreeSet<(&String, &String, &Text)>> = HashMap::new();
        for row in &rows {
            for piece in row.unknown_pieces.iter().flatten() {
                pieces.entry(fold_name(piece)).or_default().insert((
                    piece,
                    &row.product_id,
                    &row.product_name,
                ));
            }
        }
        let ranked = pieces.values().filter_map(|uses| {
            Some((
                uses.iter().unique_by(|(_, id, _)| id).count(),
                uses.first()?,
            ))
        });
        let ranked =
            ranked.sorted_by_key(|(products, (piece, ..))| (std::cmp::Reverse(*products), *piece));
        // A piece that a sync has mended since the batch needs no entry.
        let open = ranked.filter(|(_, (piece, ..))| {
            let read = Summarizer::new(&responder, Detail::MainFormula).summarize(
                &NormalizeRequest {
                    text: piece.to_string(),
                    ..NormalizeRequest::default()
                },
                &AvoidList::default(),
            );
            read.ingredients.is_empty() || !read.unknown.is_empty()
        });
        let suggestions = open.take(limit).map(|(products, (piece, _, example))| {
            let nearest = responder.nearest(piece);
            let similar = |name: &&String| {
                strsim::normalized_levenshtein(&fold_name(piece), &fold_name(name))
                    >= TYPO_SIMILARITY
            };
            let (file, entry) = match nearest.first().filter(similar) {
                Some(name) => (WORD_TYPOS, json!({ "raw": piece, "fix": name })),
                None => (
                    CUSTOM,
                    json!({ "raw": piece, "standard": piece, "action": "add", "reason": "" }),
                ),
            };
            let piece = piece.to_string();
            let example = Text::clone(example).unwrap_or_default();
            Suggestion {
                piece,
                products: count(products),
                example,
                nearest,
                file: file.into(),
                entry: entry.to_string(),
            }
        });
        Ok(SuggestResponse {
            suggestions: suggestions.collect(),
            brand_aliases,
        })
    })
    .await
}

pub async fn plan(cache: &ReferenceCache, files: &[File]) -> Result<PlanResponse> {
    let today = cache.newest().await?;
    let dictionaries = with_files(&today.content.dictionaries, files)?;
    let warnings = crate::checks::check(&cache.lake, &dictionaries).await?;
    let rules = [
        today.content.dictionaries.listing_rules()?,
        dictionaries.listing_rules()?,
    ];
    let planned = Version::new(Content {
        dictionaries,
        ..Content::clone(&today.content)
    })?;
    let (before, after) = futures::try_join!(today.responder(), planned.responder())?;
    let response = PlanResponse {
        warnings,
        ..PlanResponse::default()
    };
    let Some(current) = cache.lake.load(&tables::CURRENT).await? else {
        return Ok(response);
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
    current.scan().fold(response, add).await
}

fn compare(
    product: Labelled,
    responders: [&Responder; 2],
    rules: &[Rules; 2],
) -> Option<PlannedChange> {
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
    let request = NormalizeRequest {
        text,
        title,
        brand,
        ..NormalizeRequest::default()
    };
    let [before, after] = responders.map(|responder| {
        let mut summarizer = Summarizer::new(responder, Detail::MainFormula);
        summarizer.summarize(&request, &AvoidList::default());
        summarizer.names()
    });
    let only_in = |some: &[String], others: &[String]| {
        some.iter()
            .filter(|name| !others.contains(name))
            .cloned()
            .collect()
    };
    let rejection = new
        .rejection
        .filter(|_| old.rejection.is_none())
        .map(|rejection| rejection.detail);
    (before != after || old.name != new.name || rejection.is_some()).then(|| PlannedChange {
        product_id: product.product_id,
        brand: request.brand,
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
