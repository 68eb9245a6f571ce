//! Cuts a label into pieces at the punctuation that no name has claimed.

use std::ops::{BitOr, Range};

use crate::atoms::{Atom, AtomKind};
use crate::fold::{Glyphs, Text, is_hangul};
use crate::rules::{Phrase, WORDS};

/// What stands between two items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gap(u16);

impl Gap {
    pub const SPACE: Self = Self(1);
    pub const SLASH: Self = Self(1 << 1);
    pub const DASH: Self = Self(1 << 2);
    pub const COMMA: Self = Self(1 << 3);
    pub const LINE: Self = Self(1 << 4);
    pub const COLON: Self = Self(1 << 5);
    /// A full stop.
    pub const STOP: Self = Self(1 << 6);
    /// A footnote mark that belongs to what follows.
    pub const MARK: Self = Self(1 << 7);
    pub const BULLET: Self = Self(1 << 8);
    /// An empty line, or the start of the label.
    pub const PARAGRAPH: Self = Self(1 << 9);
    /// `+/-`, which is short for "may contain".
    pub const PLUS_MINUS: Self = Self(1 << 10);
    const CUTS: Self = Self(!(Self::SPACE.0 | Self::SLASH.0 | Self::DASH.0));

    /// Whether it has any of `other`.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }
}

impl BitOr for Gap {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One atom, or a pair of brackets with the atoms inside.
#[derive(Clone, Debug)]
pub struct Item {
    pub gap: Gap,
    pub glyphs: Glyphs,
    pub atoms: Range<usize>,
    pub bracket: Option<char>,
}

pub struct Cut {
    pub items: Vec<Item>,
    /// Ranges of `items`.
    pub pieces: Vec<Range<usize>>,
}

pub fn cut(text: &Text, atoms: &[Atom]) -> Cut {
    let items = items(text, atoms);
    let mut pieces: Vec<Range<usize>> = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        match pieces.last_mut() {
            Some(piece) if !starts_piece(text, atoms, &items[piece.clone()], item) => piece.end += 1,
            _ => pieces.push(index..index + 1),
        }
    }
    Cut { items, pieces }
}

fn starts_piece(text: &Text, atoms: &[Atom], piece: &[Item], item: &Item) -> bool {
    let last = &piece[piece.len() - 1];
    if item.gap.has(Gap::CUTS) || last.bracket == Some('[') {
        return true;
    }
    if item.bracket == Some('[') {
        // Attached to a name and closing its piece, a square bracket is a note like a round one.
        return item.gap.has(Gap::SPACE) || text.at(item.glyphs.end) != ',';
    }
    // A round bracket that opens a piece stands alone, unless it is the start of an unknown name.
    let opens = piece.len() == 1 && last.bracket.is_some();
    opens && (item.gap.has(Gap::SPACE) || atoms[item.atoms.start].kind != AtomKind::Word)
}

fn items(text: &Text, atoms: &[Atom]) -> Vec<Item> {
    let mut brackets = brackets(text, atoms).into_iter().peekable();
    let mut items: Vec<Item> = Vec::with_capacity(atoms.len());
    let mut next = 0;
    while let Some(atom) = atoms.get(next) {
        let mut item = Item { gap: Gap::default(), glyphs: atom.glyphs.clone(), atoms: next..next + 1, bracket: None };
        if let Some((glyphs, inside)) = brackets.next_if(|(_, inside)| inside.start == next) {
            item = Item { bracket: Some(text.at(glyphs.start)), glyphs, atoms: inside, ..item };
        }
        item.gap = match items.last() {
            Some(last) => gap_between(text, atoms, last, &item),
            None => gap_of(&text.glyphs[..item.glyphs.start], true) | Gap::LINE | Gap::PARAGRAPH,
        };
        next = item.atoms.end;
        items.push(item);
    }
    items
}

