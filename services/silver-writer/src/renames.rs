//! Finds the products of the base that have come back under another id.
//!
//! A product that is gone and one that is new are compared only if they share a listing's mark.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use seongbun_lake::{Files, Row, Scan, row};
use seongbun_product::{Appearance, Brands, Likeness, ProductKey};
use seongbun_runtime::{Result, blocking};
use seongbun_spread::Key;
use seongbun_tables::{Names, Text, shop_of};

use crate::matching::Judge;
use crate::notes::{AllNotes, NewListing};
use crate::spool::each_batch;

pub struct BaseRows {
    pub products: Scan,
    /// A base from before there were offers has none.
    pub offers: Scan,
}

pub struct Rename {
    pub from: String,
    pub to: String,
    pub likeness: Likeness,
}

/// By which a listing is known again in the next batch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    /// Of its shop, brand and title. With the same title, only a rule can have given it another id.
    Title(Key),
    /// Of its shop and goods number.
    GoodsNo(Key),
}

row! {
    /// A listing, as a product's row or an offer has it.
    struct Listed {
        product_id: String,
        goods_no: Text,
        product_brand: Text,
        product_name_raw: Text,
        source_key: Text,
    }
}

row! {
    struct OldRow {
        product_id: String,
        product_brand: Text,
        product_name: Text,
        product_ingredients: Names,
    }
}

/// The products of the base that the batch lacks.
struct Gone {
    ids: HashSet<String>,
    by_mark: HashMap<Mark, Vec<String>>,
}

/// A listing of a new product, and a product that is gone and had its mark.
struct Lead {
    from: String,
    to: String,
    mark: Mark,
    appearance: Appearance,
}

/// Each product is in one rename at most. The likest pairs go first.
pub async fn find(
    base: BaseRows,
    gone: HashSet<String>,
    notes: Arc<AllNotes>,
    judge: Arc<Judge>,
) -> Result<Vec<Rename>> {
    let (products, offers) = futures::try_join!(base.products.open(), base.offers.open())?;
    let gone = Gone {
        ids: gone,
        by_mark: HashMap::default(),
    };
    let gone = products.clone().fold(gone, Gone::add_marks).await?;
    let gone = offers.fold(gone, Gone::add_marks).await?;
    let leads = blocking(move || gone.leads(&notes)).await?;
    if leads.is_empty() {
        return Ok(Vec::new());
    }
    let old_rows = rows_behind(&leads, products).await?;
    blocking(move || Ok(likest(pairs(&leads, &old_rows, judge.brands())))).await
}

async fn rows_behind(leads: &[Lead], products: Files) -> Result<HashMap<String, OldRow>> {
    let wanted: HashSet<String> = leads.iter().map(|lead| lead.from.clone()).collect();
    let add = move |rows: &mut HashMap<String, OldRow>, row: OldRow| {
        if wanted.contains(&row.product_id) {
            rows.insert(row.product_id.clone(), row);
        }
    };
    products.fold(HashMap::default(), add).await
}

/// Those that may be one product, in the order of their ids.
fn pairs(leads: &[Lead], old_rows: &HashMap<String, OldRow>, brands: &Brands) -> Vec<Rename> {
    let mut best: BTreeMap<(&String, &String), Likeness> = BTreeMap::new();
    for lead in leads {
        let old = old_rows[&lead.from].appearance(brands);
        let likeness = old.likeness(&lead.appearance);
        if likeness.is_same_product || matches!(lead.mark, Mark::Title(_)) {
            let known = best.entry((&lead.from, &lead.to)).or_insert(likeness);
            known.formula = known.formula.max(likeness.formula);
        }
    }
    let rename = |((from, to), likeness): ((&String, &String), Likeness)| Rename {
        from: from.clone(),
        to: to.clone(),
        likeness,
    };
    best.into_iter().map(rename).collect()
}

fn likest(mut pairs: Vec<Rename>) -> Vec<Rename> {
    let strength = |rename: &Rename| rename.likeness.name + rename.likeness.formula;
    pairs.sort_by(|one, other| strength(other).total_cmp(&strength(one)));

    let mut taken = HashSet::default();
    pairs.retain(|rename| {
        let ids = [&rename.from, &rename.to];
        let is_free = ids.iter().all(|id| !taken.contains(*id));
        if is_free {
            taken.extend(ids.map(String::clone));
        }
        is_free
    });
    pairs
}

impl Gone {
    fn add_marks(&mut self, listed: Listed) {
        if !self.ids.contains(&listed.product_id) {
            return;
        }
        for mark in listed.marks() {
            let ids = self.by_mark.entry(mark).or_default();
            // Two are enough to know that there are several.
            if ids.len() < 2 && !ids.contains(&listed.product_id) {
                ids.push(listed.product_id.clone());
            }
        }
    }

    fn leads(&self, notes: &AllNotes) -> Result<Vec<Lead>> {
        let mut leads = Vec::new();
        each_batch(&notes.new_listings, |rows| {
            let listings = Listed::from_batch(&rows)?.into_iter();
            for (listed, new) in listings.zip(NewListing::from_batch(&rows)?) {
                leads.extend(listed.marks().filter_map(|mark| self.lead(mark, &new)));
            }
            Ok(())
        })?;
        Ok(leads)
    }

    fn lead(&self, mark: Mark, new: &NewListing) -> Option<Lead> {
        // A number that several products had, such as a dash in a sheet, tells nothing.
        let [from] = self.by_mark.get(&mark)?.as_slice() else {
            return None;
        };
        let key = ProductKey {
            brand: new.brand_key.clone(),
            name: new.name_key.clone(),
        };
        Some(Lead {
            from: from.clone(),
            to: new.product_id.clone(),
            mark,
            appearance: Appearance {
                key,
                ingredients: new.product_ingredients.clone(),
            },
        })
    }
}

impl Listed {
    fn marks(&self) -> impl Iterator<Item = Mark> + use<> {
        let shop = shop_of(self.source_key.as_deref());
        let brand = self.product_brand.as_deref().unwrap_or_default();
        let title = self.product_name_raw.as_deref();
        let goods_no = self.goods_no.as_deref().filter(|number| !number.is_empty());
        let marks = [
            title.map(|title| Mark::Title(Key::of(&[shop, brand, title]))),
            goods_no.map(|number| Mark::GoodsNo(Key::of(&[shop, number]))),
        ];
        marks.into_iter().flatten()
    }
}

impl OldRow {
    fn appearance(&self, brands: &Brands) -> Appearance {
        let [brand, name] = [&self.product_brand, &self.product_name]
            .map(|text| text.as_deref().unwrap_or_default());
        Appearance {
            key: brands.key(brand, name),
            ingredients: self.product_ingredients.clone().unwrap_or_default(),
        }
    }
}
