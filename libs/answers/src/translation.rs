//! A Korean label as an INCI label, and back.

use foldhash::HashSet;
use itertools::Itertools;
use seongbun_label::{
    self as label, EntryId, Formula, MatchKind, Mention, Reading, Reason, fold_name, has_hangul,
};
use seongbun_proto::marked;
use seongbun_proto::normalizer::v1::{LabelText, Mark, TranslatedFormula, Translation, Word};
use seongbun_reference::Counterpart;

use crate::nano::NanoMarks;
use crate::offsets::Text;
use crate::refusal::Refusal;
use crate::responder::Responder;
use crate::to_proto;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Inci,
    Korean,
}

impl Language {
    /// `None` for an empty text.
    pub fn parse(text: &str) -> Result<Option<Self>, Refusal> {
        match fold_name(text).as_str() {
            "" => Ok(None),
            "inci" | "en" | "english" | "영문" | "영어" => Ok(Some(Self::Inci)),
            "ko" | "kr" | "korean" | "국문" | "한국어" | "한글" => Ok(Some(Self::Korean)),
            _ => Err(Refusal::Field("to", "expected inci or ko".to_owned())),
        }
    }

    /// The one that most of a label's names are not in.
    fn other_than(label: &str, reading: &Reading) -> Self {
        let items = reading
            .formulas
            .iter()
            .flat_map(|formula| &formula.ingredients);
        let (korean, latin): (Vec<_>, Vec<_>) =
            items.partition(|item| has_hangul(&label[item.span.clone()]));
        if korean.len() >= latin.len() {
            Self::Inci
        } else {
            Self::Korean
        }
    }

    fn id(self) -> &'static str {
        match self {
            Self::Inci => "inci",
            Self::Korean => "ko",
        }
    }

    fn nano(self) -> &'static str {
        match self {
            Self::Inci => " (nano)",
            Self::Korean => "(나노)",
        }
    }
}

impl Responder {
    pub fn translate(
        &self,
        label: &LabelText,
        to: Option<Language>,
    ) -> Result<Translation, Refusal> {
        let reading = self.read_text(label)?;
        let to = to.unwrap_or_else(|| Language::other_than(&label.text, &reading));
        let translator = Translator {
            responder: self,
            label: &label.text,
            text: Text::new(&label.text),
            marks: NanoMarks::new(&label.text, &reading),
            to,
        };
        let mut formulas = translator.formulas(&reading);
        let main = reading
            .main
            .map(|place| formulas.remove(place))
            .unwrap_or_default();
        let is_unmarked = main
            .words
            .iter()
            .all(|word| word.mark() == Mark::Unspecified);
        Ok(Translation {
            to: to.id().to_owned(),
            text: main.text,
            words: main.words,
            whole: reading.is_complete() && is_unmarked,
            complete: reading.is_complete(),
            doubts: translator.text.doubts(&reading),
            other_formulas: formulas,
            ..self.translation_of(label)
        })
    }

    /// For a batch, where a bad label fails only itself.
    pub fn translate_in_batch(&self, label: &LabelText, to: Option<Language>) -> Translation {
        self.translate(label, to)
            .unwrap_or_else(|refusal| Translation {
                error: refusal.to_string(),
                ..self.translation_of(label)
            })
    }

    fn translation_of(&self, label: &LabelText) -> Translation {
        Translation {
            id: label.id.clone(),
            reference: Some(self.reference.clone()),
            ..Translation::default()
        }
    }
}

struct Translator<'a> {
    responder: &'a Responder,
    label: &'a str,
    text: Text<'a>,
    marks: NanoMarks<'a>,
    to: Language,
}

