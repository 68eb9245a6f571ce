//! The plants of a dictionary: their botanical and everyday names, and what is made of each.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Anchored, Input, MatchKind as Search, StartKind};
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::EntryId;
use crate::fold::{fold_name, is_letter};
use crate::names::{Meaning, Names, Pattern};
use crate::rules::{PLANTS, WORDS};
use crate::source::Source;
use crate::words::Phrase;

pub type Plant = u32;

/// The most letters by which a misspelt botanical name differs, where the everyday name beside it
/// agrees.
const MOST_SLIPS: usize = 3;

/// The plants of the dictionary.
#[derive(Default)]
pub struct Botany {
    botanical: HashMap<String, Plant>,
    /// Several species may share a name.
    common: HashMap<String, SmallVec<[Plant; 1]>>,
    /// The everyday names that the rules give to one species.
    usual: HashMap<String, Plant>,
    genera: HashMap<EntryId, String>,
    /// These two are by plant.
    latin_names: Vec<Vec<String>>,
    products: Vec<Vec<Product>>,
}

struct Product {
    material: Material,
    entry: EntryId,
    /// Only the supplement has it.
    is_supplementary: bool,
}

/// What is taken from a plant, such as "leaf" and "oil".
#[derive(Clone, Default, PartialEq)]
pub struct Material {
    /// Sorted.
    pub parts: Vec<String>,
    pub form: String,
}

/// A name, taken apart. The plant may be named before the brackets and in them.
#[derive(Default)]
pub struct Printed {
    plant: String,
    plant_words: usize,
    first_word: String,
    in_brackets: String,
    pub material: Material,
    has_form_in_brackets: bool,
}

impl Printed {
    /// None where other words follow the plant's parts:
    /// `Olive Oil PEG-7 Esters` is no plant's product.
    pub fn parse(spelling: &str) -> Option<Self> {
        let mut printed = Self::default();
        let mut in_brackets = Material::default();
        for (stretch, is_inside) in spelling
            .split(['(', ')'])
            .zip([false, true].into_iter().cycle())
        {
            let words = Phrase::from_words(stretch.split(|glyph| !is_letter(glyph)));
            for word in WORDS.qualifiers.removed_from(&words).words() {
                if is_inside {
                    if !in_brackets.take(word) {
                        printed.in_brackets.push_str(word);
                    }
                } else if printed.plant.is_empty() || !printed.material.take(word) {
                    (printed.material == Material::default()).then_some(())?;
                    if printed.plant.is_empty() {
                        word.clone_into(&mut printed.first_word);
                    }
                    printed.plant.push_str(word);
                    printed.plant_words += 1;
                }
            }
        }
        if printed.material.form.is_empty() {
            printed.has_form_in_brackets = !in_brackets.form.is_empty();
            printed.material.form = in_brackets.form;
            if printed.material.parts.is_empty() {
                printed.material.parts = in_brackets.parts;
            }
        }
        printed.material.parts.sort_unstable();
        Some(printed)
    }
}

impl Material {
    /// Whether the word is a part or a form.
    fn take(&mut self, word: &str) -> bool {
        let word = PLANTS.same_parts.get(word).map_or(word, String::as_str);
        if PLANTS.forms.has(word) {
            self.form.push_str(word);
        } else if PLANTS.parts.has(word) {
            self.parts.push(word.to_owned());
        } else {
            return false;
        }
        true
    }
}

impl Botany {
    pub fn new(names: &Names) -> Self {
        let mut botany = Self::default();
        for synonyms in &PLANTS.botanical {
            let plant = botany.plant(fold_name(&synonyms[0]));
            for name in synonyms[1..].iter().map(|name| fold_name(name)) {
                botany.latin_names[plant as usize].push(name.clone());
                botany.botanical.insert(name, plant);
            }
        }
        let is_listed = |pattern: &&Pattern| {
            pattern.source <= Source::Supplement && pattern.source != Source::BuiltIn
        };
        for pattern in names
            .patterns
            .iter()
            .filter(is_listed)
            .filter(|pattern| !pattern.is_ambiguous())
        {
            botany.add(pattern);
        }
        for (botanical, common) in &PLANTS.common {
            let plant = botany.plant(fold_name(botanical));
            for name in common.iter().map(|name| fold_name(name)) {
                botany.add_common_name(name.clone(), plant);
                botany.usual.insert(name, plant);
            }
        }
        botany
    }

    fn add(&mut self, pattern: &Pattern) {
        let Meaning { entry, spelling } = &pattern.meanings[0];
        let last_word = spelling.rsplit(' ').next().unwrap_or_default();
        if !PLANTS.forms.has(last_word) && !PLANTS.parts.has(last_word) {
            return;
        }
        let Some(printed) =
            Printed::parse(spelling).filter(|printed| (2..=4).contains(&printed.plant_words))
        else {
            return;
        };
        self.genera.insert(*entry, printed.first_word);
        let plant = self.plant(printed.plant);
        let is_supplementary = pattern.source == Source::Supplement;
        self.products[plant as usize].push(Product {
            material: printed.material,
            entry: *entry,
            is_supplementary,
        });
        if !printed.in_brackets.is_empty() {
            self.add_common_name(printed.in_brackets, plant);
        }
    }

