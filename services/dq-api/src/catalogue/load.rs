//! Reads one date's products, offers and formulas into an edition.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use seongbun_lake::{Filter, Scan, Table, row};
use seongbun_product::{ErrorType, folded};
use seongbun_proto::dq_api::v1::Offer;
use seongbun_runtime::{BatchDate, Kind, Result, blocking};
use seongbun_tables::{self as tables, Concentration, Text, shop_of};

use super::edition::{Amount, Edition, Entry, EntryKind, Formula, Gap, NameId, Names};

pub struct Tables {
    pub history: Table,
    pub offers: Option<Table>,
    pub formulas: Option<Table>,
}

row! {
    struct Job {
        batch_job: Text,
    }
}

row! {
    struct ProductRow {
        product_id: String,
        product_brand: String,
        product_name: String,
        product_name_raw: String,
        category: Text,
        main_category: Text,
        sub_category: Text,
        goods_no: Text,
        product_url: Text,
        source_key: Text,
        rating: Option<f32>,
        product_ingredients: tables::Names,
        ingredient_concentrations: Option<Vec<Concentration>>,
        has_variants: Option<bool>,
    }
}

#[derive(Default)]
struct Draft {
    entries: HashMap<String, DraftEntry>,
    names: Names,
}

#[derive(Default)]
struct DraftEntry {
    entry: Entry,
    /// The listing that stands for it, for a batch that recorded no offers.
    survivor: Option<Offer>,
    has_formula_rows: bool,
}

pub async fn edition(tables: &Tables, date: BatchDate) -> Result<Edition> {
    let filter = rows_of_batch(&tables.history, date).await?;
    let scan = |table: &Table| -> Scan { table.scan().only(filter.clone()) };
    let mut draft = scan(&tables.history)
        .fold(Draft::default(), Draft::add_product)
        .await?;
    if let (Some(offers), Some(formulas)) = (&tables.offers, &tables.formulas) {
        draft = scan(offers).fold(draft, Draft::add_offer).await?;
        draft = scan(formulas).fold(draft, Draft::add_formula).await?;
    }
    blocking(move || Ok(draft.finish(date))).await
}

/// A date may have a backfill beside its batch. The batch's job name is the greater.
async fn rows_of_batch(history: &Table, date: BatchDate) -> Result<Filter> {
    let keep_greatest =
        |job: &mut Option<Text>, row: Job| *job = job.take().max(Some(row.batch_job));
    match history
        .scan()
        .only(Filter::on(date))
        .fold(None, keep_greatest)
        .await?
    {
        Some(Some(job)) => Ok(Filter::on(date).equal("batch_job", job)),
        Some(None) => Ok(Filter::on(date)),
        None => Err(Kind::NotFound.error(format!(
            "no batch has the date {date}. `seongbun status` lists the dates"
        ))),
    }
}

impl Draft {
    fn ids(&mut self, names: tables::Names) -> Vec<NameId> {
        names
            .into_iter()
            .flatten()
            .map(|name| self.names.id_of(name))
            .collect()
    }

    fn add_product(&mut self, row: ProductRow) {
        let formula = Formula {
            ingredients: self.ids(row.product_ingredients),
            ..Formula::default()
        };
        let amounts = row
            .ingredient_concentrations
            .into_iter()
            .flatten()
            .filter_map(|amount| {
                Some(Amount {
                    name: self.names.id_of(amount.ingredient?),
                    value: amount.value?,
                    unit: amount.unit?,
                })
            });
        let entry = Entry {
            amounts: amounts.collect(),
            id: row.product_id.clone(),
            brand: row.product_brand,
            name: row.product_name,
            category: row.category.unwrap_or_default(),
            shelf: folded(
                &[row.main_category, row.sub_category]
                    .iter()
                    .flatten()
                    .join(""),
            ),
            goods_no: row.goods_no.unwrap_or_default(),
            // Through text, so that 4.7 does not become 4.699999809.
            rating: row
                .rating
                .and_then(|rating| rating.to_string().parse().ok()),
            formulas: vec![formula],
            has_variants: row.has_variants.unwrap_or(false),
            ..Entry::default()
        };
        let survivor = Offer {
            shop: shop_of(row.source_key.as_deref()).to_owned(),
            goods_no: entry.goods_no.clone(),
            title: row.product_name_raw,
            url: row.product_url.unwrap_or_default(),
            ..Offer::default()
        };
        let draft = DraftEntry {
            entry,
            survivor: Some(survivor),
            has_formula_rows: false,
        };
        self.entries.insert(row.product_id, draft);
    }

