//! What a market's lists say of one ingredient.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seongbun_label::{EntryId, fold_variants, has_hangul};

use crate::annexes::{AnnexEntry, AnnexMatch, AnnexStatus, JoinedBy};
use crate::built_in::cosing;
use crate::cells::pattern;
use crate::compiled::{CompiledReference, Facts};
use crate::ingredient::Ingredient;
use crate::limits::Allowance;
use crate::list::{CHINESE_INVENTORY, ListEntry, ListKind};
use crate::list_index::Membership;

const PROHIBITED_ANNEX: &str = "II";
const COLOURANT_ANNEX: &str = "IV";
const UV_FILTER_ANNEX: &str = "VI";
/// The share of their pairs of letters that two spellings of one name have in common.
const NAME_LIKENESS: f64 = 0.25;

/// Words with which Annex II narrows an entry: to a grade, a form, a use or a part of a plant.
static NARROWED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(except|excepted|exception|when|if|unless|other than|not otherwise|as defined|containing (more|less)|diameter|nano)\b",
    )
});

static OF_A_PLANT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i) (extract|oil|water|powder|juice|butter|wax)$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Market {
    Korea,
    Eu,
    China,
}

impl Market {
    pub const ALL: [Self; 3] = [Self::Korea, Self::Eu, Self::China];

    pub fn id(self) -> &'static str {
        match self {
            Self::Korea => "kr",
            Self::Eu => "eu",
            Self::China => "cn",
        }
    }

    /// What a list with this id is to this market: `prohibited` for `kr-prohibited`.
    fn purpose_of(self, list: &str) -> Option<&str> {
        let purpose = list.strip_prefix(self.id())?.strip_prefix('-')?;
        ["prohibited", "restricted", "allergens", "inventory"]
            .contains(&purpose)
            .then_some(purpose)
    }
}

/// Why an ingredient needs attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    Outright,
    /// The prohibition is outright where a label calls it a nanomaterial.
    AsNanomaterial,
    Conditional,
    SameNumber,
    Group,
    Limited,
    NotPermitted,
    NotInInventory,
    NotIdentified,
}

/// An entry of a list that bears on an ingredient, or the lack of one.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub ground: Ground,
    pub citation: Citation,
}

#[derive(Clone, Debug, Default)]
pub struct Citation {
    pub entry: String,
    pub substance: String,
    pub source: String,
    pub limit: String,
    pub product_types: String,
    pub conditional: bool,
}

/// An ingredient's standing in one market.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub rulings: Vec<Ruling>,
    pub allowance: Allowance,
    /// The entry of the market's list of allergens.
    pub allergen: Option<Membership>,
}

impl CompiledReference {
    pub fn standing(&self, entry: EntryId, market: Market) -> Standing {
        let facts = self.facts(entry);
        let mut standing = Standing::of(&facts, market);
        let lacking = match market {
            Market::Eu => self.lacking_in_eu(entry, &facts),
            Market::Korea => {
                // Korea's list of colourants is not among ours. Its limits are for other purposes.
                if in_annex(&facts, COLOURANT_ANNEX) {
                    standing.allowance.add_unlimited();
                }
                self.lacking_in_korea(&facts)
            }
            Market::China => self.lacking_in_china(&facts),
        };
        // That a list lacks it is no news when another one bans it.
        if standing
            .rulings
            .iter()
            .all(|ruling| ruling.ground != Ground::Outright)
        {
            standing.rulings.extend(lacking);
        }
        standing
    }

    /// The entries that have a piece which was not recognised.
    pub fn rulings_on_unknown(&self, piece: &str, market: Market) -> Vec<Ruling> {
        Standing::of(&self.facts_of_unknown(piece), market).rulings
    }

    /// The lists that a check in this market consults. Empty when it has none.
    pub fn sources_of(&self, market: Market) -> Vec<String> {
        let annexes = self.annex_entries().iter().filter(|_| market == Market::Eu);
        let lists = self
            .lists()
            .iter()
            .filter(|list| market.purpose_of(&list.id).is_some());
        let sources = annexes
            .map(|entry| &entry.source)
            .chain(lists.map(|list| &list.source));
        sources.dedup().cloned().collect()
    }