    pub fn share_a_genus(&self, one: EntryId, other: EntryId) -> bool {
        self.genera
            .get(&one)
            .is_some_and(|genus| self.genera.get(&other) == Some(genus))
    }

    fn add_common_name(&mut self, name: String, plant: Plant) {
        let plants = self.common.entry(name).or_default();
        if !plants.contains(&plant) {
            plants.push(plant);
        }
    }

    fn plant(&mut self, botanical: String) -> Plant {
        if let Some(&plant) = self.botanical.get(&botanical) {
            return plant;
        }
        let plant = self.products.len() as Plant;
        self.products.push(Vec::new());
        self.latin_names.push(vec![botanical.clone()]);
        self.botanical.insert(botanical, plant);
        plant
    }

    pub fn by_botanical_name(&self, printed: &Printed) -> Option<Plant> {
        // Brackets with a whole name in them may follow any other ingredient.
        let in_brackets = || {
            self.botanical
                .get(&printed.in_brackets)
                .filter(|_| !printed.has_form_in_brackets)
        };
        let listed = self.botanical.get(&printed.plant).or_else(in_brackets);
        listed.copied().or_else(|| self.by_misspelt_name(printed))
    }

    /// `Coco Nucifera (Coconut)`, and `Coffee Arabica`, which has the everyday name for the genus.
    fn by_misspelt_name(&self, printed: &Printed) -> Option<Plant> {
        let known_as = |name: &String| self.common.get(name).into_iter().flatten().copied();
        let latin_names = |plant: &Plant| self.latin_names[*plant as usize].iter();
        let is_near =
            |name: &String| strsim::damerau_levenshtein(name, &printed.plant) <= MOST_SLIPS;
        let epithet = &printed.plant[printed.first_word.len()..];
        let has_epithet = |name: &String| {
            printed.plant_words == 2 && epithet.len() > 4 && name.ends_with(epithet)
        };
        known_as(&printed.in_brackets)
            .find(|plant| latin_names(plant).any(is_near))
            .or_else(|| {
                known_as(&printed.first_word).find(|plant| latin_names(plant).any(has_epithet))
            })
    }

    /// Every plant that the name may mean.
    pub fn plants(&self, printed: &Printed) -> SmallVec<[Plant; 1]> {
        match self.by_botanical_name(printed) {
            Some(plant) => SmallVec::from_iter([plant]),
            None => self.common.get(&printed.plant).cloned().unwrap_or_default(),
        }
    }

    /// The entries that fit, the likeliest first.
    /// A name without a part fits every part that gives its form.
    pub fn entries(&self, printed: &Printed) -> Vec<EntryId> {
        let usual = || self.usual.get(&printed.plant).copied();
        let only = || {
            self.common
                .get(&printed.plant)
                .filter(|plants| plants.len() == 1)
                .map(|plants| plants[0])
        };
        let Some(plant) = self.by_botanical_name(printed).or_else(usual).or_else(only) else {
            return Vec::new();
        };
        let wanted = &printed.material;
        let products = self.products[plant as usize]
            .iter()
            .filter(|product| product.material.form == wanted.form);
        let mut fitting: Vec<&Product> = products
            .clone()
            .filter(|product| product.material == *wanted)
            .collect();
        let is_exact = !fitting.is_empty();
        if !is_exact && wanted.parts.is_empty() && !wanted.form.is_empty() {
            fitting.extend(products);
        } else if !is_exact && wanted.form == "oil" && wanted.parts != ["seed"] {
            // An essential oil is often listed without its part.
            fitting.extend(products.filter(|product| product.material.parts.is_empty()));
        }
        if fitting.iter().any(|product| !product.is_supplementary) {
            fitting.retain(|product| !product.is_supplementary);
        }
        fitting.sort_by_key(|product| (product.material.parts.len(), product.entry));
        fitting.dedup_by_key(|product| product.entry);
        // Extracts are made of every part, so there none is likelier than another.
        if !is_exact && wanted.form == "extract" && fitting.len() > 1 {
            return Vec::new();
        }
        fitting.iter().map(|product| product.entry).collect()
    }
}

/// These folded letters with each other botanical name of the plant that they start with.
pub fn other_spellings(letters: &str) -> impl Iterator<Item = String> {
    struct Synonyms {
        finder: AhoCorasick,
        /// Each name, and the place of its plant in the rules.
        names: Vec<(String, usize)>,
    }
    static SYNONYMS: LazyLock<Synonyms> = LazyLock::new(|| {
        let plants = PLANTS.botanical.iter().enumerate();
        let names: Vec<_> = plants
            .flat_map(|(at, names)| names.iter().map(move |name| (fold_name(name), at)))
            .collect();
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(Search::LeftmostLongest)
            .start_kind(StartKind::Anchored);
        let finder = builder
            .build(names.iter().map(|(name, _)| name))
            .expect("a few hundred names fit an automaton");
        Synonyms { finder, names }
    });
    let found = SYNONYMS
        .finder
        .find(Input::new(letters).anchored(Anchored::Yes));
    found.into_iter().flat_map(move |found| {
        let plant = SYNONYMS.names[found.pattern()].1;
        let names = SYNONYMS
            .names
            .iter()
            .filter(move |(_, other)| *other == plant);
        names.map(move |(name, _)| format!("{name}{}", &letters[found.end()..]))
    })
}
