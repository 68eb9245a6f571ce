//! What a header says of its column, by the rules of `data/rules/product_headers.toml`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

use super::fields::LABEL;
use crate::time::regex;
use crate::{Error, plain};

/// A longer cell is no header.
const LONGEST_HEADER_BYTES: usize = 120;
/// It means a whole label, whatever stands beside it.
const WHOLE_LABEL: &str = "전성분";

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../data/rules/product_headers.toml"))
        .expect("product_headers.toml is valid")
});

static BRACKETED: LazyLock<Regex> = LazyLock::new(|| regex(r"[(\[（【][^)\]）】]*[)\]）】]"));

#[derive(Deserialize)]
struct Rules {
    fields: BTreeMap<String, Vec<String>>,
    notes: Notes,
}

#[derive(Deserialize)]
struct Notes {
    idle: Vec<String>,
    korean: Vec<String>,
    english: Vec<String>,
    continued: Vec<String>,
    other_things: Vec<String>,
}

/// What a header adds to a usual one, the most welcome first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    None,
    Korean,
    /// One of several columns that a label runs over, as `전성분2`.
    Part,
    English,
    /// Such as a shop's name.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub field: &'static str,
    /// The place of its usual header in the field's list. `None` for one that the user named.
    pub rank: Option<usize>,
    pub note: Note,
}

/// The usual headers and those that a user names, by their plain forms.
pub struct Headers(HashMap<String, Meaning>);

impl Headers {
    /// `mapped` gives headers by field.
    pub fn new(mapped: &BTreeMap<String, String>) -> Result<Self, Error> {
        let meaning = |field, rank| Meaning {
            field,
            rank,
            note: Note::None,
        };
        let mut meanings = HashMap::new();
        for (field, headers) in &RULES.fields {
            for (rank, header) in headers.iter().enumerate().rev() {
                meanings.insert(plain(header), meaning(field.as_str(), Some(rank)));
            }
        }
        for (field, header) in mapped {
            let Some((field, _)) = RULES.fields.get_key_value(field) else {
                return Err(Error::UnknownField(
                    field.clone(),
                    RULES.fields.keys().join(", "),
                ));
            };
            meanings.insert(plain(header), meaning(field.as_str(), None));
        }
        Ok(Self(meanings))
    }

    /// Of a header that is a usual one, or the user's, with no note.
    pub fn exactly(&self, header: &str) -> Option<Meaning> {
        if header.is_empty() || header.len() > LONGEST_HEADER_BYTES {
            return None;
        }
        self.0.get(&plain(header)).copied()
    }

    pub fn meaning(&self, header: &str) -> Option<Meaning> {
        if header.is_empty() || header.len() > LONGEST_HEADER_BYTES {
            return None;
        }
        let text = plain(header);
        self.0
            .get(&text)
            .copied()
            .or_else(|| self.with_a_known_note(&text))
            .or_else(|| self.with_any_note(header, &text))
    }

    fn with_a_known_note(&self, text: &str) -> Option<Meaning> {
        let notes = &RULES.notes;
        let kinds = [
            (&notes.idle, Note::None),
            (&notes.korean, Note::Korean),
            (&notes.english, Note::English),
            (&notes.continued, Note::Part),
        ];
        let worded = kinds.into_iter().flat_map(|(words, note)| {
            let rests = words
                .iter()
                .flat_map(|word| [text.strip_suffix(word), text.strip_prefix(word)]);
            rests.flatten().map(move |rest| (rest, note))
        });
        let numbered = (text.trim_end_matches(char::is_numeric), Note::Part);
        worded.chain([numbered]).find_map(|(rest, note)| {
            let usual = *self.0.get(rest)?;
            (note != Note::Part || usual.field == LABEL).then_some(Meaning { note, ..usual })
        })
    }

    fn with_any_note(&self, header: &str, text: &str) -> Option<Meaning> {
        let is_a_header = !header.contains([',', ':']);
        let (usual, note) = match self.0.get(&plain(&BRACKETED.replace_all(header, ""))) {
            Some(usual) => {
                let notes = BRACKETED.find_iter(header).map(|note| note.as_str());
                (usual, plain(&notes.collect::<String>()))
            }
            None if is_a_header && text.contains(WHOLE_LABEL) => {
                (self.0.get(WHOLE_LABEL)?, text.replace(WHOLE_LABEL, ""))
            }
            None => return None,
        };
        let is_of_another_thing = |word: &String| note.starts_with(word) || note.ends_with(word);
        (!RULES.notes.other_things.iter().any(is_of_another_thing)).then_some(Meaning {
            note: Note::Other,
            ..*usual
        })
    }
}