impl Translator<'_> {
    fn formulas(&self, reading: &Reading) -> Vec<TranslatedFormula> {
        let repeats: Vec<&Mention> = reading
            .mentions
            .iter()
            .filter(|mention| mention.reason == Reason::Repeat)
            .collect();
        let start_of =
            |formula: &Formula| formula.ingredients.iter().map(|item| item.span.start).min();
        let starts: Vec<usize> = reading
            .formulas
            .iter()
            .filter_map(start_of)
            .sorted()
            .collect();
        let translate = |(formula, assessment): (&Formula, &label::Assessment)| {
            let start = start_of(formula).unwrap_or(usize::MAX);
            let next = starts.get(starts.partition_point(|other| *other <= start));
            let place =
                |offset: usize| repeats.partition_point(|mention| mention.span.start < offset);
            let words = self.words(
                formula,
                &repeats[place(start)..place(next.copied().unwrap_or(usize::MAX))],
            );
            TranslatedFormula {
                headers: formula
                    .headers
                    .iter()
                    .map(|span| self.text.cut(span).0)
                    .collect(),
                role: to_proto::role(assessment.role).into(),
                text: printed(&words),
                words,
            }
        };
        reading
            .formulas
            .iter()
            .zip(&reading.assessments)
            .map(translate)
            .collect()
    }

    /// A repeated name counts again when only one of the two is a nanomaterial.
    fn words(&self, formula: &Formula, repeats: &[&Mention]) -> Vec<Word> {
        let mut words: Vec<Word> = formula
            .ingredients
            .iter()
            .map(|item| self.known(item))
            .collect();
        let forms = formula
            .ingredients
            .iter()
            .zip(&words)
            .map(|(item, word)| (item.entry, word.nano));
        let mut forms: HashSet<(EntryId, bool)> = forms.collect();
        for mention in repeats {
            let nano = self.marks.is_nano(&mention.span);
            if forms.contains(&(mention.entry, !nano)) && forms.insert((mention.entry, nano)) {
                words.push(self.word(mention.entry, &[], &mention.span));
            }
        }
        words.extend(formula.unknown.iter().map(|piece| self.unknown(piece)));
        words.sort_by_key(|word| word.start);
        words
    }

    fn known(&self, item: &label::Ingredient) -> Word {
        // A standard Korean name means itself, whatever else it once stood for.
        let is_standard =
            item.kind == MatchKind::Exact && has_hangul(&self.label[item.span.clone()]);
        let alternatives = if is_standard {
            &[]
        } else {
            item.alternatives.as_slice()
        };
        Word {
            may_contain: item.may_contain,
            corrected: item.kind == MatchKind::Corrected,
            concentration: item.concentration.map(to_proto::concentration),
            ..self.word(item.entry, alternatives, &item.span)
        }
    }

    fn word(&self, entry: EntryId, alternatives: &[EntryId], span: &label::Span) -> Word {
        let (text, start, end) = self.text.cut(span);
        let mut word = Word {
            text,
            start,
            end,
            name: self.responder.name(entry),
            nano: self.marks.is_nano(span),
            ..Word::default()
        };
        let others = alternatives.iter().map(|other| self.counterpart(*other));
        let counterpart = others.fold(self.counterpart(entry), |all, next| all.or(&next));
        word.candidates = counterpart
            .names()
            .iter()
            .map(|name| self.in_form(name, word.nano))
            .collect();
        match counterpart {
            Counterpart::One(_) => word.translation = word.candidates.remove(0),
            Counterpart::Several(_) => word.set_mark(Mark::Several),
            Counterpart::Unconfirmed(_) => word.set_mark(Mark::Unconfirmed),
            Counterpart::None => word.set_mark(Mark::NoCounterpart),
        }
        word
    }

    fn unknown(&self, piece: &label::Unknown) -> Word {
        let (text, start, end) = self.text.cut(&piece.span);
        let counterparts = piece
            .candidates
            .iter()
            .map(|entry| self.counterpart(*entry));
        let names = counterparts.flat_map(|counterpart| counterpart.names().to_vec());
        let candidates: Vec<String> = names.unique().collect();
        let mark = if candidates.is_empty() {
            Mark::Unknown
        } else {
            Mark::Several
        };
        Word {
            text,
            start,
            end,
            mark: mark.into(),
            candidates,
            ..Word::default()
        }
    }

    fn counterpart(&self, entry: EntryId) -> Counterpart {
        let entry = self.ordinary_form(entry);
        match self.to {
            Language::Inci => self.responder.inci_name(entry).clone(),
            Language::Korean => self.responder.compiled.korean_name(entry),
        }
    }

    /// The annexes give some nanomaterials names of their own, such as `ZINC OXIDE (NANO)`.
    fn ordinary_form(&self, entry: EntryId) -> EntryId {
        let name = self.responder.compiled.name(entry).to_lowercase();
        let ordinary = name.strip_suffix(" (nano)");
        ordinary
            .and_then(|name| self.responder.stored_entry(name))
            .unwrap_or(entry)
    }

    /// A nanomaterial that has a name is printed without its Colour Index number.
    fn in_form(&self, name: &str, is_nano: bool) -> String {
        if !is_nano {
            return name.to_owned();
        }
        let name = name.split(" (CI ").next().unwrap_or(name);
        format!("{name}{}", self.to.nano())
    }
}

fn printed(words: &[Word]) -> String {
    let name = |word: &Word| match word.mark() {
        Mark::Unspecified => word.translation.clone(),
        _ if word.candidates.is_empty() => marked(&word.text.split_whitespace().join(" ")),
        _ => marked(&word.candidates.join(" | ")),
    };
    let runs = words.chunk_by(|one, next| one.may_contain == next.may_contain);
    let run = |words: &[Word]| {
        let names = words.iter().map(name).join(", ");
        if words[0].may_contain {
            format!("[+/- {names}]")
        } else {
            names
        }
    };
    runs.map(run).join(", ")
}
