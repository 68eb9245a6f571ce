//! Checks every formula that the published batch sells.

use std::collections::HashMap;

use seongbun_answers::{CheckOptions, Contents, Responder};
use seongbun_lake::{Filter, Lake, row};
use seongbun_product::ErrorType;
use seongbun_proto::normalizer::v1::{
    CatalogueCheck, CheckCatalogueRequest, LabelText, MarketCheck, Outcome, ProductCheck,
};
use seongbun_runtime::{BatchDate, Kind, Result, blocking, count};
use seongbun_tables::record::Published;
use seongbun_tables::{self as tables, Names, Text, dates};
use tokio::sync::OwnedMutexGuard;

use crate::cache::ReferenceCache;
use crate::list_changes::{self, Versions};
use crate::service::refused;

/// These listings are sold, although they have no row in Silver.
const KITS: [ErrorType; 3] = [
    ErrorType::OptionBundle,
    ErrorType::HeterogeneousBundle,
    ErrorType::HiddenBundle,
];

row! {
    struct ProductRow {
        product_id: String,
        product_brand: Text,
        product_name: Text,
        product_name_raw: Text,
        product_ingredients_raw: Text,
        goods_no: Text,
    }
}

row! {
    struct OfferRow {
        product_id: String,
        product_brand: Text,
        product_name_raw: Text,
        goods_no: Text,
        error_type: Text,
    }
}

row! {
    struct FormulaRow {
        product_id: String,
        goods_no: Text,
        product_name_raw: Text,
        ingredients: Names,
        possible_ingredients: Names,
        unknown_pieces: Names,
        complete: Option<bool>,
    }
}

/// By product id.
type Products = HashMap<String, Product>;

struct Product {
    about: ProductCheck,
    /// That of the listing that stands for it. A kit has none.
    label: Option<LabelText>,
    /// Those of its other listings.
    formulas: Vec<FormulaRow>,
}

/// `turn` is held until the work ends, even if the caller has gone.
pub async fn check(
    cache: &ReferenceCache,
    request: CheckCatalogueRequest,
    turn: OwnedMutexGuard<()>,
) -> Result<CatalogueCheck> {
    let (date, published, products) = load(&cache.lake).await?;
    let Versions { newer, older } = list_changes::versions(cache, request.files, published).await?;
    blocking(move || {
        let _turn = turn;
        let options = CheckOptions::new(&newer, &request.markets, "").map_err(refused)?;
        let mut report = CatalogueCheck {
            batch_date: date.to_string(),
            reference: Some(newer.reference.clone()),
            compared_with: older
                .as_ref()
                .map(|older| older.description.clone())
                .unwrap_or_default(),
            ..CatalogueCheck::default()
        };
        // The older lists may lack a whole market, which then has no changes.
        let older = older.map(|older| (options.within(&older.responder), older.responder));
        for product in products {
            let checks = product.check(&newer, &options);
            if let Some((options, older)) = &older {
                let place = count(report.products.len());
                report.changes.extend(list_changes::between(
                    place,
                    &product.check(older, options),
                    &checks,
                ));
            }
            let markets = checks.into_iter().map(in_brief).collect();
            report.products.push(ProductCheck {
                markets,
                ..product.about
            });
        }
        Ok(report)
    })
    .await
}

async fn load(lake: &Lake) -> Result<(BatchDate, Option<Published>, Vec<Product>)> {
    let none = || Kind::NotFound.error("no batch has been published yet");
    if !lake.exists() {
        return Err(none());
    }
    let [current, offers, formulas] = lake
        .load_all([&tables::CURRENT, &tables::OFFERS, &tables::FORMULAS])
        .await?;
    let current = current.ok_or_else(none)?;
    let date = dates::of_current(&current).await?.ok_or_else(none)?;
    let mut products = current.scan().fold(Products::new(), add_product).await?;
    if let (Some(offers), Some(formulas)) = (offers, formulas) {
        let batch = dates::without_backfills(Filter::on(date));
        products = offers
            .scan()
            .only(batch.clone())
            .fold(products, add_kit)
            .await?;
        products = formulas
            .scan()
            .only(batch)
            .fold(products, add_formula)
            .await?;
    }
    let mut products: Vec<Product> = products.into_values().collect();
    products.sort_by(|one, other| one.order().cmp(&other.order()));
    Ok((date, Published::last(&current)?, products))
}

fn add_product(products: &mut Products, row: ProductRow) {
    let about = ProductCheck {
        product_id: row.product_id.clone(),
        brand: row.product_brand.unwrap_or_default(),
        name: row.product_name.unwrap_or_default(),
        goods_no: row.goods_no.unwrap_or_default(),
        markets: Vec::new(),
    };
    let label = LabelText {
        text: row.product_ingredients_raw.unwrap_or_default(),
        title: row.product_name_raw.unwrap_or_default(),
        brand: about.brand.clone(),
        id: String::new(),
    };
    products.insert(
        row.product_id,
        Product {
            about,
            label: Some(label),
            formulas: Vec::new(),
        },
    );
}

fn add_kit(products: &mut Products, row: OfferRow) {
    if !KITS
        .iter()
        .any(|kind| row.error_type.as_deref() == Some(kind.as_str()))
    {
        return;
    }
    products
        .entry(row.product_id)
        .or_insert_with_key(|id| Product {
            about: ProductCheck {
                product_id: id.clone(),
                brand: row.product_brand.unwrap_or_default(),
                name: row.product_name_raw.unwrap_or_default(),
                goods_no: row.goods_no.unwrap_or_default(),
                markets: Vec::new(),
            },
            label: None,
            formulas: Vec::new(),
        });
}

fn add_formula(products: &mut Products, row: FormulaRow) {
    let Some(product) = products.get_mut(&row.product_id) else {
        return;
    };
    let is_on = |label: &LabelText| {
        !product.about.goods_no.is_empty()
            && row.goods_no.as_ref() == Some(&product.about.goods_no)
            && row.product_name_raw.as_ref() == Some(&label.title)
    };
    if !product.label.as_ref().is_some_and(is_on) {
        product.formulas.push(row);
    }
}

impl Product {
    fn order(&self) -> [&String; 3] {
        [&self.about.brand, &self.about.name, &self.about.product_id]
    }

    fn check(&self, responder: &Responder, options: &CheckOptions) -> Vec<MarketCheck> {
        let mut contents = Contents::empty();
        if let Some(label) = &self.label {
            match responder.read_text(label) {
                Ok(reading) => contents = Contents::of(responder, &label.text, &reading),
                Err(_) => contents.doubt(),
            }
        }
        for formula in &self.formulas {
            let names = formula.ingredients.as_deref().unwrap_or_default();
            let possible = formula.possible_ingredients.as_deref().unwrap_or_default();
            let unknown = formula.unknown_pieces.as_deref().unwrap_or_default();
            contents.add_stored(responder, names, possible, unknown);
            if formula.complete != Some(true) {
                contents.doubt();
            }
        }
        responder.check_contents(&contents, options)
    }
}

fn in_brief(mut check: MarketCheck) -> MarketCheck {
    check
        .findings
        .retain(|finding| finding.outcome() != Outcome::Restricted);
    MarketCheck {
        sources: Vec::new(),
        notes: Vec::new(),
        ..check
    }
}
