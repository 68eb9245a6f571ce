//! The catalogue as one date has it: its products, kits and listings of options.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use seongbun_product::folded;
use seongbun_proto::dq_api::v1::Offer;
use seongbun_runtime::{BatchDate, Error, Kind, Result, count, some_of};

const NAMES_SHOWN: usize = 20;

/// A place in [`Edition::names`].
pub type NameId = u32;

pub struct Edition {
    pub date: BatchDate,
    /// By brand and name.
    pub entries: Vec<Entry>,
    /// The standard names, as the batch wrote them.
    pub names: Names,
    /// For each name, how many entries have it.
    pub uses: Vec<u32>,
    pub categories: BTreeSet<String>,
    pub shops: BTreeSet<String>,
    pub brands: BTreeSet<String>,
    pub currencies: BTreeSet<String>,
}

#[derive(Default)]
pub struct Names {
    pub all: Vec<String>,
    ids: HashMap<String, NameId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum EntryKind {
    /// A row of Silver.
    #[default]
    Product,
    Kit,
    Options,
}

#[derive(Default)]
pub struct Entry {
    pub id: String,
    pub kind: EntryKind,
    pub brand: String,
    pub name: String,
    pub category: String,
    /// The shop's own category that it was found in.
    pub shelf: String,
    pub goods_no: String,
    pub rating: Option<f64>,
    /// Each once. A product's own comes first.
    pub formulas: Vec<Formula>,
    pub offers: Vec<Offer>,
    /// The amounts that a product's own label states.
    pub amounts: Vec<Amount>,
    pub has_variants: bool,
    /// Why an ingredient that none of its formulas has may be in it all the same.
    pub gap: Option<Gap>,
    /// Its brand, name and titles, folded.
    pub words: String,
}

#[derive(Default)]
pub struct Formula {
    pub is_gift: bool,
    pub ingredients: Vec<NameId>,
    pub possible: Vec<NameId>,
    /// Those of the listings that have it.
    pub goods_numbers: Vec<String>,
}

pub struct Amount {
    pub name: NameId,
    pub value: f64,
    pub unit: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Unrecorded,
    NotWhollyRead,
    NoMainFormula,
}

impl Gap {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unrecorded => "its batch did not record whether its label was wholly read",
            Self::NotWhollyRead => "a label of it was not wholly read",
            Self::NoMainFormula => "a listing of it is a kit or offers a choice",
        }
    }
}

impl Names {
    pub fn id_of(&mut self, name: String) -> NameId {
        *self.ids.entry(name).or_insert_with_key(|name| {
            self.all.push(name.clone());
            count(self.all.len() - 1)
        })
    }
}

impl Entry {
    /// All but gifts.
    pub fn own_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.formulas.iter().filter(|formula| !formula.is_gift)
    }

    pub fn title(&self) -> String {
        format!("{} ({}, {})", self.name, self.brand, self.key())
    }

    fn key(&self) -> &str {
        if self.goods_no.is_empty() {
            &self.id
        } else {
            &self.goods_no
        }
    }

    /// Whether this is its id, or the number of one of its listings.
    pub fn goes_by(&self, key: &str) -> bool {
        let numbers = self.offers.iter().map(|offer| &offer.goods_no);
        let mut keys = [&self.id, &self.goods_no].into_iter().chain(numbers);
        keys.any(|own| own.eq_ignore_ascii_case(key))
    }

    /// That of the listing with this number, and else its first own one.
    pub fn formula_for(&self, key: &str) -> Option<&Formula> {
        let is_listed = |formula: &&Formula| {
            formula
                .goods_numbers
                .iter()
                .any(|own| own.eq_ignore_ascii_case(key))
        };
        self.own_formulas()
            .find(is_listed)
            .or(self.own_formulas().next())
    }
}

impl Edition {
    pub fn name(&self, id: NameId) -> &str {
        &self.names.all[id as usize]
    }

    /// `None` when none is asked for. One that the batch lacks is an error, and not an empty answer.
    pub fn category(&self, asked: &str) -> Result<Option<&str>> {
        self.one_of("category", &self.categories, asked)
    }

    pub fn shop(&self, asked: &str) -> Result<Option<&str>> {
        self.one_of("shop", &self.shops, asked)
    }

    fn one_of<'a>(
        &self,
        field: &'static str,
        known: &'a BTreeSet<String>,
        asked: &str,
    ) -> Result<Option<&'a str>> {
        if asked.trim().is_empty() {
            return Ok(None);
        }
        let key = folded(asked);
        match known.iter().find(|name| folded(name) == key) {
            Some(name) => Ok(Some(name)),
            None => {
                let known = some_of(&Vec::from_iter(known), NAMES_SHOWN);
                Err(Error::field(
                    field,
                    format!("the batch {} has only these: {known}", self.date),
                ))
            }
        }
    }

    /// The one entry with this id or goods number, this name, or these words.
    pub fn entry(&self, field: &'static str, asked: &str) -> Result<&Entry> {
        if asked.is_empty() {
            return Err(Error::field(field, "it is required"));
        }
        let name = folded(asked);
        let words: Vec<String> = asked.split_whitespace().map(folded).collect();
        let by_key = |entry: &Entry| entry.goes_by(asked);
        let by_words =
            |entry: &Entry| !name.is_empty() && words.iter().all(|word| entry.words.contains(word));
        let by_name = |entry: &Entry| {
            by_words(entry)
                && [
                    folded(&entry.name),
                    folded(&entry.brand) + &folded(&entry.name),
                ]
                .contains(&name)
        };
        let tests: [&dyn Fn(&Entry) -> bool; 3] = [&by_key, &by_name, &by_words];
        for test in tests {
            match self
                .entries
                .iter()
                .filter(|entry| test(entry))
                .collect_vec()[..]
            {
                [] => {}
                [only] => return Ok(only),
                ref several => {
                    let titles: Vec<String> = several.iter().map(|entry| entry.title()).collect();
                    let titles = some_of(&titles, NAMES_SHOWN / 2);
                    let advice = format!(
                        "{asked:?} fits several products. Give more words, or an id: {titles}"
                    );
                    return Err(Error::field(field, advice));
                }
            }
        }
        Err(Kind::NotFound.error(format!(
            "no product of the batch {} fits {asked:?}. `seongbun explain` finds rejected and former listings",
            self.date
        )))
    }
}
