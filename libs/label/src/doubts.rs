//! Reports the names in the text that was set aside, and why a reading may not be the whole truth.

use foldhash::HashSet;

use crate::dictionary::Concern;
use crate::fold::{Glyphs, is_letter};
use crate::formulas::Grouped;
use crate::main_formula::Choice;
use crate::part::{Part, Role};
use crate::reading::{Aside, Doubt, DoubtKind, Formula, Mention, Reading, Reason};
use crate::resolve::Resolver;
use crate::{EntryId, Span};

pub fn finish(resolver: &Resolver<'_>, label: &str, mut grouped: Grouped, choice: Option<Choice>) -> Reading {
    let text = resolver.text;
    let mut review = Review { resolver, main: None, entries: None, mentions: Vec::new(), doubts: Vec::new() };
    match choice {
        Some(Choice { index, is_sure }) => {
            let main = &grouped.formulas[index];
            review.main = Some(main);
            review.doubts = std::mem::take(&mut grouped.doubts[index]);
            for piece in &main.unknown {
                review.doubt(DoubtKind::UnknownPiece, Some(piece.span.clone()));
            }
            if !is_sure {
                review.doubt(DoubtKind::WeakMainFormula, None);
            }
            review.check_end(label, main);
            review.check_declarations(main, &grouped.formulas);
        }
        None => review.doubt(DoubtKind::NoMainFormula, None),
    }
    for (glyphs, reason) in &grouped.asides {
        review.cast_net(glyphs, *reason);
    }
    let Review { mentions, mut doubts, .. } = review;
    doubts.sort_by_key(|doubt| (doubt.span.as_ref().map(|span| span.start), doubt.kind));
    doubts.dedup();

    let asides = grouped.asides.iter().map(|(glyphs, reason)| Aside { span: text.span(glyphs), reason: *reason });
    let mut reading = Reading {
        asides: asides.collect(),
        formulas: grouped.formulas,
        main: choice.map(|choice| choice.index),
        mentions,
        doubts,
    };
    set_markup_aside(&mut reading, &text.leavings);
    reading
}

struct Review<'a> {
    resolver: &'a Resolver<'a>,
    main: Option<&'a Formula>,
    /// Those of the main formula, once they are needed.
    entries: Option<HashSet<EntryId>>,
    mentions: Vec<Mention>,
    doubts: Vec<Doubt>,
}

