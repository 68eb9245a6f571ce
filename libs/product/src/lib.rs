//! Turns a shop's listing into a product: its name, id and category, or why it is rejected.
//! It also reads prices and sizes, and tells when two listings are one product. No I/O, no async.

mod brands;
mod category;
mod listing;
mod name;
mod pack;
mod pack_title;
mod price;
mod sameness;
mod size;
mod title;
mod typed;
mod words;

use std::fmt;

pub use brands::{BrandAlias, Brands, ProductKey, folded};
pub use category::{CategoryPair, FALLBACK_CATEGORY, category_by_name, crawled_pairs};
pub use listing::Listing;
pub use name::{NameRule, RuleError};
pub use pack::Pack;
pub use price::{Price, currency_of};
pub use sameness::{Appearance, Likeness};
pub use size::{Size, Unit};
pub use title::offers_choice;
pub use typed::split_names;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use uuid::Uuid;

use crate::name::Cleaner;
use crate::words::WORDS;

/// Shops allow a few hundred. Users' name rules need not take linear time, so this is checked
/// first.
pub const MAX_TITLE_BYTES: usize = 16 << 10;

/// A key in the live graph and in history: the UUIDv5 of `{brand}||{name}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProductId(Uuid);

impl ProductId {
    const NAMESPACE: Uuid = uuid::uuid!("642e0735-6441-51a6-a6d7-b022a1db1707");

