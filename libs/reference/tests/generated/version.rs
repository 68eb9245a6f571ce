//! A stored batch is redone only when the matcher's version changes, so that must change with its
//! output.

use std::collections::BTreeMap;
use std::path::Path;

use rand::SeedableRng;
use rand::rngs::StdRng;
use seongbun_label::Label;
use seongbun_reference::{CompiledReference, Sources, matcher_version};

use crate::listing;
use crate::pantry::Pantry;

/// A hash of the readings of many labels, and of the facts of their ingredients.
fn output_hash() -> String {
    let reference = CompiledReference::new(Sources::default()).unwrap();
    let pantry = Pantry::new(&reference);
    let mut random = StdRng::seed_from_u64(0);
    let generated = (0..2_000)
        .map(|_| listing::generate(&pantry, &mut random))
        .map(|listing| (listing.title, listing.text));
    let written = include_str!("../../../label/tests/labels.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| {
            let (title, text) = line.split_once(" => ").unwrap_or(("", line));
            (title.to_owned(), text.replace("\\n", "\n"))
        });
    let mut hasher = blake3::Hasher::new();
    let mut facts = BTreeMap::new();
    for (title, text) in generated.chain(written) {
        let reading = reference
            .read(Label {
                text: &text,
                title: &title,
                brand: "",
            })
            .unwrap();
        for item in reading
            .formulas
            .iter()
            .flat_map(|formula| &formula.ingredients)
        {
            facts
                .entry(item.entry)
                .or_insert_with(|| reference.facts(item.entry));
        }
        hasher.update(format!("{reading:?}").as_bytes());
    }
    for facts in facts.values() {
        let lists: Vec<_> = facts
            .lists
            .iter()
            .map(|listed| (&listed.list.id, listed.entry()))
            .collect();
        hasher.update(
            format!(
                "{:?}",
                (
                    &facts.ingredient,
                    facts.annex_status,
                    &facts.annex_matches,
                    lists
                )
            )
            .as_bytes(),
        );
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

#[test]
fn the_output_changes_only_with_the_version() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generated/version.txt");
    let recorded = std::fs::read_to_string(&path).unwrap();
    let (version, output) = recorded.trim().split_once(' ').unwrap();
    let now = output_hash();
    assert!(
        version != matcher_version() || output == now,
        "the output has changed: raise REVISION in src/version.rs"
    );
    assert_eq!(
        version,
        matcher_version(),
        "write `{} {now}` to {}",
        matcher_version(),
        path.display()
    );
}
