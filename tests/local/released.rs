//! A lake that a release wrote opens whole, and goes on. `tests/formats/write` packs one.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::TimeDelta;
use itertools::Itertools;
use seongbun_cli::samples::SAMPLES;
use seongbun_proto::coordinator::v1::MaintainRequest;
use seongbun_tests::state::{State, no_live_file_is_gone};
use seongbun_tests::*;

/// Unpacks a lake where it was written. The lock keeps other runs of this test away from it.
fn unpack(format: u32) -> (PathBuf, File) {
    let name = format!("seongbun-format-{format}");
    let home = Path::new("/tmp").join(&name);
    let lock = File::create(home.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if home.exists() {
        std::fs::remove_dir_all(&home).unwrap();
    }
    let archive = format!("{}/formats/{name}.tar.gz", env!("CARGO_MANIFEST_DIR"));
    let tar = Command::new("tar")
        .args(["-C", "/tmp", "-xzf", &archive])
        .status();
    assert!(tar.unwrap().success());
    (home, lock)
}

/// The release's own answers lie in `rows`. Columns may have been added since.
fn has_the_rows_that_the_release_read(world: &World, home: &Path) {
    let mut rows_compared = 0;
    for file in std::fs::read_dir(home.join("rows")).unwrap() {
        let path = file.unwrap().path();
        let table = path.file_stem().unwrap().to_str().unwrap();
        let released: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let Some(first) = released.first() else {
            continue;
        };
        let columns = first
            .as_object()
            .unwrap()
            .keys()
            .map(|name| format!("\"{name}\""))
            .join(", ");
        let ours = world.sql(&format!("SELECT {columns} FROM {table}"));
        let sorted = |rows: &[Value]| rows.iter().map(Value::to_string).sorted().collect_vec();
        assert_eq!(
            sorted(ours.as_array().unwrap()),
            sorted(&released),
            "{table}"
        );
        rows_compared += released.len();
    }
    assert!(rows_compared > 500);
}

fn a_copy_says_so_and_is_relocated(home: &Path) {
    let copy = World::default();
    world::copy_folder(home, &copy.path("home"));
    copy.cli(&["maintain"]).fails(1, "was copied or moved");
    copy.cli(&["relocate"]).ok();
    has_the_rows_that_the_release_read(&copy, home);
}

#[tokio::test(flavor = "multi_thread")]
async fn format_1_opens_whole_and_takes_a_batch_a_rollback_and_maintenance() {
    let (home, _lock) = unpack(1);
    let world = World::default()
        .with("home", home.display())
        .with("bucket", home.join("bucket").display());
    has_the_rows_that_the_release_read(&world, &home);
    a_copy_says_so_and_is_relocated(&home);
    let released = State::of(&world.lake()).await;

    // What an old row does not know is not taken for "none".
    let found = world.cli(&["--json", "find", "--without", "리날룰"]).json();
    assert!(
        found["total"] == 0 && found["doubtful_total"].as_u64() > Some(10),
        "{found}"
    );

    let next = world
        .publish("2026-03-11", &SAMPLES[1].records().unwrap())
        .await;
    let changed = "SELECT DISTINCT changed_fields, ingredients_cause FROM gold_product_change_log \
        WHERE batch_date = '2026-03-11' AND change_type = 'CHANGED' AND ingredients_cause IS DISTINCT FROM 'reference'";
    assert_eq!(world.sql(changed), json!([]));
    assert_eq!(next.gold["products_renamed"], 1.0);
    assert!(next.warnings.is_empty(), "{:?}", next.warnings);
    State::of(&world.lake()).await.logs_replay_to_silver();

    world.cli(&["rollback", "--to", SAMPLES[1].batch_date]).ok();
    world.clock.advance(TimeDelta::days(4));
    let strictest = MaintainRequest {
        retain_days: Some(0),
        ..MaintainRequest::default()
    };
    let done = world
        .host()
        .coordinator()
        .unwrap()
        .maintain(strictest)
        .await
        .unwrap()
        .into_inner();
    assert!(done.tables.iter().any(|table| table.files_deleted > 0));
    no_live_file_is_gone(&world.lake()).await;
    // The metrics of a batch that was rolled back stay.
    let after = State::of(&world.lake()).await;
    assert_eq!(
        State {
            metrics: released.metrics.clone(),
            ..after
        },
        released
    );
    std::fs::remove_dir_all(home).unwrap();
}
