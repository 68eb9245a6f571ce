//! Finds the lists and families that have an ingredient.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::Itertools;
use regex::Regex;
use seongbun_label::fold_variants;

use crate::identity::Identity;
use crate::list::{List, ListEntry, ListKind, compile};

/// An entry of a list.
#[derive(Clone, Debug)]
pub struct Membership {
    pub list: Arc<List>,
    place: usize,
}

impl Membership {
    pub fn entry(&self) -> &ListEntry {
        &self.list.entries[self.place]
    }
}

/// The places of a list, and of an entry in it.
type Place = (usize, usize);

pub struct ListIndex {
    pub lists: Vec<Arc<List>>,
    by_name: HashMap<String, Vec<Place>>,
    by_cas_number: HashMap<String, Vec<Place>>,
    rules: Vec<Rule>,
}

struct Rule {
    place: Place,
    /// `matches` and `unless`, compiled on first use: reading a label needs few of them.
    patterns: OnceLock<[Option<Regex>; 2]>,
}

impl ListIndex {
    /// The lists have passed [`List::check`].
    pub fn new(lists: Vec<List>) -> Self {
        let mut by_name: HashMap<String, Vec<Place>> = HashMap::default();
        let mut by_cas_number: HashMap<String, Vec<Place>> = HashMap::default();
        let mut rules = Vec::new();
        for (list_place, list) in lists.iter().enumerate() {
            for (entry_place, entry) in list.entries.iter().enumerate() {
                let place = (list_place, entry_place);
                for name in &entry.names {
                    by_name.entry(fold_variants(name)).or_default().push(place);
                }
                // The number of an impure or unusual grade is that of the ordinary ingredient too.
                for number in entry
                    .cas
                    .iter()
                    .filter(|_| !entry.conditional || !entry.limit.is_empty())
                {
                    by_cas_number.entry(number.clone()).or_default().push(place);
                }
                rules.extend(entry.is_rule().then(|| Rule {
                    place,
                    patterns: OnceLock::new(),
                }));
            }
        }
        by_name.remove("");
        Self {
            lists: lists.into_iter().map(Arc::new).collect(),
            by_name,
            by_cas_number,
            rules,
        }
    }

    /// The entries that have this ingredient, among the lists of the wanted kinds.
    /// A family gives its first.
    pub fn join(
        &self,
        identity: &Identity<'_>,
        is_wanted: impl Fn(ListKind) -> bool,
    ) -> Vec<Membership> {
        let is_wanted = |(list, _): &Place| is_wanted(self.lists[*list].kind);
        let keys = identity.keys();
        let by_name = keys.iter().filter_map(|key| self.by_name.get(key));
        let by_number = identity
            .own_cas_numbers
            .iter()
            .filter_map(|number| self.by_cas_number.get(*number));
        let listed = by_name
            .chain(by_number)
            .flatten()
            .copied()
            .filter(is_wanted);
        let rules = self.rules.iter().filter(|rule| is_wanted(&rule.place));
        let by_rule = rules
            .filter(|rule| self.fits(rule, identity))
            .map(|rule| rule.place);
        let all = listed
            .chain(by_rule)
            .sorted()
            .map(|(list, place)| Membership {
                list: self.lists[list].clone(),
                place,
            });
        all.dedup_by(says_the_same).collect()
    }

    pub fn warm_up(&self) {
        for rule in &self.rules {
            self.patterns(rule);
        }
    }

    pub fn is_warm(&self) -> bool {
        self.rules.iter().all(|rule| rule.patterns.get().is_some())
    }

    fn fits(&self, rule: &Rule, identity: &Identity<'_>) -> bool {
        let function = &self.entry(rule).function;
        if !function.is_empty()
            && !identity
                .functions
                .iter()
                .any(|own| own.eq_ignore_ascii_case(function))
        {
            return false;
        }
        let is_matched = |pattern: &Regex| identity.names.iter().any(|name| pattern.is_match(name));
        let [matches, unless] = self.patterns(rule);
        matches.as_ref().is_none_or(is_matched) && !unless.as_ref().is_some_and(is_matched)
    }

    fn entry(&self, rule: &Rule) -> &ListEntry {
        &self.lists[rule.place.0].entries[rule.place.1]
    }

    fn patterns<'a>(&self, rule: &'a Rule) -> &'a [Option<Regex>; 2] {
        let entry = self.entry(rule);
        let compile = |pattern: &String| compile(pattern).expect("a checked pattern");
        rule.patterns
            .get_or_init(|| [&entry.matches, &entry.unless].map(compile))
    }
}

fn says_the_same(one: &Membership, other: &Membership) -> bool {
    let is_same_entry =
        || one.entry().entry == other.entry().entry && one.entry().limit == other.entry().limit;
    Arc::ptr_eq(&one.list, &other.list)
        && (one.list.kind != ListKind::Regulation || is_same_entry())
}
