//! Turns a shop's listing into a product: its name, id and category, or why it is rejected.
//! No I/O, no async.

mod category;
mod name;
mod title;
mod words;

use std::fmt;

pub use category::{CategoryPair, crawled_pairs};
pub use name::{NameRule, RuleError};
pub use title::offers_choice;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use uuid::Uuid;

use crate::name::Cleaner;
use crate::words::WORDS;

/// A key in the live graph and in history: the UUIDv5 of `{brand}||{name}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProductId(Uuid);

impl ProductId {
    const NAMESPACE: Uuid = uuid::uuid!("642e0735-6441-51a6-a6d7-b022a1db1707");

    pub fn new(brand: &str, name: &str) -> Self {
        Self(Uuid::new_v5(&Self::NAMESPACE, format!("{brand}||{name}").as_bytes()))
    }
}

impl fmt::Display for ProductId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The `error_type` of a row in the error table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorType {
    IncompleteData,
    OptionBundle,
    InvalidMetadata,
    HeterogeneousBundle,
    HiddenBundle,
    DuplicateProduct,
    /// A warning: the product is in Silver too.
    UnmappedResidual,
}

impl ErrorType {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::IncompleteData => "INCOMPLETE_DATA_REJECTED",
            Self::OptionBundle => "OPTION_BUNDLE_REJECTED",
            Self::InvalidMetadata => "INVALID_METADATA_REJECTED",
            Self::HeterogeneousBundle => "HETEROGENEOUS_BUNDLE_REJECTED",
            Self::HiddenBundle => "HIDDEN_BUNDLE_REJECTED",
            Self::DuplicateProduct => "DUPLICATE_PRODUCT_REJECTED",
            Self::UnmappedResidual => "UNMAPPED_RESIDUAL",
        }
    }
}

/// A listing as it was crawled. What is unknown is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listing<'a> {
    pub brand: &'a str,
    pub name: &'a str,
    pub main_category: &'a str,
    pub sub_category: &'a str,
    pub label: &'a str,
    pub url: &'a str,
    pub has_crawled_at: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Product {
    pub id: ProductId,
    pub name: String,
    pub category: &'static str,
    pub rejection: Option<Rejection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub error_type: ErrorType,
    pub detail: String,
}

/// Raw names that are no product's name.
#[derive(Clone, Debug, Default)]
pub struct Garbage {
    pub exact: Vec<String>,
    pub contains: Vec<String>,
}

/// The built-in rules, with those of a deployment's dictionaries.
pub struct Rules {
    cleaner: Cleaner,
    garbage: Garbage,
}

impl Rules {
    pub fn new(name_rules: &[NameRule], garbage: Garbage) -> Result<Self, RuleError> {
        Ok(Self { cleaner: Cleaner::new(name_rules)?, garbage })
    }

    pub fn clean_name(&self, raw: &str) -> String {
        self.cleaner.clean(raw)
    }

    /// Judges all that can be judged before the label is matched.
    pub fn judge(&self, listing: &Listing<'_>) -> Product {
        let name = self.clean_name(listing.name);
        let rejection = self.rejection(listing, &name);
        let id = ProductId::new(listing.brand, if rejection.is_some() { listing.name } else { &name });
        Product { id, category: category::of(listing, &name), name, rejection }
    }

    fn rejection(&self, listing: &Listing<'_>, name: &str) -> Option<Rejection> {
        let reject = |error_type, detail| Some(Rejection { error_type, detail });
        let missing = missing_fields(listing);
        if !missing.is_empty() {
            return reject(ErrorType::IncompleteData, format!("missing: {}", missing.join(", ")));
        }
        if WORDS.is_placeholder(listing.label) {
            return reject(ErrorType::IncompleteData, format!("the label is a placeholder: {}", listing.label));
        }
        if let Some(words) = offers_choice(listing.name) {
            return reject(ErrorType::OptionBundle, format!("the title offers a choice: {words}"));
        }
        let exact = self.garbage.exact.iter().find(|keyword| *keyword == listing.name);
        if let Some(keyword) = exact.or_else(|| self.garbage.contains.iter().find(|k| listing.name.contains(*k))) {
            return reject(ErrorType::InvalidMetadata, format!("the name has the garbage keyword {keyword}"));
        }
        if name.is_empty() {
            return reject(ErrorType::IncompleteData, "nothing is left of the name once it is cleaned".into());
        }
        None
    }
}

fn missing_fields(listing: &Listing<'_>) -> Vec<&'static str> {
    let fields = [
        ("ingredients", listing.label.is_empty()),
        ("name", listing.name.is_empty()),
        ("brand", listing.brand.is_empty()),
        ("url", listing.url.is_empty()),
        ("crawled_at", !listing.has_crawled_at),
        ("main_category", listing.main_category.is_empty()),
        ("sub_category", listing.sub_category.is_empty()),
    ];
    fields.into_iter().filter_map(|(field, missing)| missing.then_some(field)).collect()
}

/// Equal for two listings of one product: the brand and the cleaned name, ignoring spaces.
pub fn duplicate_key(brand: &str, name: &str) -> String {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    format!("{}||{}", squeezed(brand), squeezed(name))
}

/// Text in Unicode's composed form, which is how a Mac's file names become ordinary Hangul.
pub fn composed(text: &str) -> std::borrow::Cow<'_, str> {
    let plain = |letter: char| letter.is_ascii() || ('가'..='힣').contains(&letter);
    if text.chars().all(plain) || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}
