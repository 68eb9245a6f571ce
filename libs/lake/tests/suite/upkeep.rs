//! Maintenance frees space, and changes no row.

use std::collections::HashSet;

use chrono::{TimeDelta, Utc};
use seongbun_lake::maintain::{Policy, Report};
use seongbun_lake::{Change, Remove};
use seongbun_runtime::{Epoch, Mode};

use super::site::{Item, Site, items};

/// Keeps nothing for its age.
fn strictest() -> Policy {
    let tomorrow = Utc::now() + TimeDelta::days(1);
    Policy {
        keep_snapshots_since: tomorrow,
        keep_from_snapshot: None,
        keep_files_since: tomorrow,
        now: tomorrow,
        is_own_tag: |_| false,
        keep_tags: HashSet::new(),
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

/// A table with these properties, whose rows were replaced twice. Gives what maintenance does to
/// it.
async fn maintained_with(site: &Site, name: &str, properties: &[(&str, &str)]) -> Report {
    let def = items(name);
    site.lake.ensure(&def).await.unwrap();
    for (name, value) in properties {
        site.commit(Change::to(&def).property(name, Some(value.to_string())))
            .await;
    }
    site.commit(site.adding(&def, &[("old", 1)]).await).await;
    site.commit(Change::rows(&def, Remove::All, Vec::new()))
        .await;
    site.commit(site.adding(&def, &[("new", 1)]).await).await;
    let report = site
        .lake
        .maintain(&def, &strictest(), writing())
        .await
        .unwrap();
    assert_eq!(site.names(&def).await, ["new"]);
    report
}

pub async fn a_tables_own_retention_keeps_more(site: &Site) {
    let expired = async |name, property| {
        maintained_with(site, name, &[property])
            .await
            .snapshots_expired
    };
    assert_eq!(expired("no_retention", ("comment", "none")).await, 2);
    assert_eq!(
        expired("two_kept", ("history.expire.min-snapshots-to-keep", "2")).await,
        1
    );
    assert_eq!(
        expired(
            "a_week",
            ("history.expire.max-snapshot-age-ms", "604800000")
        )
        .await,
        0
    );
    let report = maintained_with(site, "no_gc", &[("gc.enabled", "false")]).await;
    assert_eq!((report.snapshots_expired, report.files_deleted), (0, 0));
}

pub async fn files_go_where_the_table_says_and_only_its_own_are_deleted_there(site: &Site) {
    let store = site.lake.store();
    let shared = format!("{}/shared", site.lake.env().settings.warehouse);
    store
        .put(&format!("{shared}/data/another-tables.parquet"), "rows")
        .await
        .unwrap();
    let [data, metadata] = ["data", "metadata"].map(|name| format!("{shared}/{name}"));
    maintained_with(
        site,
        "elsewhere",
        &[
            ("write.data.path", &data),
            ("write.metadata.path", &metadata),
        ],
    )
    .await;

    let table = site.lake.require(&items("elsewhere")).await.unwrap();
    let live = table.scan().parts().await.unwrap().remove(0).file;
    let mut left: Vec<_> = store
        .list(&data)
        .await
        .unwrap()
        .into_iter()
        .map(|file| format!("{data}/{}", file.key))
        .collect();
    left.retain(|file| file != live.file_path());
    assert!(live.file_path().starts_with(&data));
    assert_eq!(left, [format!("{data}/another-tables.parquet")]);
    assert!(
        table
            .metadata()
            .current_snapshot()
            .unwrap()
            .manifest_list()
            .starts_with(&metadata)
    );
}

pub async fn commits_leave_only_the_metadata_files_that_the_log_names(site: &Site) {
    let def = items("much_committed");
    site.lake.ensure(&def).await.unwrap();
    let kept = ("write.metadata.previous-versions-max", "2".to_owned());
    for (name, value) in [kept]
        .into_iter()
        .chain((0..5).map(|turn| ("turn", turn.to_string())))
    {
        site.commit(Change::to(&def).property(name, Some(value)))
            .await;
    }
    let table = site.lake.require(&def).await.unwrap();
    let folder = format!("{}/metadata", table.metadata().location());
    let files = site.lake.store().list(&folder).await.unwrap();
    assert_eq!(files.len(), 3);
    for entry in table.metadata().metadata_log() {
        assert!(
            files
                .iter()
                .any(|file| entry.metadata_file.ends_with(&file.key))
        );
    }
}
