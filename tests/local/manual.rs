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

#[test]
fn every_setting_is_in_the_configuration_page() {
    let page = include_str!("../../docs/configuration.md");
    let source = include_str!("../../libs/runtime/src/settings/parse.rs");
    let readers = [
        ".get(",
        ".get::<String>(",
        ".location(",
        ".flag(",
        ".seconds(",
        ".choice(",
    ];
    let calls = readers
        .iter()
        .flat_map(|reader| source.split(reader).skip(1));
    let names: Vec<_> = calls
        .filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next())
        .collect();
    assert!(names.len() > 40, "{names:?}");
    for name in names {
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
}
