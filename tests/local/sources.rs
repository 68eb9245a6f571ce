//! Pages that are collected.

use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_proto::collector::v1::{CollectRequest, Snapshot};
use seongbun_tests::crash::{FIRST, SECOND};
use seongbun_tests::site::*;
use seongbun_tests::*;

async fn collect(host: &Host, name: &str) -> Result<Snapshot, tonic::Status> {
    Ok(host
        .collector()
        .unwrap()
        .collect(CollectRequest { name: name.into() })
        .await?
        .into_inner())
}

async fn with_source(world: World) -> (World, Host, Site) {
    let host = world.host();
    let site = Site::start().await;
    host.collector()
        .unwrap()
        .add_source(site.source("top"))
        .await
        .unwrap();
    (world, host, site)
}

#[track_caller]
fn failed(snapshot: &Snapshot, cause: &str) {
    assert!(
        snapshot.status == "FAILED" && snapshot.error_message.contains(cause),
        "{snapshot:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_schedule_follows_the_row_on_sqlite() {
    the_schedule_follows_the_row(None).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_or_broken_source_delays_no_other() {
    let mut world = collecting(World::default(), None);
    let site = Site::start().await;
    let mut serving = Serving::start(&mut world).await;
    site.set("/a-slow", Reply::Never);
    site.set("/top", list(&["날씨"]));
    serving
        .client
        .add_source(site.source("a-slow"))
        .await
        .unwrap();
    eventually("the slow request", async || site.hits("/a-slow") == 1).await;
    serving.execute("INSERT INTO trend_sources (name, kind, url, is_active) VALUES ('b-broken', 'nothing', 'http://127.0.0.1:1/?key=hunter2', TRUE)").await;
    serving.client.add_source(site.source("top")).await.unwrap();
    eventually("two snapshots", async || {
        serving.count("trend_snapshots").await == 2
    })
    .await;
    let health = serving.health().await;
    let states: Vec<_> = health["sources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|source| &source["last_status"])
        .collect();
    assert_eq!(
        json!(states),
        json!([null, "FAILED", null, null, "SUCCESS"])
    );
    assert!(!health.to_string().contains("hunter2"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_scrape_keeps_its_page_and_reparse_reads_it_again() {
    let (world, host, site) = with_source(collecting(World::default(), None)).await;
    failed(&collect(&host, "top").await.unwrap(), "404 Not Found");
    site.set("/top", Reply::Page("<p>판테놀 크림</p>".into()));
    let snapshot = collect(&host, "top").await.unwrap();
    failed(&snapshot, "no keywords");
    let kept = world.path("bucket").join(&snapshot.bronze_path);
    assert!(
        snapshot.bronze_path.starts_with("data/bronze/trend/top/")
            && kept.join("raw.html").exists()
            && !kept.join("parsed.json").exists()
    );
    assert_eq!(world.cli(&["sources", "reparse", "top"]).code, 1);
    world
        .cli(&["sources", "set", "top", "--option", "items=p"])
        .ok();
    assert_eq!(
        world.cli(&["--json", "sources", "reparse", "top"]).json()["parsed"],
        1
    );
    assert!(
        std::fs::read_to_string(kept.join("parsed.json"))
            .unwrap()
            .contains("판테놀 크림")
            && site.hits("/top") == 1
    );
    assert_eq!(
        world.sql("SELECT ingredient_name FROM gold_ingredient_trends"),
        json!([{ "ingredient_name": "판테놀" }])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_that_cannot_be_kept_is_still_stored_and_a_failed_save_leaves_its_cause() {
    let (world, host, site) = with_source(collecting(World::default(), None)).await;
    site.set("/top", list(&["날씨", "환율"]));
    world.write("bucket/data", "a file where the folder should be");
    let snapshot = collect(&host, "top").await.unwrap();
    assert_eq!(
        (
            snapshot.status.as_str(),
            snapshot.bronze_path.as_str(),
            snapshot.keywords.len()
        ),
        ("SUCCESS", "", 2)
    );

    let env = host.lake.env();
    let database =
        seongbun_lake::database::connect(env, env.settings.collector.database.as_ref(), "")
            .await
            .unwrap();
    let trigger = "CREATE TRIGGER refuse BEFORE INSERT ON trend_keywords WHEN NEW.place = 2 BEGIN SELECT RAISE(ABORT, 'disk full'); END";
    sqlx::raw_sql(trigger).execute(&database).await.unwrap();
    failed(&collect(&host, "top").await.unwrap(), "disk full");
    let rows = "SELECT (SELECT count(*) FROM trend_snapshots WHERE status = 'FAILED'), (SELECT count(*) FROM trend_keywords)";
    assert_eq!(
        sqlx::query_as::<_, (i64, i64)>(rows)
            .fetch_one(&database)
            .await
            .unwrap(),
        (1, 2)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_a_polite_client() {
    let (world, host, site) = with_source(collecting(World::default(), None)).await;
    let after_an_hour = async |path: &str, reply: Reply| {
        site.set(path, reply);
        world.clock.advance(TimeDelta::minutes(61));
        collect(&host, "top").await.unwrap()
    };
    let moved = |to: &str| Reply::Status(302, "location", to.into());
    site.set("/private/list", list(&["날씨"]));
    site.set("/top", moved("/private/list"));
    failed(
        &after_an_hour("/robots.txt", Reply::Status(500, "x-why", "none".into())).await,
        "robots.txt answered 500",
    );
    failed(
        &after_an_hour(
            "/robots.txt",
            Reply::Page("User-agent: seongbun\nDisallow: /private".into()),
        )
        .await,
        "robots.txt does not allow",
    );
    assert_eq!((site.hits("/top"), site.hits("/private/list")), (1, 0));
    assert_eq!(
        after_an_hour(
            "/robots.txt",
            Reply::Page("User-agent: other\nDisallow: /".into())
        )
        .await
        .status,
        "SUCCESS"
    );
    failed(
        &after_an_hour("/top", moved("/top")).await,
        "redirects over 5 times",
    );
    failed(
        &after_an_hour("/top", moved("file:///page.html")).await,
        "only http and https",
    );
    failed(
        &after_an_hour("/top", Reply::Page("x".repeat(9 << 20))).await,
        "over 8 MiB",
    );
    failed(
        &after_an_hour("/top", Reply::Status(429, "retry-after", "3000".into())).await,
        "429",
    );
    let hits = site.hits("/top");
    assert!(
        collect(&host, "top")
            .await
            .unwrap_err()
            .message()
            .contains("asked for a wait")
            && site.hits("/top") == hits
    );
    assert_eq!(
        after_an_hour("/top", list(&["날씨"])).await.status,
        "SUCCESS"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_refused_unless_it_is_allowed() {
    let (_world, host, site) = with_source(World::default()).await;
    site.set("/robots.txt", Reply::Page(String::new()));
    failed(&collect(&host, "top").await.unwrap(), "collector_allow");
    assert_eq!(site.hits("/robots.txt"), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn keywords_become_trends_that_follow_silver() {
    let world = collecting(World::default(), None);
    let names = "std_name_ko,std_name_en\n정제수,Water\n레티놀,Retinol\n판테놀,Panthenol\n병풀추출물,Centella Asiatica Extract\n금,Gold\n바나나,Banana\n";
    world
        .cli(&["reference", "import", &world.write("names.csv", names)])
        .ok();
    world
        .publish(
            FIRST,
            &[listing(1, "정제수, 레티놀"), listing(2, "정제수, 판테놀")],
        )
        .await;
    let (world, host, site) = with_source(world).await;
    world.clock.advance(
        "2026-12-01T23:00:00+09:00"
            .parse::<chrono::DateTime<chrono::Utc>>()
            .unwrap()
            - chrono::Utc::now(),
    );
    let everyday = [
        "금 시세",
        "gold price",
        "바나나",
        "정제수",
        "레티날",
        "레티놀라",
    ];
    for keywords in [
        &[&everyday[..], &["레티놀 세럼", "병풀 추출물 효능"]].concat()[..],
        &["날씨", "레티놀크림"],
        &["Retinol, 판테놀"],
    ] {
        site.set("/top", list(keywords));
        collect(&host, "top").await.unwrap();
        world.clock.advance(TimeDelta::minutes(40));
    }
    let trends = || {
        let query = "SELECT concat_ws(' ', batch_date::DATE, ingredient_name, best_rank, mentions, len(product_ids)) AS t FROM gold_ingredient_trends ORDER BY t";
        world
            .sql(query)
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["t"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        trends(),
        [
            "2026-12-01 레티놀 2 2 1",
            "2026-12-01 병풀추출물 8 1 0",
            "2026-12-02 레티놀 1 1 1",
            "2026-12-02 판테놀 1 1 1"
        ]
    );
    world
        .publish(
            SECOND,
            &[listing(1, "정제수, 레티놀"), listing(2, "정제수, 레티놀")],
        )
        .await;
    assert_eq!(
        trends()[2..],
        ["2026-12-02 레티놀 1 1 2", "2026-12-02 판테놀 1 1 0"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_keyword_may_name_a_family() {
    let world = collecting(World::default(), None);
    let labels = [
        "정제수, 마데카소사이드",
        "정제수, 병풀잎추출물, 소듐디엔에이",
        "정제수, 아스코빌글루코사이드",
    ];
    let listings: Vec<Value> = (1..)
        .zip(labels)
        .map(|(number, label)| listing(number, label))
        .collect();
    world.publish(FIRST, &listings).await;
    let (world, host, site) = with_source(world).await;
    site.set(
        "/top",
        list(&[
            "시카크림",
            "비타민C 세럼",
            "pdrn 앰플",
            "견과류 효능",
            "MIT 입학",
        ]),
    );
    collect(&host, "top").await.unwrap();
    assert_eq!(
        world.sql("SELECT list(family || ' ' || product_count ORDER BY best_rank) AS found FROM gold_ingredient_trends"),
        json!([{ "found": ["cica 2", "vitamin-c 1", "pdrn 1"] }])
    );
}
