//! The dictionaries, as rows of three tables.

use seongbun_lake::Micros;
use seongbun_reference::dictionaries::{Custom, Dictionaries, Replacement};
use seongbun_runtime::{Error, Kind, Result};
use seongbun_tables::{CustomName, GarbageKeyword, Typo};

pub struct DictionaryRows {
    pub typos: Vec<Typo>,
    pub garbage: Vec<GarbageKeyword>,
    pub custom: Vec<CustomName>,
}

impl DictionaryRows {
    pub fn new(all: &Dictionaries, now: Micros) -> Self {
        let keyword = |match_type: &str, keyword: &String| GarbageKeyword {
            match_type: match_type.into(),
            keyword: keyword.clone(),
            synced_at: Some(now),
        };
        let exact = all.garbage.exact.iter().map(|word| keyword("exact", word));
        let contained = all
            .garbage
            .contains
            .iter()
            .map(|word| keyword("contains", word));
        let custom = |entry: Custom| CustomName {
            raw: entry.raw,
            standard: entry.standard,
            action: entry.action,
            reason: entry.reason,
            synced_at: Some(now),
            inci_name: entry.inci_name,
            cas_numbers: Some(entry.cas_numbers).filter(|numbers| !numbers.is_empty()),
        };
        let typos = [
            typo_rows(&all.typos, "simple", "ingredient", now),
            typo_rows(&all.word_typos, "regex_boundary", "ingredient", now),
            typo_rows(&all.name_rules, "simple", "product_name", now),
            typo_rows(&all.brand_aliases, "alias", "brand", now),
        ];
        Self {
            typos: typos.concat(),
            garbage: exact.chain(contained).collect(),
            custom: all.custom.iter().cloned().map(custom).collect(),
        }
    }

    pub fn into_dictionaries(mut self) -> Result<Dictionaries> {
        let mut all = Dictionaries::default();
        self.typos.sort_by_key(|typo| typo.position);
        for typo in self.typos {
            let mut rule = Replacement {
                raw: typo.raw,
                fix: typo.fix,
                match_type: None,
            };
            let applies_to = typo.apply_to.as_deref().unwrap_or("ingredient");
            match (applies_to, typo.match_type.as_str()) {
                ("ingredient", "simple") => all.typos.push(rule),
                ("ingredient", "regex_boundary") => all.word_typos.push(rule),
                ("product_name", "regex" | "simple") => {
                    rule.match_type = Some(typo.match_type);
                    all.name_rules.push(rule);
                }
                ("brand", "alias") => all.brand_aliases.push(rule),
                _ => return Err(unknown_type("typo_map", &rule.raw, &typo.match_type)),
            }
        }
        for row in self.garbage {
            match row.match_type.as_str() {
                "exact" => all.garbage.exact.push(row.keyword),
                "contains" => all.garbage.contains.push(row.keyword),
                other => return Err(unknown_type("garbage_keywords", &row.keyword, other)),
            }
        }
        for row in self.custom {
            if !["add", "override"].contains(&row.action.as_str()) {
                return Err(unknown_type(
                    "custom_ingredient_dict",
                    &row.raw,
                    &row.action,
                ));
            }
            all.custom.push(Custom {
                raw: row.raw,
                standard: row.standard,
                action: row.action,
                reason: row.reason,
                inci_name: row.inci_name,
                cas_numbers: row.cas_numbers.unwrap_or_default(),
            });
        }
        Ok(all)
    }
}

/// A rule that has a type of its own keeps it.
fn typo_rows(rules: &[Replacement], match_type: &str, apply_to: &str, now: Micros) -> Vec<Typo> {
    let row = |(rule, position): (Replacement, i32)| Typo {
        raw: rule.raw,
        fix: rule.fix,
        match_type: rule.match_type.unwrap_or_else(|| match_type.into()),
        synced_at: Some(now),
        apply_to: Some(apply_to.into()),
        position: Some(position),
    };
    rules.iter().cloned().zip(0..).map(row).collect()
}

fn unknown_type(table: &str, raw: &str, kind: &str) -> Error {
    Kind::Refused.error(format!(
        "{table}: the row {raw:?} has the unknown type {kind:?}"
    ))
}
