use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_lake::{Change, Remove};
use seongbun_proto::graph_sync::v1::Method;
use seongbun_runtime::Target;
use seongbun_tables::{ERROR, INCI_MAPPING, Rejected};
use seongbun_tests::crash::{FIRST, SECOND, Share, Sweep, prepare};
use seongbun_tests::faults::{Pause, any_write};
use seongbun_tests::graph::Graph;
use seongbun_tests::simulation::{seeds, simulate};
use seongbun_tests::world::{expect, run_on, two_crawls};
use seongbun_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_before_or_after_any_write_converges() {
    let graph = Graph::empty().await;
    let share = Share::from_environment();
    let sweep = Sweep {
        counts: any_write,
        share,
        date: SECOND,
        is_atomic: true,
        graph: Some(&graph),
    };
    let before = async || {
        graph.clear().await;
        let world = graph.attach(World::default());
        let [mut first, mut second] = two_crawls();
        first.push(shop::titled(7, "순한 크림", shop::PLAIN, "9,000"));
        second.push(shop::titled(7, "더 순한 크림", shop::SCENTED, "9,900"));
        world.publish(FIRST, &first).await;
        world.crawl("20260104", &second).await;
        world
    };
    let moments = sweep.run(before).await;
    println!("stopped at {share:?} of {moments} moments");
    assert!(moments > 100);
}