    fn lacking_in_eu(&self, entry: EntryId, facts: &Facts) -> Option<Ruling> {
        let (ground, annex) = if is_uv_filter(facts) && !in_annex(facts, UV_FILTER_ANNEX) {
            (Ground::NotPermitted, UV_FILTER_ANNEX)
        } else if facts.annex_matches.is_empty() && self.is_only_a_dye(entry) {
            (Ground::NotPermitted, COLOURANT_ANNEX)
        } else if facts.annex_status == AnnexStatus::CannotTell {
            (Ground::NotIdentified, PROHIBITED_ANNEX)
        } else {
            return None;
        };
        let first = self
            .annex_entries()
            .iter()
            .find(|entry| entry.annex == annex)?;
        Some(Ruling::without_entry(ground, &first.source))
    }

    fn lacking_in_korea(&self, facts: &Facts) -> Option<Ruling> {
        const RESTRICTED: &str = "kr-restricted";
        if is_uv_filter(facts) && !is_listed(facts, RESTRICTED) {
            return self.lack(Ground::NotPermitted, RESTRICTED);
        }
        // The notice has Korean names, and CAS numbers for only some of its entries.
        if !has_hangul(&facts.ingredient.name) {
            return self.lack(Ground::NotIdentified, "kr-prohibited");
        }
        None
    }

    fn lacking_in_china(&self, facts: &Facts) -> Option<Ruling> {
        if is_listed(facts, CHINESE_INVENTORY) {
            return None;
        }
        self.lack(Ground::NotInInventory, CHINESE_INVENTORY)
    }

    fn lack(&self, ground: Ground, list: &str) -> Option<Ruling> {
        let list = self.lists().iter().find(|own| own.id == list)?;
        Some(Ruling::without_entry(ground, &list.source))
    }
}

impl Standing {
    fn of(facts: &Facts, market: Market) -> Self {
        let mut standing = Self::default();
        standing.add_lists(facts, market);
        if market == Market::Eu {
            standing.add_annexes(facts);
        }
        standing
    }

    fn add_lists(&mut self, facts: &Facts, market: Market) {
        let purpose =
            |listed: &Membership, wanted| market.purpose_of(&listed.list.id) == Some(wanted);
        let is_allowed = facts
            .lists
            .iter()
            .any(|listed| purpose(listed, "restricted"));
        for listed in &facts.lists {
            let entry = listed.entry();
            let ground = match market.purpose_of(&listed.list.id) {
                Some("prohibited") if entry.conditional || is_allowed => Ground::Conditional,
                Some("prohibited") if is_only_by_number(entry, &facts.ingredient) => {
                    Ground::SameNumber
                }
                Some("prohibited") => Ground::Outright,
                Some("restricted") => {
                    self.allowance
                        .add(&entry.limit, "", &facts.ingredient.names());
                    Ground::Limited
                }
                Some("allergens") => {
                    self.allergen = Some(listed.clone());
                    continue;
                }
                _ => continue,
            };
            let citation = Citation {
                entry: entry.entry.clone(),
                source: listed.list.source.clone(),
                limit: entry.limit.clone(),
                conditional: entry.conditional,
                ..Citation::default()
            };
            self.rulings.push(Ruling { ground, citation });
        }
    }

    fn add_annexes(&mut self, facts: &Facts) {
        let is_allowed = facts
            .annex_matches
            .iter()
            .any(|found| found.entry.annex != PROHIBITED_ANNEX);
        for found in &facts.annex_matches {
            let entry = &found.entry;
            let ground = if entry.annex == PROHIBITED_ANNEX {
                prohibition(found, &facts.ingredient, is_allowed)
            } else {
                self.allowance.add(
                    &entry.limit,
                    &entry.product_types,
                    &facts.ingredient.names(),
                );
                Ground::Limited
            };
            let is_free = [&entry.limit, &entry.product_types, &entry.conditions]
                .iter()
                .all(|text| text.is_empty());
            if !(is_free && entry.annex == COLOURANT_ANNEX) {
                self.rulings.push(Ruling {
                    ground,
                    citation: cited(entry),
                });
            }
        }
    }
}

