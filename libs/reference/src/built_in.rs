//! The open lists of `data/`, compiled in. NOTICE credits their publishers.

use std::sync::LazyLock;

use csv::StringRecord;
use foldhash::{HashMap, HashSet};
use seongbun_label::{fold_name, without_brackets};

use crate::annexes::AnnexEntry;
use crate::cells::split;
use crate::ingredient::{CosingName, Ingredient};
use crate::list::List;

pub(crate) const MFDS_FILE: &str = include_str!("../../../data/reference/mfds_ingredients.csv");
/// Korean names that labels print and the MFDS list lacks, in its columns.
pub(crate) const ADDITIONS_FILE: &str = include_str!("../../../data/reference/additions.csv");
pub(crate) const COSING_FILE: &str = include_str!("../../../data/reference/cosing_names.csv");
pub(crate) const ANNEXES_FILE: &str = include_str!("../../../data/reference/eu_annexes.csv");
/// Each list's id, and its file.
pub(crate) const LIST_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lists.rs"));

/// The EU's inventory of cosmetic ingredients.
pub struct Cosing {
    pub names: Vec<CosingName>,
    by_name: HashMap<String, usize>,
}

impl Cosing {
    pub(crate) fn new(names: Vec<CosingName>) -> Self {
        let by_name = names
            .iter()
            .enumerate()
            .map(|(place, row)| (fold_name(&row.inci_name), place))
            .collect();
        Self { names, by_name }
    }

    /// The row with this INCI name, which may also have a plant's common name in brackets.
    pub fn find(&self, name: &str) -> Option<&CosingName> {
        let without_common_name = || {
            name.contains(" (")
                .then(|| self.by_name.get(&fold_name(&without_brackets(name))))?
        };
        self.by_name
            .get(&fold_name(name))
            .or_else(without_common_name)
            .map(|&place| &self.names[place])
    }
}

pub fn cosing() -> &'static Cosing {
    static COSING: LazyLock<Cosing> = LazyLock::new(|| {
        let names = rows(COSING_FILE, |row| CosingName {
            inci_name: row[0].to_owned(),
            american_name: row[1].to_owned(),
            cas_numbers: row[2].to_owned(),
            restriction: row[3].to_owned(),
            functions: row[4].to_owned(),
        });
        Cosing::new(names)
    });
    &COSING
}

/// The MFDS ingredient list as it is published, and our additions to it.
pub(crate) fn mfds() -> &'static [Ingredient] {
    static MFDS: LazyLock<Vec<Ingredient>> = LazyLock::new(|| {
        let ingredient = |row: &StringRecord| {
            Ingredient::from_mfds(&row[0], &row[1], &row[3], split(&row[2], ' '))
        };
        [MFDS_FILE, ADDITIONS_FILE]
            .into_iter()
            .flat_map(|file| rows(file, ingredient))
            .collect()
    });
    &MFDS
}

pub fn ingredient_count() -> usize {
    mfds().len()
}

/// The MFDS ingredient list, with CosIng's names and functions, and its CAS numbers where MFDS
/// gives none.
pub fn ingredients() -> Vec<Ingredient> {
    // A number that MFDS gives to another entry would no longer identify that one.
    let taken: HashSet<&String> = mfds()
        .iter()
        .flat_map(|listed| &listed.cas_numbers)
        .collect();
    let with_cosing = |listed: &Ingredient| {
        let mut ingredient = listed.clone();
        if let Some(row) = listed.latin_names().find_map(|name| cosing().find(name)) {
            ingredient.inci_name.clone_from(&row.inci_name);
            ingredient.functions = row.functions();
            if ingredient.cas_numbers.is_empty() {
                ingredient.cas_numbers = split(&row.cas_numbers, ' ');
                ingredient
                    .cas_numbers
                    .retain(|number| !taken.contains(number));
            }
        }
        ingredient
    };
    mfds().iter().map(with_cosing).collect()
}

/// EU Annexes II to VI.
pub fn annexes() -> Vec<AnnexEntry> {
    rows(ANNEXES_FILE, |row| {
        AnnexEntry::from_compact(std::array::from_fn(|column| &row[column]))
    })
}

/// Allergens, Korea's prohibited and restricted ingredients, and the families.
pub fn lists() -> Vec<List> {
    let parse = |(id, file): &(&str, &str)| {
        List::parse(id, file).expect("the files in data/lists are valid")
    };
    LIST_FILES.iter().map(parse).collect()
}

fn rows<T>(file: &str, read: impl Fn(&StringRecord) -> T) -> Vec<T> {
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let mut record = StringRecord::new();
    let mut rows = Vec::new();
    while reader
        .read_record(&mut record)
        .expect("the files in data/reference are valid")
    {
        rows.push(read(&record));
    }
    rows
}
