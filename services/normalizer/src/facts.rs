//! What the reference data says of each ingredient: codes, functions and regulatory flags.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seongbun_label::{fold_name, without_brackets};
use seongbun_lake::tables::Ingredient;
use seongbun_proto::normalizer::v1::{AnnexEntry, Facts, Listed};

use crate::content::{Content, names};

pub const ANNEXES: [&str; 5] = ["II", "III", "IV", "V", "VI"];

const ALLERGENS: &str = include_str!("../../../data/reference/allergens.txt");
const ALLERGEN_SOURCE: &str = "MFDS notice 화장품 사용할 때의 주의사항 및 알레르기 유발성분 표시에 관한 규정, 별표 2";

pub fn cas_numbers(text: &str) -> Vec<String> {
    static CAS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]{2,7}-[0-9]{2}-[0-9]").expect("a valid pattern"));
    CAS.find_iter(text).map(|number| number.as_str().to_owned()).unique().collect()
}

/// The folded names of the allergens, in either language.
pub struct Allergens(HashSet<String>);

impl Allergens {
    pub fn new(content: &Content) -> Self {
        let built_in = ALLERGENS.lines().filter(|line| !line.starts_with('#')).flat_map(|line| line.split('='));
        let imported = content.allergens.iter().flat_map(|row| [row.name_ko.as_str(), row.inci_name.as_str()]);
        Self(built_in.chain(imported).map(fold_name).filter(|name| !name.is_empty()).collect())
    }

    pub fn lists(&self, name: &str, ingredient: Option<&Ingredient>) -> bool {
        folded_names(name, ingredient).iter().any(|name| self.0.contains(name))
    }
}

/// Indexes for the answers that Silver does not need, so they are built on first use.
pub struct Index {
    annex_by_name: HashMap<String, Vec<usize>>,
    annex_by_cas: HashMap<String, Vec<usize>>,
    pub entries_by_cas: HashMap<String, Vec<usize>>,
    all_annexes: bool,
}

impl Index {
    pub fn new(content: &Content) -> Self {
        let annexes = || content.annexes.iter().enumerate();
        let by_name = annexes().flat_map(|(place, entry)| {
            let substance = without_brackets(&entry.substance);
            entry.names.iter().map(|name| fold_name(name)).chain([fold_name(&substance)]).map(move |name| (name, place))
        });
        let by_cas = annexes().flat_map(|(place, entry)| entry.cas_numbers.iter().map(move |cas| (cas.clone(), place)));
        let entries = content.ingredients.iter().enumerate().flat_map(|(place, ingredient)| {
            cas_numbers(ingredient.kcia_cas_no.as_deref().unwrap_or_default()).into_iter().map(move |cas| (cas, place))
        });
        Self {
            annex_by_name: by_name.filter(|(name, _)| !name.is_empty()).into_group_map(),
            annex_by_cas: by_cas.into_group_map(),
            entries_by_cas: entries.into_group_map(),
            all_annexes: loaded_annexes(content).len() == ANNEXES.len(),
        }
    }

    /// `ingredient` is `None` for a name that only the custom dictionary has.
    pub fn facts(&self, content: &Content, name: &str, ingredient: Option<&Ingredient>, allergen: bool) -> Facts {
        let field =
            |get: fn(&Ingredient) -> &Option<String>| ingredient.and_then(|row| get(row).clone()).unwrap_or_default();
        let cas_numbers = cas_numbers(&field(|row| &row.kcia_cas_no));
        let by_name = folded_names(name, ingredient).into_iter().filter_map(|name| self.annex_by_name.get(&name));
        // A number that several ingredients share does not say which of them an annex means.
        let own =
            cas_numbers.iter().filter(|cas| self.entries_by_cas.get(*cas).is_some_and(|entries| entries.len() == 1));
        let places = by_name.chain(own.filter_map(|cas| self.annex_by_cas.get(cas))).flatten().sorted().dedup();
        let annex_entries: Vec<_> = places.map(|place| annex_entry(&content.annexes[*place])).collect();
        let eu_annex = match (annex_entries.is_empty(), self.all_annexes) {
            (false, _) => Listed::Yes,
            (true, true) => Listed::No,
            (true, false) => Listed::NotLoaded,
        };
        let functions = field(|row| &row.function_names);
        Facts {
            kcia_code: field(|row| &row.ingredient_code),
            english_name: field(|row| &row.std_name_en),
            inci_name: field(|row| &row.canonical_inci_name),
            functions: functions
                .split([';', ',', '|'])
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map_into()
                .collect(),
            allergen: if allergen { Listed::Yes } else { Listed::No }.into(),
            allergen_source: if allergen { ALLERGEN_SOURCE.into() } else { String::new() },
            eu_annex: eu_annex.into(),
            cas_numbers,
            annex_entries,
        }
    }
}

pub fn loaded_annexes(content: &Content) -> Vec<String> {
    ANNEXES.into_iter().filter(|annex| content.annexes.iter().any(|entry| entry.annex == *annex)).map_into().collect()
}

fn folded_names(name: &str, ingredient: Option<&Ingredient>) -> Vec<String> {
    let latin = ingredient.iter().flat_map(|row| names(&row.canonical_inci_name).chain(names(&row.std_name_en)));
    latin.flat_map(|name| [fold_name(name), fold_name(&without_brackets(name))]).chain([fold_name(name)]).collect()
}

fn annex_entry(row: &seongbun_lake::tables::AnnexEntry) -> AnnexEntry {
    let row = row.clone();
    AnnexEntry {
        annex: row.annex,
        reference_number: row.reference_number,
        substance: row.substance,
        product_types: row.product_types,
        limit: row.maximum,
        conditions: row.conditions,
        source: row.source,
    }
}
