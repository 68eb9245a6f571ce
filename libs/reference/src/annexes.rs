//! EU Annexes II to VI, and which of their entries name an ingredient.

use foldhash::HashMap;
use itertools::Itertools;
use seongbun_label::fold_variants;

use crate::cells::split;
use crate::identity::Identity;

pub const ANNEXES: [&str; 5] = ["II", "III", "IV", "V", "VI"];

/// Stands for the conditions of a built-in entry, whose sentences are not shipped.
const HAS_CONDITIONS: &str = "The entry has conditions or exceptions: read it in the regulation.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnnexEntry {
    pub annex: String,
    pub number: String,
    pub substance: String,
    /// Its names on labels.
    pub names: Vec<String>,
    pub cas_numbers: Vec<String>,
    pub product_types: String,
    pub limit: String,
    pub conditions: String,
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnexStatus {
    Listed,
    NotListed,
    /// Nothing that is known of the ingredient would show whether an annex has it.
    CannotTell,
}

/// The surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JoinedBy {
    Name,
    CosingReference,
    ColourIndex,
    CasNumber,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AnnexMatch {
    pub entry: AnnexEntry,
    pub joined_by: JoinedBy,
}

impl AnnexEntry {
    /// From the cells of a row of `data/reference/eu_annexes.csv`, in its order.
    pub fn from_compact(cells: [&str; 9]) -> Self {
        let [
            annex,
            number,
            substance,
            names,
            cas_numbers,
            product_types,
            limit,
            conditional,
            updated,
        ] = cells;
        Self {
            annex: annex.to_owned(),
            number: number.to_owned(),
            substance: substance.to_owned(),
            names: split(names, '|'),
            cas_numbers: split(cas_numbers, ' '),
            product_types: product_types.to_owned(),
            limit: limit.to_owned(),
            conditions: if conditional.is_empty() {
                String::new()
            } else {
                HAS_CONDITIONS.to_owned()
            },
            source: format!(
                "Regulation (EC) No 1223/2009, Annex {annex} (CosIng, last update: {updated})"
            ),
        }
    }

    /// CosIng's export of Annex IV has most rows' product types, limit and conditions one column to
    /// the right.
    pub fn with_columns_in_place(mut self) -> Self {
        let is_figure = self.limit.starts_with(|glyph: char| glyph.is_ascii_digit());
        if self.annex == "IV" && self.product_types.trim().is_empty() && !is_figure {
            self.product_types = std::mem::take(&mut self.limit);
            let first_line = self.conditions.lines().next().unwrap_or_default();
            if first_line.starts_with(|glyph: char| glyph.is_ascii_digit())
                && first_line.contains('%')
            {
                self.limit = first_line.to_owned();
                self.conditions = self.conditions[self.limit.len()..].trim_start().to_owned();
            }
        }
        self
    }

    /// The ordinary names of what its substance calls `(nano)`. Annex II lists only some as names.
    fn nanomaterials(&self) -> impl Iterator<Item = &str> {
        let before_each = self
            .substance
            .split_inclusive("(nano)")
            .filter_map(|part| part.strip_suffix("(nano)"));
        before_each.filter_map(|part| part.rsplit([']', ',']).next())
    }

    /// The substance's own name, without the salts and the other names that follow it.
    pub(crate) fn substance_name(&self) -> &str {
        let ends = [" (", "; ", " and its ", ", its "]
            .into_iter()
            .filter_map(|mark| self.substance.find(mark));
        let (name, rest) = self
            .substance
            .split_at(ends.min().unwrap_or(self.substance.len()));
        // In `Distillates (petroleum), heavy` the name goes on after its brackets.
        let after_brackets = rest
            .strip_prefix(" (")
            .and_then(|rest| rest.split_once(')'))
            .map(|(_, after)| after);
        let is_whole = |after: &str| {
            after.is_empty()
                || [" (", ";", " and its ", ", its "]
                    .iter()
                    .any(|mark| after.starts_with(mark))
        };
        if after_brackets.is_none_or(is_whole) {
            name
        } else {
            &self.substance
        }
    }
}

pub struct AnnexIndex {
    pub entries: Vec<AnnexEntry>,
    by_name: HashMap<String, Vec<usize>>,
    by_cas_number: HashMap<String, Vec<usize>>,
    /// By such as `III/366`.
    by_reference: HashMap<String, Vec<usize>>,
}

