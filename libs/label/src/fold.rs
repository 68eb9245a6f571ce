//! Folds away what does not tell names apart: Unicode form, case, accents, dash and quote forms.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Span;

/// Positions in [`Text::glyphs`].
pub type Glyphs = Range<usize>;

/// A label, folded one character at a time.
pub struct Text {
    pub glyphs: Vec<char>,
    /// Where each glyph starts and ends in the original.
    origins: Vec<(u32, u32)>,
    /// The glyphs that are letters or digits. Names are compared on these alone.
    pub letters: Vec<u32>,
}

impl Text {
    pub fn fold(original: &str) -> Self {
        let expected = original.len() / 2;
        let mut text = Self {
            glyphs: Vec::with_capacity(expected),
            origins: Vec::with_capacity(expected),
            letters: Vec::with_capacity(expected),
        };
        fold_each(original, |glyph, origin| {
            if is_letter(glyph) {
                text.letters.push(text.glyphs.len() as u32);
            }
            text.glyphs.push(glyph);
            text.origins.push((origin.start as u32, origin.end as u32));
        });
        text
    }

    /// The part of the original that these glyphs came from.
    pub fn span(&self, glyphs: &Glyphs) -> Span {
        self.origins[glyphs.start].0 as usize..self.origins[glyphs.end - 1].1 as usize
    }

    /// The glyph at `index`, or a space beyond either end.
    pub fn at(&self, index: usize) -> char {
        self.glyphs.get(index).copied().unwrap_or(' ')
    }

    pub fn before(&self, index: usize) -> char {
        self.at(index.wrapping_sub(1))
    }

    pub fn letters_in(&self, glyphs: &Glyphs) -> impl Iterator<Item = char> + Clone + use<'_> {
        self.glyphs[glyphs.clone()].iter().copied().filter(|&glyph| is_letter(glyph))
    }
}

/// The letters and digits of a name, folded. Two spellings of a name have the same.
pub fn fold_name(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    fold_each(name, |glyph, _| {
        if is_letter(glyph) {
            folded.push(glyph);
        }
    });
    folded
}

/// The text without what stands in round or square brackets, each of which leaves a space.
pub fn without_brackets(text: &str) -> String {
    let mut depth = 0_usize;
    let mut kept = String::with_capacity(text.len());
    for glyph in text.chars() {
        match glyph {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => {
                depth -= 1;
                kept.push(' ');
            }
            _ if depth == 0 => kept.push(glyph),
            _ => {}
        }
    }
    kept
}

pub fn is_hangul(glyph: char) -> bool {
    ('가'..='힣').contains(&glyph)
}

pub fn is_letter(glyph: char) -> bool {
    is_hangul(glyph) || glyph.is_alphanumeric()
}

/// Calls `emit` with each folded glyph and its place in `original`.
pub fn fold_each(original: &str, mut emit: impl FnMut(char, Span)) {
    let mut rest = original.char_indices().peekable();
    while let Some((start, first)) = rest.next() {
        let mut end = start + first.len_utf8();
        while let Some((_, next)) = rest.next_if(|&(_, next)| continues(first, next)) {
            end += next.len_utf8();
        }
        let cluster = &original[start..end];
        let alone = cluster.len() == first.len_utf8();
        match first {
            '\r' | '\n' => emit('\n', start..end),
            _ if alone && is_hangul(first) => emit(first, start..end),
            _ if alone && first.is_ascii() => emit(plain(first.to_ascii_lowercase()), start..end),
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' if alone => {}
            // Normalisation would make letters, digits and spaces of these.
            '™' | '®' | '©' if alone => emit('\'', start..end),
            '¹' | '²' | '³' | '⁴'..='⁹' if alone => emit('*', start..end),
            '¸' | 'ㆍ' if alone => emit(',', start..end),
            _ => fold_cluster(cluster, start..end, &mut emit),
        }
    }
}

fn continues(first: char, next: char) -> bool {
    match first {
        '\r' => next == '\n',
        '\n' => false,
        _ if next.is_ascii() || is_hangul(next) => false,
        _ => ('\u{1160}'..='\u{11ff}').contains(&next) || is_combining_mark(next),
    }
}

fn fold_cluster(cluster: &str, origin: Span, emit: &mut impl FnMut(char, Span)) {
    let bare = cluster.nfkd().filter(|&glyph| !is_combining_mark(glyph));
    let mut glyphs: Vec<char> = bare.nfc().flat_map(char::to_lowercase).map(plain).collect();
    let has_letter = glyphs.iter().any(|&glyph| is_letter(glyph));
    if has_letter {
        glyphs.retain(|&glyph| is_letter(glyph));
    } else if let Some(letter) = cluster.chars().find(|glyph| glyph.is_alphabetic()) {
        // Whatever was a letter stays one, so that it is accounted for.
        glyphs = vec![letter];
    }
    // One character can become several (㎖): the first of them stands for it.
    let mut origin = origin;
    for glyph in glyphs {
        emit(glyph, origin.clone());
        origin.start = origin.end;
    }
}

/// One form for each kind of punctuation.
fn plain(glyph: char) -> char {
    match glyph {
        '‐'..='―' | '−' | '_' | '~' => '-',
        '‘' | '’' | '`' | '“' | '”' | '"' => '\'',
        ';' | '@' | '|' | '、' | '·' | '•' | '∙' | '・' => ',',
        '\\' | '⁄' => '/',
        '{' | '<' | '【' | '〈' | '《' | '「' | '〔' => '[',
        '}' | '>' | '】' | '〉' | '》' | '」' | '〕' => ']',
        '※' | '#' | '†' | '‡' | '^' | '°' | '∗' => '*',
        '■'..='◿' | '★' | '☆' | '♥' | '✔' | '✓' => '■',
        '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        _ if glyph.is_whitespace() || glyph.is_control() => ' ',
        _ => glyph,
    }
}