/// The outermost pairs of brackets that hold a note or a header, with the atoms in each.
fn brackets(text: &Text, atoms: &[Atom]) -> Vec<(Glyphs, Range<usize>)> {
    /// Beyond this, an opening bracket was never closed.
    const LONGEST: usize = 250;
    let mut open = Vec::new();
    let mut pairs: Vec<(Glyphs, Range<usize>)> = Vec::new();
    for (at, &glyph) in text.glyphs.iter().enumerate() {
        match glyph {
            '(' | '[' => open.push(at),
            '\n' if text.before(at) == '\n' => open.clear(),
            ')' | ']' => {
                let Some(start) = open.pop().filter(|start| at - start <= LONGEST) else { continue };
                let first = atoms.partition_point(|atom| atom.glyphs.end <= start);
                let inside = first..atoms.partition_point(|atom| atom.glyphs.start < at);
                let enclosed = |atom: &Atom| atom.glyphs.start > start && atom.glyphs.end <= at;
                let glyphs = start..at + 1;
                if !inside.is_empty() && atoms[inside.clone()].iter().all(enclosed) && !is_list(text, &glyphs) {
                    pairs.truncate(pairs.partition_point(|(inner, _)| inner.start < start));
                    pairs.push((glyphs, inside));
                }
            }
            _ => {}
        }
    }
    pairs
}

/// Whether brackets hold a "may contain" list, which is read as if they were not there.
fn is_list(text: &Text, glyphs: &Glyphs) -> bool {
    let inside = &text.glyphs[glyphs.clone()];
    has_plus_minus(inside) || (inside.len() > 12 && WORDS.may_contain.found_in(&Phrase::of(text, glyphs)))
}

fn has_plus_minus(glyphs: &[char]) -> bool {
    glyphs.contains(&'±') || glyphs.windows(3).any(|three| three == ['+', '/', '-'])
}

fn gap_between(text: &Text, atoms: &[Atom], last: &Item, next: &Item) -> Gap {
    let glyphs = &text.glyphs[last.glyphs.end..next.glyphs.start];
    let mut gap = gap_of(glyphs, false);
    if glyphs == [',', ' '] && atoms[last.atoms.start].kind != AtomKind::Word {
        return gap;
    }
    let is = |item: &Item, kind: AtomKind| item.bracket.is_none() && atoms[item.atoms.start].kind == kind;
    let (last_is_word, next_is_word) = (is(last, AtomKind::Word), is(next, AtomKind::Word));
    let (before, after) = (text.at(last.glyphs.end - 1), text.at(next.glyphs.start));
    let mut drop = |flag: Gap, condition: bool| gap.0 &= !flag.when(condition).0;

    // The comma of a misspelt 1,2-헥산다이올 is a part of the name.
    let locant = last_is_word && last.glyphs.len() == 1 && before.is_ascii_digit();
    drop(Gap::COMMA, locant && next_is_word && after.is_ascii_digit());
    // So are the dots of "St. John's Wort" and "2.0".
    drop(Gap::STOP, last_is_word && (last.glyphs.len() <= 3 || (next_is_word && !glyphs.contains(&' '))));
    drop(Gap::BULLET, !glyphs.contains(&'■') && !glyphs.contains(&'\n') && next_is_word && after.is_ascii_digit());
    drop(Gap::MARK, next.bracket == Some('(') && !glyphs.contains(&' '));

    let spaced_slash = glyphs.windows(3).any(|three| three == [' ', '/', ' ']) && is_hangul(after);
    let numbering = is(next, AtomKind::Code) && after.is_ascii_digit() && gap.has(Gap::SPACE);
    gap | Gap::BULLET.when(spaced_slash || numbering)
}

fn gap_of(glyphs: &[char], at_start: bool) -> Gap {
    if has_plus_minus(glyphs) {
        return Gap::PLUS_MINUS | Gap::SPACE | Gap::COMMA;
    }
    let mut gap = Gap::SPACE.when(at_start);
    for (index, &glyph) in glyphs.iter().enumerate() {
        let detached = gap.has(Gap::SPACE | Gap::COMMA);
        gap = gap
            | match glyph {
                ' ' => Gap::SPACE,
                '\n' => Gap::SPACE | Gap::LINE | Gap::PARAGRAPH.when(gap.has(Gap::LINE)),
                ',' => Gap::COMMA,
                // After a mark, as in `*: organic`, a colon ends no header.
                ':' => Gap::COLON.when(!gap.has(Gap::MARK)),
                '.' | '!' | '?' | '。' => Gap::STOP,
                '/' => Gap::SLASH,
                '■' => Gap::BULLET,
                '-' if detached => Gap::BULLET,
                '-' => Gap::DASH,
                '*' | '+' => Gap::MARK.when(detached || index + 1 == glyphs.len()),
                _ => Gap::default(),
            };
    }
    gap
}