impl Ruling {
    fn without_entry(ground: Ground, source: &str) -> Self {
        let citation = Citation {
            source: source.to_owned(),
            ..Citation::default()
        };
        Self { ground, citation }
    }
}

/// What another annex allows is not prohibited in every form and use.
fn prohibition(found: &AnnexMatch, ingredient: &Ingredient, is_allowed: bool) -> Ground {
    let entry = &found.entry;
    let substance = fold_variants(&entry.substance);
    let is_named = ingredient
        .latin_names()
        .chain([ingredient.name.as_str()])
        .any(|name| substance.contains(&fold_variants(name)));
    if entry.substance.contains("(nano)") {
        Ground::AsNanomaterial
    } else if is_allowed || is_conditional(entry) {
        Ground::Conditional
    } else if is_named {
        Ground::Outright
    } else if found.joined_by == JoinedBy::CasNumber {
        Ground::SameNumber
    } else if has_its_numbers(entry, ingredient) {
        Ground::Outright
    } else {
        Ground::Group
    }
}

/// An entry for a class of substances has no CAS number, or many names. A mixture has the numbers
/// of its other parts too.
fn has_its_numbers(entry: &AnnexEntry, ingredient: &Ingredient) -> bool {
    let in_cosing = cosing()
        .find(&ingredient.inci_name)
        .map(|row| row.cas_numbers.split_whitespace());
    let numbers = ingredient
        .cas_numbers
        .iter()
        .map(String::as_str)
        .chain(in_cosing.into_iter().flatten());
    let (shared, others): (Vec<&str>, Vec<&str>) = numbers
        .unique()
        .partition(|number| entry.cas_numbers.iter().any(|own| own == number));
    let is_one_substance = entry.names.len() == 1 && !entry.cas_numbers.is_empty();
    shared.len() >= others.len() && (is_one_substance || !shared.is_empty())
}

/// A notice spells names its own way, so a CAS number counts where the names are at all alike, or
/// are in different scripts. It never counts for a plant, all of whose parts have one number.
fn is_only_by_number(entry: &ListEntry, ingredient: &Ingredient) -> bool {
    if !entry
        .cas
        .iter()
        .any(|number| ingredient.cas_numbers.contains(number))
    {
        return false;
    }
    let names = entry.names.iter().map(|name| fold_variants(name));
    let own_names: Vec<String> = ingredient.names().into_iter().map(fold_variants).collect();
    let mut pairs = names.cartesian_product(&own_names);
    if ingredient
        .latin_names()
        .any(|name| OF_A_PLANT.is_match(name))
    {
        return !pairs.any(|(name, own)| name == *own);
    }
    has_hangul(&ingredient.name)
        && !pairs.any(|(name, own)| strsim::sorensen_dice(own, &name) >= NAME_LIKENESS)
}

/// An imported Annex II has its conditions in the substance's name.
fn is_conditional(entry: &AnnexEntry) -> bool {
    !entry.conditions.is_empty()
        || (entry.annex == PROHIBITED_ANNEX && NARROWED.is_match(&entry.substance))
}

fn cited(entry: &AnnexEntry) -> Citation {
    Citation {
        entry: format!("{}/{}", entry.annex, entry.number),
        substance: entry.substance.clone(),
        source: entry.source.clone(),
        limit: entry.limit.clone(),
        product_types: entry.product_types.clone(),
        conditional: is_conditional(entry),
    }
}

fn in_annex(facts: &Facts, annex: &str) -> bool {
    facts
        .annex_matches
        .iter()
        .any(|found| found.entry.annex == annex)
}

fn is_listed(facts: &Facts, list: &str) -> bool {
    facts.lists.iter().any(|listed| listed.list.id == list)
}

fn is_uv_filter(facts: &Facts) -> bool {
    facts
        .lists
        .iter()
        .any(|listed| listed.list.kind == ListKind::UvFilters)
}
