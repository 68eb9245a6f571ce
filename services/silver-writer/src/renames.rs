//! Finds the products of the base that have come back under another id.
//!
//! A product that is gone and one that is new are compared only if they share a listing's mark.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use foldhash::{HashMap, HashSet};
use seongbun_lake::{Row, row};
use seongbun_product::{Appearance, Brands, Likeness, ProductKey};
use seongbun_runtime::Result;
use seongbun_tables::{Names, Text};

use crate::base_products::{BaseProducts, Listed, Mark};
use crate::dedupe::Products;

pub struct Rename {
    pub from: String,
    pub to: String,
    pub likeness: Likeness,
}

/// The listings whose id is new, and which the base had all the same.
#[derive(Default)]
pub struct Newcomers(Vec<Newcomer>);

struct Newcomer {
    number: usize,
    marks: Vec<Mark>,
    appearance: Appearance,
}

row! {
    struct NewRow {
        brand_key: String,
        name_key: String,
        product_ingredients: Vec<String>,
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
#[derive(Default)]
struct Gone {
    ids: HashSet<String>,
    by_mark: HashMap<Mark, Vec<String>>,
    rows: HashMap<String, OldRow>,
}

impl Newcomers {
    /// `numbers` are those of the rows' listings.
    pub fn add(
        &mut self,
        rows: &RecordBatch,
        numbers: &[usize],
        base: &BaseProducts,
    ) -> Result<()> {
        if base.products.is_empty() {
            return Ok(());
        }
        for (index, listed) in Listed::from_batch(rows)?.into_iter().enumerate() {
            if base.products.contains_key(&listed.product_id) {
                continue;
            }
            let marks: Vec<Mark> = listed
                .marks()
                .filter(|mark| base.marks.contains(mark))
                .collect();
            if marks.is_empty() {
                continue;
            }
            for row in NewRow::from_batch(&rows.slice(index, 1))? {
                let key = ProductKey {
                    brand: row.brand_key,
                    name: row.name_key,
                };
                self.0.push(Newcomer {
                    number: numbers[index],
                    marks: marks.clone(),
                    appearance: Appearance {
                        key,
                        ingredients: row.product_ingredients,
                    },
                });
            }
        }
        Ok(())
    }

    /// Each product is in one rename at most. The likest pairs go first.
    pub async fn renames(
        mut self,
        products: &Products,
        base: &BaseProducts,
        brands: &Brands,
    ) -> Result<Vec<Rename>> {
        self.0
            .retain(|newcomer| !base.products.contains_key(&products.of(newcomer.number).id));
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let gone = Gone::read(products, base).await?;
        let mut pairs = self.pairs(&gone, products, brands);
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
        Ok(pairs)
    }

    /// Those that may be one product, in the order of their ids.
    fn pairs(&self, gone: &Gone, products: &Products, brands: &Brands) -> Vec<Rename> {
        let mut best: BTreeMap<(&String, &String), Likeness> = BTreeMap::new();
        for newcomer in &self.0 {
            let to = &products.of(newcomer.number).id;
            for mark in &newcomer.marks {
                // A number that several products had, such as a dash in a sheet, tells nothing.
                let Some([from]) = gone.by_mark.get(mark).map(Vec::as_slice) else {
                    continue;
                };
                let likeness = gone.rows[from]
                    .appearance(brands)
                    .likeness(&newcomer.appearance);
                if likeness.is_same_product || matches!(mark, Mark::Title(_)) {
                    let known = best.entry((from, to)).or_insert(likeness);
                    known.formula = known.formula.max(likeness.formula);
                }
            }
        }
        let rename = |((from, to), likeness): ((&String, &String), Likeness)| Rename {
            from: from.clone(),
            to: to.clone(),
            likeness,
        };
        best.into_iter().map(rename).collect()
    }
}

impl Gone {
    async fn read(products: &Products, base: &BaseProducts) -> Result<Self> {
        let live: HashSet<&String> = products.groups.iter().map(|group| &group.id).collect();
        let ids = base.products.keys().filter(|id| !live.contains(id));
        let mut gone = Self {
            ids: ids.cloned().collect(),
            ..Self::default()
        };
        if let Some([products, offers]) = base.scans() {
            gone = products.fold(gone, Self::add_row).await?;
            gone = products.fold(gone, Self::add_marks).await?;
            gone = offers.fold(gone, Self::add_marks).await?;
        }
        Ok(gone)
    }

    fn add_row(&mut self, row: OldRow) {
        if self.ids.contains(&row.product_id) {
            self.rows.insert(row.product_id.clone(), row);
        }
    }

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
