//! A declared column, and the value of a cell in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use arrow::datatypes::DataType;
use chrono::{DateTime, NaiveTime, Utc};
use chrono_tz::Tz;
use regex::Regex;
use seongbun_lake::Micros;
use seongbun_lake::schema::Column as _;
use seongbun_sheet::time;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    #[serde(alias = "string")]
    Text,
    #[serde(alias = "int")]
    Integer,
    #[serde(alias = "float", alias = "double")]
    Number,
    #[serde(alias = "bool")]
    Boolean,
    Date,
    Timestamp,
}

impl Type {
    pub fn data_type(self) -> DataType {
        match self {
            Self::Text => DataType::Utf8,
            Self::Integer => DataType::Int64,
            Self::Number => DataType::Float64,
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Timestamp => Micros::data_type(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    /// The files' header for it, if that is not its name.
    pub header: Option<String>,
    /// A cell may be empty.
    #[serde(default)]
    pub optional: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// These two only shape generated files.
    pub typical: Option<[f64; 2]>,
    #[serde(default)]
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Text(String),
    /// Also a boolean as 0 or 1, a date in days and a timestamp in microseconds since 1970.
    Whole(i64),
    Number(f64),
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn whole(&self) -> Option<i64> {
        if let Self::Whole(whole) = self {
            Some(*whole)
        } else {
            None
        }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self {
            Some(*number)
        } else {
            None
        }
    }
}

impl Column {
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let bounds: Vec<_> = self
            .min
            .into_iter()
            .chain(self.typical.into_iter().flatten())
            .chain(self.max)
            .collect();
        if !bounds.is_empty() && !matches!(self.kind, Type::Integer | Type::Number) {
            return Some("only a number or an integer has a range");
        }
        (!bounds.is_sorted() || !bounds.iter().all(|bound| bound.is_finite()))
            .then_some("min, typical and max must rise in that order")
    }

    /// Reads a trimmed cell.
    /// A time must lie `within` a span if one is given, which also settles `01/12/26`.
    pub fn read(
        &self,
        cell: &str,
        separator: u8,
        zone: Tz,
        within: Option<&Range<DateTime<Utc>>>,
    ) -> Result<Value, String> {
        if cell.is_empty() {
            return if self.optional {
                Ok(Value::Null)
            } else {
                Err("is empty".into())
            };
        }
        match self.kind {
            Type::Text => Ok(Value::Text(if cell.is_ascii() {
                cell.into()
            } else {
                cell.nfc().collect()
            })),
            Type::Number => Ok(Value::Number(self.number(cell, separator)?)),
            Type::Integer => self.integer(cell, separator).map(Value::Whole),
            Type::Boolean => match cell.to_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "1" => Ok(Value::Whole(1)),
                "false" | "f" | "no" | "n" | "0" => Ok(Value::Whole(0)),
                _ => Err("is neither true nor false".into()),
            },
            Type::Timestamp => Ok(Value::Whole(
                time::instant(cell, zone, within)?.timestamp_micros(),
            )),
            Type::Date => {
                let date = time::date(
                    cell,
                    within.map(|span| span.start.with_timezone(&zone).date_naive()),
                )?;
                Ok(Value::Whole(
                    date.and_time(NaiveTime::MIN).and_utc().timestamp() / 86_400,
                ))
            }
        }
    }

    fn integer(&self, cell: &str, separator: u8) -> Result<i64, String> {
        let whole = match cell.parse::<i64>() {
            Ok(whole) => whole,
            Err(_)
                if cell.contains('.')
                    && !cell.contains(',')
                    && GROUPED_BY_POINTS.is_match(cell)
                    && separator != b',' =>
            {
                return Err("may have a decimal point or a thousands separator".into());
            }
            Err(_) => match self.number(cell, b',')? {
                // Past this, a float no longer holds every whole number.
                number if number.fract() == 0.0 && number.abs() < 9e15 => number as i64,
                _ => return Err("is not a whole number".into()),
            },
        };
        self.in_range(whole as f64).map(|_| whole)
    }

    /// `1,234` is a thousand in a file of commas.
    /// Elsewhere it may be a fraction, unless the range rules one out.
    fn number(&self, cell: &str, separator: u8) -> Result<f64, String> {
        let parse = |text: Cow<'_, str>| {
            text.parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .map(|number| number + 0.0)
        };
        if let Some(number) = parse(cell.into()) {
            return self.in_range(number);
        }
        let cell = cell.nfkc().collect::<String>().replace('−', "-");
        // Won have no fraction, so a comma in them is a thousands separator in any file.
        if let Some(amount) = in_won(&cell) {
            return self.number(&amount, b',');
        }
        let grouped = parse(cell.replace(',', "").into())
            .filter(|_| GROUPED.is_match(&cell) || !cell.contains(','));
        let digits = if GROUPED_BY_POINTS.is_match(&cell) {
            cell.replace('.', "")
        } else {
            cell.clone()
        };
        match (
            grouped,
            parse(digits.replace(',', ".").into()).filter(|_| cell.contains(',')),
        ) {
            (Some(large), Some(small)) if separator != b',' => {
                match (self.in_range(large), self.in_range(small)) {
                    (Ok(_), Ok(_)) => {
                        Err("may have a decimal comma or a thousands separator".into())
                    }
                    (large, small) => small.or(large),
                }
            }
            (Some(number), _) | (_, Some(number)) => self.in_range(number),
            (None, None) => Err("is not a number".into()),
        }
    }

