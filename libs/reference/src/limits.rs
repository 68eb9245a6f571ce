//! How much of an ingredient a market allows, from the figures of its entries.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use seongbun_label::{Bound, Concentration, fold_variants};

use crate::cells::pattern;

/// A salt or an ester weighs at most this many times the acid that a limit counts.
const HEAVIEST_SALT: f64 = 3.0;
/// Leaves room for the rounding of a change of unit.
const ROUNDING: f64 = 1e-9;
/// A limit with these words says nothing of the ingredient's own amount.
const OF_AN_IMPURITY: [&str; 2] = ["secondary amine", "잔류"];

static FIGURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+(?:[.,]\d+)?) ?(%|ppm|mg/kg)"));
static LETTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([a-z])\)"));
static RINSE_OFF_ONLY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(only for )?rinse-off( products)?$"));
static BASIS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\( ?|calculated |% )as ([\w %-]+)|\((acid)\)|\(of (Hg)|(Retinol) Equivalent|((?i)after mixing)|([가-힣]+?) ?으?로서",
    )
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProductType {
    LeaveOn,
    RinseOff,
}

/// How an ingredient stands to its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Within,
    Over,
    /// On the product, the purpose, or the form that the limit is counted in.
    Depends,
    OtherUnit,
}

/// The limits of all entries that allow one ingredient. Each allows it for another purpose.
#[derive(Clone, Debug, Default)]
pub struct Allowance(Vec<Limit>);

#[derive(Clone, Debug)]
struct Limit {
    figures: Vec<Figure>,
    /// It names products for which it gives no figure.
    is_open: bool,
    /// The most that the ingredient may weigh for each part of what the figures count.
    weight: f64,
}

#[derive(Clone, Copy, Debug)]
struct Figure {
    percent: f64,
    scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    Only(ProductType),
    /// The products that no other figure is for.
    Other,
    /// It may be for either type.
    Unknown,
}

/// The lowest and the highest figure that may apply, in percent.
#[derive(Clone, Copy)]
struct Range {
    low: f64,
    high: f64,
}

impl Range {
    const UNLIMITED: Self = Self::of(f64::INFINITY);

