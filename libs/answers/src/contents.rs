//! All that a product has or may have, whichever formula or note it stands in.

use foldhash::HashSet;
use seongbun_label::{Concentration, EntryId, Formula, Reading, Reason, Span};
use seongbun_proto::normalizer::v1::Presence;

use crate::nano::NanoMarks;
use crate::responder::Responder;

pub struct Contents {
    /// The surest first.
    pub(crate) occurrences: Vec<Occurrence>,
    /// The pieces of its formulas that were not recognised.
    pub(crate) unknown: Vec<Occurrence<()>>,
    /// Every formula was wholly read.
    pub(crate) is_complete: bool,
}

pub(crate) struct Occurrence<Entry = EntryId> {
    pub entry: Entry,
    pub presence: Presence,
    /// A formula has it. Otherwise it is another meaning of a name, or only mentioned.
    pub is_certain: bool,
    pub printed: String,
    pub concentration: Option<Concentration>,
    pub is_nano: bool,
}

impl<Entry> Occurrence<Entry> {
    fn possible(entry: Entry, presence: Presence, printed: &str) -> Self {
        Self {
            entry,
            presence,
            is_certain: false,
            printed: printed.to_owned(),
            concentration: None,
            is_nano: false,
        }
    }
}

impl Contents {
    /// For a product with no label of its own, such as a kit.
    pub fn empty() -> Self {
        Self {
            occurrences: Vec::new(),
            unknown: Vec::new(),
            is_complete: true,
        }
    }

    pub fn of(responder: &Responder, label: &str, reading: &Reading) -> Self {
        let mut contents = Self::empty();
        contents.is_complete = reading.is_complete()
            && reading
                .assessments
                .iter()
                .all(|formula| formula.is_complete);
        let marks = NanoMarks::new(label, reading);
        for (place, formula) in reading.formulas.iter().enumerate() {
            let is_main = Some(place) == reading.main;
            let presence = if is_main {
                Presence::MainFormula
            } else {
                Presence::OtherFormula
            };
            contents.add_printed(responder, label, &marks, formula, presence);
        }
        let in_formulas: HashSet<EntryId> = contents
            .occurrences
            .iter()
            .map(|found| found.entry)
            .collect();
        for mention in &reading.mentions {
            let found = Occurrence::possible(
                mention.entry,
                Presence::Mentioned,
                &label[mention.span.clone()],
            );
            match mention.reason {
                Reason::FreeFrom => {}
                // As in `Gold, Gold (nano)`.
                Reason::Repeat
                    if in_formulas.contains(&mention.entry) && marks.is_nano(&mention.span) =>
                {
                    contents.occurrences.push(Occurrence {
                        is_certain: true,
                        is_nano: true,
                        ..found
                    });
                }
                _ => contents.occurrences.push(found),
            }
        }
        for entry in &reading.in_unknown_pieces {
            contents
                .occurrences
                .push(Occurrence::possible(*entry, Presence::Mentioned, ""));
        }
        contents.sort();
        contents
    }

    /// Adds a formula that a table has as standard names.
    pub fn add_stored(
        &mut self,
        responder: &Responder,
        names: &[String],
        possible: &[String],
        unknown: &[String],
    ) {
        for piece in unknown {
            self.add_unknown(piece, Presence::OtherFormula);
        }
        let certain = names.iter().map(|name| (name, Presence::OtherFormula));
        for (name, presence) in
            certain.chain(possible.iter().map(|name| (name, Presence::Mentioned)))
        {
            match responder.stored_entry(name) {
                Some(entry) => self.occurrences.push(Occurrence {
                    is_certain: presence != Presence::Mentioned,
                    ..Occurrence::possible(entry, presence, name)
                }),
                None => self.is_complete = false,
            }
        }
        self.sort();
    }

    /// Notes that a label of the product was not wholly read.
    pub fn doubt(&mut self) {
        self.is_complete = false;
    }

    fn add_printed(
        &mut self,
        responder: &Responder,
        label: &str,
        marks: &NanoMarks<'_>,
        formula: &Formula,
        presence: Presence,
    ) {
        let printed = |span: &Span| &label[span.clone()];
        for item in &formula.ingredients {
            self.occurrences.push(Occurrence {
                is_certain: true,
                concentration: item.concentration,
                is_nano: marks.is_nano(&item.span),
                ..Occurrence::possible(item.entry, presence, printed(&item.span))
            });
            for entry in item
                .alternatives
                .iter()
                .chain(responder.compiled.matcher().members(item.entry))
            {
                self.occurrences
                    .push(Occurrence::possible(*entry, presence, printed(&item.span)));
            }
        }
        for piece in &formula.unknown {
            self.add_unknown(printed(&piece.span), presence);
            for entry in &piece.candidates {
                self.occurrences
                    .push(Occurrence::possible(*entry, presence, printed(&piece.span)));
            }
        }
    }

    fn add_unknown(&mut self, piece: &str, presence: Presence) {
        self.unknown.push(Occurrence {
            is_certain: true,
            ..Occurrence::possible((), presence, piece)
        });
    }

    fn sort(&mut self) {
        self.occurrences
            .sort_by_key(|found| (!found.is_certain, found.presence));
    }
}
