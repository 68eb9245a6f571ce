//! A plant's product, by its plant, its parts and its form, in whatever order and under whichever
//! name.
//!
//! `Avocado (Persea Gratissima) Oil` and `Persea Americana Oil (Avocado)` are one entry.

use crate::botany::{Plant, Printed};
use crate::fold::{Glyphs, is_letter};
use crate::part::{Hit, Parts, Role};
use crate::pieces::{Gap, Item, extent};
use crate::resolve::Resolver;
use crate::respell::MOST_WORDS;
use crate::rules::PLANTS;
use crate::source::Source;
use crate::words::Phrase;

impl Resolver<'_> {
    /// A piece that is a plant's product, with a part of its name in brackets or in other words.
    pub fn as_plant(&self, items: &[Item]) -> Option<Parts> {
        let is_of_name = |item: &Item| {
            self.is_text(item) || (item.bracket == Some('(') && self.is_plant_note(item))
        };
        let start = items.iter().position(|item| self.is_text(item))?;
        let name = &items[start..=items.iter().rposition(is_of_name)?];
        // A name with its form is whole, and the brackets after it are a note.
        if self.is_sure_name(&name[0]) && (name.len() == 1 || self.has_plant_form(&name[..1])) {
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
        let mut printed = self
            .printed(&extent(side))
            .filter(|printed| printed.material.form.is_empty())?;
        let material = self.printed(&extent(donor))?.material;
        printed.material.form = material.form;
        if printed.material.parts.is_empty() {
            printed.material.parts = material.parts;
        }
        self.role_of_plant(&printed)
    }

    pub fn has_plant_form(&self, items: &[Item]) -> bool {
        self.phrase(items)
            .words()
            .any(|word| PLANTS.forms.has(word))
    }

    /// The plants that these glyphs may name.
    pub fn plants_of(&self, glyphs: &Glyphs) -> impl Iterator<Item = Plant> + use<> {
        self.printed(glyphs)
            .map(|printed| self.lexicon.botany().plants(&printed))
            .unwrap_or_default()
            .into_iter()
    }

    pub fn share_a_plant(&self, one: &Glyphs, other: &Glyphs) -> bool {
        self.plants_of(one)
            .any(|plant| self.plants_of(other).any(|another| another == plant))
    }

    pub fn names_a_part(&self, glyphs: &Glyphs) -> bool {
        self.printed(glyphs)
            .is_some_and(|printed| !printed.material.parts.is_empty())
    }

    pub fn differ_only_in_having_a_part(&self, one: &Glyphs, other: &Glyphs) -> bool {
        let (Some(one), Some(other)) = (self.printed(one), self.printed(other)) else {
            return false;
        };
        one.material.form == other.material.form
            && one.material.parts.is_empty() != other.material.parts.is_empty()
    }

    /// Whether these glyphs name a plant in Latin.
    pub fn is_botanical(&self, glyphs: &Glyphs) -> bool {
        self.printed(glyphs)
            .is_some_and(|printed| self.lexicon.botany().by_botanical_name(&printed).is_some())
    }

    fn role_of_plant(&self, printed: &Printed) -> Option<Role> {
        let mut alternatives = self.lexicon.botany().entries(printed);
        // Of several that may be meant, an allergen must not be the one that is passed over.
        let place = alternatives
            .iter()
            .position(|&entry| self.is_of_concern(entry))
            .unwrap_or(0);
        let entry = (!alternatives.is_empty()).then(|| alternatives.remove(place))?;
        Some(Role::Ingredient(Hit {
            alternatives,
            ..Hit::new(entry, Source::CommonName)
        }))
    }

    /// Whether brackets may hold a plant's other name and its form, and no list.
    fn is_plant_note(&self, bracket: &Item) -> bool {
        let glyphs = &self.text.glyphs[bracket.glyphs.clone()];
        let words = Phrase::of(self.text, &bracket.glyphs);
        !glyphs.contains(&',')
            && words
                .words()
                .next_back()
                .is_some_and(|last| PLANTS.forms.has(last))
    }

    fn printed(&self, glyphs: &Glyphs) -> Option<Printed> {
        let glyphs = &self.text.glyphs[glyphs.clone()];
        let is_latin = glyphs
            .iter()
            .all(|&glyph| glyph.is_ascii() || !is_letter(glyph));
        is_latin.then(|| Printed::parse(&String::from_iter(glyphs)))?
    }
}
