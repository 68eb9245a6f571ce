//! Folds away what does not tell names apart: Unicode form, case, accents, dash and quote forms.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Span;
use crate::leavings;

/// Positions in [`Text::glyphs`].
pub type Glyphs = Range<usize>;

/// A label, folded one character at a time.
#[derive(Default)]
pub struct Text {
    pub glyphs: Vec<char>,
    /// Where each glyph starts and ends in the original.
    origins: Vec<(u32, u32)>,
    /// Where each letter or digit is among the glyphs. Names are compared on these alone.
    places: Vec<u32>,
    /// Where the original has a page's markup.
    pub leavings: Vec<Span>,
}

impl Text {
    pub fn fold(original: &str) -> Self {
        let mut text = Self::default();
        let glyphs = original.chars().count();
        text.glyphs.reserve(glyphs);
        text.origins.reserve(glyphs);
        let mut start = 0;
        for leaving in leavings::find(original) {
            text.append(&original[..leaving.span.start], start);
            let origin = (leaving.span.start as u32, leaving.span.end as u32);
            if let Some(glyph) = leaving
                .meaning
                .and_then(|meant| fold_cluster(&meant.to_string()).pop())
            {
                text.glyphs.push(glyph);
                text.origins.push(origin);
            }
            start = leaving.span.end;
            text.leavings.push(leaving.span);
        }
        text.append(original, start);
        text.read_angle_brackets();
        text.find_letters();
        text
    }

    /// Folds the original from this offset on.
    fn append(&mut self, original: &str, mut start: usize) {
        loop {
            // Nearly all of a label folds one to one, which a tight loop does much faster.
            let run = self.glyphs.len();
            let mut rest = original[start..].chars();
            let mut odd = None;
            for glyph in rest.by_ref() {
                let Some(folded) = fold_simply(glyph) else {
                    odd = Some(glyph);
                    break;
                };
                self.glyphs.push(folded);
            }
            self.origins.extend(self.glyphs[run..].iter().map(|glyph| {
                let width = if glyph.is_ascii() { 1 } else { 3 };
                start += width;
                ((start - width) as u32, start as u32)
            }));
            let Some(mut first) = odd else { return };
            let mut end = start + first.len_utf8();
            if self.glyphs.len() > run
                && let Some(last) = original[..start]
                    .chars()
                    .next_back()
                    .filter(|&last| continues(last, first))
            {
                first = last;
                start -= last.len_utf8();
                self.glyphs.pop();
                self.origins.pop();
            }
            end += rest
                .take_while(|&next| continues(first, next))
                .map(char::len_utf8)
                .sum::<usize>();
            // One character can become several (㎖): the first of them stands for it.
            for glyph in fold_cluster(&original[start..end]) {
                self.glyphs.push(glyph);
                self.origins.push((start as u32, end as u32));
                start = end;
            }
            start = end;
        }
    }

    /// Before an amount, as in `<0.1%`, they are bounds. Anywhere else they are brackets.
    fn read_angle_brackets(&mut self) {
        if !self.glyphs.contains(&'<') && !self.glyphs.contains(&'>') {
            return;
        }
        let mut is_open = false;
        for at in 0..self.glyphs.len() {
            match self.glyphs[at] {
                '<' if !self.is_before_amount(at) => {
                    self.glyphs[at] = '[';
                    is_open = true;
                }
                '>' if is_open || !self.is_before_amount(at) => {
                    self.glyphs[at] = ']';
                    is_open = false;
                }
                _ => {}
            }
        }
    }

    fn is_before_amount(&self, at: usize) -> bool {
        const LONGEST_NUMBER: usize = 12;
        let is_of_number =
            |glyph: &&char| glyph.is_ascii_digit() || matches!(glyph, '.' | ',' | ' ' | '=');
        let after = &self.glyphs[at + 1..];
        let (number, unit) = after.split_at(
            after
                .iter()
                .take(LONGEST_NUMBER)
                .take_while(is_of_number)
                .count(),
        );
        number.iter().any(char::is_ascii_digit) && matches!(unit, ['%', ..] | ['p', 'p', ..])
    }

    fn find_letters(&mut self) {
        self.places.reserve(self.glyphs.len());
        let places = self
            .glyphs
            .iter()
            .zip(0..)
            .filter(|&(&glyph, _)| is_letter(glyph));
        self.places.extend(places.map(|(_, place)| place));
    }

    pub fn letter_count(&self) -> usize {
        self.places.len()
    }