impl AnnexIndex {
    pub fn new(entries: Vec<AnnexEntry>) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
        let mut by_cas_number: HashMap<String, Vec<usize>> = HashMap::default();
        let mut by_reference: HashMap<String, Vec<usize>> = HashMap::default();
        for (place, entry) in entries.iter().enumerate() {
            for name in entry
                .names
                .iter()
                .map(String::as_str)
                .chain([entry.substance_name()])
                .chain(entry.nanomaterials())
            {
                by_name.entry(fold_variants(name)).or_default().push(place);
            }
            for number in &entry.cas_numbers {
                by_cas_number.entry(number.clone()).or_default().push(place);
            }
            by_reference
                .entry(format!("{}/{}", entry.annex, entry.number))
                .or_default()
                .push(place);
        }
        by_name.remove("");
        Self {
            entries,
            by_name,
            by_cas_number,
            by_reference,
        }
    }

    pub fn join(&self, identity: &Identity<'_>) -> (AnnexStatus, Vec<AnnexMatch>) {
        let mut found: Vec<(usize, JoinedBy)> = Vec::new();
        let mut add = |places: Option<&Vec<usize>>, by| {
            found.extend(places.into_iter().flatten().map(|&place| (place, by)))
        };
        let mut has_colour_index = false;
        for key in identity.keys() {
            match colour_index(&key) {
                Some(number) => {
                    has_colour_index = true;
                    add(
                        self.by_name.get(&key).or_else(|| self.by_name.get(number)),
                        JoinedBy::ColourIndex,
                    );
                }
                None => add(self.by_name.get(&key), JoinedBy::Name),
            }
        }
        let restriction = identity.cosing.map_or("", |row| row.restriction.as_str());
        let is_left_open = restriction.starts_with("consider");
        for reference in restriction.split(' ').filter(|_| !is_left_open) {
            add(
                self.by_reference
                    .get(reference)
                    .or_else(|| self.renumbered(reference, identity)),
                JoinedBy::CosingReference,
            );
        }
        for number in &identity.own_cas_numbers {
            add(self.by_cas_number.get(*number), JoinedBy::CasNumber);
        }

        let found = found
            .into_iter()
            .sorted()
            .dedup_by(|one, other| one.0 == other.0);
        let matches: Vec<AnnexMatch> = found
            .map(|(place, joined_by)| AnnexMatch {
                entry: self.entries[place].clone(),
                joined_by,
            })
            .collect();
        let shares_listed_number = identity
            .shared_cas_numbers
            .iter()
            .any(|number| self.by_cas_number.contains_key(*number));
        let is_identified = has_colour_index || !identity.own_cas_numbers.is_empty();
        let is_ruled_out = match identity.cosing {
            Some(_) => restriction.is_empty(),
            None => is_identified && !shares_listed_number,
        };
        let status = match (matches.is_empty(), is_ruled_out) {
            (false, _) => AnnexStatus::Listed,
            (true, true) => AnnexStatus::NotListed,
            (true, false) => AnnexStatus::CannotTell,
        };
        (status, matches)
    }

    /// Those of the entry that is about this name alone.
    pub fn cas_numbers_of(&self, name: &str) -> Vec<String> {
        let places = self.by_name.get(&fold_variants(name)).into_iter().flatten();
        let own = places
            .map(|&place| &self.entries[place])
            .find(|entry| entry.names.len() <= 1);
        own.map(|entry| entry.cas_numbers.clone())
            .unwrap_or_default()
    }

    /// CosIng still refers to some entries that were merged into another.
    /// That one has its CAS number.
    fn renumbered(&self, reference: &str, identity: &Identity<'_>) -> Option<&Vec<usize>> {
        let (annex, _) = reference.split_once('/')?;
        let mut by_number = identity
            .cosing?
            .cas_numbers
            .split(' ')
            .filter_map(|number| self.by_cas_number.get(number));
        by_number.find(|places| {
            places
                .iter()
                .all(|&place| self.entries[place].annex == annex)
        })
    }
}

/// `ci15850` of the folded `CI 15850:1`: an annex lists a dye with its salts and lakes.
fn colour_index(key: &str) -> Option<&str> {
    let is_number = key
        .strip_prefix("ci")?
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    key.get(.."ci00000".len()).filter(|_| is_number)
}
