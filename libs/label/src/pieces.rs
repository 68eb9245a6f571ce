//! Cuts a label into pieces at the punctuation that no name has claimed.

use std::ops::{BitOr, Range};

use crate::atom::{Atom, AtomKind};
use crate::brackets::{self, Pair};
use crate::fold::{Glyphs, Text, is_hangul};
use crate::rules::is_compound;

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
    /// `&` or `+` between two names.
    pub const AND: Self = Self(1 << 11);
    /// A bracket that holds no note: that of a list, or one without its other half.
    pub const OPEN: Self = Self(1 << 12);
    /// What ends a piece.
    pub const CUTS: Self =
        Self(!(Self::SPACE.0 | Self::SLASH.0 | Self::DASH.0 | Self::AND.0 | Self::OPEN.0));

    /// Whether it has any of `other`.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether a list or a sentence goes on across it, with a comma.
    pub fn is_plain_comma(self) -> bool {
        self.has(Self::COMMA) && !self.has(Self::COLON | Self::PARAGRAPH | Self::PLUS_MINUS)
    }

    pub fn starts_line(self) -> bool {
        self.has(Self::LINE) && !self.has(Self::COMMA)
    }

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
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
    let mut items = items(text, atoms, 0..atoms.len(), &(0..text.glyphs.len()));
    if slashes_separate(text, &items) {
        for item in items.iter_mut().filter(|item| item.gap.has(Gap::SLASH)) {
            item.gap = item.gap.without(Gap::SLASH | Gap::BULLET) | Gap::COMMA;
        }
    }
    into_pieces(text, atoms, items)
}

/// Cuts what a pair of brackets holds.
pub fn cut_inside(text: &Text, atoms: &[Atom], bracket: &Item) -> Cut {
    let within = bracket.glyphs.start + 1..bracket.glyphs.end - 1;
    into_pieces(
        text,
        atoms,
        items(text, atoms, bracket.atoms.clone(), &within),
    )
}

/// The glyphs from the first of these items to the last.
pub fn extent(items: &[Item]) -> Glyphs {
    items[0].glyphs.start..items[items.len() - 1].glyphs.end
}

fn slashes_separate(text: &Text, items: &[Item]) -> bool {
    const FEWEST: usize = 4;
    const MOST_IN_A_NAME: usize = 24;
    let count = |gap: Gap| items.iter().filter(|item| item.gap.has(gap)).count();
    let slashes = count(Gap::SLASH);
    // The name of one ferment may have a dozen slashes.
    let ends_as_one_name = || {
        is_compound(&String::from_iter(
            text.letters_in(&items[items.len() - 1].glyphs),
        ))
    };
    slashes >= FEWEST
        && slashes > 2 * count(Gap::COMMA | Gap::LINE)
        && (slashes > MOST_IN_A_NAME || !ends_as_one_name())
}

fn into_pieces(text: &Text, atoms: &[Atom], items: Vec<Item>) -> Cut {
    let mut pieces: Vec<Range<usize>> = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        match pieces.last_mut() {
            Some(piece) if !starts_piece(text, atoms, &items[piece.clone()], item) => {
                piece.end += 1
            }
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

fn items(text: &Text, atoms: &[Atom], places: Range<usize>, within: &Glyphs) -> Vec<Item> {
    let mut pairs = brackets::find(text, atoms, within).into_iter().peekable();
    let mut items: Vec<Item> = Vec::with_capacity(places.len());
    let mut next = places.start;
    while next < places.end {
        let (glyphs, inside, bracket) = match pairs.next_if(|pair| pair.atoms.start == next) {
            Some(Pair { glyphs, atoms }) => (glyphs.clone(), atoms, Some(text.at(glyphs.start))),
            None => (atoms[next].glyphs.clone(), next..next + 1, None),
        };
        let mut item = Item {
            gap: Gap::default(),
            glyphs,
            atoms: inside,
            bracket,
        };
        item.gap = match items.last() {
            Some(last) => gap_between(text, atoms, last, &item),
            None => {
                gap_of(&text.glyphs[within.start..item.glyphs.start], true)
                    | Gap::LINE
                    | Gap::PARAGRAPH
            }
        };
        next = item.atoms.end;
        items.push(item);
    }
    items
}

fn gap_between(text: &Text, atoms: &[Atom], last: &Item, next: &Item) -> Gap {
    let glyphs = &text.glyphs[last.glyphs.end..next.glyphs.start];
    if glyphs == [',', ' '] && atoms[last.atoms.start].kind != AtomKind::Word {
        return Gap::COMMA | Gap::SPACE;
    }
    let is = |item: &Item, kind: AtomKind| {
        item.bracket.is_none() && atoms[item.atoms.start].kind == kind
    };
    let last_is_word = is(last, AtomKind::Word);
    let next_is_word = is(next, AtomKind::Word);
    let after = text.at(next.glyphs.start);
    let is_number = next_is_word && after.is_ascii_digit();
    let follows_digit = text.before(last.glyphs.end).is_ascii_digit();
    let is_spaced = glyphs.contains(&' ');

    // The comma of a misspelt 1,2-헥산다이올 is a part of the name.
    let in_locant = last_is_word && last.glyphs.len() == 1 && follows_digit && is_number;
    // So are the dots of "St. John's Wort" and "2.0", and the colon of "CI 42090:2".
    let in_abbreviation = last_is_word
        && (is_abbreviation(&text.glyphs[last.glyphs.clone()]) || (next_is_word && !is_spaced));
    let in_colour_index = follows_digit && is_number && glyphs == [':'];
    let before_number = is_number && !glyphs.contains(&'■') && !glyphs.contains(&'\n');
    let before_note = next.bracket == Some('(') && !is_spaced;
    let claimed = Gap::COMMA.when(in_locant)
        | Gap::STOP.when(in_abbreviation)
        | Gap::COLON.when(in_colour_index)
        | Gap::BULLET.when(before_number)
        | Gap::MARK.when(before_note);

    let spaced_slash = glyphs.windows(3).any(|three| three == [' ', '/', ' ']) && is_hangul(after);
    let numbering = is(next, AtomKind::Code) && after.is_ascii_digit() && is_spaced;
    gap_of(glyphs, false).without(claimed) | Gap::BULLET.when(spaced_slash || numbering)
}

fn is_abbreviation(word: &[char]) -> bool {
    let is_short = word.len() <= 2 && word.iter().all(char::is_ascii);
    is_short
        || matches!(
            word,
            ['e', 'x', 't'] | ['v', 'a', 'r'] | ['s', 'p' | 's', 'p']
        )
}

fn gap_of(glyphs: &[char], at_start: bool) -> Gap {
    if brackets::has_plus_minus(glyphs) {
        return Gap::PLUS_MINUS | Gap::SPACE | Gap::COMMA;
    }
    if !at_start && matches!(glyphs, ['&' | '+'] | [' ', '&' | '+', ' ']) {
        return Gap::AND | Gap::SPACE;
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
                '&' => Gap::AND,
                '(' | '[' => Gap::OPEN,
                ']' => Gap::OPEN.when(!gap.has(Gap::COMMA)),
                '■' => Gap::BULLET,
                '-' if detached => Gap::BULLET,
                '-' => Gap::DASH,
                '*' | '+' => Gap::MARK.when(detached || index + 1 == glyphs.len()),
                _ => Gap::default(),
            };
    }
    gap
}
