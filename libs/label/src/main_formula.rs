//! Chooses the formula that a listing sells, from the headers and the title.

use crate::Label;
use crate::reading::{Formula, FormulaRole};
use crate::rules::WORDS;
use crate::title::{Likeness, Name, Title};
use crate::words::{Phrase, WordList};

/// The share of a header that the title must have, for the header to name the product.
const NAMES_THE_PRODUCT: f64 = 0.7;
/// By how much it must beat every other header, unless the title has all of it.
const CLEAR_LEAD: f64 = 0.2;
/// Below this share, a header names something else than the title does.
const NAMES_ANOTHER: f64 = 0.5;
/// No title chooses among more.
pub const MOST_FORMULAS: usize = 64;

#[derive(Clone, Copy)]
pub struct Choice {
    pub index: usize,
    pub is_sure: bool,
}

struct Candidate {
    index: usize,
    headers: Vec<Phrase>,
    names: Vec<Name>,
    in_title: Likeness,
    /// The same for the gifts, which the title lists in brackets.
    in_gifts: Likeness,
}

impl Candidate {
    fn says(&self, words: &WordList) -> bool {
        self.headers.iter().any(|header| words.found_in(header))
    }

    fn is_called_gift(&self) -> bool {
        !self.headers.is_empty()
            && self
                .headers
                .iter()
                .all(|header| WORDS.gift.found_in(header))
    }

    fn is_gift(&self) -> bool {
        let share = self.in_gifts.share;
        self.is_called_gift() || (share >= NAMES_THE_PRODUCT && share > self.in_title.share)
    }

    fn is_part(&self) -> bool {
        let dissolves = |header: &Phrase| {
            let name = WORDS.list_intro.removed_from(header);
            name.words()
                .next_back()
                .is_some_and(|last| WORDS.dissolved_parts.has(last))
        };
        self.says(&WORDS.parts) || self.headers.iter().any(dissolves)
    }

    fn chosen(&self, is_sure: bool) -> Option<Choice> {
        Some(Choice {
            index: self.index,
            is_sure,
        })
    }
}

pub fn choose(formulas: &[Formula], label: Label<'_>) -> Option<Choice> {
    if let [only] = formulas {
        return (!only.ingredients.is_empty()).then_some(Choice {
            index: 0,
            is_sure: true,
        });
    }
    if formulas.is_empty()
        || formulas.len() > MOST_FORMULAS
        || seongbun_product::offers_choice(label.title).is_some()
    {
        return None;
    }
    let title = Title::new(label);
    let mut candidates = candidates(formulas, label, &title);
    if candidates
        .iter()
        .any(|candidate| candidate.says(&WORDS.main))
    {
        candidates.retain(|candidate| candidate.says(&WORDS.main));
    } else {
        candidates.retain(|candidate| !candidate.is_gift());
    }
    if candidates.iter().any(Candidate::is_part) {
        return None;
    }
    match candidates.as_slice() {
        [] => None,
        [only] => only.chosen(true),
        several => by_name(several, &title)
            .or_else(|| by_size(several, &title))
            .or_else(|| without_header(several, &title)),
    }
}

/// The role of each formula, once the main one is chosen.
pub fn roles(formulas: &[Formula], label: Label<'_>, choice: Option<Choice>) -> Vec<FormulaRole> {
    if formulas.len() <= 1 {
        return vec![FormulaRole::Main; formulas.len()];
    }
    if formulas.len() > MOST_FORMULAS {
        return vec![FormulaRole::Option; formulas.len()];
    }
    let title = Title::new(label);
    let offers_choice = seongbun_product::offers_choice(label.title).is_some();
    let promises_gifts =
        label.title.contains('+') || WORDS.gift.found_in(&Phrase::new(label.title));
    let role = |candidate: &Candidate| match choice {
        Some(main) if main.index == candidate.index => FormulaRole::Main,
        _ if candidate.is_called_gift() => FormulaRole::Gift,
        _ if offers_choice => FormulaRole::Option,
        _ if candidate.is_gift() => FormulaRole::Gift,
        Some(_) if promises_gifts => FormulaRole::Gift,
        Some(_) => FormulaRole::Option,
        None => FormulaRole::Step,
    };
    candidates(formulas, label, &title)
        .iter()
        .map(role)
        .collect()
}

