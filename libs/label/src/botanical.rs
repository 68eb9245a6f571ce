//! A plant's product, by its plant, its parts and its form, in whatever order and under whichever name.
//!
//! `Avocado (Persea Gratissima) Oil` and `Persea Americana Oil (Avocado)` are one entry.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Anchored, Input, MatchKind as Search, StartKind};
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::fold::{Glyphs, fold_name, is_letter};
use crate::names::{Names, Source};
use crate::part::{Parts, Role};
use crate::pieces::{Gap, Item, extent};
use crate::reading::MatchKind;
use crate::resolve::Resolver;
use crate::respell::MOST_WORDS;
use crate::rules::{PLANTS, WORDS};
use crate::words::Phrase;

type Plant = u32;

/// The plants of the dictionary.
#[derive(Default)]
pub struct Botany {
    botanical: HashMap<String, Plant>,
    common: HashMap<String, SmallVec<[Plant; 1]>>,
    /// By plant.
    products: Vec<Vec<Product>>,
}

struct Product {
    material: Material,
    /// Its place in [`Names::patterns`].
    pattern: u32,
}

/// What is taken from a plant, such as "leaf" and "oil".
#[derive(Clone, Default, PartialEq)]
struct Material {
    /// Sorted.
    parts: Vec<String>,
    form: String,
}

/// A name, taken apart. The plant may be named before the brackets and in them.
#[derive(Default)]
struct Printed {
    plant: String,
    plant_words: usize,
    in_brackets: String,
    material: Material,
}

impl Printed {
    /// None where other words follow the plant's parts: `Olive Oil PEG-7 Esters` is no plant's product.
    fn parse(spelling: &str) -> Option<Self> {
        let mut printed = Self::default();
        let mut in_brackets = Material::default();
        for (stretch, is_inside) in spelling.split(['(', ')']).zip([false, true].into_iter().cycle()) {
            let words = Phrase::from_words(stretch.split(|glyph| !is_letter(glyph)));
            for word in WORDS.qualifiers.removed_from(&words).words() {
                if is_inside {
                    if !in_brackets.take(word) {
                        printed.in_brackets.push_str(word);
                    }
                } else if printed.plant.is_empty() || !printed.material.take(word) {
                    (printed.material == Material::default()).then_some(())?;
                    printed.plant.push_str(word);
                    printed.plant_words += 1;
                }
            }
        }
        if printed.material.form.is_empty() {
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
            botany.botanical.extend(synonyms.iter().map(|name| (fold_name(name), plant)));
        }
        for (pattern, place) in names.patterns.iter().zip(0..) {
            let is_listed = pattern.source <= Source::Supplement && pattern.source != Source::BuiltIn;
            let spelling = &pattern.meanings[0].spelling;
            if is_listed && spelling.is_ascii() {
                botany.add(spelling, place);
            }
        }
        // These win over the names in the dictionary's brackets, which several species may share.
        for (botanical, common) in &PLANTS.common {
            let plant = botany.plant(fold_name(botanical));
            botany.common.extend(common.iter().map(|name| (fold_name(name), SmallVec::from_iter([plant]))));
        }
        botany
    }

    fn add(&mut self, spelling: &str, pattern: u32) {
        let last_word = spelling.rsplit(' ').next().unwrap_or_default();
        if !PLANTS.forms.has(last_word) && !PLANTS.parts.has(last_word) {
            return;
        }
        let Some(printed) = Printed::parse(spelling).filter(|printed| (2..=4).contains(&printed.plant_words)) else {
            return;
        };
        let plant = self.plant(printed.plant);
        self.products[plant as usize].push(Product { material: printed.material, pattern });
        if !printed.in_brackets.is_empty() {
            let plants = self.common.entry(printed.in_brackets).or_default();
            if !plants.contains(&plant) {
                plants.push(plant);
            }
        }
    }

    fn plant(&mut self, botanical: String) -> Plant {
        let next = self.products.len() as Plant;
        let plant = *self.botanical.entry(botanical).or_insert(next);
        if plant == next {
            self.products.push(Vec::new());
        }
        plant
    }

    fn by_botanical_name(&self, printed: &Printed) -> Option<Plant> {
        self.botanical.get(&printed.plant).or_else(|| self.botanical.get(&printed.in_brackets)).copied()
    }

    fn plants(&self, printed: &Printed) -> SmallVec<[Plant; 1]> {
        match self.by_botanical_name(printed) {
            Some(plant) => SmallVec::from_iter([plant]),
            None => self.common.get(&printed.plant).cloned().unwrap_or_default(),
        }
    }

