//! Reads a part file into typed listings, so that one bad record fails alone.

use std::borrow::Cow;
use std::collections::BTreeMap;

use chrono_tz::Tz;
use itertools::Itertools;
use seongbun_product::{Price, composed, currency_of};
use seongbun_runtime::{Error, Kind, Result};
use seongbun_sheet::MAX_ROWS;
use seongbun_tables::{ReviewStats, StagedListing};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

/// Raise it with each change to the values that a record is given here.
pub const TYPING_REVISION: u32 = 3;

pub const MAX_PART_BYTES: u64 = 256 << 20;
const MAX_RECORD_BYTES: usize = 2 << 20;
/// Even if all its records are `{}`, such a part has no more of them than a part may.
const SMALL_PART_BYTES: usize = 3 * MAX_ROWS;
const EXCERPT_CHARS: usize = 200;

/// The fields that Silver uses. Any may be missing, and others are ignored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    goods_no: Value,
    brand: Value,
    name: Value,
    main_category: Value,
    sub_category: Value,
    ingredients: Value,
    url: Value,
    rating: Value,
    review_count: Value,
    crawled_at: Value,
    price: Value,
    currency: Value,
    size: Value,
    shop: Value,
    #[serde(borrow)]
    review_stats: Option<&'a RawValue>,
}

/// A record that is an object. By itself, serde takes an array for a struct too.
struct Object<'a>(Record<'a>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'a> Visitor<'a> for Fields {
            type Value = Object<'a>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'a>>(self, fields: A) -> Result<Object<'a>, A::Error> {
                Record::deserialize(MapAccessDeserializer::new(fields)).map(Object)
            }
        }
        deserializer.deserialize_map(Fields)
    }
}

/// Reads a JSON array or JSON Lines. An error means that the file as a whole cannot be read.
pub fn listings(content: &[u8]) -> Result<Vec<StagedListing>> {
    let text = seongbun_sheet::decode(content, "")
        .map_err(|_| Kind::Invalid.error("it is not UTF-8 text"))?;
    let text = seongbun_sheet::without_nan(&text);
    if text.trim_start().starts_with('[') {
        // A small file with no bad record, as nearly all are, is parsed once.
        if text.len() <= SMALL_PART_BYTES
            && let Ok(records) = serde_json::from_str::<Vec<Object<'_>>>(&text)
        {
            return Ok(records
                .into_iter()
                .zip(1..)
                .map(|(Object(record), number)| numbered(typed(record), number))
                .collect());
        }
        let items = seongbun_sheet::array_items(&text).map_err(|error| match error {
            seongbun_sheet::Error::TooLarge => too_many_records(),
            other => other.into(),
        })?;
        return Ok(items
            .iter()
            .zip(1..)
            .map(|(item, number)| listing(item.get(), number))
            .collect());
    }
    let lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take(MAX_ROWS + 1)
        .collect();
    if lines.len() > MAX_ROWS {
        return Err(too_many_records());
    }
    if !lines
        .iter()
        .any(|line| line.starts_with('{') && serde_json::from_str::<&RawValue>(line).is_ok())
    {
        return Err(Kind::Invalid.error("it is neither a JSON array nor JSON Lines"));
    }
    Ok(lines
        .iter()
        .zip(1..)
        .map(|(line, number)| listing(line, number))
        .collect())
}

fn too_many_records() -> Error {
    Kind::TooLarge.error(format!(
        "it has over {MAX_ROWS} records: split it into several parts"
    ))
}

fn listing(json: &str, number: usize) -> StagedListing {
    let parsed = match json {
        _ if json.len() > MAX_RECORD_BYTES => {
            Err(format!("it is over {} MiB", MAX_RECORD_BYTES >> 20))
        }
        _ if !json.starts_with('{') => Err("it is not a JSON object".into()),
        _ => serde_json::from_str::<Record<'_>>(json).map_err(|error| error.to_string()),
    };
    let listing = parsed.map_or_else(
        |cause| StagedListing {
            malformed: Some(format!(
                "{cause}: {}",
                json.chars().take(EXCERPT_CHARS).join("")
            )),
            ..Default::default()
        },
        typed,
    );
    numbered(listing, number)
}

fn numbered(mut listing: StagedListing, number: usize) -> StagedListing {
    listing.malformed = listing
        .malformed
        .map(|cause| format!("record {number}: {cause}"));
    listing.content = content_hash(&listing);
    listing
}

fn typed(mut record: Record<'_>) -> StagedListing {
    let mut fault = None;
    if let Some(names) = listed_names(&record.ingredients) {
        record.ingredients = names.into();
    }
    let mut plain = |name: &str, value: Value| {
        let text = text(value);
        fault = fault.take().or_else(|| {
            text.is_none()
                .then(|| format!("{name} is neither text nor a number"))
        });
        text.filter(|text| !text.is_empty())
    };
    // These are no reason to reject a listing.
    let currency = text(record.currency).and_then(|mark| currency_of(&mark));
    let price = text(record.price).and_then(|price| Price::read(&price, currency));
    let listing = StagedListing {
        price: price.map(|price| price.amount),
        currency: price.and_then(|price| price.currency).map(str::to_owned),
        shop: text(record.shop).filter(|shop| !shop.is_empty()),
        size_cell: text(record.size).filter(|size| !size.is_empty()),
        goods_no: plain("goods_no", record.goods_no),
        product_brand: plain("brand", record.brand),
        product_name_raw: plain("name", record.name),
        main_category: plain("main_category", record.main_category),
        sub_category: plain("sub_category", record.sub_category),
        product_ingredients_raw: plain("ingredients", record.ingredients),
        product_url: plain("url", record.url),
        rating: plain("rating", record.rating).and_then(|text| rating(&text)),
        review_count: plain("review_count", record.review_count)
            .and_then(|text| review_count(&text)),
        review_stats: record.review_stats.and_then(stats),
        ..StagedListing::default()
    };
    let crawled_at = plain("crawled_at", record.crawled_at).map(|text| {
        let excerpt = |cause| format!("crawled_at {cause}: {}", text.chars().take(40).join(""));
        seongbun_sheet::time::instant(&text, Tz::UTC, None).map_err(excerpt)
    });
    let late_fault = crawled_at.clone().and_then(Result::err);
    let crawled_at = crawled_at.and_then(Result::ok).map(Into::into);
    StagedListing {
        crawled_at,
        malformed: fault.or(late_fault),
        ..listing
    }
}

