//! What stands beside a name: amounts, codes and brackets.

use crate::atoms::{Atom, AtomKind};
use crate::fold::is_letter;
use crate::pieces::Item;
use crate::reading::{MatchKind, Reason};
use crate::resolve::{NAMES_IN_A_LIST, Part, Parts, Resolver, Role};
use crate::rules::{Phrase, WORDS};

impl Resolver<'_> {
    /// The drug actives that a sentence names with their percentage.
    pub fn actives_in(&self, items: &[Item]) -> Parts {
        let mut parts = Parts::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| self.is_name(item)) {
            let beside = [index + 1, index.wrapping_sub(1)].into_iter().filter_map(|at| items.get(at));
            let amount = beside.map(|item| self.atoms[item.atoms.start].kind).find_map(|kind| match kind {
                AtomKind::Amount(amount) if amount.unit == "%" => Some(amount),
                _ => None,
            });
            let mut part = self.name_part(&self.atoms[item.atoms.start]);
            if let (Role::Ingredient(hit), Some(_)) = (&mut part.role, amount)
                && WORDS.drug_actives.has(self.text.letters_in(&item.glyphs))
            {
                (hit.concentration, hit.in_prose) = (amount, true);
                parts.push(part);
            }
        }
        parts
    }

    /// Adds an amount, a code or a bracket, and gives its concentration to the ingredient before it.
    pub fn add_note(&self, item: &Item, parts: &mut Parts) {
        let inside = &self.atoms[item.atoms.clone()];
        let amount = inside.iter().find_map(|atom| match atom.kind {
            AtomKind::Amount(amount) => Some(amount),
            _ => None,
        });
        // In `(레티놀 함량 880IU)` the amount is of something else.
        let amount = amount.filter(|_| matches!(inside[0].kind, AtomKind::Amount(_)));
        let owner = parts.iter_mut().rev().take(NAMES_IN_A_LIST).find_map(|part| match &mut part.role {
            Role::Ingredient(hit) => Some(Some((hit, part.glyphs.clone()))),
            Role::Aside(_) => None,
            _ => Some(None),
        });
        if let Some((hit, name)) = owner.flatten() {
            hit.concentration = hit.concentration.or(amount);
            let other = |atom: &Atom| self.entry_of(atom).is_some_and(|entry| entry != hit.entry);
            if WORDS.mixtures.has(self.text.letters_in(&name)) {
                if inside.iter().all(other) {
                    return parts.extend(inside.iter().map(|atom| self.name_part(atom)));
                }
            } else if hit.kind == MatchKind::Synonym
                && let Some(Role::Ingredient(exact)) =
                    self.look_up(&self.without_qualifiers(&Phrase::of(self.text, &item.glyphs)))
                && exact.kind == MatchKind::Exact
            {
                // In `Vitamin E (Tocopheryl Acetate)` the brackets say which one is meant.
                (hit.entry, hit.alternatives) = (exact.entry, exact.alternatives);
            }
        }
        let reason = match inside[0].kind {
            AtomKind::Amount(_) => Reason::Concentration,
            AtomKind::Code => Reason::Code,
            _ => Reason::Annotation,
        };
        let sign = (item.glyphs.end..item.glyphs.end + 2).find(|&at| self.text.at(at) == '%');
        let end = sign.filter(|&at| !is_letter(self.text.before(at)) || at == item.glyphs.end);
        let glyphs = item.glyphs.start..end.map_or(item.glyphs.end, |at| at + 1);
        parts.push(Part { glyphs, role: Role::Aside(reason) });
    }
}
