//! The command line as such.

use std::os::unix::process::CommandExt;

use seongbun_tests::crash::{FIRST, prepare};
use seongbun_tests::state::State;
use seongbun_tests::world::ended;
use seongbun_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_demo_shows_what_changed_can_be_repeated_and_touches_no_real_lake() {
    let world = World::default().with("neo4j_uri", "bolt://127.0.0.1:1");
    for _ in 0..2 {
        let shown = world.cli(&["demo"]).ok();
        assert!(
            ["+세라마이드엔피", "-향료", "REMOVED", "NEW", "/console/"]
                .iter()
                .all(|text| shown.contains(text)),
            "{shown}"
        );
    }
    assert!(!world.path("bucket").exists());
    let real = World::default();
    real.publish(FIRST, &listings([1])).await;
    real.cli(&["demo"]).fails(1, "holds another lake");
}

#[test]
fn usage_errors_exit_with_2_and_an_empty_variable_is_unset() {
    let world = World::default();
    world
        .cli(&["run", "--batch-date", "30/01/2026"])
        .fails(2, "YYYY-MM-DD");
    world.cli(&["normalize"]).fails(2, "required");
    world
        .cli(&["run", "--batch-date", FIRST])
        .fails(1, "has no finished crawl");
    ended(
        world
            .command("seongbun")
            .arg("status")
            .env("GATE_MODE", "maybe"),
        "",
    )
    .fails(2, "gate_mode");
    world.write("seongbun.toml", "json = true");
    let status = ended(
        world
            .command("seongbun")
            .arg("status")
            .env("SEONGBUN_COORDINATOR", "")
            .env("SEONGBUN_JSON", ""),
        "",
    )
    .json();
    assert_eq!(status["attempts"][0]["outcome"], "OUTCOME_FAILED");
    assert!(
        world
            .cli(&["completions", "bash"])
            .ok()
            .contains("export-graph")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn sql_cannot_write_or_read_outside_the_lake_and_lines_hangul_up() {
    let world = World::default();
    world.publish(FIRST, &listings([1])).await;
    let secret = world.write("secret.csv", "a\n1\n");
    let before = world.files();
    for query in [
        "DROP VIEW dq_metrics",
        "COPY dq_metrics TO 'out.csv'",
        "SELECT 1; ATTACH 'x.db'",
        "SET enable_external_access = true",
        "INSTALL httpfs",
    ] {
        world.cli(&["sql", query]).fails(1, "read-only");
    }
    for query in [
        format!("FROM '{secret}'"),
        format!("FROM read_text('{secret}')"),
        "FROM glob('*')".into(),
    ] {
        world.cli(&["sql", &query]).fails(1, "Permission Error");
    }
    assert_eq!(world.files(), before);
    assert_eq!(
        world.sql("SELECT rating FROM oliveyoung_silver_current WHERE false"),
        json!([])
    );
    assert_eq!(
        world.sql("SELECT 4.7::FLOAT AS rating;"),
        json!([{ "rating": 4.7 }])
    );
    assert_eq!(
        world
            .cli(&[
                "sql",
                "FROM (VALUES ('정제수', 'x'), ('abc' || chr(27), 'y')) t(a, b)"
            ])
            .ok(),
        "  a       b\n  정제수  x\n  abc     y\n"
    );
}

#[test]
fn doctor_says_what_to_fix_and_keeps_secrets() {
    assert!(
        !World::default()
            .with("bucket", "")
            .cli(&["doctor"])
            .ok()
            .contains("FAILED")
    );
    let broken = World::default()
        .with("neo4j_uri", "bolt://127.0.0.1:1")
        .with("neo4j_password", "hunter2")
        .with("catalog", "mysql://user:hunter2@127.0.0.1:1/x");
    let ended = broken.cli(&["doctor"]);
    assert_eq!(ended.code, 1);
    for advice in [
        "check SEONGBUN_BUCKET",
        "check SEONGBUN_CATALOG",
        "check SEONGBUN_NEO4J_URI",
    ] {
        assert!(ended.stdout.contains(advice), "{}", ended.stdout);
    }
    assert!(!format!("{ended:?}").contains("hunter2"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_container_modes_run_in_fresh_homes_with_empty_variables() {
    let world = prepare(World::default().shared(), FIRST).await;
    world.crawl("20251220", &listings([1])).await;
    let mode = |name: &str, variables: &[(&str, &str)]| {
        let mut command = world.command("seongbun");
        let home = tempfile::tempdir().unwrap();
        let unset = [
            "AWS_ACCESS_KEY_ID",
            "AWS_DEFAULT_REGION",
            "GATE_MODE",
            "LOG_LEVEL",
            "ICEBERG_WAREHOUSE",
            "NEO4J_BOLT_URI",
            "BACKFILL_MODE",
        ];
        command
            .arg(name)
            .envs(unset.map(|name| (name, "")))
            .env("SEONGBUN_HOME", home.path());
        ended(
            command
                .env("BATCH_DATE", FIRST)
                .env("REQUIRE_BATCH_DATE", "1")
                .env("LOG_FORMAT", "json")
                .envs(variables.iter().copied()),
            "",
        )
    };
    let backfill = [
        ("BACKFILL_SOURCE_RUN_ID", "20251220"),
        ("BACKFILL_CONFIRM_SOURCE_RUN_ID", "20251220"),
        ("BACKFILL_MODE", "apply"),
        ("BATCH_DATE", "2025-12-23"),
    ];
    mode("bronze_to_silver", &[("SEONGBUN_CATALOG", "")])
        .fails(1, "storage that outlives its container");
    mode("bronze_to_silver", &[("BATCH_DATE", "")]).fails(1, "REQUIRE_BATCH_DATE");
    mode("create_reference_tables", &[]).ok();
    assert!(
        mode("sync_reference", &[])
            .ok()
            .contains("no dictionary folder")
    );
    let silver = mode("bronze_to_silver", &[]);
    let line: Value = serde_json::from_str(
        silver
            .stderr
            .lines()
            .find(|line| line.contains("silver_ok"))
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&line["event"], &line["stage"], &line["silver_ok"]),
        (&json!("DQ"), &json!("bronze_to_silver"), &json!(4))
    );
    assert!(
        mode("bronze_to_silver", &[])
            .ok()
            .contains("nothing was written")
    );
    mode("backfill", &backfill).fails(1, "has stages still to run");
    mode("silver_to_gold", &[]).ok();
    mode("neo4j_incremental", &[]).ok();
    mode("create_gold_product_ingredients", &[]).ok();
    assert!(
        mode("silver_to_neo4j_csv", &[])
            .ok()
            .contains("rels/CONTAINS")
    );

    let whole = prepare(World::default(), FIRST).await;
    whole.run(FIRST).await;
    assert_eq!(
        State::of(&world.lake()).await,
        State::of(&whole.lake()).await
    );
    assert_eq!(mode("backfill", &backfill).json()["result"], "verified");
}

#[test]
fn under_a_services_name_the_command_is_that_service() {
    let world = World::default();
    let services = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../services")).unwrap();
    let services = services
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir());
    for service in services.filter(|entry| entry.file_name() != "cli") {
        let name = format!("seongbun-{}", service.file_name().display());
        let mut command = world.command("seongbun");
        command.arg0(format!("/opt/bin/{name}")).arg("--version");
        assert!(
            ended(&mut command, "")
                .ok()
                .starts_with(&format!("{name} "))
        );
    }
}
