//! Finds the brackets that hold a note or a header. Any other is read as if it were not there.

use std::ops::Range;

use crate::atom::{Atom, AtomKind};
use crate::fold::{Glyphs, Text};
use crate::rules::WORDS;
use crate::words::Phrase;

/// Beyond this, an opening bracket was never closed, or it holds a whole list.
const LONGEST: usize = 250;
/// Shorter brackets cannot hold "may contain" and a name.
const SHORTEST_LIST: usize = 8;

pub struct Pair {
    pub glyphs: Glyphs,
    pub atoms: Range<usize>,
}

/// The outermost pairs among these glyphs.
pub fn find(text: &Text, atoms: &[Atom], within: &Glyphs) -> Vec<Pair> {
    let mut open: Vec<usize> = Vec::new();
    let mut pairs: Vec<Pair> = Vec::new();
    // Most labels have no bracket, and a search that never stops early is the quickest to show
    // that.
    if !text.glyphs[within.clone()]
        .iter()
        .fold(false, |any, &glyph| any | matches!(glyph, '(' | '['))
    {
        return pairs;
    }
    for (&glyph, at) in text.glyphs[within.clone()].iter().zip(within.start..) {
        match glyph {
            '(' | '[' => open.push(at),
            '\n' if text.before(at) == '\n' => open.clear(),
            ')' | ']' => {
                let Some(pair) =
                    close(text, &mut open, at).and_then(|glyphs| note(text, atoms, glyphs))
                else {
                    continue;
                };
                pairs.truncate(
                    pairs.partition_point(|inner| inner.glyphs.start < pair.glyphs.start),
                );
                pairs.push(pair);
            }
            _ => {}
        }
    }
    pairs
}

/// The glyphs from the bracket that this one closes.
fn close(text: &Text, open: &mut Vec<usize>, at: usize) -> Option<Glyphs> {
    let opener = if text.at(at) == ')' { '(' } else { '[' };
    let near = open
        .iter()
        .rev()
        .take_while(|&&start| at - start <= LONGEST);
    let depth = near.into_iter().position(|&start| text.at(start) == opener);
    if let Some(depth) = depth {
        open.truncate(open.len() - depth);
    }
    let start = open.pop().filter(|start| at - start <= LONGEST)?;
    // A bracket of the other shape closes a short note, but not the rest of a list.
    let is_slip = depth.is_some() || !text.glyphs[start..at].contains(&',');
    is_slip.then_some(start..at + 1)
}

fn note(text: &Text, atoms: &[Atom], glyphs: Glyphs) -> Option<Pair> {
    let first = atoms.partition_point(|atom| atom.glyphs.end <= glyphs.start);
    let inside = first..atoms.partition_point(|atom| atom.glyphs.start < glyphs.end);
    let is_enclosed =
        |atom: &Atom| atom.glyphs.start > glyphs.start && atom.glyphs.end < glyphs.end;
    if inside.is_empty() || !atoms[inside.clone()].iter().all(is_enclosed) {
        return None;
    }
    let is_list = inside.len() == atoms.len() || holds_list(text, &atoms[inside.clone()], &glyphs);
    (!is_list).then_some(Pair {
        glyphs,
        atoms: inside,
    })
}

fn holds_list(text: &Text, inside: &[Atom], glyphs: &Glyphs) -> bool {
    let printed = &text.glyphs[glyphs.clone()];
    if has_plus_minus(printed) {
        return true;
    }
    if printed.len() < SHORTEST_LIST {
        return false;
    }
    // A program's list, as in `['정제수', '베타인']`.
    if printed.starts_with(&['[', '\'']) && printed.ends_with(&['\'', ']']) {
        return true;
    }
    inside[0].kind == AtomKind::Word && WORDS.may_contain.found_in(&Phrase::of(text, glyphs))
}

/// `+/-`, which is short for "may contain".
pub fn has_plus_minus(glyphs: &[char]) -> bool {
    let mut signs = glyphs
        .iter()
        .skip_while(|&&glyph| !matches!(glyph, '+' | '±'))
        .filter(|&&glyph| glyph != ' ');
    matches!(
        (signs.next(), signs.next(), signs.next()),
        (Some('±'), ..) | (Some('+'), Some('/'), Some('-'))
    )
}
