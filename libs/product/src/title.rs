//! Whether a title offers a choice of products.

use std::sync::LazyLock;

use regex::Regex;

use crate::words::{WORDS, built_in};

static CHOICE: LazyLock<Regex> = LazyLock::new(|| built_in(&WORDS.choices.join("|")));
static KINDS: LazyLock<Regex> = LazyLock::new(|| built_in(r"([0-9]+)\s*종"));
/// `(+키링 1종)`.
static GIFTS: LazyLock<Regex> = LazyLock::new(|| built_in(r"\(\s*\+[^)]*\)?|\[\s*\+[^\]]*\]?"));

/// The words by which a title offers a choice of products, if it does.
pub fn offers_choice(title: &str) -> Option<String> {
    let title = GIFTS.replace_all(title, " ");
    if let Some(choice) = CHOICE.find(&title) {
        return Some(choice.as_str().to_owned());
    }
    let choice = KINDS.captures_iter(&title).find(|count| {
        let before = title[..count.get_match().start()].trim_end();
        let after = title[count.get_match().end()..].trim_start();
        let is_next_to = |word: &String| before.ends_with(word) || after.starts_with(word);
        let counts_ingredients = WORDS
            .counted_ingredients
            .iter()
            .any(|word| after.starts_with(word));
        &count[1] != "1" && !counts_ingredients && !WORDS.counted_gifts.iter().any(is_next_to)
    });
    choice.map(|count| count[0].to_owned())
}
