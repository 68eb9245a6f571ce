//! A batch has the same rows however it is cut up, whoever runs the pieces, and whatever it reuses.

use std::path::PathBuf;

use seongbun_proto::common::v1::Round;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_tests::engine::{self, Driver};
use seongbun_tests::shop::{self, PLAIN, SCENTED, titled};
use seongbun_tests::state::State;
use seongbun_tests::world::expect;
use seongbun_tests::*;

const DATES: [&str; 4] = ["2026-01-01", "2026-01-04", "2026-01-07", "2026-01-10"];

/// With duplicates, rejections, renames, a product that returns, and a name that is taken anew.
fn crawls() -> [Vec<Value>; 4] {
    let [first, later] = [shop::listings(), shop::later_listings()];
    let back = vec![
        later[0].clone(),
        titled(11, "순한 크림", "정제수, 요소", ""),
    ];
    let others = |label| {
        (20..36)
            .map(move |number| listing(number, label))
            .chain([listing(36, "")])
    };
    [
        first.into_iter().chain(others(PLAIN)).collect(),
        later.iter().cloned().chain(others(PLAIN).skip(3)).collect(),
        later[1..].iter().cloned().chain(others(SCENTED)).collect(),
        later[1..]
            .iter()
            .cloned()
            .chain(back)
            .chain(others(SCENTED))
            .collect(),
    ]
}

async fn crawl(world: &World, place: usize) {
    world
        .crawl(&DATES[place].replace('-', ""), &crawls()[place])
        .await;
}

/// The state after the first few crawls, each in one shard and with every label read.
async fn plain_state(batches: usize) -> State {
    let world = World::default();
    for (date, records) in DATES.iter().zip(crawls()).take(batches) {
        world.publish(date, &records).await;
        for file in readings(&world) {
            std::fs::remove_file(file).unwrap();
        }
    }
    State::of(&world.lake()).await
}

fn readings(world: &World) -> Vec<PathBuf> {
    let files = world.files().into_keys();
    files
        .filter(|path| path.to_string_lossy().contains("_seongbun/readings"))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn shards_and_reused_readings_change_no_row() {
    let mut world = World::default();
    for ((date, records), shard_rows) in DATES.iter().zip(crawls()).zip([4, 1, 16, 4]) {
        world = world.with("shard_rows", shard_rows);
        world.publish(date, &records).await;
    }
    let state = State::of(&world.lake()).await;
    assert_eq!(state, plain_state(DATES.len()).await);
    assert!(state.lineage.iter().any(|row| row.renamed_from.is_some()));
    assert!(state.lineage.iter().any(|row| row.renamed_from.is_none()));
    expect(world.run(DATES[3]).await, Outcome::NothingToDo, "");

    // Only the last batch's are of use.
    world.maintain_later().await;
    assert_eq!(readings(&world).len(), 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reading_is_reused_only_for_the_same_label_title_and_reference() {
    let world = World::default();
    // A mark in the kept readings shows which of them a batch has taken.
    let mark = |is_whole: bool| {
        for file in readings(&world) {
            let mut content = std::fs::read(&file).unwrap();
            let name = "판테놀".as_bytes();
            if let Some(at) = content.windows(name.len()).position(|bytes| bytes == name) {
                content[at..at + name.len()].copy_from_slice("지난것".as_bytes());
            }
            if is_whole {
                let (body, hash) = content.split_last_chunk_mut().unwrap();
                *hash = *blake3::hash(body).as_bytes();
            }
            std::fs::write(file, content).unwrap();
        }
    };
    let marked = || {
        world.sql("SELECT goods_no FROM oliveyoung_silver_current WHERE list_contains(product_ingredients, '지난것')")
    };
    world.publish("2026-01-01", &listings(1..=3)).await;
    mark(false);
    world.publish("2026-01-02", &listings(1..=3)).await;
    assert_eq!(marked(), json!([]), "a damaged file is not used");

    mark(true);
    let mut later = listings(1..=3);
    later[0]["rating"] = "3.5".into();
    later[1]["name"] = "크림 2번 80ml".into();
    later[2]["ingredients"] = "정제수, 판테놀".into();
    world.publish("2026-01-03", &later).await;
    assert_eq!(marked(), json!([{ "goods_no": "G1" }]));

    let word = r#"[{"raw": "모르는말", "standard": "판테놀", "action": "add"}]"#;
    world.write("words/custom_ingredient_dict.json", word);
    world.cli(&["reference", "sync", "words"]).ok();
    world.publish("2026-01-04", &later).await;
    assert_eq!(marked(), json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn executors_give_the_same_rows_and_either_engine_runs_the_next_batch() {
    let world = World::default().with("shard_rows", 2);
    for (place, date) in DATES.iter().enumerate().take(3) {
        crawl(&world, place).await;
        if place == 2 {
            expect(world.run(date).await, Outcome::Done, "");
            continue;
        }
        let mut stages = Vec::new();
        let run = |driver: &Driver, round: &_| {
            driver.run_round(&world, round);
            stages.push((round.stage.clone(), round.shards > 1));
        };
        let summary = Driver::start(&world, date).await.finish(run).await;
        expect(summary, Outcome::Done, "");
        let expected = [("gate", false), ("silver", true), ("gold", true)];
        assert_eq!(
            stages,
            expected.map(|(stage, is_cut)| (stage.to_owned(), is_cut))
        );
        // The other engine takes it for its own.
        expect(world.run(date).await, Outcome::NothingToDo, "");
    }
    assert_eq!(State::of(&world.lake()).await, plain_state(3).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_engine_that_dies_loses_rows_or_has_other_rules_publishes_nothing() {
    let world = World::default().with("shard_rows", 1);
    world.crawl("20260101", &listings(1..=9)).await;
    let mut other_rules = World::default();
    other_rules.settings = world.settings.clone();
    let other_rules = other_rules.with("recover_bundles", false);
    let failure_if = async |in_silver: &dyn Fn(&Driver, &_), message| {
        let run = |driver: &Driver, round: &Round| {
            if round.stage == "silver" {
                in_silver(driver, round)
            } else {
                driver.run_round(&world, round)
            }
        };
        let summary = Driver::start(&world, DATES[0]).await.finish(run).await;
        expect(summary, Outcome::Failed, message);
        assert_eq!(State::of(&world.lake()).await.current, []);
    };

    let refuses_and_dies = |driver: &Driver, round: &_| {
        assert!(
            engine::map(&other_rules, round)
                .unwrap_err()
                .contains("would make other rows")
        );
        driver.die();
    };
    failure_if(&refuses_and_dies, "the engine went away").await;

    let loses_a_block = |driver: &Driver, round: &_| {
        let mut blocks = engine::map(&world, round).unwrap();
        blocks.pop();
        engine::reduce(&world, round, &blocks).unwrap();
        driver.answer(Step::FinishedRound(round.id.clone()));
    };
    failure_if(&loses_a_block, "blocks of rows, and delivered").await;

    // Gold has no audit of its own that would miss them.
    let in_gold = |driver: &Driver, round: &Round| match round.stage.as_str() {
        "gold" => loses_a_block(driver, round),
        _ => driver.run_round(&world, round),
    };
    let summary = Driver::start(&world, DATES[0]).await.finish(in_gold).await;
    expect(summary, Outcome::Failed, "blocks of rows, and delivered");
    assert_eq!(State::of(&world.lake()).await.changes, []);
    let mended = expect(world.run(DATES[0]).await, Outcome::Done, "");
    assert_eq!(mended.gold["products_new"], 9.0);
}