    pub fn new(brand: &str, name: &str) -> Self {
        Self(Uuid::new_v5(
            &Self::NAMESPACE,
            format!("{brand}||{name}").as_bytes(),
        ))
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Product {
    pub id: ProductId,
    pub name: String,
    pub category: &'static str,
    pub rejection: Option<Rejection>,
}

impl Product {
    fn with_too_long_a_title(listing: &Listing<'_>) -> Self {
        let bytes = listing.name.len();
        Self {
            id: ProductId::new(listing.brand, listing.name),
            category: category::of(
                &Listing {
                    name: "",
                    ..*listing
                },
                "",
            ),
            name: String::new(),
            rejection: Some(Rejection {
                error_type: ErrorType::IncompleteData,
                detail: format!("the title has {bytes} bytes, and the limit is {MAX_TITLE_BYTES}"),
            }),
        }
    }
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
        Ok(Self {
            cleaner: Cleaner::new(name_rules)?,
            garbage,
        })
    }

    pub fn clean_name(&self, raw: &str) -> String {
        self.cleaner.clean(raw)
    }

    /// Judges all that can be judged before the label is matched.
    pub fn judge(&self, listing: &Listing<'_>) -> Product {
        if listing.name.len() > MAX_TITLE_BYTES {
            return Product::with_too_long_a_title(listing);
        }
        let name = self.clean_name(listing.name);
        let rejection = self.rejection(listing, &name);
        let id = ProductId::new(
            listing.brand,
            if rejection.is_some() {
                listing.name
            } else {
                &name
            },
        );
        Product {
            id,
            category: category::of(listing, &name),
            name,
            rejection,
        }
    }

    fn rejection(&self, listing: &Listing<'_>, name: &str) -> Option<Rejection> {
        let reject = |error_type, detail| Some(Rejection { error_type, detail });
        let missing = missing_fields(listing);
        if !missing.is_empty() {
            return reject(
                ErrorType::IncompleteData,
                format!("missing: {}", missing.join(", ")),
            );
        }
        if WORDS.is_placeholder(listing.label) {
            return reject(
                ErrorType::IncompleteData,
                format!("the label is a placeholder: {}", listing.label),
            );
        }
        if let Some(words) = offers_choice(listing.name) {
            return reject(
                ErrorType::OptionBundle,
                format!("the title offers a choice: {words}"),
            );
        }
        let exact = self
            .garbage
            .exact
            .iter()
            .find(|keyword| *keyword == listing.name);
        if let Some(keyword) = exact.or_else(|| {
            self.garbage
                .contains
                .iter()
                .find(|k| listing.name.contains(*k))
        }) {
            return reject(
                ErrorType::InvalidMetadata,
                format!("the name has the garbage keyword {keyword}"),
            );
        }
        if name.is_empty() {
            return reject(
                ErrorType::IncompleteData,
                "nothing is left of the name once it is cleaned".into(),
            );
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
    fields
        .into_iter()
        .filter_map(|(field, missing)| missing.then_some(field))
        .collect()
}

/// The brand and the cleaned name, ignoring spaces. [`Brands::key`] also knows other spellings.
pub fn duplicate_key(brand: &str, name: &str) -> String {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    format!("{}||{}", squeezed(brand), squeezed(name))
}

/// Whether a label only points elsewhere, as `상세페이지 참조` does.
pub fn is_placeholder(label: &str) -> bool {
    WORDS.is_placeholder(label)
}

/// Text in Unicode's composed form, which is how a Mac's file names become ordinary Hangul.
pub fn composed(text: &str) -> std::borrow::Cow<'_, str> {
    // Nothing composes below U+0300, or from U+AC00 to U+D7FF.
    // Their bytes tell that many times faster than `is_nfc`.
    let is_plain = |first: u8, second: u8| {
        (first < 0xcc) | (0xeab0..0xee00).contains(&u16::from_be_bytes([first, second]))
    };
    let pairs = text
        .bytes()
        .zip(text.as_bytes().get(1..).unwrap_or_default());
    if pairs.fold(true, |all, (first, &second)| all & is_plain(first, second)) || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn judged(name: &str, (main_category, sub_category): (&str, &str)) -> Product {
        let listing = Listing {
            brand: "가람",
            name,
            main_category,
            sub_category,
            label: "정제수",
            url: "-",
            has_crawled_at: true,
        };
        Rules::new(&[], Garbage::default()).unwrap().judge(&listing)
    }

    #[test]
    fn a_name_loses_its_brackets_quantities_and_sales_words() {
        for (raw, clean) in [
            ("[단독] 수분 크림 (리뉴얼) 50ml 기획", "수분 크림"),
            ("수분 크림 더블 기획 1+1", "수분 크림"),
            ("더블 이펙트 세럼 30ML", "더블 이펙트 세럼"),
            ("3번 결 토너 / 200", "3번 결 토너"),
            ("5겹 2gf 앰플 대용량 *", "5겹 2gf 앰플"),
        ] {
            assert_eq!(judged(raw, ("스킨케어", "크림")).name, clean, "{raw}");
        }
    }

    #[test]
    fn the_cleaned_name_chooses_the_category_before_the_raw_one_and_the_default() {
        let essences = ("스킨케어", "에센스/세럼/앰플");
        for (name, pair, category) in [
            ("[세럼 증정] 수분 앰플", essences, "앰플"),
            ("[세럼] 수분 방울", essences, "세럼"),
            ("수분 방울", essences, "에센스"),
            ("수분 방울", ("마스크팩", "패드"), "패드"),
            ("수분 방울", ("향수", "여성"), "기타"),
        ] {
            assert_eq!(judged(name, pair).category, category, "{name}");
        }
    }

    #[test]
    fn a_count_of_ingredients_or_of_gifts_is_no_choice() {
        for (title, is_choice) in [
            ("토너 택1", true),
            ("토너 5종", true),
            ("마스크 골라담기", true),
            ("8종 히알루론산 토너", false),
            ("토너 (+키링 1종)", false),
        ] {
            assert_eq!(offers_choice(title).is_some(), is_choice, "{title}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(128) })]

        #[test]
        fn composed_text_is_in_normal_form_c(text in "[a-z가-힣é\u{2f0}-\u{310}\u{1100}\u{1161}\u{11a8}\u{a8e0}\u{abed}\u{d7b0}]{0,6}") {
            prop_assert_eq!(composed(&text), text.nfc().collect::<String>());
        }

        #[test]
        fn any_title_is_rejected_or_gets_a_tidy_name(title in r"([\[\]()+*/ 0-9가-나mlg]|기획|더블|\PC){0,30}") {
            let product = judged(&title, ("스킨케어", "크림"));
            prop_assert!(product.rejection.is_some() || !product.name.is_empty());
            prop_assert!(product.name == product.name.trim() && !product.name.contains("  "));
        }
    }
}
