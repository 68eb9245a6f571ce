//! Cuts a title into the parts that say how much a listing sells.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::size::{Unit, sizes_in};
use crate::words::{built_in, lowered};

/// Their numbers, pluses and slashes say nothing of the pack.
static SUN_RATINGS: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"spf\s*[0-9]+\+?(?:\s*[/,]?\s*pa\s*\++)?|pa\s*\++"));
/// `40+40ml` and `50+50+10ml`.
static SHARED_UNIT: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"(^|[\s(\[])([0-9.]+(?:\+[0-9.]+)+)\s*(ml|g|매)"));

/// In lower case.
#[derive(Default)]
pub struct PackTitle {
    /// What stands in square brackets before the name: the shop's slogans.
    pub tags: String,
    /// What stands in no brackets.
    pub body: String,
    /// What stands in each other pair of brackets.
    pub notes: Vec<String>,
}

impl PackTitle {
    pub fn new(title: &str) -> Self {
        let title = lowered(title).replace('×', "x");
        let title = SUN_RATINGS.replace_all(&title, " ");
        let title = SHARED_UNIT.replace_all(&title, |found: &Captures<'_>| {
            let (_, [before, numbers, unit]) = found.extract();
            format!(
                "{before}{}{unit}",
                numbers.replace('+', &format!("{unit}+"))
            )
        });
        Self::cut(&without_equal_ounces(&title))
    }

    fn cut(title: &str) -> Self {
        let mut parts = Self::default();
        let mut depth = 0_usize;
        let mut is_tag = false;
        let mut has_name = false;
        for letter in title.chars() {
            match letter {
                '(' | '[' if depth == 0 => {
                    depth = 1;
                    is_tag = letter == '[' && !has_name;
                    parts.tags.push(' ');
                    parts.body.push(' ');
                    parts.notes.push(String::new());
                }
                '(' | '[' => {
                    depth += 1;
                    parts.push_inside(' ', is_tag);
                }
                ')' | ']' => depth = depth.saturating_sub(1),
                _ if depth > 0 => parts.push_inside(letter, is_tag),
                _ => {
                    has_name |= letter.is_alphanumeric();
                    parts.body.push(letter);
                }
            }
        }
        parts
    }

    fn push_inside(&mut self, letter: char, is_tag: bool) {
        match self.notes.last_mut() {
            Some(note) if !is_tag => note.push(letter),
            _ => self.tags.push(letter),
        }
    }
}

/// In `1.7 oz / 50 ml` the ounces only say the metric size again.
fn without_equal_ounces(title: &str) -> String {
    if !sizes_in(title).any(|(_, size)| size.unit.is_metric()) {
        return title.to_owned();
    }
    let is_joint = |letter: char| matches!(letter, ' ' | '/' | '.');
    let mut kept = String::new();
    let mut from = 0;
    for (place, size) in sizes_in(title) {
        if matches!(size.unit, Unit::Ounce | Unit::FluidOunce) {
            kept += title[from..place.start].trim_matches(is_joint);
            kept.push(' ');
            from = place.end;
        }
    }
    kept + title[from..].trim_start_matches(is_joint)
}
