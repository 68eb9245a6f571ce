//! An amount of a product, as a title or a column states it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::words::built_in;

const ML_PER_FLUID_OUNCE: f64 = 29.5735;

/// It is used on text in lower case.
static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:[.,][0-9]+)?";
    built_in(&format!(
        r"(?:{number})\s*(?:ml|미리|밀리리터|리터|l|kg|g|그램|fl\.?\s*oz|oz|매입|매|sheets?)"
    ))
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub value: f64,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millilitre,
    Gram,
    FluidOunce,
    /// Titles use it for weight and for volume.
    Ounce,
    Sheet,
}

impl Unit {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Millilitre => "ml",
            Self::Gram => "g",
            Self::FluidOunce => "fl oz",
            Self::Ounce => "oz",
            Self::Sheet => "sheet",
        }
    }

    pub(crate) fn is_metric(self) -> bool {
        matches!(self, Self::Millilitre | Self::Gram)
    }
}

impl Size {
    /// In ml or g.
    pub fn metric(self) -> Option<f64> {
        match self.unit {
            Unit::Millilitre | Unit::Gram => Some(self.value),
            Unit::FluidOunce => Some(self.value * ML_PER_FLUID_OUNCE),
            Unit::Ounce | Unit::Sheet => None,
        }
    }
}

/// The sizes in a text in lower case, each with its place.
pub(crate) fn sizes_in(text: &str) -> impl Iterator<Item = (Range<usize>, Size)> {
    SIZE.find_iter(text).filter_map(|found| {
        let place = found.range();
        // Capturing groups would take several times as long.
        let unit_start = found.as_str().find(char::is_alphabetic)?;
        let (number, unit) = found.as_str().split_at(unit_start);
        let after = &text[place.end..];
        let before = text[..place.start]
            .strip_suffix('x')
            .unwrap_or(&text[..place.start]);
        let is_latin = |letter: char| letter.is_ascii_alphabetic();
        // As in `10 layer`, `2 매트` and `b5g`.
        let is_in_a_word = after.trim_start_matches('x').starts_with(is_latin)
            || (unit == "매" && after.starts_with(char::is_alphabetic))
            || (unit.len() == 1 && before.ends_with(is_latin));
        let size = size_of(number.trim_end(), unit)?;
        (!is_in_a_word && size.value > 0.0).then_some((place, size))
    })
}

fn size_of(number: &str, unit: &str) -> Option<Size> {
    let groups_thousands = number
        .rsplit_once(',')
        .is_some_and(|(_, last)| last.len() == 3);
    let number = number.replace(',', if groups_thousands { "" } else { "." });
    let (factor, unit) = match unit {
        "ml" | "미리" | "밀리리터" => (1.0, Unit::Millilitre),
        "l" | "리터" => (1000.0, Unit::Millilitre),
        "g" | "그램" => (1.0, Unit::Gram),
        "kg" => (1000.0, Unit::Gram),
        "oz" => (1.0, Unit::Ounce),
        _ if unit.starts_with("fl") => (1.0, Unit::FluidOunce),
        _ => (1.0, Unit::Sheet),
    };
    let value = number.parse::<f64>().ok()? * factor;
    value.is_finite().then_some(Size { value, unit })
}