#[tokio::test(flavor = "multi_thread")]
async fn random_work_under_random_faults_keeps_the_invariants() {
    let graph = Graph::empty().await;
    for seed in seeds(3..5) {
        graph.clear().await;
        simulate(seed, Some(&graph)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_other_teams_add_survives_and_what_a_removal_takes_is_saved() {
    let graph = Graph::empty().await;
    let world = prepare(graph.attach(World::default()), SECOND).await;
    graph.run("MATCH (p:Product) SET p.fragrance_evidence = 'seen', p.since = date('2020-01-02') CREATE (:User {name: 'kim'})-[:LIKES {stars: 5}]->(p)").await;
    graph
        .run("MATCH ()-[edge:CONTAINS]->() SET edge.weight = 2")
        .await;
    let sync = expect(world.run(SECOND).await, Outcome::Done, "")
        .graph
        .unwrap();
    assert_eq!(sync.method(), Method::Incremental);
    graph.equals_silver(&world).await;
    assert_eq!(graph.sync_logs().await, [[4, 0, 0], [1, 1, 1]]);

    let theirs = "MATCH (p:Product) RETURN [p.goods_no, p.fragrance_evidence, COUNT { (p)<-[:LIKES]-() }, COUNT { (p)-[{weight: 2}]->() }] AS row ORDER BY p.goods_no";
    assert_eq!(
        json!(graph.rows::<Value>(theirs).await),
        json!([
            ["G1", "seen", 1, 3],
            ["G2", "seen", 1, 3],
            ["G3", null, 1, 2],
            ["G5", null, 0, 0]
        ])
    );
    let saved = std::fs::read_to_string(world.path("bucket").join(sync.backup)).unwrap();
    assert!(
        ["G4", "2020-01-02", "LIKES", "stars", "kim"]
            .iter()
            .all(|text| saved.contains(text)),
        "{saved}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn neo4j_down_fails_only_its_stage_and_the_next_run_catches_up() {
    let graph = Graph::empty().await;
    let [first, second] = two_crawls();
    let world = graph.attach(World::default());
    world.publish(FIRST, &first).await;
    world.crawl("20260104", &second).await;
    let world = world.with("neo4j_uri", "bolt://127.0.0.1:1");
    let failed = expect(
        world.run(SECOND).await,
        Outcome::Failed,
        "the graph stage: cannot reach Neo4j",
    );
    assert_eq!(failed.gold["products_new"], 1.0);

    let world = graph.attach(world);
    let sync = world
        .publish("2026-01-07", &[second, listings([7])].concat())
        .await
        .graph
        .unwrap();
    assert_eq!((sync.method(), sync.new_count), (Method::Incremental, 2));
    graph.equals_silver(&world).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn drift_is_reported_and_mended_and_many_removals_wait_for_confirmation() {
    let graph = Graph::empty().await;
    graph.run("UNWIND range(1, 3) AS n CREATE (:Product {product_id: 'stale' + n, product_name: 'left by the old pipeline'})").await;
    let world = graph.attach(World::default());
    let mut records = listings(1..=3);
    records[0]["name"] = "<script>alert(1)</script> @everyone '}) DETACH DELETE p //".into();
    world.crawl("20260101", &records).await;
    expect(
        world.run(FIRST).await,
        Outcome::Failed,
        "--confirm-removals. They are left by the old pipeline (stale1)",
    );
    assert_eq!(graph.products().await.len(), 3);
    world
        .cli(&["run", "--batch-date", FIRST, "--confirm-removals"])
        .ok();
    graph.equals_silver(&world).await;

    graph
        .run("MATCH (p:Product {goods_no: 'G1'})-[edge]->(i {inci_name: 'AQUA'}) DELETE edge")
        .await;
    graph.run("MATCH (p:Product {goods_no: 'G2'})-->(i {inci_name: 'AQUA'}) CREATE (p)-[:CONTAINS]->(i)").await;
    graph
        .run("MATCH (p:Product {goods_no: 'G3'}) DETACH DELETE p")
        .await;
    let drifted = graph.products().await;
    let report = world.cli(&["--json", "reconcile"]).json();
    assert_eq!(
        (
            [&report["new_count"], &report["changed_count"]],
            graph.products().await
        ),
        ([&json!(1), &json!(2)], drifted)
    );
    world.cli(&["reconcile", "--apply"]).ok();
    graph.equals_silver(&world).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_that_outlives_its_lease_cannot_write_to_the_graph() {
    let graph = Graph::empty().await;
    let world = prepare(graph.attach(World::default().shared()), SECOND).await;
    let pause = Pause::at(0, |target, what| {
        target == Target::Graph && what == "products"
    });
    let sleeper = Host::new(&world.env(Some("sleeper"), Some(pause.clone()))).unwrap();
    let (woken, ()) = tokio::join!(run_on(&sleeper, batch(SECOND)), async {
        pause.paused.cancelled().await;
        world.clock.advance(TimeDelta::minutes(2));
        world.publish("2026-01-07", &listings(1..=4)).await;
        pause.wake.cancel();
    });
    expect(
        woken,
        Outcome::Failed,
        "a newer holder has written to the graph",
    );
    graph.equals_silver(&world).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_emptied_mapping_does_not_unlink_the_graph_unasked() {
    let graph = Graph::empty().await;
    let world = graph.attach(World::default());
    world.publish(FIRST, &listings(1..=1200)).await;
    graph.equals_silver(&world).await;
    let linked = graph.products().await;
    let emptied = Change::rows(&INCI_MAPPING, Remove::All, Vec::new());
    world
        .lake()
        .unfenced("it stands for another tool")
        .commit(vec![emptied])
        .await
        .unwrap();
    expect(
        world.run(FIRST).await,
        Outcome::Failed,
        "drop 3600 of the graph's 3600 edges",
    );
    assert_eq!(graph.products().await, linked);
    world
        .cli(&["reconcile", "--apply", "--confirm-removals"])
        .ok();
    assert!(
        graph
            .products()
            .await
            .iter()
            .all(|product| product.edges.is_empty())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_checkpoint_holds_whole_batches_and_says_so() {
    let graph = Graph::empty().await;
    let mut world = graph.attach(World::default());
    let [first, second] = two_crawls();
    world.publish(FIRST, &second).await;
    world.settings.remove("neo4j_uri");
    world.publish(SECOND, &first).await;
    world.publish("2026-01-07", &first).await;
    let note = world.cli(&["maintain", "--retain-days", "0"]).ok();
    assert!(note.contains("the graph's checkpoint is behind"), "{note}");
    world.cli(&["rollback", "--to", FIRST]).ok();
    assert_eq!(world.rows::<Rejected>(&ERROR).await.len(), 2);

    world.publish("2026-01-10", &first).await;
    world
        .cli(&["maintain", "--retain-days", "0", "--ignore-checkpoint"])
        .ok();
    world
        .cli(&["rollback", "--to", FIRST])
        .fails(1, "its snapshot has expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_renamed_product_keeps_its_node_also_through_a_rollback() {
    let graph = Graph::empty().await;
    let world = graph.attach(World::default());
    world.publish(FIRST, &shop::listings()).await;
    graph.run("MATCH (p:Product {goods_no: 'G1'}) SET p.theirs = 1, p.fragrance_evidence = 'none' CREATE (:User)-[:LIKES]->(p)").await;
    let liked = "MATCH (:User)-->(p) RETURN [p.product_name, p.theirs, p.fragrance_evidence, p.lowest_price] AS row";

    let sync = world
        .publish(SECOND, &shop::later_listings())
        .await
        .graph
        .unwrap();
    assert_eq!(sync.method(), Method::Incremental);
    assert_eq!(
        graph.rows::<Value>(liked).await,
        [json!(["더 순한 보습 크림", 1, null, 11000.0])]
    );
    let repriced = "MATCH (p:Product {goods_no: 'G10'}) RETURN p.lowest_price AS row";
    assert_eq!(graph.rows::<f64>(repriced).await, [9900.0]);
    graph.equals_silver(&world).await;

    let recipes = manual::recipes("cypher");
    assert_eq!(recipes.len(), 5);
    for query in recipes {
        let rows = graph
            .rows::<u32>(&format!("CALL () {{ {query} }} RETURN count(*) AS row"))
            .await;
        assert!(rows[0] > 0, "{query}");
    }

    world.cli(&["rollback", "--to", FIRST]).ok();
    assert_eq!(
        graph.rows::<Value>(liked).await,
        [json!(["순한 크림", 1, null, 10000.0])]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_graph_without_the_new_properties_gets_them_from_the_next_sync() {
    let graph = Graph::empty().await;
    let world = graph.attach(World::default());
    world.publish(FIRST, &shop::listings()).await;
    graph.run("MATCH (m:SeongbunSync) REMOVE m.shape").await;
    graph
        .run("MATCH (i:Ingredient) REMOVE i.functions, i.families, i.allergen, i.allergen_lists")
        .await;
    graph.run("MATCH (p:Product)-[c]->() SET c = {weight: 2}, p.fragrance_evidence = 'seen' REMOVE p.rating, p.lineage_id").await;
    expect(world.run(FIRST).await, Outcome::Done, "");

    let ginseng = "MATCH (p)-[c:CONTAINS {kor_name: '홍삼추출물'}]->() \
        RETURN [c.position, c.concentration, c.concentration_unit, c.kor_names, c.weight, p.rating, p.fragrance_evidence] AS row";
    assert_eq!(
        graph.rows::<Value>(ginseng).await,
        [json!([
            2,
            10.0,
            "%",
            ["홍삼추출물", "인삼추출물"],
            2,
            4.5,
            "seen"
        ])]
    );
    let linalool = "MATCH (i:Ingredient {kor_name: '리날룰'}) RETURN [i.allergen, 'fragrance' IN i.families, size(i.functions) > 0] AS row";
    assert_eq!(graph.rows::<Vec<bool>>(linalool).await, [[true; 3]]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollback_is_checked_first_and_a_product_that_returns_gets_its_edges_back() {
    let graph = Graph::empty().await;
    let world = graph.attach(World::default());
    world.publish(FIRST, &listings(1..=4)).await;
    graph
        .run(
            "MATCH (p:Product {goods_no: 'G4'}), (q:Product {goods_no: 'G1'}) \
             CREATE (u:`Shop User` {user_id: 7, seen: 1}), (p)-[:GOES_WITH]->(q), (p)<-[:SAW]-(:Guest {name: 'gone'}), \
             (u)-[:`LIKES``)` {stars: 5, on: date('2026-01-02')}]->(p), (u)-[:`LIKES``)` {stars: 4}]->(p)",
        )
        .await;
    let theirs = async || {
        let cypher = "MATCH (:Product {goods_no: 'G4'})-[edge]-(other) WHERE type(edge) <> 'CONTAINS' \
                      RETURN [type(edge), edge.stars, edge.on.year, startNode(edge) = other] AS row ORDER BY row";
        json!(graph.rows::<Value>(cypher).await)
    };
    let restored = json!([
        ["GOES_WITH", null, null, false],
        ["LIKES`)", 4, null, true],
        ["LIKES`)", 5, 2026, true]
    ]);
    world.publish(SECOND, &listings([1, 2, 3, 5, 6, 7])).await;
    assert_eq!(theirs().await, json!([]));
    graph.run("MATCH (guest:Guest) DELETE guest").await;
    graph
        .run("MATCH (u:`Shop User`) DELETE u CREATE (:Other), (:`Shop User` {user_id: 7, seen: 2})")
        .await;

    let rollback =
        |flags: &[&str]| world.cli(&[&["--json", "rollback", "--to", FIRST], flags].concat());
    rollback(&["--dry-run"]).fails(1, "remove 3 of the graph's 6 products");
    rollback(&[]).fails(1, "nothing was rolled back");
    expect(world.run(SECOND).await, Outcome::NothingToDo, "");
    let synced = &rollback(&["--confirm-removals"]).json()["graph"];
    assert_eq!(
        json!([synced["edges_restored"], synced["edges_not_restored"]]),
        json!([3, 1])
    );
    assert_eq!(theirs().await, restored);

    expect(world.run(SECOND).await, Outcome::Done, "");
    world.publish("2026-01-07", &listings(1..=7)).await;
    assert_eq!(theirs().await, restored);
    graph.equals_silver(&world).await;
}