    /// The letters among these glyphs, by their places.
    pub fn letter_range(&self, glyphs: &Glyphs) -> Range<usize> {
        let place = |glyph: usize| self.places.partition_point(|&at| (at as usize) < glyph);
        place(glyphs.start)..place(glyphs.end)
    }

    pub fn glyph_of(&self, letter: usize) -> usize {
        self.places[letter] as usize
    }

    /// Whether something stands between this letter, which is not the first, and the one before it.
    pub fn starts_word(&self, letter: usize) -> bool {
        self.places[letter] != self.places[letter - 1] + 1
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
        self.glyphs[glyphs.clone()]
            .iter()
            .copied()
            .filter(|&glyph| is_letter(glyph))
    }
}

/// The letters and digits of a name, folded. Two spellings of a name have the same.
pub fn fold_name(name: &str) -> String {
    let mut letters = fold_spelling(name);
    letters.retain(is_letter);
    letters
}

/// A name, folded, with its punctuation.
pub fn fold_spelling(name: &str) -> String {
    let mut spelling = String::with_capacity(name.len());
    for glyph in name.chars() {
        let Some(folded) = fold_simply(glyph) else {
            let mut text = Text::default();
            text.append(name, 0);
            return String::from_iter(text.glyphs);
        };
        spelling.push(folded);
    }
    spelling
}

/// What a character folds to, if it takes no table to say.
#[inline]
fn fold_simply(glyph: char) -> Option<char> {
    match glyph {
        '가'..='힣' => Some(glyph),
        '\r' => None,
        _ => ASCII.get(glyph as usize).copied(),
    }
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

pub fn has_hangul(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(is_hangul)
}

pub fn is_hangul(glyph: char) -> bool {
    ('가'..='힣').contains(&glyph)
}

#[inline]
pub fn is_letter(glyph: char) -> bool {
    is_hangul(glyph) | glyph.is_ascii_alphanumeric()
        || (!glyph.is_ascii() && glyph.is_alphanumeric())
}

fn continues(first: char, next: char) -> bool {
    match first {
        '\r' => next == '\n',
        '\n' => false,
        _ => ('\u{1160}'..='\u{11ff}').contains(&next) || is_combining_mark(next),
    }
}

/// A character with its marks.
fn fold_cluster(cluster: &str) -> Vec<char> {
    match cluster.parse() {
        _ if cluster.starts_with('\r') => return vec!['\n'],
        Ok('\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}') => return Vec::new(),
        // Normalisation would make letters, digits and spaces of these.
        Ok('™' | '®' | '©') => return vec!['\''],
        Ok('¹' | '²' | '³' | '⁴'..='⁹') => return vec!['*'],
        Ok('¸' | 'ㆍ') => return vec![','],
        _ => {}
    }
    let bare = cluster.nfkd().filter(|&glyph| !is_combining_mark(glyph));
    let mut glyphs: Vec<char> = bare.nfc().flat_map(char::to_lowercase).map(plain).collect();
    let has_letter = glyphs.iter().any(|&glyph| is_letter(glyph));
    if has_letter {
        glyphs.retain(|&glyph| is_letter(glyph));
    } else if let Some(letter) = cluster.chars().find(|glyph| glyph.is_alphabetic()) {
        // Whatever was a letter stays one, so that it is accounted for.
        glyphs = vec![letter];
    }
    glyphs
}

/// What each ASCII character folds to.
const ASCII: [char; 128] = {
    let mut folded = ['\0'; 128];
    let mut code = 0_u8;
    while code < 128 {
        folded[code as usize] = plain(code.to_ascii_lowercase() as char);
        code += 1;
    }
    folded
};

/// One form for each kind of punctuation.
const fn plain(glyph: char) -> char {
    match glyph {
        '‐'..='―' | '−' | '_' | '~' => '-',
        '‘' | '’' | '`' | '“' | '”' | '"' => '\'',
        ';' | '@' | '|' | '、' | '·' | '•' | '∙' | '・' => ',',
        '\\' | '⁄' => '/',
        '{' | '【' | '〈' | '《' | '「' | '〔' => '[',
        '}' | '】' | '〉' | '》' | '」' | '〕' => ']',
        '※' | '#' | '†' | '‡' | '^' | '°' | '∗' => '*',
        '■'..='◿' | '★' | '☆' | '♥' | '✔' | '✓' => '■',
        '\r' | '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' => ' ',
        _ if glyph.is_whitespace() => ' ',
        _ => glyph,
    }
}
