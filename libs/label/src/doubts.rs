//! Reports the names in the text that was set aside, and why a reading may not be the whole truth.

use foldhash::HashSet;

use crate::dictionary::Concern;
use crate::fold::{Glyphs, is_letter};
use crate::formulas::Grouped;
use crate::main_formula::{Choice, MOST_FORMULAS};
use crate::part::{Part, Role};
use crate::reading::{
    Aside, Assessment, Doubt, DoubtKind, Formula, FormulaRole, Mention, Reading, Reason,
};
use crate::resolve::Resolver;
use crate::{EntryId, Span, cut_off};

pub fn finish(
    resolver: &Resolver<'_>,
    label: &str,
    grouped: Grouped,
    choice: Option<Choice>,
    roles: Vec<FormulaRole>,
) -> Reading {
    let text = resolver.text;
    let Review {
        mentions,
        mut doubts,
        ..
    } = Review::of(resolver, label, &grouped, choice);
    doubts.sort_by_key(|doubt| (doubt.span.as_ref().map(|span| span.start), doubt.kind));
    doubts.dedup();

    // Any other formula is complete if it would be so as the main one.
    let is_complete = |index: usize| {
        if choice.is_some_and(|main| main.index == index) {
            return doubts.is_empty();
        }
        let as_main = Some(Choice {
            index,
            is_sure: true,
        });
        grouped.formulas.len() <= MOST_FORMULAS
            && Review::of(resolver, label, &grouped, as_main)
                .doubts
                .is_empty()
    };
    let assess = |(index, role)| Assessment {
        role,
        is_complete: is_complete(index),
    };
    let assessments = roles.into_iter().enumerate().map(assess).collect();

    let asides = grouped.asides.iter().map(|(glyphs, reason)| Aside {
        span: text.span(glyphs),
        reason: *reason,
    });
    let in_unknown_pieces = grouped
        .unknown
        .iter()
        .flat_map(|glyphs| resolver.names_in(glyphs));
    let mut reading = Reading {
        in_unknown_pieces: in_unknown_pieces
            .filter_map(|part| Some(part.hit()?.entry))
            .collect(),
        asides: asides.collect(),
        formulas: grouped.formulas,
        main: choice.map(|choice| choice.index),
        mentions,
        doubts,
        assessments,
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

impl<'a> Review<'a> {
    fn of(
        resolver: &'a Resolver<'a>,
        label: &str,
        grouped: &'a Grouped,
        choice: Option<Choice>,
    ) -> Self {
        let mut review = Self {
            resolver,
            main: None,
            entries: None,
            mentions: Vec::new(),
            doubts: Vec::new(),
        };
        match choice {
            Some(Choice { index, is_sure }) => {
                let main = &grouped.formulas[index];
                review.main = Some(main);
                review.doubts = grouped.doubts[index].clone();
                for piece in &main.unknown {
                    review.doubt(DoubtKind::UnknownPiece, Some(piece.span.clone()));
                }
                if !is_sure {
                    review.doubt(DoubtKind::WeakMainFormula, None);
                }
                for span in cut_off::signs(resolver.text, label, main) {
                    review.doubt(DoubtKind::CutOff, Some(span));
                }
                review.check_declarations(main, &grouped.formulas);
            }
            None => review.doubt(DoubtKind::NoMainFormula, None),
        }
        for (glyphs, reason) in &grouped.asides {
            review.cast_net(glyphs, *reason);
        }
        review
    }

    fn doubt(&mut self, kind: DoubtKind, span: Option<Span>) {
        self.doubts.push(Doubt { kind, span });
    }

    fn main_lacks(&mut self, entry: EntryId) -> bool {
        let Some(main) = self.main else { return false };
        let entries = || {
            main.ingredients
                .iter()
                .flat_map(|item| item.alternatives.iter().copied().chain([item.entry]))
        };
        !self
            .entries
            .get_or_insert_with(|| entries().collect())
            .contains(&entry)
    }

    fn cast_net(&mut self, aside: &Glyphs, reason: Reason) {
        let resolver = self.resolver;
        let is_beside_list = matches!(reason, Reason::Annotation | Reason::Footnote);
        let names = if is_beside_list {
            resolver.names_and_slips_in(aside)
        } else {
            resolver.names_in(aside)
        };
        for Part { glyphs, role } in names {
            let span = resolver.text.span(&glyphs);
            let entries: Vec<EntryId> = match role {
                Role::Ingredient(hit) => vec![hit.entry],
                Role::Unknown(candidates) => candidates,
                _ => continue,
            };
            self.mentions.extend(entries.iter().map(|&entry| Mention {
                entry,
                span: span.clone(),
                reason,
            }));
            if matches!(reason, Reason::FreeFrom | Reason::Repeat)
                || !entries.iter().all(|&entry| self.main_lacks(entry))
            {
                continue;
            }
            if entries
                .iter()
                .any(|&entry| (resolver.concern)(entry) != Concern::None)
            {
                self.doubt(DoubtKind::MentionedOutside, Some(span));
            } else if matches!(reason, Reason::Prose | Reason::Footnote)
                && self.stands_in_a_row(&glyphs)
            {
                self.doubt(DoubtKind::ListSetAside, Some(span));
            }
        }
    }

    /// Whether a name stands between commas, or at the end of a row, as in a list and not in a
    /// sentence.
    fn stands_in_a_row(&self, name: &Glyphs) -> bool {
        const LONGEST_POINT: usize = 400;
        let glyphs = &self.resolver.text.glyphs;
        let is_filler = |glyph: &&char| matches!(glyph, ' ' | '*' | '\'');
        let before = glyphs[..name.start]
            .iter()
            .rev()
            .find(|glyph| !is_filler(glyph));
        let after = glyphs[name.end..].iter().find(|glyph| !is_filler(glyph));
        let has_comma = before == Some(&',') || after == Some(&',');
        let is_bounded = [before, after]
            .into_iter()
            .flatten()
            .all(|&glyph| !is_letter(glyph) && glyph != ')');
        // In `-Aloe, Allantoin, and Honey: Soothe` the row is a part of a selling point.
        let is_in_line = |at: &usize| glyphs[*at] != '\n';
        let start = (0..name.start)
            .rev()
            .take(LONGEST_POINT)
            .take_while(is_in_line)
            .last()
            .unwrap_or(name.start);
        let mut line = (start..glyphs.len())
            .take(LONGEST_POINT)
            .take_while(is_in_line);
        let is_selling_point = glyphs[start] == '-' && line.any(|at| glyphs[at] == ':');
        has_comma && is_bounded && !is_selling_point
    }

    /// A bundle's one note on allergens, under its last formula, may be meant for all of them.
    fn check_declarations(&mut self, main: &Formula, formulas: &[Formula]) {
        if formulas.len() == 1 || main.ingredients.iter().any(|item| item.declared) {
            return;
        }
        for item in formulas
            .iter()
            .flat_map(|formula| &formula.ingredients)
            .filter(|item| item.declared)
        {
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
    let known = formulas
        .clone()
        .flat_map(|formula| &formula.ingredients)
        .map(|item| &item.span);
    let unknown = formulas
        .flat_map(|formula| &formula.unknown)
        .map(|piece| &piece.span);
    let mut spans: Vec<Span> = known
        .chain(unknown)
        .chain(reading.asides.iter().map(|aside| &aside.span))
        .cloned()
        .collect();
    spans.sort_unstable_by_key(|span| span.start);
    let is_outside = |markup: &&Span| {
        let before = spans.partition_point(|span| span.start <= markup.start);
        before == 0 || spans[before - 1].end <= markup.start
    };
    reading
        .asides
        .extend(leavings.iter().filter(is_outside).map(|span| Aside {
            span: span.clone(),
            reason: Reason::Code,
        }));
    reading.asides.sort_by_key(|aside| aside.span.start);
}