    fn add_offer(&mut self, row: tables::Offer) {
        let is = |kind: ErrorType| row.error_type.as_deref() == Some(kind.as_str());
        let kind = if is(ErrorType::OptionBundle) {
            EntryKind::Options
        } else if is(ErrorType::HeterogeneousBundle) || is(ErrorType::HiddenBundle) {
            EntryKind::Kit
        } else {
            EntryKind::Product
        };
        // Any other rejected listing is nothing that can be found.
        if kind == EntryKind::Product && !self.entries.contains_key(&row.product_id) {
            return;
        }
        let offer = Offer {
            shop: row.shop.unwrap_or_default(),
            goods_no: row.goods_no.unwrap_or_default(),
            title: row.product_name_raw.unwrap_or_default(),
            url: row.product_url.unwrap_or_default(),
            price: row.price,
            currency: row.currency.unwrap_or_default(),
            size: row.size,
            size_unit: row.size_unit.unwrap_or_default(),
            quantity: row.quantity,
            unit_price: row.unit_price,
        };
        let draft = self
            .entries
            .entry(row.product_id)
            .or_insert_with_key(|id| DraftEntry {
                entry: Entry {
                    id: id.clone(),
                    kind,
                    brand: row.product_brand.unwrap_or_default(),
                    name: row.product_name.unwrap_or_else(|| offer.title.clone()),
                    category: row.category.unwrap_or_default(),
                    goods_no: offer.goods_no.clone(),
                    ..Entry::default()
                },
                ..DraftEntry::default()
            });
        if kind != EntryKind::Product {
            draft.entry.gap = Some(Gap::NoMainFormula);
        } else if row.label_complete != Some(true) {
            draft.entry.gap.get_or_insert(Gap::NotWhollyRead);
        }
        draft.entry.offers.push(offer);
    }

    fn add_formula(&mut self, row: tables::Formula) {
        if !self.entries.contains_key(&row.product_id) {
            return;
        }
        let ingredients = self.ids(row.ingredients);
        let possible = self.ids(row.possible_ingredients);
        let Some(draft) = self.entries.get_mut(&row.product_id) else {
            return;
        };
        draft.has_formula_rows = true;
        let entry = &mut draft.entry;
        if row.complete != Some(true) {
            entry.gap.get_or_insert(Gap::NotWhollyRead);
        }
        // Beside a main formula, an option is a sister product that shares the label.
        let is_gift = match row.role.as_deref() {
            Some("gift") => true,
            Some("option") => entry.kind == EntryKind::Product,
            _ => false,
        };
        let is_same =
            |formula: &Formula| formula.is_gift == is_gift && formula.ingredients == ingredients;
        let place = entry.formulas.iter().position(is_same).unwrap_or_else(|| {
            entry.formulas.push(Formula {
                is_gift,
                ingredients,
                ..Formula::default()
            });
            entry.formulas.len() - 1
        });
        entry.formulas[place].possible.extend(possible);
        entry.formulas[place].goods_numbers.extend(row.goods_no);
    }

    fn finish(self, date: BatchDate) -> Edition {
        let mut entries: Vec<Entry> = self.entries.into_values().map(DraftEntry::finish).collect();
        entries.sort_by(|one, other| {
            (&one.brand, &one.name, &one.id).cmp(&(&other.brand, &other.name, &other.id))
        });
        let mut uses = vec![0; self.names.all.len()];
        for entry in &entries {
            for name in entry
                .own_formulas()
                .take(1)
                .flat_map(|formula| &formula.ingredients)
            {
                uses[*name as usize] += 1;
            }
        }
        let offers = || entries.iter().flat_map(|entry| &entry.offers);
        Edition {
            date,
            names: self.names,
            uses,
            categories: distinct(entries.iter().map(|entry| &entry.category)),
            brands: distinct(entries.iter().map(|entry| &entry.brand)),
            shops: distinct(offers().map(|offer| &offer.shop)),
            currencies: distinct(offers().map(|offer| &offer.currency)),
            entries,
        }
    }
}

impl DraftEntry {
    fn finish(self) -> Entry {
        let mut entry = self.entry;
        if entry.offers.is_empty() || !self.has_formula_rows {
            entry.gap.get_or_insert(Gap::Unrecorded);
        }
        if entry.offers.is_empty() {
            entry.offers.extend(self.survivor);
        }
        // A listing that stands in two of a shop's categories was crawled twice.
        let price = |offer: &Offer| offer.price.unwrap_or(f64::INFINITY);
        entry.offers.sort_by(|one, other| {
            let by_price = price(one).total_cmp(&price(other));
            by_price.then_with(|| {
                (&one.shop, &one.goods_no, &one.title).cmp(&(
                    &other.shop,
                    &other.goods_no,
                    &other.title,
                ))
            })
        });
        entry.offers.dedup();
        let titles = entry.offers.iter().map(|offer| &offer.title);
        entry.words = [&entry.brand, &entry.name]
            .into_iter()
            .chain(titles)
            .map(|text| folded(text))
            .join(" ");
        entry
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    texts
        .filter(|text| !text.is_empty())
        .unique()
        .cloned()
        .collect()
}
