//! The manual is true: its queries run, and it has every column.

use seongbun_tests::manual::recipes;
use seongbun_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_sql_recipe_finds_something() {
    let world = World::default();
    world.publish("2026-01-01", &shop::listings()).await;
    world.publish("2026-01-04", &shop::later_listings()).await;
    let recipes = recipes("sql");
    assert_eq!(recipes.len(), 5);
    for query in recipes {
        assert_ne!(world.sql(query), json!([]), "{query}");
    }
}

#[test]
fn every_column_is_in_the_reference() {
    let sections: Vec<&str> = include_str!("../../docs/columns.md")
        .split("\n## ")
        .collect();
    for def in seongbun_tables::all() {
        let is_its_own = |section: &&&str| {
            section
                .lines()
                .next()
                .unwrap()
                .contains(&format!("`{}`", def.name))
        };
        let section = sections
            .iter()
            .find(is_its_own)
            .unwrap_or_else(|| panic!("{def} is missing"));
        for column in def.columns() {
            let name = format!("`{}`", column.name());
            assert!(
                section.contains(&name) || sections[0].contains(&name),
                "{def} lacks {name}"
            );
        }
    }
}