    const fn of(percent: f64) -> Self {
        Self {
            low: percent,
            high: percent,
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

impl Allowance {
    /// Adds an entry. `names` are the ingredient's, which the limit may be counted in.
    pub fn add(&mut self, limit: &str, product_types: &str, names: &[&str]) {
        if OF_AN_IMPURITY.iter().any(|words| limit.contains(words)) {
            return;
        }
        let mut figures = Vec::new();
        let mut letters = Vec::new();
        let mut end = 0;
        for found in FIGURE.captures_iter(limit) {
            let whole = found.get_match();
            let before = &limit[end..whole.start()];
            end = whole.end();
            let letter = letters_of(before).last();
            letters.extend(letter);
            let words = letter.and_then(|letter| products_of(product_types, letter));
            figures.extend(percent_of(&found).map(|percent| Figure {
                percent,
                scope: scope(words.unwrap_or(before)),
            }));
        }
        if [product_types, &limit[end..]]
            .iter()
            .any(|text| RINSE_OFF_ONLY.is_match(text.trim()))
        {
            if figures.is_empty() {
                figures.push(Figure {
                    percent: f64::INFINITY,
                    scope: Scope::Unknown,
                });
            }
            for figure in &mut figures {
                figure.scope = Scope::Only(ProductType::RinseOff);
            }
            figures.push(Figure {
                percent: 0.0,
                scope: Scope::Other,
            });
        }
        self.0.push(Limit {
            figures,
            is_open: letters_of(product_types).any(|letter| !letters.contains(&letter)),
            weight: weight(limit, names),
        });
    }

    /// Adds a purpose for which there is no limit.
    pub fn add_unlimited(&mut self) {
        self.add("", "", &[]);
    }

    /// `None` when there is no figure, or no amount to hold against it.
    pub fn compare(
        &self,
        amount: Option<Concentration>,
        product: Option<ProductType>,
    ) -> Option<Comparison> {
        let is_possible = |kind: &ProductType| product.is_none_or(|product| product == *kind);
        let types = [ProductType::LeaveOn, ProductType::RinseOff]
            .into_iter()
            .filter(is_possible);
        let ranges = types.flat_map(|kind| self.0.iter().map(move |limit| limit.range(kind)));
        let Range { low, high } = ranges.reduce(Range::with)?;
        if high == 0.0 {
            return Some(Comparison::Over);
        }
        let amount = amount.filter(|_| low.is_finite())?;
        let Some(share) = percent(amount.value, amount.unit) else {
            return Some(Comparison::OtherUnit);
        };
        let is_under = |figure: f64| share <= figure * (1.0 + ROUNDING);
        Some(match amount.bound {
            None | Some(Bound::Below | Bound::AtMost) if is_under(low) => Comparison::Within,
            None | Some(Bound::AtLeast) if !is_under(high) => Comparison::Over,
            Some(Bound::Above) if share >= high => Comparison::Over,
            _ => Comparison::Depends,
        })
    }
}

impl Limit {
    fn range(&self, product: ProductType) -> Range {
        let own = Scope::Only(product);
        let has_own = self.figures.iter().any(|figure| figure.scope == own);
        let applies = |figure: &&Figure| match figure.scope {
            Scope::Only(only) => only == product,
            Scope::Other => !has_own,
            Scope::Unknown => true,
        };
        let figures = self.figures.iter().filter(applies);
        let range = figures
            .map(|figure| Range::of(figure.percent))
            .reduce(Range::with);
        match range {
            None => Range::UNLIMITED,
            Some(range) if self.is_open => range.with(Range::UNLIMITED),
            Some(range) if range.high == 0.0 => range,
            Some(range) => Range {
                high: range.high * self.weight,
                ..range
            },
        }
    }
}

/// The different figures of a limit in percent, the lowest first, whatever its wording.
pub fn figures(limit: &str) -> Vec<f64> {
    let mut figures: Vec<f64> = FIGURE
        .captures_iter(limit)
        .filter_map(|found| percent_of(&found))
        .collect();
    // Only the built-in lists give 0% for what is not allowed.
    figures.retain(|figure| *figure > 0.0);
    figures.sort_by(f64::total_cmp);
    figures.dedup();
    figures
}

fn percent_of(figure: &Captures) -> Option<f64> {
    percent(figure[1].replace(',', ".").parse().ok()?, &figure[2])
}

fn percent(value: f64, unit: &str) -> Option<f64> {
    let per_percent = match unit {
        "%" => 1.0,
        "mg/g" => 10.0,
        "ppm" | "mg/kg" => 1e4,
        "ppb" => 1e7,
        "ppt" => 1e10,
        _ => return None,
    };
    Some(value / per_percent)
}

fn letters_of(text: &str) -> impl Iterator<Item = &str> {
    LETTER
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0])
}

/// `Other products` for the `b` of `(a) Mouthwashes; (b) Other products`.
fn products_of<'a>(product_types: &'a str, letter: &str) -> Option<&'a str> {
    let place = letters_of(product_types).position(|own| own == letter)?;
    LETTER.split(product_types).nth(place + 1)
}

/// Only words that cover a whole type count: `Rinse-off hair products` leaves the others open.
fn scope(words: &str) -> Scope {
    let plain = words
        .trim_matches(|glyph: char| !glyph.is_alphabetic())
        .to_lowercase();
    match plain.trim_end_matches(" products") {
        "leave-on" => Scope::Only(ProductType::LeaveOn),
        "rinse-off" => Scope::Only(ProductType::RinseOff),
        "other" => Scope::Other,
        _ if words.contains("씻어내지 않는 제품") => Scope::Only(ProductType::LeaveOn),
        _ if words.contains("씻어내는 제품") => Scope::Only(ProductType::RinseOff),
        _ if words.contains("기타") => Scope::Other,
        _ => Scope::Unknown,
    }
}