impl Review<'_> {
    fn doubt(&mut self, kind: DoubtKind, span: Option<Span>) {
        self.doubts.push(Doubt { kind, span });
    }

    fn main_lacks(&mut self, entry: EntryId) -> bool {
        let Some(main) = self.main else { return false };
        let entries = || main.ingredients.iter().flat_map(|item| item.alternatives.iter().copied().chain([item.entry]));
        !self.entries.get_or_insert_with(|| entries().collect()).contains(&entry)
    }

    fn cast_net(&mut self, aside: &Glyphs, reason: Reason) {
        let resolver = self.resolver;
        for Part { glyphs, role } in resolver.names_in(aside) {
            let span = resolver.text.span(&glyphs);
            let entries: Vec<EntryId> = match role {
                Role::Ingredient(hit) => vec![hit.entry],
                Role::Unknown(candidates) => candidates,
                _ => continue,
            };
            self.mentions.extend(entries.iter().map(|&entry| Mention { entry, span: span.clone(), reason }));
            if matches!(reason, Reason::FreeFrom | Reason::Repeat)
                || !entries.iter().all(|&entry| self.main_lacks(entry))
            {
                continue;
            }
            if entries.iter().any(|&entry| (resolver.concern)(entry) != Concern::None) {
                self.doubt(DoubtKind::MentionedOutside, Some(span));
            } else if matches!(reason, Reason::Prose | Reason::Footnote) && self.stands_in_a_row(&glyphs) {
                self.doubt(DoubtKind::ListSetAside, Some(span));
            }
        }
    }

    /// Whether a name stands between commas, or at the end of a row, as in a list and not in a sentence.
    fn stands_in_a_row(&self, name: &Glyphs) -> bool {
        const LONGEST_SUBJECT: usize = 200;
        let glyphs = &self.resolver.text.glyphs;
        let is_filler = |glyph: &&char| matches!(glyph, ' ' | '*' | '\'');
        let before = glyphs[..name.start].iter().rev().find(|glyph| !is_filler(glyph));
        let after = glyphs[name.end..].iter().find(|glyph| !is_filler(glyph));
        let has_comma = before == Some(&',') || after == Some(&',');
        let is_bounded = [before, after].into_iter().flatten().all(|&glyph| !is_letter(glyph) && glyph != ')');
        // In `-Aloe, Allantoin, and Honey: Soothe` the row is the subject of a selling point.
        let rest_of_line = glyphs[name.end..].iter().take(LONGEST_SUBJECT).take_while(|&&glyph| glyph != '\n');
        let start_of_line = glyphs[..name.start].iter().rev().take(LONGEST_SUBJECT).take_while(|&&glyph| glyph != '\n');
        let is_selling_point =
            start_of_line.last() == Some(&'-') && rest_of_line.into_iter().any(|&glyph| glyph == ':');
        has_comma && is_bounded && !is_selling_point
    }

    /// Looks for an ellipsis beside the main formula's names, and for a "more" button that nothing follows.
    fn check_end(&mut self, label: &str, main: &Formula) {
        const ELLIPSES: [&str; 4] = ["..", "…", "⋯", "‥"];
        if !ELLIPSES.iter().any(|dots| label.contains(dots)) && self.resolver.text.leavings.is_empty() {
            return;
        }
        let text = self.resolver.text;
        let last_letter = text.letter_count().checked_sub(1).map(|last| text.glyph_of(last));
        let end_of_text = last_letter.map_or(0, |last| text.span(&(last..last + 1)).end);
        for item in &main.ingredients {
            let after = &label[item.span.end..];
            let gap = &after[..after.find(char::is_alphanumeric).unwrap_or(after.len())];
            if ELLIPSES.iter().any(|dots| gap.contains(dots)) {
                self.doubt(DoubtKind::CutOff, Some(item.span.end..item.span.end + gap.len()));
            }
        }
        let tail = &label[label[..end_of_text].trim_end_matches([')', ']']).len()..];
        let is_button =
            |span: &&Span| span.start >= end_of_text && label[(*span).clone()].eq_ignore_ascii_case("[more]");
        let ends_with_note =
            main.ingredients.last().is_some_and(|last| label[last.span.end..end_of_text.max(last.span.end)].len() < 24);
        if let Some(button) = text.leavings.iter().find(is_button) {
            self.doubt(DoubtKind::CutOff, Some(button.clone()));
        } else if ends_with_note && ELLIPSES.iter().any(|dots| tail.contains(dots)) {
            self.doubt(DoubtKind::CutOff, Some(end_of_text..label.len()));
        }
    }

    /// A bundle's one note on allergens, under its last formula, may be meant for all of them.
    fn check_declarations(&mut self, main: &Formula, formulas: &[Formula]) {
        if formulas.len() == 1 || main.ingredients.iter().any(|item| item.declared) {
            return;
        }
        for item in formulas.iter().flat_map(|formula| &formula.ingredients).filter(|item| item.declared) {
            if (self.resolver.concern)(item.entry) != Concern::None && self.main_lacks(item.entry) {
                self.doubt(DoubtKind::MentionedOutside, Some(item.span.clone()));
            }
        }
    }
}

/// Accounts for the letters of tags and entities that stand between other spans.
fn set_markup_aside(reading: &mut Reading, leavings: &[Span]) {
    if leavings.is_empty() {
        return;
    }
    let formulas = reading.formulas.iter();
    let known = formulas.clone().flat_map(|formula| &formula.ingredients).map(|item| &item.span);
    let unknown = formulas.flat_map(|formula| &formula.unknown).map(|piece| &piece.span);
    let mut spans: Vec<Span> =
        known.chain(unknown).chain(reading.asides.iter().map(|aside| &aside.span)).cloned().collect();
    spans.sort_unstable_by_key(|span| span.start);
    let is_outside = |markup: &&Span| {
        let before = spans.partition_point(|span| span.start <= markup.start);
        before == 0 || spans[before - 1].end <= markup.start
    };
    reading
        .asides
        .extend(leavings.iter().filter(is_outside).map(|span| Aside { span: span.clone(), reason: Reason::Code }));
    reading.asides.sort_by_key(|aside| aside.span.start);
}