/// Of a list of names or of objects, which may itself be written out as text.
fn listed_names(ingredients: &Value) -> Option<String> {
    let names = match ingredients {
        Value::Array(_) => seongbun_sheet::cell(ingredients),
        Value::String(text) => seongbun_sheet::unpacked(text.trim())?,
        _ => return None,
    };
    (!seongbun_sheet::has_nameless_object(&names)).then_some(names)
}

fn tidy(text: String) -> String {
    match composed(text.trim()) {
        Cow::Borrowed(same) if same.len() == text.len() => text,
        other => other.into_owned(),
    }
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(tidy(text)),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Also `4,5`, `4.5점` and `4.5/5`. A figure that cannot be read is unknown.
fn rating(text: &str) -> Option<f32> {
    let text = figure(text).replace(',', ".");
    let number = text
        .strip_suffix('점')
        .or(text.strip_suffix("/5"))
        .unwrap_or(&text);
    number.parse().ok().filter(|rating: &f32| {
        rating.is_finite() && number.starts_with(|digit: char| digit.is_ascii_digit())
    })
}

/// Also `(1,234건)`, `1.234`, `999+` and `12.0`.
/// A count has no fraction, so three digits after a point are thousands.
fn review_count(text: &str) -> Option<i32> {
    let text = figure(text);
    let mut groups = text
        .trim_start_matches('(')
        .trim_end_matches([')', '건', '개', '+'])
        .split([',', '.'])
        .collect_vec();
    if groups.len() > 1 {
        groups.pop_if(|last| last.len() != 3 && last.bytes().all(|digit| digit == b'0'));
    }
    groups
        .concat()
        .parse()
        .ok()
        .filter(|count| *count >= 0 && groups[1..].iter().all(|group| group.len() == 3))
}

/// Without spaces, and with full-width digits as plain ones.
fn figure(text: &str) -> String {
    text.nfkc()
        .filter(|letter| !letter.is_whitespace())
        .collect()
}

/// Two levels of text. A topic with a lone value has it under `value`.
fn stats(json: &RawValue) -> Option<ReviewStats> {
    fn entries<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<BTreeMap<String, T>> {
        serde_json::from_str(json.get()).ok()
    }
    let share = |(answer, share): (String, Value)| match share {
        Value::Null => None,
        Value::String(text) => Some((tidy(answer), Some(tidy(text)))),
        other => Some((tidy(answer), Some(other.to_string()))),
    };
    let topic = |(topic, answers): (String, &RawValue)| {
        let lone = || {
            Some(
                [(
                    "value".to_owned(),
                    serde_json::from_str(answers.get()).ok()?,
                )]
                .into(),
            )
        };
        let answers: BTreeMap<_, _> = entries::<Value>(answers)
            .or_else(lone)?
            .into_iter()
            .filter_map(share)
            .collect();
        (!answers.is_empty()).then(|| (tidy(topic), Some(answers)))
    };
    Some(
        entries(json)?
            .into_iter()
            .filter_map(topic)
            .collect::<ReviewStats>(),
    )
    .filter(|stats| !stats.is_empty())
}

/// Of all that Silver would keep of a listing, but for what ranks it among its duplicates.
fn content_hash(listing: &StagedListing) -> i64 {
    let StagedListing {
        product_brand,
        product_name_raw,
        product_ingredients_raw,
        main_category,
        sub_category,
        product_url,
        ..
    } = listing;
    let texts = [
        product_brand,
        product_name_raw,
        product_ingredients_raw,
        main_category,
        sub_category,
        product_url,
    ];
    let stats = listing
        .review_stats
        .iter()
        .flatten()
        .flat_map(|(topic, answers)| {
            answers
                .iter()
                .flatten()
                .flat_map(|(answer, share)| [answer.as_str(), share.as_deref().unwrap_or_default()])
                .chain([topic.as_str()])
        });
    let figures = format!("{:?} {:?}", listing.rating, listing.review_count);
    let all = texts
        .into_iter()
        .map(|text| text.as_deref().unwrap_or_default())
        .chain(stats)
        .collect_vec();
    let hash = blake3::hash((all.join("\0") + &figures).as_bytes());
    hash.as_bytes()
        .first_chunk()
        .map_or(0, |bytes| i64::from_le_bytes(*bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_read_as_shops_and_spreadsheets_write_them() {
        for text in [
            "1000",
            "1,000",
            "1.000",
            "1\u{a0}000",
            "１０００",
            "(1,000건)",
            "1000.0",
            "1,000.00",
            "1000+",
        ] {
            assert_eq!(review_count(text), Some(1000), "{text}");
        }
        assert_eq!(["12.5", "-3", "1.2만", "many"].map(review_count), [None; 4]);
        assert_eq!(
            ["4.5", "4,5", "４．５", "4.5점", "4.5 / 5"].map(rating),
            [Some(4.5); 5]
        );
        assert_eq!(["NaN", "-1", "good"].map(rating), [None; 3]);
    }
}
