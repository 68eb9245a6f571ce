//! What to print for an ingredient on an INCI label, and on a Korean one.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seongbun_label::{
    EntryId, fold_name, has_hangul, with_other_botanical_names, without_brackets,
};

use crate::built_in::cosing;
use crate::cells::pattern;
use crate::compiled::{CompiledReference, Facts};
use crate::ingredient::{CosingName, Ingredient};

static COLOUR_INDEX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?i)CI \d{5}(:\d)?$"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Counterpart {
    One(String),
    Several(Vec<String>),
    /// English names from the Korean list, which CosIng does not have.
    Unconfirmed(Vec<String>),
    None,
}

impl Counterpart {
    fn among(names: impl IntoIterator<Item = String>) -> Self {
        let mut names: Vec<String> = names.into_iter().unique().collect();
        match names.len() {
            0 => Self::None,
            1 => Self::One(names.remove(0)),
            _ => Self::Several(names),
        }
    }

    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) | Self::Unconfirmed(names) => names,
            Self::None => &[],
        }
    }

    /// For a printed name that may mean either of two ingredients.
    pub fn or(self, other: &Self) -> Self {
        if self == *other {
            return self;
        }
        let names = self.names().iter().chain(other.names());
        Self::Several(names.unique().cloned().collect())
    }
}

impl CompiledReference {
    /// The standard Korean name.
    pub fn korean_name(&self, entry: EntryId) -> Counterpart {
        let entries = match self.matcher().members(entry) {
            [] => &[entry],
            members => members,
        };
        let names = entries.iter().map(|entry| self.name(*entry));
        Counterpart::among(names.filter(|name| has_hangul(name)).map(str::to_owned))
    }

    /// CosIng's name, or a colourant's Colour Index number. What also serves as something else
    /// has both, as in `TITANIUM DIOXIDE (CI 77891)`.
    pub fn inci_name(&self, entry: EntryId) -> Counterpart {
        let members = self.matcher().members(entry).iter();
        let of_members = members.map(|member| self.inci_name(*member));
        if let Some(group) = of_members.reduce(|all, next| all.or(&next)) {
            return group;
        }
        let facts = self.facts(entry);
        let ingredient = &facts.ingredient;
        let names = inci_names(ingredient);
        let numbers = permitted_numbers(&facts, &names);
        match (Counterpart::among(names), Counterpart::among(numbers)) {
            (Counterpart::None, Counterpart::None) => unconfirmed(ingredient),
            (names, Counterpart::None) => names,
            (Counterpart::One(name), Counterpart::One(number)) if has_other_use(&name) => {
                Counterpart::One(format!("{name} ({number})"))
            }
            (_, numbers) => numbers,
        }
    }

    /// It has a Colour Index number, and CosIng knows no other use of it.
    pub(crate) fn is_only_a_dye(&self, entry: EntryId) -> bool {
        let ingredient = self.ingredient(entry);
        colour_indexes(&ingredient).next().is_some()
            && !inci_names(&ingredient)
                .iter()
                .any(|name| has_other_use(name))
    }
}

/// One for each substance that it may be, and no Colour Index numbers.
fn inci_names(ingredient: &Ingredient) -> Vec<String> {
    if ingredient.has_usual_name() {
        return vec![ingredient.inci_name.to_uppercase()];
    }
    let rows = ingredient
        .latin_names()
        .filter_map(|name| cosing().find(name));
    let mut substances: Vec<&CosingName> = Vec::new();
    for row in rows.filter(|row| !COLOUR_INDEX.is_match(&row.inci_name)) {
        match substances
            .iter_mut()
            .find(|earlier| is_one_substance(earlier, row))
        {
            Some(earlier) if is_european_name_of(row, earlier) => *earlier = row,
            Some(_) => {}
            None => substances.push(row),
        }
    }
    // An imported list may have been joined to a newer CosIng.
    let given = ingredient.inci_name.split(['|', '^']).map(str::trim);
    let newer = given.filter(|name| {
        !name.is_empty() && !COLOUR_INDEX.is_match(name) && cosing().find(name).is_none()
    });
    let names = substances
        .iter()
        .map(|row| row.inci_name.as_str())
        .chain(newer);
    names.map(str::to_uppercase).collect()
}

/// Of two names that a Korean list gives one ingredient. Either may then be printed.
fn is_one_substance(one: &CosingName, other: &CosingName) -> bool {
    let name = fold_name(&one.inci_name);
    let other_name = fold_name(&other.inci_name);
    let has_number = |number: &str| other.cas_numbers.split_whitespace().contains(&number);
    name == other_name
        || one.cas_numbers.split_whitespace().any(has_number)
        || is_european_name_of(one, other)
        || is_european_name_of(other, one)
        || with_other_botanical_names(&name).contains(&other_name)
}

fn is_european_name_of(european: &CosingName, american: &CosingName) -> bool {
    fold_name(&without_brackets(&european.american_name)) == fold_name(&american.inci_name)
}

fn colour_indexes(ingredient: &Ingredient) -> impl Iterator<Item = String> {
    let names = ingredient.names().into_iter().map(str::trim);
    names
        .filter(|name| COLOUR_INDEX.is_match(name))
        .map(str::to_uppercase)
}

/// Its numbers, if it is a colourant. Mica has a number too, but is printed by its name.
fn permitted_numbers(facts: &Facts, names: &[String]) -> Vec<String> {
    let ingredient = &facts.ingredient;
    let is_only_a_colourant = !names.iter().any(|name| has_other_use(name));
    let colourants = facts
        .annex_matches
        .iter()
        .filter(|found| found.entry.annex == "IV");
    let in_annex: Vec<&String> = colourants.flat_map(|found| &found.entry.names).collect();
    let own: Vec<String> = colour_indexes(ingredient).collect();
    if own.is_empty() {
        let numbers = in_annex
            .into_iter()
            .filter(|name| COLOUR_INDEX.is_match(name));
        return numbers
            .filter(|_| is_only_a_colourant && !names.is_empty())
            .cloned()
            .collect();
    }
    if in_annex.is_empty() && !names.is_empty() {
        return Vec::new();
    }
    // `CI 15850:1` is a salt of `CI 15850`, and says more.
    let has_finer = |number: &String| {
        own.iter()
            .any(|other| other != number && other.starts_with(number))
    };
    own.iter()
        .filter(|number| !has_finer(number))
        .cloned()
        .collect()
}

fn has_other_use(inci_name: &str) -> bool {
    let is_colouring =
        |function: &String| function.contains("COLORANT") || function == "HAIR DYEING";
    cosing()
        .find(inci_name)
        .is_some_and(|row| !row.functions().iter().all(is_colouring))
}

fn unconfirmed(ingredient: &Ingredient) -> Counterpart {
    let names = ingredient
        .names()
        .into_iter()
        .filter(|name| !has_hangul(name));
    match names.unique().map(str::to_owned).collect_vec() {
        names if names.is_empty() => Counterpart::None,
        names => Counterpart::Unconfirmed(names),
    }
}