    /// The pattern of the one product that fits. A name may leave out the part, where only one gives that form.
    fn product(&self, names: &Names, printed: &Printed) -> Option<u32> {
        let wanted = &printed.material;
        let plants = self.plants(printed);
        let products = plants.iter().flat_map(|&plant| &self.products[plant as usize]);
        let of_form: Vec<&Product> = products.filter(|product| product.material.form == wanted.form).collect();
        let only = |fits: &dyn Fn(&Material) -> bool| {
            let pattern = |product: &&Product| &names.patterns[product.pattern as usize];
            let fitting = of_form.iter().copied().filter(|product| fits(&product.material));
            let is_listed = |product: &&Product| pattern(product).source < Source::Supplement;
            let has_listed = fitting.clone().any(|product| is_listed(&product));
            let mut preferred = fitting.filter(|product| is_listed(product) || !has_listed);
            let first = preferred.next()?;
            let entry = pattern(&first).meanings[0].entry;
            preferred.all(|other| pattern(&other).meanings[0].entry == entry).then_some(first.pattern)
        };
        let may_lack_part = wanted.parts.is_empty() && !wanted.form.is_empty();
        only(&|material| material == wanted).or_else(|| only(&|_| may_lack_part))
    }
}

impl Resolver<'_> {
    /// A piece that is a plant's product, with a part of its name in brackets or in other words.
    pub fn as_plant(&self, items: &[Item]) -> Option<Parts> {
        let is_of_name = |item: &Item| self.is_text(item) || (item.bracket == Some('(') && self.is_plant_note(item));
        let start = items.iter().position(|item| self.is_text(item))?;
        let name = &items[start..=items.iter().rposition(is_of_name)?];
        // A name with its form is whole, and the brackets after it are a note.
        if name.len() == 1 && self.is_name(&name[0]) || self.is_name(&name[0]) && self.has_plant_form(&name[..1]) {
            return None;
        }
        let role = self.plant_product(name)?;
        Some(self.as_one(items, &[&name[0], &name[name.len() - 1]], role))
    }

    pub fn plant_product(&self, items: &[Item]) -> Option<Role> {
        if items.len() > MOST_WORDS || items.iter().skip(1).any(|item| item.gap.has(Gap::AND)) {
            return None;
        }
        self.role_of_plant(&self.printed(&extent(items))?)
    }

    /// `Prunus Persica` in `Prunus Persica/Peach Leaf Extract`.
    pub fn plant_with_form_of(&self, side: &[Item], donor: &[Item]) -> Option<Role> {
        let mut printed = self.printed(&extent(side)).filter(|printed| printed.material.form.is_empty())?;
        let material = self.printed(&extent(donor))?.material;
        printed.material.form = material.form;
        if printed.material.parts.is_empty() {
            printed.material.parts = material.parts;
        }
        self.role_of_plant(&printed)
    }

    pub fn has_plant_form(&self, items: &[Item]) -> bool {
        self.phrase(items).words().any(|word| PLANTS.forms.has(word))
    }

    /// The plants that these glyphs may name.
    pub fn plants_of(&self, glyphs: &Glyphs) -> impl Iterator<Item = Plant> + use<> {
        self.printed(glyphs).map(|printed| self.matcher.botany().plants(&printed)).unwrap_or_default().into_iter()
    }

    pub fn share_a_plant(&self, one: &Glyphs, other: &Glyphs) -> bool {
        self.plants_of(one).any(|plant| self.plants_of(other).any(|another| another == plant))
    }

    /// Whether these glyphs name a plant in Latin.
    pub fn is_botanical(&self, glyphs: &Glyphs) -> bool {
        self.printed(glyphs).is_some_and(|printed| self.matcher.botany().by_botanical_name(&printed).is_some())
    }

    fn role_of_plant(&self, printed: &Printed) -> Option<Role> {
        let names = &self.matcher.names;
        let pattern = self.matcher.botany().product(names, printed)?;
        names.role_of(&names.patterns[pattern as usize], 0).reached_as(MatchKind::Synonym)
    }

    /// Whether brackets may hold a plant's other name and its form, and no list.
    fn is_plant_note(&self, bracket: &Item) -> bool {
        let glyphs = &self.text.glyphs[bracket.glyphs.clone()];
        let words = Phrase::of(self.text, &bracket.glyphs);
        !glyphs.contains(&',') && words.words().next_back().is_some_and(|last| PLANTS.forms.has(last))
    }

    fn printed(&self, glyphs: &Glyphs) -> Option<Printed> {
        let glyphs = &self.text.glyphs[glyphs.clone()];
        let is_latin = glyphs.iter().all(|&glyph| glyph.is_ascii() || !is_letter(glyph));
        is_latin.then(|| Printed::parse(&String::from_iter(glyphs)))?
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
        let names: Vec<_> =
            plants.flat_map(|(at, names)| names.iter().map(move |name| (fold_name(name), at))).collect();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(Search::LeftmostLongest).start_kind(StartKind::Anchored);
        let finder = builder.build(names.iter().map(|(name, _)| name)).expect("a few hundred names fit an automaton");
        Synonyms { finder, names }
    });
    let found = SYNONYMS.finder.find(Input::new(letters).anchored(Anchored::Yes));
    found.into_iter().flat_map(move |found| {
        let plant = SYNONYMS.names[found.pattern()].1;
        let names = SYNONYMS.names.iter().filter(move |(_, other)| *other == plant);
        names.map(move |(name, _)| format!("{name}{}", &letters[found.end()..]))
    })
}
