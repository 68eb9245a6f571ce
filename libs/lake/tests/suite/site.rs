//! The lake under test, and a small table for the cases.

use std::collections::BTreeMap;

use seongbun_lake::{Change, Lake, Micros, Remove, Row, TableDef, row};
use seongbun_runtime::{BatchDate, Env, Settings};

row! {
    pub struct Item {
        name: String,
        batch_date: Option<Micros>,
    }
}

pub struct Site {
    settings: BTreeMap<String, String>,
    pub lake: Lake,
}

impl Site {
    pub fn new(settings: BTreeMap<String, String>) -> Self {
        let lake = Lake::new(&Env::new(Settings::from_values(settings.clone()).unwrap()));
        Self { settings, lake }
    }

    /// That of another process, with a clock of its own.
    pub fn env(&self) -> Env {
        Env::new(Settings::from_values(self.settings.clone()).unwrap())
    }

    pub async fn adding(&self, def: &TableDef, items: &[(&str, u32)]) -> Change {
        let item = |&(name, number): &(&str, u32)| Item {
            name: name.to_owned(),
            batch_date: Some(day(number).into()),
        };
        let table = self.lake.ensure(def).await.unwrap();
        let files = table
            .write_rows(items.iter().map(item).collect())
            .await
            .unwrap();
        Change::rows(def, Remove::Nothing, files)
    }

    pub async fn commit(&self, change: Change) {
        self.lake
            .unfenced("a test")
            .commit(vec![change])
            .await
            .unwrap();
    }

    /// Sorted.
    pub async fn names(&self, def: &TableDef) -> Vec<String> {
        let items: Vec<Item> = self.lake.rows(def).await.unwrap();
        let mut names: Vec<_> = items.into_iter().map(|item| item.name).collect();
        names.sort();
        names
    }
}

pub fn items(table: &str) -> TableDef {
    TableDef::new("suite", table, Item::columns())
}

pub fn day(number: u32) -> BatchDate {
    BatchDate::parse("day", &format!("2026-01-{number:02}")).unwrap()
}
