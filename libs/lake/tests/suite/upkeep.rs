//! Maintenance frees space, and changes no row.

use chrono::{TimeDelta, Utc};
use seongbun_lake::maintain::Policy;
use seongbun_runtime::{Epoch, Mode};

use super::site::{Item, Site, items};

/// Keeps nothing for its age.
fn strictest() -> Policy {
    let tomorrow = Utc::now() + TimeDelta::days(1);
    Policy {
        keep_snapshots_since: tomorrow,
        keep_from_snapshot: None,
        keep_files_since: tomorrow,
        tag_group: |_| None,
    }
}

fn writing() -> Mode {
    Mode::Write(Epoch::new(1).unwrap())
}

pub async fn maintenance_keeps_the_rows_the_record_and_the_tags(site: &Site) {
    let def = items("maintained");
    let names = ["a", "b", "c", "d", "e"];
    site.commit(site.adding(&def, &[("a", 1)]).await.tagged("kept".into()))
        .await;
    for name in &names[1..] {
        let change = site.adding(&def, &[(name, 1)]).await;
        site.commit(change.with_record(name).unwrap()).await;
    }
    site.adding(&def, &[("never committed", 1)]).await;

    let report = site
        .lake
        .maintain(&def, &strictest(), writing())
        .await
        .unwrap();
    assert_eq!(report.files_compacted, 5);
    assert_eq!(report.snapshots_expired, 3);
    assert!(report.files_deleted >= 4, "{report:?}");
    assert_eq!(site.names(&def).await, names);
    let table = site.lake.require(&def).await.unwrap();
    assert_eq!(table.record::<String>().unwrap().unwrap(), "e");
    let tagged: Vec<Item> = table.scan_at(table.tagged("kept")).rows().await.unwrap();
    assert_eq!(tagged.len(), 1);
}
