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
    pub letters: Vec<char>,
    /// Where each letter is among the glyphs.
    places: Vec<u32>,
}

impl Text {
    pub fn fold(original: &str) -> Self {
        let (glyphs, origins) = fold(original);
        let (mut letters, mut places, mut count) = (glyphs.clone(), vec![0; glyphs.len()], 0);
        for (&glyph, place) in glyphs.iter().zip(0..) {
            (letters[count], places[count]) = (glyph, place);
            count += usize::from(is_letter(glyph));
        }
        letters.truncate(count);
        places.truncate(count);
        Self { glyphs, origins, letters, places }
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
        self.glyphs[glyphs.clone()].iter().copied().filter(|&glyph| is_letter(glyph))
    }
}

/// The letters and digits of a name, folded. Two spellings of a name have the same.
pub fn fold_name(name: &str) -> String {
    fold(name).0.into_iter().filter(|&glyph| is_letter(glyph)).collect()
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

#[inline]
pub fn is_letter(glyph: char) -> bool {
    is_hangul(glyph) | glyph.is_ascii_alphanumeric() || (!glyph.is_ascii() && glyph.is_alphanumeric())
}

/// The folded glyphs, and where each starts and ends in `original`.
fn fold(original: &str) -> (Vec<char>, Vec<(u32, u32)>) {
    let (mut glyphs, mut origins) = (Vec::with_capacity(original.len()), Vec::with_capacity(original.len()));
    let mut start = 0;
    loop {
        // Nearly all of a label folds one to one, which a tight loop does much faster.
        let (run, mut rest, mut odd) = (glyphs.len(), original[start..].chars(), None);
        for glyph in rest.by_ref() {
            match glyph {
                '가'..='힣' => glyphs.push(glyph),
                _ if glyph.is_ascii() && glyph != '\r' => glyphs.push(ASCII[glyph as usize]),
                _ => {
                    odd = Some(glyph);
                    break;
                }
            }
        }
        origins.extend(glyphs[run..].iter().map(|glyph| {
            let width = if glyph.is_ascii() { 1 } else { 3 };
            start += width;
            ((start - width) as u32, start as u32)
        }));
        let Some(mut first) = odd else { return (glyphs, origins) };
        let mut end = start + first.len_utf8();
        if glyphs.len() > run
            && let Some(last) = original[..start].chars().next_back().filter(|&last| continues(last, first))
        {
            (first, start) = (last, start - last.len_utf8());
            glyphs.pop();
            origins.pop();
        }
        end += rest.take_while(|&next| continues(first, next)).map(char::len_utf8).sum::<usize>();
        // One character can become several (㎖): the first of them stands for it.
        for glyph in fold_cluster(&original[start..end]) {
            glyphs.push(glyph);
            origins.push((start as u32, end as u32));
            start = end;
        }
        start = end;
    }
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
    let (mut folded, mut code) = (['\0'; 128], 0_u8);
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
        '{' | '<' | '【' | '〈' | '《' | '「' | '〔' => '[',
        '}' | '>' | '】' | '〉' | '》' | '」' | '〕' => ']',
        '※' | '#' | '†' | '‡' | '^' | '°' | '∗' => '*',
        '■'..='◿' | '★' | '☆' | '♥' | '✔' | '✓' => '■',
        '\r' | '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' => ' ',
        _ if glyph.is_whitespace() => ' ',
        _ => glyph,
    }
}