fn candidates(formulas: &[Formula], label: Label<'_>, title: &Title) -> Vec<Candidate> {
    let candidate = |(index, formula): (usize, &Formula)| {
        let printed = || {
            formula
                .headers
                .iter()
                .take(MOST_FORMULAS)
                .map(|span| &label.text[span.clone()])
        };
        let names: Vec<Name> = printed().map(|header| title.name_in(header)).collect();
        Candidate {
            index,
            headers: printed().map(Phrase::new).collect(),
            in_title: Likeness::best(names.iter().map(|name| title.likeness(name))),
            in_gifts: Likeness::best(names.iter().map(|name| title.likeness_to_gifts(name))),
            names,
        }
    };
    formulas.iter().enumerate().map(candidate).collect()
}

/// The one whose header the title has. Words that all headers share prove nothing.
fn by_name(candidates: &[Candidate], title: &Title) -> Option<Choice> {
    let is_shared = |word: &str| {
        candidates
            .iter()
            .all(|other| other.names.iter().any(|name| name.has(word)))
    };
    let own_likeness = |candidate: &Candidate| {
        let own = candidate.names.iter().map(|name| name.without(is_shared));
        // A header with no word of its own is the plain product, where the title has no other's
        // words.
        Likeness::best(own.map(|name| {
            if name.is_empty() {
                Likeness::PLAIN
            } else {
                title.likeness(&name)
            }
        }))
    };
    let mut ranked: Vec<(Likeness, &Candidate)> = candidates
        .iter()
        .map(|one| (own_likeness(one), one))
        .collect();
    ranked.sort_by(|(left, _), (right, _)| right.order(left));
    let [(own, best), (rival, second), ..] = ranked.as_slice() else {
        return None;
    };
    // A title that has 크림미스트 also has 크림, and does not sell it.
    let contains_rival = best
        .names
        .iter()
        .any(|longer| second.names.iter().any(|shorter| longer.extends(shorter)));
    let is_whole =
        own.share == 1.0 && (rival.share < 1.0 || (contains_rival && own.letters > rival.letters));
    let leads = own.share >= NAMES_THE_PRODUCT && own.share - rival.share >= CLEAR_LEAD;
    let fits = best.in_title.share >= NAMES_ANOTHER;
    let has_unnamed_rival = candidates.iter().any(|other| other.headers.is_empty());
    let may_sell_unnamed = has_unnamed_rival && title.sells_another_form_than(&best.names);
    let may_sell_both = title.may_sell_several && rival.share > 0.0;
    let is_sure = is_whole && !may_sell_unnamed && !may_sell_both;
    if (is_whole || leads) && fits {
        best.chosen(is_sure)
    } else {
        None
    }
}

/// Of formulas under one name, the one with the title's size.
fn by_size(candidates: &[Candidate], title: &Title) -> Option<Choice> {
    let best = Likeness::best(candidates.iter().map(|candidate| candidate.in_title)).share;
    let has_size =
        |candidate: &&Candidate| candidate.names.iter().any(|name| title.has_size_of(name));
    let mut sized = candidates.iter().filter(has_size);
    let only = sized.next().filter(|_| sized.next().is_none())?;
    let all_have_sizes = candidates
        .iter()
        .all(|candidate| candidate.names.iter().any(Name::has_size));
    if only.in_title.share == best && all_have_sizes {
        only.chosen(true)
    } else {
        None
    }
}

/// The first, where it has no header and every other one has a header that the title lacks.
fn without_header(candidates: &[Candidate], title: &Title) -> Option<Choice> {
    let (first, others) = candidates.split_first()?;
    let is_another = |other: &Candidate| {
        other.says(&WORDS.product_forms) && title.sells_another_form_than(&other.names)
    };
    let is_absent = |other: &Candidate| !title.has_form_of(&other.names);
    if first.index == 0
        && first.headers.is_empty()
        && others
            .iter()
            .all(|other| is_another(other) && is_absent(other))
    {
        return first.chosen(true);
    }
    None
}
