//! Reads a price as shops and people write it.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::words::{WORDS, built_in};

const MAX_PRICE_BYTES: usize = 64;
/// Their amounts have no fraction, so a point in one groups thousands.
const WHOLE_CURRENCIES: [&str; 3] = ["KRW", "JPY", "VND"];
/// The sign of the yen and of the yuan.
const YEN_OR_YUAN: &str = "¥";

/// A mark, a number and a mark. The number may count in 만 and 천.
static PRICE: LazyLock<Regex> = LazyLock::new(|| {
    built_in(r"^([^0-9]*)(?:([0-9.,]+)만)?(?:([0-9.]+)천)?([0-9][0-9.,']*)?([^0-9]*)$")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub amount: f64,
    /// Its code in ISO 4217. `None` when nothing says which it is.
    pub currency: Option<&'static str>,
}

impl Price {
    /// `usual` is the currency of a price that names none.
    ///
    /// `None` for all that is not one clear amount, such as a range, zero or `품절`.
    pub fn read(text: &str, usual: Option<&'static str>) -> Option<Self> {
        if text.len() > MAX_PRICE_BYTES {
            return None;
        }
        let text = squeezed(text);
        let parts = PRICE.captures(&text)?;
        let marks = [&parts[1], &parts[5]];
        let currency = match marks {
            ["", ""] => usual,
            [YEN_OR_YUAN, ""] | ["", YEN_OR_YUAN] => {
                usual.filter(|code| ["JPY", "CNY"].contains(code))
            }
            [mark, ""] | ["", mark] => Some(currency_of(mark)?),
            // The code in `$24 CAD` is the more exact.
            [sign, code] => currency_of(sign).and(currency_of(code)).map(Some)?,
        };
        let is_whole = currency.is_some_and(|code| WHOLE_CURRENCIES.contains(&code));
        let mut amount = 0.0;
        for (group, factor) in [(2, 10_000.0), (3, 1000.0)] {
            if let Some(digits) = parts.get(group) {
                amount += (digits.as_str().replace(',', "").parse::<f64>().ok()? * factor).round();
            }
        }
        if let Some(digits) = parts.get(4) {
            amount += number(digits.as_str(), is_whole)?;
        }
        (amount > 0.0).then_some(Self { amount, currency })
    }
}

/// The code of the currency that a sign, a word or a code stands for.
pub fn currency_of(mark: &str) -> Option<&'static str> {
    let mark = squeezed(mark);
    let is_marked = |(code, marks): &(&String, &Vec<String>)| {
        code.eq_ignore_ascii_case(&mark) || marks.contains(&mark)
    };
    let (code, _) = WORDS.currencies.iter().find(is_marked)?;
    Some(code)
}

fn squeezed(text: &str) -> String {
    text.nfkc()
        .filter(|letter| !letter.is_whitespace())
        .flat_map(char::to_lowercase)
        .collect()
}

/// `1,299.00`, `1.299,00` and `24,5`. Nothing tells what the point of `12.900` is, unless `is_whole`.
fn number(text: &str, is_whole: bool) -> Option<f64> {
    let mut groups: Vec<&str> = text.split(['.', ',', '\'']).collect();
    if let [_, last] = groups[..]
        && last.len() == 3
        && text.contains('.')
        && !is_whole
    {
        return None;
    }
    let fraction = match groups[..] {
        [_, .., last] if last.len() < 3 => groups.pop(),
        _ => None,
    };
    let has_fraction = fraction.is_some_and(|digits| digits.bytes().any(|digit| digit != b'0'));
    if groups[1..].iter().any(|group| group.len() != 3) || (is_whole && has_fraction) {
        return None;
    }
    format!("{}.{}", groups.concat(), fraction.unwrap_or_default())
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::Price;

    #[test]
    fn prices_are_read_as_people_write_them() {
        for (text, amount, currency) in [
            ("12,900원", 12_900.0, Some("KRW")),
            ("₩ 12,900", 12_900.0, Some("KRW")),
            ("￦１２，９００", 12_900.0, Some("KRW")),
            ("\\12,900", 12_900.0, Some("KRW")),
            ("12.900원", 12_900.0, Some("KRW")),
            ("1만 2천원", 12_000.0, Some("KRW")),
            ("1.29만원", 12_900.0, Some("KRW")),
            ("12900.0 KRW", 12_900.0, Some("KRW")),
            ("$24.00", 24.0, Some("USD")),
            ("$1,024.50", 1024.5, Some("USD")),
            ("$24 CAD", 24.0, Some("CAD")),
            ("1.299,00 €", 1299.0, Some("EUR")),
            ("24,5€", 24.5, Some("EUR")),
            ("¥1,200", 1200.0, None),
            ("12 900", 12_900.0, None),
        ] {
            assert_eq!(
                Price::read(text, None),
                Some(Price { amount, currency }),
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_not_one_clear_amount_is_no_price() {
        for text in [
            "",
            "품절",
            "0원",
            "-500",
            "12,900원~",
            "9,900~12,900",
            "$12.900",
            "12,90원",
            "1,2,3",
            "10%",
        ] {
            assert_eq!(Price::read(text, None), None, "{text}");
        }
    }
}
