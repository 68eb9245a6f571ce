//! The rows of an ingredient list, and those of CosIng.

use crate::cells::split_at_commas;

/// MFDS names these two by a lesser name first, and CosIng lists both the American and the European
/// one.
const USUAL_NAMES: [(&str, &str, &str); 2] =
    [("정제수", "Water", "AQUA"), ("향료", "Fragrance", "PARFUM")];

/// An entry of a Korean ingredient list. What it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ingredient {
    /// KCIA's code. The MFDS list has none.
    pub code: String,
    pub name: String,
    pub english_name: String,
    pub inci_name: String,
    /// Further English names and Colour Index numbers that are in use.
    pub other_names: Vec<String>,
    pub former_names: Vec<String>,
    pub cas_numbers: Vec<String>,
    pub functions: Vec<String>,
}

/// An ingredient of the EU's inventory.
#[derive(Clone, Debug, Default)]
pub struct CosingName {
    pub inci_name: String,
    pub american_name: String,
    /// With spaces between them.
    pub cas_numbers: String,
    /// Annex entries such as `III/366`, with spaces between them.
    /// They may follow the word "consider".
    pub restriction: String,
    /// With semicolons between them.
    pub functions: String,
}

impl Ingredient {
    /// From the cells 표준명, 영문명 and 이명 of the MFDS list, in which a bare comma joins names.
    pub fn from_mfds(name: &str, english: &str, synonyms: &str, cas_numbers: Vec<String>) -> Self {
        let mut other_names: Vec<String> = split_at_commas(english)
            .into_iter()
            .flat_map(split_at_repeat)
            .map(str::to_owned)
            .collect();
        let usual = USUAL_NAMES.iter().find(|(korean, ..)| *korean == name);
        let english_name = match usual {
            Some((_, english, _)) => (*english).to_owned(),
            None if other_names.is_empty() => String::new(),
            None => other_names.remove(0),
        };
        Self {
            name: name.to_owned(),
            english_name,
            inci_name: usual
                .map(|(.., inci)| (*inci).to_owned())
                .unwrap_or_default(),
            other_names,
            former_names: synonyms
                .split('^')
                .flat_map(split_at_commas)
                .map(str::to_owned)
                .collect(),
            cas_numbers,
            ..Self::default()
        }
    }

    /// Whether it is water or fragrance, whose other Latin names no label should have.
    pub(crate) fn has_usual_name(&self) -> bool {
        !self.inci_name.is_empty() && USUAL_NAMES.iter().any(|(korean, ..)| *korean == self.name)
    }

    /// Its names in either language, the standard one first.
    pub(crate) fn names(&self) -> Vec<&str> {
        [self.name.as_str()]
            .into_iter()
            .chain(self.latin_names())
            .collect()
    }

    /// Its names in Latin letters, the INCI name first.
    pub fn latin_names(&self) -> impl Iterator<Item = &str> {
        let names = [&self.inci_name, &self.english_name]
            .into_iter()
            .chain(&self.other_names);
        names
            .flat_map(|cell| cell.split(['|', '^']))
            .filter(|name| !name.is_empty())
    }
}

/// A few cells have lost the comma before a second name that starts as the first does.
fn split_at_repeat(name: &str) -> impl Iterator<Item = &str> {
    let genus = name
        .split(' ')
        .next()
        .filter(|genus| genus.len() > 3 && genus.len() < name.len());
    let is_glued = |at: &usize| name[..*at].ends_with(|glyph: char| glyph.is_ascii_lowercase());
    let repeat = genus.and_then(|genus| name.match_indices(genus).map(|(at, _)| at).find(is_glued));
    let (first, second) = name.split_at(repeat.unwrap_or(name.len()));
    [first, second].into_iter().filter(|name| !name.is_empty())
}

impl CosingName {
    pub fn functions(&self) -> Vec<String> {
        self.functions
            .split_terminator(';')
            .map(str::to_owned)
            .collect()
    }
}
