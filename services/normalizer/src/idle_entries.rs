//! Tries each entry of the dictionaries out, and warns of those that do not do what they say.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use seongbun_answers::Responder;
use seongbun_label::{Label, MatchKind, fold_name};
use seongbun_proto::common::v1::File;
use seongbun_reference::dictionaries::{
    CUSTOM, Custom, Dictionaries, Replacement, TYPOS, WORD_TYPOS, unknown_keys,
};
use seongbun_runtime::{Kind, Result, blocking};

use crate::cache::Version;
use crate::user_files::user_file;

pub async fn warnings(version: Arc<Version>, files: &[File]) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for file in files {
        for (key, number) in unknown_keys(user_file(file)) {
            warnings.push(format!(
                "{}, entry {number}: the key {key:?} means nothing, here or below. One that starts with _ is a comment",
                file.name
            ));
        }
    }
    let all = version.content.dictionaries.clone();
    if all.typos.is_empty() && all.word_typos.is_empty() && all.custom.is_empty() {
        return Ok(warnings);
    }
    let responder = match version.responder().await {
        // It is the lists that are broken, and the dictionaries may be stored all the same.
        Err(error) if error.kind == Kind::Refused => return Ok(warnings),
        other => other?,
    };
    warnings.extend(blocking(move || Ok(Trial::new(responder, &all).warnings(&all))).await?);
    Ok(warnings)
}

/// The matcher with all of the entries.
struct Trial {
    responder: Arc<Responder>,
    /// Every standard name, folded, each on a line.
    all_names: String,
    /// The ingredients that the keeper has added on purpose.
    declared: HashSet<String>,
}

impl Trial {
    fn new(responder: Arc<Responder>, all: &Dictionaries) -> Self {
        let matcher = responder.compiled.matcher();
        let entries = (0..matcher.entries()).filter_map(|place| matcher.entry(place));
        let declared = all.custom.iter();
        let declared =
            declared.filter(|entry| entry.describes() || entry.standard_name() == entry.raw);
        Self {
            all_names: entries
                .map(|entry| fold_name(matcher.name(entry)))
                .join("\n"),
            declared: declared
                .map(|entry| entry.standard_name().to_owned())
                .collect(),
            responder,
        }
    }

    fn warnings(&self, all: &Dictionaries) -> Vec<String> {
        let parts = all
            .typos
            .iter()
            .map(|rule| self.of_a_part(rule))
            .collect_vec();
        let words = all
            .word_typos
            .iter()
            .map(|rule| self.of_a_word(rule))
            .collect_vec();
        let custom = all
            .custom
            .iter()
            .map(|entry| self.of_a_custom_name(entry))
            .collect_vec();
        let mut warnings = Vec::new();
        for (file, faults) in [(TYPOS, parts), (WORD_TYPOS, words), (CUSTOM, custom)] {
            let numbered = faults.into_iter().zip(1..);
            warnings.extend(
                numbered.filter_map(|(fault, number)| {
                    Some(format!("{file}, entry {number}: {}", fault?))
                }),
            );
        }
        warnings
    }

    fn of_a_part(&self, rule: &Replacement) -> Option<String> {
        if self.is_a_name(&rule.fix) {
            return self.of_a_word(rule);
        }
        let fix = fold_name(&rule.fix);
        if fix == fold_name(&rule.raw) {
            return Some(format!(
                "it has no effect: {:?} has the same letters as its fix",
                rule.raw
            ));
        }
        let exists = self.all_names.contains(&fix) || !self.read(&rule.fix).is_empty();
        (!exists).then(|| self.no_target(&rule.fix))
    }

    fn of_a_word(&self, rule: &Replacement) -> Option<String> {
        if !self.is_a_name(&rule.fix) {
            return Some(self.no_target(&rule.fix));
        }
        self.no_effect(&rule.raw, &rule.fix, MatchKind::Corrected)
    }

    fn of_a_custom_name(&self, entry: &Custom) -> Option<String> {
        let target = entry.standard_name();
        // Only the entry itself has made it a name.
        let is_invented = matches!(self.read(target)[..], [(_, MatchKind::Custom)])
            && self
                .responder
                .compiled
                .look_up(target)
                .iter()
                .all(|found| self.responder.compiled.name(*found) == target);
        if is_invented && !self.declared.contains(target) {
            return Some(format!(
                "{}. It becomes a new ingredient: if that is meant, give it an inci_name",
                self.no_target(target)
            ));
        }
        let fault = self.no_effect(&entry.raw, target, MatchKind::Custom);
        fault.filter(|_| !entry.describes() || entry.raw != target)
    }

    fn no_target(&self, target: &str) -> String {
        match self
            .responder
            .nearest(target)
            .iter()
            .find(|name| *name != target)
        {
            Some(nearest) => {
                format!("its target {target:?} is no known ingredient ({nearest} is near)")
            }
            None => format!("its target {target:?} is no known ingredient"),
        }
    }

    /// `kind` is that of a match that comes from such an entry.
    fn no_effect(&self, raw: &str, target: &str, kind: MatchKind) -> Option<String> {
        let found = self.read(raw);
        let names = found.iter().map(|(name, _)| *name).join(", ");
        let compiled = &self.responder.compiled;
        let is_target = compiled
            .look_up(target)
            .iter()
            .any(|entry| compiled.name(*entry) == names);
        match found[..] {
            [(_, found_as)] if is_target && found_as == kind => None,
            [_] if is_target => Some(format!(
                "it has no effect: {raw:?} is read as {names} without it"
            )),
            [] => Some(format!(
                "it has no effect: {raw:?} is still not read as one name"
            )),
            _ => Some(format!(
                "it has no effect: {raw:?} is read as {names}, which comes first"
            )),
        }
    }

    fn is_a_name(&self, text: &str) -> bool {
        !self.responder.compiled.matcher().look_up(text).is_empty()
    }

    /// The ingredients that a label of only this text has. None if a piece of it is unknown.
    fn read(&self, text: &str) -> Vec<(&str, MatchKind)> {
        let label = Label {
            text,
            title: "",
            brand: "",
        };
        let compiled = &self.responder.compiled;
        let formulas = compiled
            .read(label)
            .map(|reading| reading.formulas)
            .unwrap_or_default();
        let whole = formulas.iter().filter(|formula| formula.unknown.is_empty());
        let items = whole.flat_map(|formula| &formula.ingredients);
        items
            .map(|item| (compiled.name(item.entry), item.kind))
            .collect()
    }
}
