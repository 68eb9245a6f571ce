//! Checks dictionaries before they are stored.

use std::collections::{BTreeMap, HashMap};

use aho_corasick::AhoCorasick;
use seongbun_label::{Dictionary, Entry, Matcher};
use seongbun_lake::{Lake, row};
use seongbun_product::Rules;
use seongbun_reference::cas_numbers;
use seongbun_reference::dictionaries::{
    BRAND_ALIASES, CUSTOM, Dictionaries, GARBAGE, NAME_RULES, Replacement, TYPOS, WORD_TYPOS,
};
use seongbun_runtime::{Kind, Result, blocking, some_of};
use seongbun_tables::{self as tables, Text};

row! {
    struct StandardName {
        std_name_ko: Text,
    }
}

row! {
    struct ProductName {
        product_name: Text,
        product_name_raw: Text,
    }
}

/// Fails with every fault at once, or gives the warnings.
pub async fn check(lake: &Lake, dictionaries: &Dictionaries) -> Result<Vec<String>> {
    let names = lake.rows::<StandardName>(&tables::INGREDIENTS).await?;
    let dictionaries = dictionaries.clone();
    blocking(move || {
        let mut report = Report::default();
        report.entries(&dictionaries);
        if !report.faults.is_empty() {
            return Err(Kind::Invalid.error(format!(
                "nothing was synced:\n  {}",
                report.faults.join("\n  ")
            )));
        }
        let names: Vec<_> = names
            .into_iter()
            .filter_map(|row| row.std_name_ko)
            .collect();
        report.damage(TYPOS, &dictionaries.typos, &names, false)?;
        report.damage(WORD_TYPOS, &dictionaries.word_typos, &names, true)?;
        Ok(report.warnings)
    })
    .await
}

#[derive(Default)]
struct Report {
    faults: Vec<String>,
    warnings: Vec<String>,
}

impl Report {
    fn entries(&mut self, all: &Dictionaries) {
        for (file, rules) in [
            (TYPOS, &all.typos),
            (WORD_TYPOS, &all.word_typos),
            (NAME_RULES, &all.name_rules),
            (BRAND_ALIASES, &all.brand_aliases),
        ] {
            self.keys(
                file,
                rules
                    .iter()
                    .map(|rule| (rule.raw.as_str(), rule.fix.as_str())),
            );
        }
        self.keys(
            CUSTOM,
            all.custom.iter().map(|entry| {
                (
                    entry.raw.as_str(),
                    entry.standard.as_deref().unwrap_or_default(),
                )
            }),
        );
        for keywords in [&all.garbage.exact, &all.garbage.contains] {
            self.keys(
                GARBAGE,
                keywords.iter().map(|keyword| (keyword.as_str(), "")),
            );
        }
        for ((entry, rule), number) in all.name_rules.iter().zip(all.name_rules()).zip(1..) {
            if !matches!(entry.match_type.as_deref(), Some("regex" | "simple")) {
                self.faults.push(format!(
                    "{NAME_RULES}, entry {number}: match_type is neither regex nor simple"
                ));
            } else if let Err(error) = Rules::new(&[rule], Default::default()) {
                self.faults
                    .push(format!("{NAME_RULES}, entry {number}: {error}"));
            }
        }
        let actions = all
            .custom
            .iter()
            .zip(1..)
            .filter(|(entry, _)| !["add", "override"].contains(&entry.action.as_str()));
        self.faults.extend(actions.map(|(_, number)| {
            format!("{CUSTOM}, entry {number}: action is neither add nor override")
        }));
        for (entry, number) in all.custom.iter().zip(1..) {
            let is_valid = |text: &&String| cas_numbers(text) == [text.as_str()];
            if let Some(text) = entry.cas_numbers.iter().find(|text| !is_valid(text)) {
                self.faults.push(format!(
                    "{CUSTOM}, entry {number}: {text:?} is no CAS number"
                ));
            }
        }
        let any_list = vec![Entry {
            name: "정제수".into(),
            ..Entry::default()
        }];
        let dictionary = Dictionary {
            entries: any_list,
            custom: all.custom_names(),
            typo_rules: all.typo_rules(),
        };
        self.faults.extend(
            Matcher::new(&dictionary)
                .err()
                .map(|error| error.to_string()),
        );
    }

    /// A repeat that agrees with the first entry is only untidy.
    /// One that disagrees has no right answer.
    fn keys<'a>(&mut self, file: &str, entries: impl Iterator<Item = (&'a str, &'a str)>) {
        let mut seen = HashMap::new();
        for ((raw, target), number) in entries.zip(1..) {
            let (first, first_target) = *seen.entry(raw).or_insert((number, target));
            if raw.is_empty() {
                self.faults
                    .push(format!("{file}, entry {number}: it is empty"));
            } else if first_target != target {
                self.faults.push(format!(
                    "{file}, entry {number}: {raw:?} is a duplicate of entry {first}, with another result"
                ));
            } else if first != number {
                self.warnings.push(format!(
                    "{file}, entry {number}: {raw:?} is a duplicate of entry {first}"
                ));
            }
        }
    }

    fn damage(
        &mut self,
        file: &str,
        rules: &[Replacement],
        names: &[String],
        whole: bool,
    ) -> Result<()> {
        let finder = AhoCorasick::new(rules.iter().map(|rule| &rule.raw))?;
        let mut damaged = BTreeMap::new();
        for name in names {
            for found in finder
                .find_overlapping_iter(name)
                .filter(|found| !whole || found.len() == name.len())
            {
                damaged.entry(found.pattern().as_usize()).or_insert(name);
            }
        }
        for (place, name) in damaged
            .into_iter()
            .filter(|(place, _)| rules[*place].raw != rules[*place].fix)
        {
            let number = place + 1;
            let Replacement { raw, fix, .. } = &rules[place];
            self.warnings.push(format!(
                "{file}, entry {number}: {raw} -> {fix} would damage the valid name {name}, so valid names are exempt"
            ));
        }
        Ok(())
    }
}

/// A product's id is a hash of its cleaned name, and is a key in the graph and in history.
pub async fn refuse_id_changes(lake: &Lake, old: Option<Rules>, next: &Dictionaries) -> Result<()> {
    let products = lake.rows::<ProductName>(&tables::CURRENT).await?;
    let new = next.listing_rules()?;
    let renamed = move |product: ProductName| {
        let raw = product.product_name_raw?;
        let live = product.product_name?;
        let name = new.clean_name(&raw);
        (name != live && old.as_ref().is_none_or(|old| old.clean_name(&raw) != name))
            .then(|| format!("{live} -> {name}"))
    };
    let renamed: Vec<_> =
        blocking(move || Ok(products.into_iter().filter_map(renamed).collect())).await?;
    if renamed.is_empty() {
        return Ok(());
    }
    Err(Kind::Refused.error(format!(
        "nothing was synced: {NAME_RULES} would give {} live products a new id, so that they are reported as renamed, \
         and ids that others have stored go stale ({}). To go on, run `reference sync --accept-id-changes`",
        renamed.len(),
        some_of(&renamed, 5),
    )))
}
