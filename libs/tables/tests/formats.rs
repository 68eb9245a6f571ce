//! What users' lakes hold, and so must change only on purpose.

use std::fmt::Write;

use seongbun_lake::schema::iceberg_type;
use seongbun_tables::record::{Derived, Published};
use serde_json::{Value, json};

/// Add columns at the end of a row. A column that is renamed, retyped or dropped breaks lakes.
#[test]
fn the_columns_of_every_table() {
    let mut listing = String::new();
    for def in seongbun_tables::all() {
        writeln!(listing, "{def}").unwrap();
        for column in def.columns() {
            let required = if column.is_nullable() {
                ""
            } else {
                ", required"
            };
            let kind = describe(&serde_json::to_value(iceberg_type(column).unwrap()).unwrap());
            writeln!(listing, "  {}: {kind}{required}", column.name()).unwrap();
        }
    }
    insta::assert_snapshot!(listing);
}

fn describe(kind: &Value) -> String {
    match kind["type"].as_str() {
        Some("list") => format!("list<{}>", describe(&kind["element"])),
        Some("map") => format!(
            "map<{}, {}>",
            describe(&kind["key"]),
            describe(&kind["value"])
        ),
        Some("struct") => {
            let member = |field: &Value| {
                format!(
                    "{} {}",
                    field["name"].as_str().unwrap(),
                    describe(&field["type"])
                )
            };
            let members: Vec<_> = kind["fields"]
                .as_array()
                .unwrap()
                .iter()
                .map(member)
                .collect();
            format!("struct<{}>", members.join(", "))
        }
        _ => kind.as_str().unwrap().to_owned(),
    }
}

#[test]
fn the_records_of_format_version_1_are_read_and_keep_their_keys() {
    let mut published = json!({
        "date": "2026-01-04", "job": "bronze_to_silver_20260104_000000", "fingerprint": "f",
        "reference": "r", "decision": "d", "base": 9_007_199_254_740_993_i64,
        "base_date": "2026-01-01", "metrics": { "silver_ok": 4.0 }, "replaced": false, "snapshot": 7,
    });
    let read: Published = serde_json::from_value(published.clone()).unwrap();
    published["files_of_readings"] = 0.into();
    assert_eq!(serde_json::to_value(read).unwrap(), published);

    let mut derived =
        json!({ "date": "2026-01-04", "job": "j", "silver": 7, "mapping": null, "metrics": {} });
    let read: Derived = serde_json::from_value(derived.clone()).unwrap();
    derived["sql_version"] = "".into();
    derived["allergen_news"] = json!([]);
    assert_eq!(serde_json::to_value(read).unwrap(), derived);
}
