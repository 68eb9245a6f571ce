//! Cleans a title into a product name. The result decides the product's id, so it must not drift.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{NoExpand, Regex};

use crate::words::{WORDS, any_of, built_in};

/// One entry of `product_name_norm_map.json`.
#[derive(Clone, Debug)]
pub struct NameRule {
    pub raw: String,
    /// For a regex, `\1` and `\g<name>` stand for its groups.
    pub fix: String,
    pub is_regex: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the name rule {raw:?} is not a valid regular expression: {source}")]
pub struct RuleError {
    raw: String,
    source: regex::Error,
}

struct Steps {
    quantity: Regex,
    sales_words: Regex,
    group_reference: Regex,
}

static STEPS: LazyLock<Steps> = LazyLock::new(|| {
    let units = any_of(&WORDS.units);
    let number = r"[0-9]+(?:\.[0-9]+)?";
    let quantity = format!(
        r"[0-9]+\s*[+x*]\s*[0-9]+|{number}\s*(?:{units})(?:[^a-z가-힣]|$)|(?:^|\s){number}\s*$"
    );
    Steps {
        quantity: built_in(&format!(r"(?i)(?:더블\s*)?(?:{quantity})")),
        sales_words: built_in(&format!(
            r"더블\s*(?:{})|{}",
            any_of(&WORDS.after_double),
            any_of(&WORDS.sales_words)
        )),
        group_reference: built_in(r"\\(?:([0-9]+)|g<(\w+)>)"),
    }
});

pub struct Cleaner {
    rules: Vec<(Regex, Replacement)>,
}

enum Replacement {
    Literal(String),
    WithGroups(String),
}

impl Cleaner {
    pub fn new(rules: &[NameRule]) -> Result<Self, RuleError> {
        let compile = |rule: &NameRule| {
            let (pattern, replacement) = if rule.is_regex {
                let fix = rule.fix.replace('$', "$$");
                let fix = STEPS
                    .group_reference
                    .replace_all(&fix, "$${$1$2}")
                    .into_owned();
                (rule.raw.clone(), Replacement::WithGroups(fix))
            } else {
                (
                    regex::escape(&rule.raw),
                    Replacement::Literal(rule.fix.clone()),
                )
            };
            let pattern = Regex::new(&pattern).map_err(|source| RuleError {
                raw: rule.raw.clone(),
                source,
            })?;
            Ok((pattern, replacement))
        };
        Ok(Self {
            rules: rules.iter().map(compile).collect::<Result<_, _>>()?,
        })
    }

    pub fn clean(&self, title: &str) -> String {
        let name = without_brackets(title);
        let name = &name[..STEPS
            .quantity
            .find(&name)
            .map_or(name.len(), |quantity| quantity.start())];
        let name = STEPS.sales_words.replace_all(name, "");
        let mut name = without_marks(&name);
        for (pattern, replacement) in &self.rules {
            let replaced = match replacement {
                Replacement::Literal(fix) => pattern.replace_all(&name, NoExpand(fix)),
                Replacement::WithGroups(fix) => pattern.replace_all(&name, fix),
            };
            if let Cow::Owned(replaced) = replaced {
                name = replaced;
            }
        }
        name
    }
}

/// With a space in place of each stretch from a bracket to the next closing one of its kind.
///
/// A regular expression would search to the end again for each bracket that is never closed.
fn without_brackets(title: &str) -> String {
    let last_square = title.rfind(']');
    let last_round = title.rfind(')');
    let mut name = String::with_capacity(title.len());
    let mut closing = None;
    for (place, letter) in title.char_indices() {
        match (closing, letter) {
            (Some(awaited), _) if letter == awaited => {
                closing = None;
                name.push(' ');
            }
            (Some(_), _) => {}
            (None, '[') if Some(place) < last_square => closing = Some(']'),
            (None, '(') if Some(place) < last_round => closing = Some(')'),
            (None, _) => name.push(letter),
        }
    }
    name
}

fn without_marks(name: &str) -> String {
    let is_mark = |letter: char| matches!(letter, '*' | '/' | '-' | '.' | ',');
    let name = name.trim_end_matches(|letter: char| is_mark(letter) || letter.is_whitespace());
    name.split_whitespace()
        .filter(|word| !word.chars().all(is_mark))
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Stored ids were made with this expression.
        #[test]
        fn brackets_go_as_the_plain_expression_takes_them(title in r"[\[\]()가 \n]{0,12}") {
            let brackets = built_in(r"\[[^\]]*\]|\([^)]*\)");
            prop_assert_eq!(without_brackets(&title), brackets.replace_all(&title, " "));
        }
    }
}
