//! Frames a part file into records of text, so that one bad record fails alone.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_product::composed;
use seongbun_runtime::{Kind, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

pub const MAX_PART_BYTES: u64 = 256 << 20;
const MAX_RECORD_BYTES: usize = 2 << 20;
const EXCERPT_CHARS: usize = 200;

/// The fields that Silver uses. Any may be missing, and others are ignored.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Record {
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
    review_stats: Value,
    #[serde(skip_deserializing)]
    malformed: Option<String>,
}

/// Reads a JSON array or JSON Lines. An error means that the file as a whole cannot be read.
pub fn records(content: &[u8]) -> Result<Vec<Record>> {
    let text = seongbun_sheet::decode(content, "").map_err(|_| Kind::Invalid.error("it is not UTF-8 text"))?;
    if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(&text)?;
        return Ok(items.iter().zip(1..).map(|(item, number)| Record::read(item.get(), number)).collect());
    }
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if !lines.iter().any(|line| line.starts_with('{') && serde_json::from_str::<&RawValue>(line).is_ok()) {
        return Err(Kind::Invalid.error("it is neither a JSON array nor JSON Lines"));
    }
    Ok(lines.iter().zip(1..).map(|(line, number)| Record::read(line, number)).collect())
}

impl Record {
    fn read(json: &str, number: usize) -> Self {
        let parsed = match json {
            _ if json.len() > MAX_RECORD_BYTES => Err(format!("it is over {} MiB", MAX_RECORD_BYTES >> 20)),
            _ if !json.starts_with('{') => Err("it is not a JSON object".into()),
            _ => serde_json::from_str::<Self>(json).map_err(|error| error.to_string()),
        };
        let (mut record, fault) = match parsed {
            Ok(mut record) => {
                let fault = record.flatten();
                (record, fault)
            }
            Err(cause) => (Self::default(), Some(format!("{cause}: {}", json.chars().take(EXCERPT_CHARS).join("")))),
        };
        record.malformed = fault.map(|cause| format!("record {number}: {cause}"));
        record
    }

    /// Makes each field plain text. Says which field cannot be, if one cannot.
    fn flatten(&mut self) -> Option<String> {
        self.review_stats = stats(self.review_stats.take());
        let fields = [
            ("goods_no", &mut self.goods_no),
            ("brand", &mut self.brand),
            ("name", &mut self.name),
            ("main_category", &mut self.main_category),
            ("sub_category", &mut self.sub_category),
            ("ingredients", &mut self.ingredients),
            ("url", &mut self.url),
            ("rating", &mut self.rating),
            ("review_count", &mut self.review_count),
            ("crawled_at", &mut self.crawled_at),
        ];
        let mut fault = None;
        for (name, field) in fields {
            let plain = match field.take() {
                Value::Array(items) if name == "ingredients" => {
                    items.iter().map(text).collect::<Option<Vec<_>>>().map(|items| items.join(", "))
                }
                other => text(&other),
            };
            fault = fault.or_else(|| plain.is_none().then(|| format!("{name} is neither text nor a number")));
            *field = plain.into();
        }
        fault
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(composed(text.trim()).into_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Two levels of text, in the order of their keys. A topic with a lone value has it under `value`.
fn stats(value: Value) -> Value {
    let Value::Object(topics) = value else {
        return Value::Null;
    };
    let sorted =
        |entries: BTreeMap<String, Value>| (!entries.is_empty()).then(|| entries.into_iter().collect::<Value>());
    let share = |(answer, share): (String, Value)| {
        (!share.is_null())
            .then(|| (composed(&answer).into_owned(), text(&share).unwrap_or_else(|| share.to_string()).into()))
    };
    let topic = |(topic, answers): (String, Value)| {
        let answers = match answers {
            Value::Object(answers) => answers.into_iter().filter_map(share).collect(),
            lone => share(("value".into(), lone)).into_iter().collect(),
        };
        Some((composed(&topic).into_owned(), sorted(answers)?))
    };
    sorted(topics.into_iter().filter_map(topic).collect()).unwrap_or_default()
}
