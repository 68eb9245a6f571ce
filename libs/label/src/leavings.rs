//! What a crawler leaves of a page in a label: tags, entities, escapes and buttons.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::Span;

pub struct Leaving {
    pub span: Span,
    /// The character that it stands for, if any.
    pub meaning: Option<char>,
}

static LEAVING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        (?i: </? (?: (?<line>br|p|div|ul|ol|tr|h[1-6]) | (?<cell>li|td) | b|i|u|a|em|strong|span|font|sup|sub|small )
             (?: \s+ [a-z-]+ = (?u:[^<>])* )? \s* /? > )
        | & (?:amp;)* (?<entity> [a-zA-Z]{2,8} | \#[0-9]{1,7} | \#[xX][0-9a-fA-F]{1,6} ) ;
        | \\ (?<escape> r\\n | [nrt] )
        | (?: \\u | \\x ) (?<code> [0-9a-fA-F]{4} | a0 )
        | (?<carriage> _x000[dD]_ )
        | (?i: \[ (?: more | less ) \] )";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn find(label: &str) -> Vec<Leaving> {
    let may_start = |byte: u8| matches!(byte, b'<' | b'&' | b'\\' | b'_' | b'[');
    if !label.bytes().fold(false, |any, byte| any | may_start(byte)) {
        return Vec::new();
    }
    LEAVING
        .captures_iter(label)
        .filter_map(|found| leaving(label, &found))
        .collect()
}

fn leaving(label: &str, found: &Captures<'_>) -> Option<Leaving> {
    let span = found.get_match().range();
    let meaning = if found.name("line").is_some() {
        Some('\n')
    } else if found.name("cell").is_some() {
        Some(',')
    } else if let Some(entity) = found.name("entity") {
        let written = format!("&{};", entity.as_str());
        Some(html_escape::decode_html_entities(&written).parse().ok()?)
    } else if let Some(escape) = found.name("escape") {
        if is_between_translations(label, &span) {
            return None;
        }
        Some(if escape.as_str() == "t" { ' ' } else { '\n' })
    } else if let Some(code) = found.name("code") {
        Some(char::from_u32(
            u32::from_str_radix(code.as_str(), 16).ok()?,
        )?)
    } else if found.name("carriage").is_some() {
        Some(' ')
    } else {
        None
    };
    Some(Leaving { span, meaning })
}

/// Some makers print a backslash between two names of one ingredient, as in `wheat\triticum`.
fn is_between_translations(label: &str, escape: &Span) -> bool {
    let follows_word = label[..escape.start].ends_with(|glyph: char| glyph.is_ascii_alphabetic());
    follows_word && label[escape.end..].starts_with(|glyph: char| glyph.is_ascii_lowercase())
}
