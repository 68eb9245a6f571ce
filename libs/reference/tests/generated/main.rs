//! Prints formulas with known answers as makers and shops do, and reads them back.
//!
//! `GENERATED_LABELS=100000` makes it long, and `GENERATED_SEED` gives other labels.

mod listing;
mod pantry;
mod printer;
mod version;

use rand::SeedableRng;
use rand::rngs::StdRng;
use seongbun_label::Label;
use seongbun_reference::{CompiledReference, Sources};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn a_reading_is_right_or_not_complete() {
    let reference = CompiledReference::new(Sources::default()).unwrap();
    let pantry = pantry::Pantry::new(&reference);
    let labels = setting("GENERATED_LABELS", 5_000);
    let mut random = StdRng::seed_from_u64(setting("GENERATED_SEED", 1));
    let mut right = 0;
    let mut complete = 0;
    let mut faults = Vec::new();
    for _ in 0..labels {
        let listing = listing::generate(&pantry, &mut random);
        let reading = reference
            .read(Label {
                text: &listing.text,
                title: &listing.title,
                brand: "가람",
            })
            .unwrap();
        let ingredients = reading
            .main_formula()
            .into_iter()
            .flat_map(|formula| &formula.ingredients);
        let read: Vec<&str> = ingredients.map(|item| reference.name(item.entry)).collect();
        let is_right = read == listing.printed;
        right += u64::from(is_right);
        complete += u64::from(reading.is_complete());
        let report = || {
            let extra: Vec<_> = read
                .iter()
                .filter(|name| !listing.printed.contains(name))
                .collect();
            let missing: Vec<_> = listing
                .printed
                .iter()
                .filter(|name| !read.contains(name))
                .collect();
            format!(
                "{:?} => {:?}\n  extra {extra:?}, missing {missing:?}",
                listing.title, listing.text
            )
        };
        if reading.is_complete() && !(is_right && listing.is_whole) {
            faults.push(report());
        } else if !is_right && std::env::var_os("GENERATED_MISSES").is_some() {
            println!("not complete: {}", report());
        }
    }
    println!(
        "{labels} labels: {right} exactly right, {complete} complete, {} wrong and complete",
        faults.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(right * 100 >= labels * 97);
    assert!(complete * 100 >= labels * 85);
}
