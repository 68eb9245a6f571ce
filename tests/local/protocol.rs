//! Plans, records, fences and conflicts, as the services keep them.

use seongbun_lake::{Change, Lake, Remove, Row, TableDef};
use seongbun_proto::common::v1::{ClaimRequest, File};
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_proto::gold_builder::v1::gold_builder_service_client::GoldBuilderServiceClient;
use seongbun_proto::normalizer::v1::{NormalizeRequest, SyncRequest};
use seongbun_runtime::{Conflict, Error, Kind};
use seongbun_tables::record::{Derived, Published};
use seongbun_tables::{CURRENT, IngredientUse, MART, Product};
use seongbun_tests::crash::{FIRST, SECOND, prepare};
use seongbun_tests::world::{expect, run_on};
use seongbun_tests::*;
use sqlx::{Connection, Executor};

/// Writes a table's rows again, under another record.
async fn record_anew<R: Row>(lake: &Lake, def: &TableDef, record: &impl serde::Serialize) {
    let table = lake.require(def).await.unwrap();
    let rows: Vec<R> = table.scan().rows().await.unwrap();
    let change = Change::rows(def, Remove::All, table.write_rows(rows).await.unwrap());
    let changes = vec![change.with_record(record).unwrap()];
    lake.unfenced("it stands for another release")
        .commit(changes)
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_record_that_cannot_be_read_stops_the_batch() {
    let world = prepare(World::default(), SECOND).await;
    record_anew::<Product>(&world.lake(), &CURRENT, &json!({ "date": 20260101 })).await;
    expect(
        world.run(SECOND).await,
        Outcome::Failed,
        "that this release cannot read",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn gold_from_other_sql_is_built_again() {
    let world = prepare(World::default(), SECOND).await;
    let lake = world.lake();
    let built: Derived = lake
        .require(&MART)
        .await
        .unwrap()
        .record()
        .unwrap()
        .unwrap();
    record_anew::<IngredientUse>(&lake, &MART, &built).await;
    expect(world.run(FIRST).await, Outcome::NothingToDo, "");

    let older = Derived {
        sql_version: "older".into(),
        ..built.clone()
    };
    record_anew::<IngredientUse>(&lake, &MART, &older).await;
    let plan = run_on(
        &world.host(),
        RunBatchRequest {
            dry_run: true,
            ..batch(FIRST)
        },
    )
    .await;
    assert_eq!(
        Vec::from_iter(plan.pending_stages()),
        [Stage::Gold, Stage::Graph]
    );
    expect(world.run(FIRST).await, Outcome::Done, "");
    let rebuilt: Derived = lake
        .require(&MART)
        .await
        .unwrap()
        .record()
        .unwrap()
        .unwrap();
    assert_eq!(rebuilt.sql_version, built.sql_version);
    assert_eq!(rebuilt.silver, built.silver);
}

#[tokio::test(flavor = "multi_thread")]
async fn gold_refuses_a_snapshot_that_is_no_longer_published() {
    let world = prepare(World::default(), SECOND).await;
    let current = world.lake().require(&CURRENT).await.unwrap();
    let request = BuildRequest {
        silver_snapshot: Published::last(&current).unwrap().unwrap().snapshot,
        ..BuildRequest::default()
    };
    let host = world.host();
    let mut gold = GoldBuilderServiceClient::new(host.channel("gold_builder").unwrap());
    gold.build(request).await.unwrap();
    world.run(SECOND).await;
    let refusal = Error::from(gold.build(request).await.unwrap_err());
    assert_eq!(refusal.kind, Kind::Busy(Conflict::TableChanged));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_that_lost_its_lease_cannot_sync_dictionaries() {
    let world = World::default();
    let host = world.host();
    let mut reference = host.reference().unwrap();
    reference.claim(ClaimRequest { epoch: 2 }).await.unwrap();
    let file = File {
        name: "garbage_keywords.json".into(),
        content: json!({ "exact": ["증정"] }).to_string().into(),
        ..File::default()
    };
    let request = |epoch| SyncRequest {
        files: vec![file.clone()],
        epoch,
        ..SyncRequest::default()
    };
    let refusal = Error::from(reference.sync(request(1)).await.unwrap_err());
    assert_eq!(refusal.kind, Kind::Busy(Conflict::LeaseLost));
    let synced = reference.sync(request(2)).await.unwrap().into_inner();
    assert_eq!(synced.tables_written, ["garbage_keywords"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn loki_gets_its_line_while_others_keep_changing_the_metrics() {
    // Each swap of the table then finds that another writer came first.
    const OUTRUN: &str = "
        CREATE TRIGGER outrun BEFORE UPDATE ON iceberg_tables WHEN old.table_name = 'dq_metrics'
        BEGIN SELECT RAISE(IGNORE); END";
    let world = prepare(World::default().shared(), SECOND).await;
    let mut catalog = sqlx::AnyConnection::connect(&world.settings["catalog"])
        .await
        .unwrap();
    catalog.execute(OUTRUN).await.unwrap();
    let ended = world.cli(&["run", "--batch-date", SECOND, "--stages", "gate"]);
    assert!(
        ended
            .stderr
            .contains(r#""event": "DQ", "stage": "bronze_gate""#),
        "{ended:?}"
    );
    ended.fails(0, "other writers keep changing");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_can_leave_the_facts_out() {
    let world = World::default();
    let host = world.host();
    for omit_facts in [false, true] {
        let request = NormalizeRequest {
            text: "정제수, 리날룰".into(),
            omit_facts,
            ..NormalizeRequest::default()
        };
        let reply = host
            .normalizer()
            .unwrap()
            .normalize(request)
            .await
            .unwrap()
            .into_inner();
        assert_eq!(reply.ingredients[1].name, "리날룰");
        assert_eq!(reply.ingredients[1].facts.is_none(), omit_facts);
        assert_eq!(reply.allergens.len(), 1);
    }
}
