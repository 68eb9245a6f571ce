//! The five dictionaries, as JSON files and as table rows.

use seongbun_label::TypoRule;
use seongbun_lake::Micros;
use seongbun_lake::tables::{CustomName, GarbageKeyword, Typo};
use seongbun_product::{NameRule, Rules, composed};
use seongbun_proto::common::v1::File;
use seongbun_runtime::{Context, Kind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const TYPOS: &str = "typo_map.json";
pub const WORD_TYPOS: &str = "typo_map_regex.json";
pub const NAME_RULES: &str = "product_name_norm_map.json";
pub const GARBAGE: &str = "garbage_keywords.json";
pub const CUSTOM: &str = "custom_ingredient_dict.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dictionaries {
    pub typos: Vec<Replacement>,
    pub word_typos: Vec<Replacement>,
    pub name_rules: Vec<Replacement>,
    pub garbage: Garbage,
    pub custom: Vec<Custom>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub raw: String,
    pub fix: String,
    /// Only name rules have one: `regex` or `simple`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Garbage {
    pub exact: Vec<String>,
    pub contains: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Custom {
    pub raw: String,
    pub standard: Option<String>,
    pub action: String,
    pub reason: Option<String>,
}

impl Dictionaries {
    /// These dictionaries with some files replaced. Reports every file that cannot be read.
    pub fn with_files(&self, files: &[File]) -> Result<Self> {
        let mut next = self.clone();
        let failures = files
            .iter()
            .filter_map(|file| next.replace(file).context(&file.name).err());
        let failures: Vec<_> = failures.map(|error| error.message).collect();
        if failures.is_empty() {
            Ok(next)
        } else {
            Err(Kind::Invalid.error(failures.join("\n")))
        }
    }

    fn replace(&mut self, file: &File) -> Result<()> {
        fn parse<T: DeserializeOwned>(file: &File) -> Result<T> {
            Ok(serde_json::from_str(&composed(&seongbun_sheet::decode(
                &file.content,
                &file.encoding,
            )?))?)
        }
        let typed = |default: Option<&str>| {
            let kind = |rule: &Replacement| {
                Some(
                    rule.match_type
                        .as_deref()
                        .unwrap_or(default?)
                        .trim()
                        .to_lowercase(),
                )
            };
            let typed = |rule| Replacement {
                match_type: default.and(kind(&rule)),
                ..rule
            };
            parse::<Vec<_>>(file).map(|rules| rules.into_iter().map(typed).collect())
        };
        match file.name.to_lowercase().as_str() {
            TYPOS => self.typos = typed(None)?,
            WORD_TYPOS => self.word_typos = typed(None)?,
            NAME_RULES => self.name_rules = typed(Some("simple"))?,
            GARBAGE => {
                let keys: serde_json::Map<_, _> = parse(file)?;
                let known = |key: &&String| {
                    key.starts_with('_') || ["exact", "contains"].contains(&key.as_str())
                };
                if let Some(key) = keys.keys().find(|key| !known(key)) {
                    return Err(Kind::Invalid.error(format!(
                        "the key {key:?} is neither \"exact\" nor \"contains\""
                    )));
                }
                self.garbage = parse(file)?;
            }
            CUSTOM => {
                self.custom = parse(file)?;
                self.custom
                    .iter_mut()
                    .for_each(|entry| entry.action = entry.action.trim().to_lowercase());
            }
            _ => return Err(Kind::Invalid.error("it is none of the five dictionaries")),
        }
        Ok(())
    }

    pub fn to_files(&self) -> Result<Vec<File>> {
        fn file(name: &str, value: &impl Serialize) -> Result<File> {
            Ok(File {
                name: name.into(),
                content: (serde_json::to_string_pretty(value)? + "\n").into(),
                ..File::default()
            })
        }
        let replacements = [
            (TYPOS, &self.typos),
            (WORD_TYPOS, &self.word_typos),
            (NAME_RULES, &self.name_rules),
        ];
        let replacements = replacements
            .into_iter()
            .map(|(name, rules)| file(name, rules));
        replacements
            .chain([file(GARBAGE, &self.garbage), file(CUSTOM, &self.custom)])
            .collect()
    }

    pub fn from_rows(
        mut typos: Vec<Typo>,
        garbage: Vec<GarbageKeyword>,
        custom: Vec<CustomName>,
    ) -> Result<Self> {
        let unknown = |table: &str, raw: &str, kind: &str| {
            Err(Kind::Refused.error(format!(
                "{table}: the row {raw:?} has the unknown type {kind:?}"
            )))
        };
        let mut all = Self::default();
        typos.sort_by_key(|typo| typo.position);
        for Typo {
            raw,
            fix,
            match_type,
            apply_to,
            ..
        } in typos
        {
            let (list, match_type) = match (
                apply_to.as_deref().unwrap_or("ingredient"),
                match_type.as_str(),
            ) {
                ("ingredient", "simple") => (&mut all.typos, None),
                ("ingredient", "regex_boundary") => (&mut all.word_typos, None),
                ("product_name", "regex" | "simple") => (&mut all.name_rules, Some(match_type)),
                _ => return unknown("typo_map", &raw, &match_type),
            };
            list.push(Replacement {
                raw,
                fix,
                match_type,
            });
        }
        for GarbageKeyword {
            match_type,
            keyword,
            ..
        } in garbage
        {
            match match_type.as_str() {
                "exact" => all.garbage.exact.push(keyword),
                "contains" => all.garbage.contains.push(keyword),
                _ => return unknown("garbage_keywords", &keyword, &match_type),
            }
        }
        for CustomName {
            raw,
            standard,
            action,
            reason,
            ..
        } in custom
        {
            if !["add", "override"].contains(&action.as_str()) {
                return unknown("custom_ingredient_dict", &raw, &action);
            }
            all.custom.push(Custom {
                raw,
                standard,
                action,
                reason,
            });
        }
        Ok(all)
    }

    pub fn to_rows(&self, now: Micros) -> (Vec<Typo>, Vec<GarbageKeyword>, Vec<CustomName>) {
        let synced_at = Some(now);
        let lists = [
            (&self.typos, "simple", "ingredient"),
            (&self.word_typos, "regex_boundary", "ingredient"),
            (&self.name_rules, "simple", "product_name"),
        ];
        let typos = lists.into_iter().flat_map(|(list, kind, apply_to)| {
            list.iter().cloned().zip(0..).map(
                move |(
                    Replacement {
                        raw,
                        fix,
                        match_type,
                    },
                    position,
                )| {
                    let match_type = match_type.unwrap_or_else(|| kind.into());
                    Typo {
                        raw,
                        fix,
                        match_type,
                        synced_at,
                        apply_to: Some(apply_to.into()),
                        position: Some(position),
                    }
                },
            )
        });
        let garbage = [
            ("exact", &self.garbage.exact),
            ("contains", &self.garbage.contains),
        ]
        .into_iter();
        let garbage = garbage.flat_map(|(kind, keywords)| {
            keywords.iter().map(move |keyword| GarbageKeyword {
                match_type: kind.into(),
                keyword: keyword.clone(),
                synced_at,
            })
        });
        let custom = self.custom.iter().cloned();
        let custom = custom.map(
            |Custom {
                 raw,
                 standard,
                 action,
                 reason,
             }| CustomName {
                raw,
                standard,
                action,
                reason,
                synced_at,
            },
        );
        (typos.collect(), garbage.collect(), custom.collect())
    }

    pub fn name_rules(&self) -> Vec<NameRule> {
        let rule = |rule: &Replacement| NameRule {
            raw: rule.raw.clone(),
            fix: rule.fix.clone(),
            is_regex: rule.match_type.as_deref() == Some("regex"),
        };
        self.name_rules.iter().map(rule).collect()
    }

    pub fn listing_rules(&self) -> Result<Rules> {
        let Garbage { exact, contains } = self.garbage.clone();
        Rules::new(
            &self.name_rules(),
            seongbun_product::Garbage { exact, contains },
        )
        .or_kind(Kind::Refused, NAME_RULES)
    }

    pub fn custom_names(&self) -> Vec<seongbun_label::CustomName> {
        let custom = |entry: &Custom| {
            let standard = entry
                .standard
                .as_ref()
                .filter(|name| !name.trim().is_empty());
            seongbun_label::CustomName {
                raw: entry.raw.clone(),
                standard: standard.unwrap_or(&entry.raw).clone(),
                overrides: entry.action == "override",
            }
        };
        self.custom.iter().map(custom).collect()
    }

    pub fn typo_rules(&self) -> Vec<TypoRule> {
        let rule = |rule: &Replacement, whole_word| TypoRule {
            raw: rule.raw.clone(),
            fix: rule.fix.clone(),
            whole_word,
        };
        let whole_words = self.word_typos.iter().map(|typo| rule(typo, true));
        whole_words
            .chain(self.typos.iter().map(|typo| rule(typo, false)))
            .collect()
    }
}
