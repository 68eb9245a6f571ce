//! Lakes that are copied, moved, backed up and restored.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_lake::lease::LEASES;
use seongbun_lake::{Change, Store};
use seongbun_proto::coordinator::v1::MaintainRequest;
use seongbun_tables::record::batch_tag;
use seongbun_tables::{CURRENT, ERROR};
use seongbun_tests::crash::{FIRST, SECOND, prepare};
use seongbun_tests::faults::{Pause, silver_commit};
use seongbun_tests::state::{State, no_live_file_is_gone};
use seongbun_tests::world::{expect, run_on};
use seongbun_tests::*;

const THIRD: &str = "2026-01-07";

async fn two_batches() -> World {
    let world = prepare(World::default(), SECOND).await;
    expect(world.run(SECOND).await, Outcome::Done, "");
    world
}

async fn maintain_strictly(world: &World) {
    world.clock.advance(TimeDelta::days(40));
    let host = world.host();
    let mut coordinator = host.coordinator().unwrap();
    coordinator
        .maintain(MaintainRequest::default())
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_says_so_and_once_relocated_never_touches_its_original() {
    let original = two_batches().await;
    let state = State::of(&original.lake()).await;
    let files = original.files();
    let copy = original.copied();
    for command in [
        &["run", "--batch-date", THIRD][..],
        &["maintain"],
        &["sql", "SHOW TABLES"],
    ] {
        copy.cli(command).fails(1, "Run `seongbun relocate`");
    }
    assert!(copy.cli(&["doctor"]).stdout.contains("was copied or moved"));

    copy.cli(&["relocate"]).ok();
    assert!(copy.cli(&["relocate"]).ok().contains("Nothing to do"));
    assert_eq!(State::of(&copy.lake()).await, state);
    copy.publish(THIRD, &listings(1..=4)).await;
    maintain_strictly(&copy).await;
    assert!(original.files() == files);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_moved_lake_keeps_its_history() {
    let moved = two_batches().await.copied();
    moved
        .cli(&["sql", "SHOW TABLES"])
        .fails(1, "was copied or moved");
    moved.cli(&["relocate"]).ok();
    expect(moved.run(SECOND).await, Outcome::NothingToDo, "");
    moved.cli(&["rollback", "--to", FIRST]).ok();
    let unmoved = prepare(World::default(), SECOND).await;
    assert_eq!(
        State::of(&moved.lake()).await.current,
        State::of(&unmoved.lake()).await.current
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_of_the_catalog_alone_needs_a_warehouse_of_its_own() {
    let original = two_batches().await;
    let shared = original.path("home/warehouse");
    let copy = original.copied().with("warehouse", shared.display());
    copy.cli(&["maintain"]).fails(1, "was copied or moved");
    copy.cli(&["relocate"]).fails(1, "shares the warehouse");

    let own = copy.path("own");
    let copy = copy.with("warehouse", own.display());
    copy.cli(&["relocate"]).ok();
    let state = State::of(&original.lake()).await;
    drop(original);
    assert_eq!(State::of(&copy.lake()).await, state);
    expect(copy.run(SECOND).await, Outcome::NothingToDo, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_home_under_another_spelling_is_the_same_lake() {
    let world = two_batches().await;
    std::os::unix::fs::symlink(world.path("home"), world.path("link")).unwrap();
    for home in ["link", "bucket/../home"] {
        let ended = world.cli(&["--home", home, "run", "--batch-date", SECOND]);
        assert!(ended.ok().contains("Nothing to do"), "{home}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_from_the_middle_of_a_batch_is_restored_elsewhere_and_finished() {
    let expected = State::of(&two_batches().await.lake()).await;
    // Before Silver's commit, and after it.
    for moment in [2, 3] {
        let world = prepare(World::default(), SECOND).await;
        world
            .cli(&[
                "sources",
                "add",
                "kept",
                "--kind",
                "feed",
                "--url",
                "https://news.example/rss",
            ])
            .ok();
        let pause = Pause::at(moment, silver_commit);
        let host = Host::new(&world.env(None, Some(pause.clone()))).unwrap();
        tokio::join!(run_on(&host, batch(SECOND)), async {
            pause.paused.cancelled().await;
            world.cli(&["backup", "saved"]).ok();
            pause.wake.cancel();
        });
        world.cli(&["backup", "saved"]).fails(1, "is not empty");
        world.cli(&["restore", "saved"]).fails(1, "already");

        let restored = World::default();
        for folder in ["saved", "bucket"] {
            std::fs::rename(world.path(folder), restored.path(folder)).unwrap();
        }
        drop(world);
        restored.cli(&["restore", "saved"]).ok();
        restored.cli(&["restore", "saved"]).ok();
        std::fs::remove_dir_all(restored.path("saved")).unwrap();
        expect(restored.run(SECOND).await, Outcome::Done, "");
        assert_eq!(State::of(&restored.lake()).await, expected);
        assert!(restored.cli(&["sources", "list"]).ok().contains("kept"));
        restored.cli(&["rollback", "--to", FIRST]).ok();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn maintenance_deletes_nothing_behind_a_link_and_strays_stop_nothing() {
    let world = prepare(World::default(), SECOND).await;
    let current = world.lake().require(&CURRENT).await.unwrap();
    let data =
        std::path::PathBuf::from(Store::canonical(current.metadata().location())).join("data");
    let precious = world.write("elsewhere/precious.parquet", "rows");
    std::os::unix::fs::symlink(world.path("elsewhere"), data.join("linked")).unwrap();
    world.write("feeds/README", "");
    for folder in [
        data,
        world.path("bucket/oliveyoung"),
        world.path("bucket/oliveyoung/_manifests"),
        world.path("feeds"),
    ] {
        for name in [&b"Icon\r"[..], b"\xbb\xf3\xc7\xb0.txt"] {
            std::fs::write(folder.join(OsStr::from_bytes(name)), "").unwrap();
        }
    }
    expect(world.run(SECOND).await, Outcome::Done, "");
    world.cli(&["sql", "SHOW TABLES"]).ok();
    maintain_strictly(&world).await;
    no_live_file_is_gone(&world.lake()).await;
    assert!(std::fs::exists(precious).unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn metadata_whose_times_go_back_is_read_and_mended() {
    let world = prepare(World::default(), SECOND).await;
    let leases = world.lake().require(&LEASES).await.unwrap();
    let folder = Store::canonical(&leases.metadata().metadata_location().unwrap());
    let newest = || {
        let files = std::fs::read_dir(&folder)
            .unwrap()
            .map(|file| file.unwrap().path());
        files.max().unwrap().display().to_string()
    };
    let mut ahead = 0;
    world.edit_json(&newest(), |metadata| {
        ahead = metadata["last-updated-ms"].as_i64().unwrap() + 600_000;
        metadata["metadata-log"][0]["timestamp-ms"] = ahead.into();
    });
    expect(world.run(SECOND).await, Outcome::Done, "");
    let mended: Value = serde_json::from_slice(&std::fs::read(newest()).unwrap()).unwrap();
    let log = mended["metadata-log"].as_array().unwrap();
    assert!(log.iter().all(|entry| entry["timestamp-ms"] == ahead));
    assert_eq!(mended["last-updated-ms"], ahead);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollback_is_refused_when_only_its_error_rows_have_expired() {
    let world = two_batches().await;
    world.publish(THIRD, &listings(1..=4)).await;
    let tag = batch_tag(seongbun_runtime::BatchDate::parse("date", SECOND).unwrap());
    let untag = Change::to(&ERROR).untag([tag]);
    world
        .lake()
        .unfenced("it stands for format version 1")
        .commit(vec![untag])
        .await
        .unwrap();
    world
        .cli(&["rollback", "--to", SECOND])
        .fails(1, "error rows has expired");
}