    fn in_range(&self, number: f64) -> Result<f64, String> {
        match (self.min, self.max) {
            (Some(min), _) if number < min => Err(format!("is out of range: under {min}")),
            (_, Some(max)) if number > max => Err(format!("is out of range: over {max}")),
            _ => Ok(number),
        }
    }
}

/// The figure of `12,900원`, `₩12,900` or `KRW 12,900`. Excel's won sign is a backslash in CP949.
fn in_won(cell: &str) -> Option<String> {
    static WON: LazyLock<Regex> = LazyLock::new(|| {
        time::regex(
            r"^([+-]?)\s*(₩|\\|KRW)?\s*([+-]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d\d?)?)\s*(원|KRW)?$",
        )
    });
    let parts = WON.captures(cell)?;
    parts.get(2).or(parts.get(4))?;
    Some(format!("{}{}", &parts[1], &parts[3]))
}

static GROUPED: LazyLock<Regex> =
    LazyLock::new(|| time::regex(r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"));
static GROUPED_BY_POINTS: LazyLock<Regex> =
    LazyLock::new(|| time::regex(r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$"));

#[cfg(test)]
mod tests {
    use super::*;

    fn read(kind: &str, cell: &str) -> Result<Value, String> {
        let column: Column = toml::from_str(&format!("name = 'a'\ntype = '{kind}'")).unwrap();
        column.read(cell, b';', Tz::UTC, None)
    }

    #[test]
    fn won_and_days_of_the_week_are_read_as_they_are_written() {
        for cell in [
            "12,900원",
            "₩12,900",
            "￦ 12,900",
            "\\12,900",
            "12900 원",
            "KRW 12,900",
        ] {
            assert_eq!(read("integer", cell), Ok(Value::Whole(12_900)), "{cell}");
            assert_eq!(read("number", cell), Ok(Value::Number(12_900.0)), "{cell}");
        }
        assert_eq!(read("integer", "-₩500"), Ok(Value::Whole(-500)));
        assert!(read("number", "12.900원").is_err() && read("number", "$12").is_err());

        for cell in [
            "2026-12-01(화)",
            "2026-12-01(\u{1112}\u{116a})",
            "2026. 12. 1. (화요일)",
            "2026년 12월 1일 화요일",
            "01/12/2026 (Tue)",
        ] {
            assert_eq!(read("date", cell), read("date", "2026-12-01"), "{cell}");
        }
        assert!(read("date", "2026-12-01(수)").is_err());
        assert_eq!(
            read("timestamp", "2026-12-01(화) 오후 2:00"),
            read("timestamp", "2026-12-01T14:00:00")
        );
    }
}
