//! Takes the allergens and the active ingredients that a note declares out of that note.

use crate::fold::{Glyphs, is_letter};
use crate::part::{Hit, Part, Parts, Role, Standing};
use crate::reading::{Concentration, DoubtKind, Reason};
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::source::Source;
use crate::words::Phrase;

/// An amount this near to a name, in glyphs, is that name's.
const NEAR: usize = 4;

pub fn take_from_notes(resolver: &Resolver<'_>, parts: Parts) -> Parts {
    let is_note = |part: &Part| {
        matches!(
            part.role,
            Role::Aside(Reason::Prose | Reason::Footnote | Reason::Annotation)
        )
    };
    if !parts.iter().any(is_note) {
        return parts;
    }
    let mut all = Parts::with_capacity(parts.len());
    for part in parts {
        let (Role::Aside(reason), true) = (&part.role, is_note(&part)) else {
            all.push(part);
            continue;
        };
        let mut from = part.glyphs.start;
        for name in
            sentences(resolver, &part.glyphs).flat_map(|sentence| declared_in(resolver, &sentence))
        {
            if name.hit().is_none() {
                all.push(name);
            } else if name.glyphs.start >= from {
                all.extend(
                    trimmed(resolver, from..name.glyphs.start)
                        .map(|before| Part::aside(before, *reason)),
                );
                from = name.glyphs.end;
                all.push(name);
            }
        }
        let rest = if from == part.glyphs.start {
            Some(part.glyphs)
        } else {
            trimmed(resolver, from..part.glyphs.end)
        };
        all.extend(rest.map(|rest| Part::aside(rest, *reason)));
    }
    all
}

fn sentences<'a>(
    resolver: &'a Resolver<'_>,
    note: &Glyphs,
) -> impl Iterator<Item = Glyphs> + use<'a> {
    let text = resolver.text;
    let ends_sentence = move |&at: &usize| match text.at(at) {
        '\n' | '■' => true,
        '.' | '!' => text.at(at + 1) == ' ',
        '*' => text.before(at) == ' ',
        _ => false,
    };
    let mut start = note.start;
    let ends = note.clone().filter(ends_sentence).chain([note.end]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end)
}

fn declared_in(resolver: &Resolver<'_>, sentence: &Glyphs) -> Vec<Part> {
    let may_declare = WORDS
        .declares
        .found_in(&Phrase::of(resolver.text, sentence));
    let mut names = if may_declare {
        resolver.names_and_slips_in(sentence)
    } else {
        resolver.names_in(sentence)
    };
    if names.is_empty() {
        return names;
    }
    let mut from = sentence.start;
    let mut between: Vec<Glyphs> = Vec::new();
    for name in &names {
        between.push(from..name.glyphs.start.max(from));
        from = name.glyphs.end;
    }
    between.push(from..sentence.end);
    let words = Phrase::of_each(resolver.text, &between);
    if WORDS.hedges.found_in(&words) {
        return Vec::new();
    }
    let declares = WORDS.declares.found_in(&words);
    let speaks_of_actives = WORDS.active_intro.found_in(&words);
    let only_declares = (declares || speaks_of_actives) && has_no_other_words(&words);
    let colon = sentence.clone().find(|&at| resolver.text.at(at) == ':');

    names.retain_mut(|Part { glyphs, role }| {
        let Role::Ingredient(hit) = role else {
            return false;
        };
        let amount = amount_beside(resolver, glyphs);
        let is_subject = colon.is_some_and(|colon| glyphs.end <= colon);
        let has_share = amount.is_some_and(|amount| amount.unit == "%");
        let is_active = resolver.lexicon.names.actives.contains(&hit.entry);
        let is_declared = (is_active && (has_share || is_subject || speaks_of_actives || declares))
            || (declares && resolver.is_of_concern(hit.entry))
            || (only_declares && is_plain_name(resolver, hit));
        hit.concentration = amount;
        hit.standing = Standing::InNote;
        is_declared
    });
    // `시트랄, 쿠마린 등 함유` declares others too.
    if declares && !names.is_empty() && words.words().any(|word| WORDS.and_so_on.has(word)) {
        names.push(Part::doubt(sentence.clone(), DoubtKind::CutOff));
    }
    names
}

/// Whether a sentence, without its names, is such as "Contains … and …".
fn has_no_other_words(words: &Phrase) -> bool {
    let lists = [
        &WORDS.declares,
        &WORDS.active_intro,
        &WORDS.list_intro,
        &WORDS.joiners,
        &WORDS.around_declarations,
    ];
    let rest = lists
        .iter()
        .fold(words.clone(), |rest, list| list.removed_from(&rest));
    let is_particle = |word: &str| word.chars().count() == 1;
    rest.words()
        .all(|word| is_particle(word) || word.starts_with(|glyph: char| glyph.is_ascii_digit()))
}

/// "Fragrance" and "Vitamin E" in a note speak of what the list has under its own name.
fn is_plain_name(resolver: &Resolver<'_>, hit: &Hit) -> bool {
    hit.source != Source::Everyday && !resolver.lexicon.names.mixtures.contains(&hit.entry)
}

fn amount_beside(resolver: &Resolver<'_>, name: &Glyphs) -> Option<Concentration> {
    let text = resolver.text;
    let is_open = |at: &usize| !matches!(text.at(*at), ',' | '\n');
    let after = name.end..name.end + (name.end..name.end + NEAR).take_while(is_open).count();
    let before = || {
        let sign = (name.start.saturating_sub(2)..name.start).find(|&at| text.at(at) == '%')?;
        let digits = (0..sign)
            .rev()
            .take_while(|&at| text.at(at).is_ascii_digit() || text.at(at) == '.')
            .count();
        resolver.amount_in(&(sign - digits..sign))
    };
    resolver.amount_in(&after).or_else(before)
}

/// From the first letter among these glyphs to the last.
fn trimmed(resolver: &Resolver<'_>, glyphs: Glyphs) -> Option<Glyphs> {
    let is_letter_at = |at: &usize| is_letter(resolver.text.at(*at));
    Some(glyphs.clone().find(is_letter_at)?..glyphs.rev().find(is_letter_at)? + 1)
}