fn weight(limit: &str, names: &[&str]) -> f64 {
    let found = BASIS.captures(limit);
    let Some(basis) = found.and_then(|found| found.iter().skip(1).flatten().next()) else {
        return 1.0;
    };
    let basis = fold_variants(basis.as_str());
    let names: Vec<String> = names.iter().map(|name| fold_variants(name)).collect();
    let is_acid = |name: &str| {
        ["acid", "애씨드"]
            .iter()
            .any(|end| name.ends_with(&fold_variants(end)))
    };
    let is_any_acid = basis == "acid" || basis == "산";
    if names.contains(&basis) || (is_any_acid && names.iter().any(|name| is_acid(name))) {
        1.0
    } else if is_any_acid || is_acid(&basis) {
        HEAVIEST_SALT
    } else {
        f64::INFINITY
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::{Depends, OtherUnit, Over, Within};
    use super::ProductType::{LeaveOn, RinseOff};
    use super::*;

    fn allowance(entries: &[(&str, &str)]) -> Allowance {
        let mut allowance = Allowance::default();
        for (limit, product_types) in entries {
            allowance.add(limit, product_types, &["Some Salt"]);
        }
        allowance
    }

    fn amount(value: f64, unit: &'static str) -> Option<Concentration> {
        Some(Concentration {
            value,
            unit,
            bound: None,
        })
    }

    #[test]
    fn an_amount_is_over_only_when_no_reading_of_the_limit_allows_it() {
        let by_type = (
            "a) 1.0% b) 0.5%",
            "a) Rinse-off products; b) Other products",
        );
        let korean = ("사용 후 씻어내는 제품에 1.0%, 기타 제품에 0.5%", "");
        for (entry, value, unit, product, expected) in [
            (("1,0 %", ""), 2.0, "%", None, Over),
            (("0.3%", ""), 3000.0, "ppm", None, Within),
            (("0.3%", ""), 3001.0, "ppm", None, Over),
            (("0.3%", ""), 2500.0, "IU/g", None, OtherUnit),
            (by_type, 0.7, "%", None, Depends),
            (by_type, 0.7, "%", Some(RinseOff), Within),
            (by_type, 0.7, "%", Some(LeaveOn), Over),
            (korean, 0.7, "%", Some(RinseOff), Within),
            (korean, 0.7, "%", Some(LeaveOn), Over),
            (("leave-on 2%", ""), 3.0, "%", None, Depends),
            (("leave-on 2%", ""), 3.0, "%", Some(LeaveOn), Over),
            (
                ("(b) 1%", "(a) Oral products; (b) Other products"),
                3.0,
                "%",
                None,
                Depends,
            ),
            (("0.15% (as F)", ""), 0.32, "%", None, Depends),
            (("0.15% (as some salt)", ""), 0.32, "%", None, Over),
            (("0.5% (as acid)", ""), 0.6, "%", None, Depends),
            (("0.5% (as acid)", ""), 2.0, "%", None, Over),
        ] {
            let got = allowance(&[entry]).compare(amount(value, unit), product);
            assert_eq!(got, Some(expected), "{entry:?} {value} {unit} {product:?}");
        }
    }

    #[test]
    fn another_purpose_without_a_limit_leaves_it_open() {
        let both = allowance(&[("1%", ""), ("", "")]);
        assert_eq!(both.compare(amount(2.0, "%"), None), Some(Depends));
        assert_eq!(allowance(&[("", "")]).compare(amount(2.0, "%"), None), None);
    }

    #[test]
    fn a_bound_decides_only_on_its_own_side() {
        for (bound, value, expected) in [
            (Bound::Below, 1.0, Within),
            (Bound::Below, 2.0, Depends),
            (Bound::AtLeast, 0.5, Depends),
            (Bound::AtLeast, 2.0, Over),
            (Bound::Above, 1.0, Over),
        ] {
            let amount = Concentration {
                value,
                unit: "%",
                bound: Some(bound),
            };
            assert_eq!(
                allowance(&[("1%", "")]).compare(Some(amount), None),
                Some(expected)
            );
        }
    }

    #[test]
    fn what_is_only_for_rinse_off_products_is_over_in_a_cream_at_any_amount() {
        for entry in [
            ("0.0015%", "Rinse-off products"),
            ("0,0015 % Rinse-off products", ""),
            ("rinse-off 0.0015%; other 0% (as 혼합물)", ""),
        ] {
            assert_eq!(allowance(&[entry]).compare(None, Some(LeaveOn)), Some(Over));
            assert_eq!(allowance(&[entry]).compare(None, Some(RinseOff)), None);
            assert_eq!(allowance(&[entry]).compare(None, None), None);
        }
    }
}
