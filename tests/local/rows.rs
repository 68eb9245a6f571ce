//! Rows to and from Arrow.

use proptest::collection::{btree_map, vec};
use proptest::option::of;
use proptest::prelude::*;

use seongbun_lake::{Micros, Row};
use seongbun_tables::{Concentration, Product};

fn product() -> impl Strategy<Value = Product> {
    let text = || of("[a가]{0,3}");
    let stats = btree_map("[a가]", of(btree_map("[b나]", text(), 0..3)), 0..3);
    let amount = (text(), of(0.0..9.0)).prop_map(|(unit, value)| Concentration {
        unit,
        value,
        ingredient: None,
    });
    (
        text(),
        of(vec("[c다]?", 0..3)),
        of(stats),
        of(vec(amount, 0..3)),
        of(any::<i64>()),
    )
        .prop_map(
            |(category, allergens, review_stats, ingredient_concentrations, time)| Product {
                category,
                allergens,
                review_stats,
                ingredient_concentrations,
                crawled_at: time.map(Micros),
                ..Product::default()
            },
        )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn rows_come_back_from_any_slice_of_their_batch(rows in vec(product(), 3..8), skipped in 0..3_usize) {
        let slice = Product::to_batch(&rows).unwrap().slice(skipped, rows.len() - skipped - 1);
        let expected = &rows[skipped..rows.len() - 1];
        prop_assert_eq!(Product::from_batch(&slice).unwrap(), expected);
        prop_assert_eq!(serde_arrow::from_record_batch::<Vec<Product>>(&slice).unwrap(), expected);
    }
}
