//! The normalizer's HTTP routes, and `seongbun translate` and `check`.

use reqwest::{Client, Method};
use seongbun_tests::processes::{Process, free_address};
use seongbun_tests::*;

const TOKEN: &str = "a-secret-0123456789";
const LILIAL: &str = "정제수, 글리세린, 부틸페닐메틸프로피오날";

#[tokio::test(flavor = "multi_thread")]
async fn the_normalizer_answers_over_http_with_no_lake() {
    let world = World::default()
        .with("tokens", format!("shop:read:{TOKEN}"))
        .with("cors_origins", "https://Shop.example/");
    let files = world.files();
    let http = free_address();
    let _server = Process::serving(
        &mut world.command("seongbun-normalizer"),
        &free_address(),
        &http,
    );
    let client = Client::builder().no_proxy().build().unwrap();
    let request = |method, path: &str| client.request(method, format!("http://{http}{path}"));
    let call = async |method, path: &str, body: String| {
        let reply = request(method, path)
            .bearer_auth(TOKEN)
            .body(body)
            .send()
            .await
            .unwrap();
        (
            reply.status().as_u16(),
            reply.json::<Value>().await.unwrap(),
        )
    };
    let post = async |path, body: Value| call(Method::POST, path, body.to_string()).await;

    let (_, reading) = post("/v1/normalize", json!({ "text": LILIAL, "title": null })).await;
    assert_eq!(reading, world.cli(&["--json", "normalize", LILIAL]).json());
    let (_, check) = post("/v1/check", json!({ "text": LILIAL, "markets": ["eu"] })).await;
    assert_eq!(check["markets"][0]["outcome"], "OUTCOME_PROHIBITED");
    let (_, translation) = post("/v1/translate", json!({ "text": "Aqua, Glycerin" })).await;
    assert_eq!(translation["text"], "정제수, 글리세린");
    let (_, found) = call(Method::GET, "/v1/lookup?query=78-70-6", String::new()).await;
    assert_eq!(found["entries"][0]["name"], "리날룰");

    let long = "가".repeat(100_000);
    let labels = json!([{ "text": LILIAL }, { "text": long }]);
    let (_, batch) = post(
        "/v1/normalize/batch",
        json!({ "labels": labels, "omit_facts": true, "avoid": ["glycerin"] }),
    )
    .await;
    assert_eq!(batch["results"][0]["avoided"][0]["name"], "글리세린");
    assert_eq!(batch["results"][0]["ingredients"][0]["facts"], Value::Null);
    assert!(
        batch["results"][1]["error"]
            .as_str()
            .unwrap()
            .contains("limit")
    );

    for (path, body, status, cause) in [
        (
            "/v1/normalize",
            json!({ "ingredients": "정제수" }),
            422,
            "ingredients: it is none of text",
        ),
        (
            "/v1/check/batch",
            json!({ "labels": [{}, { "name": "크림" }] }),
            422,
            "labels[1]: name",
        ),
        ("/v1/normalize", json!({ "text": ["정제수"] }), 422, "text"),
        ("/v1/normalize", json!("정제수"), 422, "JSON object"),
        (
            "/v1/normalize",
            json!({ "text": "정제수", "avoid": ["없는성분"] }),
            422,
            "없는성분",
        ),
        ("/v1/normalize", json!({ "text": long }), 413, "limit"),
        (
            "/v1/translate/batch",
            json!({ "labels": vec![json!({}); 10_001] }),
            413,
            "10000",
        ),
        (
            "/v1/translate",
            json!({ "text": "정제수", "to": "fr" }),
            422,
            "to",
        ),
        (
            "/v1/check",
            json!({ "text": "정제수", "markets": ["us"] }),
            422,
            "us",
        ),
        (
            "/v1/check",
            json!({ "text": "정제수", "markets": ["cn"] }),
            409,
            "inventory",
        ),
    ] {
        let (got, reply) = post(path, body).await;
        assert!(
            got == status && reply["detail"].as_str().unwrap().contains(cause),
            "{got} {reply}"
        );
    }
    let (_, document) = call(Method::GET, "/openapi.json", String::new()).await;
    assert_eq!(document["paths"].as_object().unwrap().len(), 8);

    for (origin, method, status, is_allowed) in [
        ("https://shop.example", Method::OPTIONS, 200, true),
        ("https://shop.example", Method::POST, 401, true),
        ("https://other.example", Method::OPTIONS, 200, false),
    ] {
        let reply = request(method, "/v1/normalize")
            .header("origin", origin)
            .send()
            .await
            .unwrap();
        let allowed = reply.headers().get("access-control-allow-origin");
        assert_eq!(
            (
                reply.status().as_u16(),
                allowed.is_some_and(|allowed| allowed == origin)
            ),
            (status, is_allowed)
        );
    }
    assert_eq!(world.files(), files);
}

#[test]
fn a_sheet_comes_back_translated_or_checked_with_nothing_left_out() {
    let world = World::default();
    let sheet =
        format!("제품명;전성분\n소금 크림;정제수, 가공소금, 페녹시에탄올(2%)\n향 크림;{LILIAL}\n");
    let sheet = world.write("products.csv", sheet);
    let column = |arguments: &[&str], name: &str| {
        let csv = world.cli(&[arguments, &["--file", &sheet]].concat()).ok();
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let place = reader
            .headers()
            .unwrap()
            .iter()
            .position(|header| header == name)
            .unwrap();
        Vec::from_iter(reader.records().map(|row| row.unwrap()[place].to_owned()))
    };
    assert_eq!(
        column(&["normalize"], "inci_names")[0],
        "AQUA | ??가공소금?? | PHENOXYETHANOL"
    );
    assert_eq!(column(&["translate"], "ready_to_print"), ["false", "true"]);
    assert_eq!(
        column(&["check", "--market", "EU"], "eu_outcome"),
        ["over limit", "prohibited"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_catalogue_is_checked_whole_and_a_newer_list_shows_what_it_changes() {
    let world = World::default();
    world.cli(&["check", "--all"]).fails(1, "no batch");
    let listings = [
        shop::titled(1, "순한 크림", "정제수, 글리세린, 판테놀", "1000"),
        shop::titled(2, "향 크림 50ml", "정제수, 글리세린, 스쿠알란", "1000"),
        shop::titled(3, "향 크림 100ml", LILIAL, "1000"),
        shop::titled(
            4,
            "2단계 키트",
            &format!("[1단계] 정제수, 베타인, 알란토인 [2단계] {LILIAL}"),
            "1000",
        ),
    ];
    world.publish("2026-01-01", &listings).await;
    let check = |more: &[&str]| {
        world
            .cli(&[&["--json", "check", "--all", "--market", "eu"], more].concat())
            .json()
    };
    let outcomes = |report: &Value| {
        let products = report["products"].as_array().unwrap().iter();
        Vec::from_iter(products.map(|product| {
            product["markets"][0]["outcome"]
                .as_str()
                .unwrap()
                .to_owned()
        }))
    };
    let today = check(&[]);
    assert_eq!(
        outcomes(&today),
        ["OUTCOME_PROHIBITED", "OUTCOME_CLEAR", "OUTCOME_PROHIBITED"]
    );
    assert_eq!(today["changes"], json!([]));

    let annex = "Reference Number,Chemical name,Identified INGREDIENTS or substances e.g.,CAS Number\n\
        1666,Lilial,BUTYLPHENYL METHYLPROPIONAL,80-54-6\n9000,Panthenol,PANTHENOL,\n";
    let annex = world.write("annex_II.csv", annex);
    let tried = check(&["--with", &annex]);
    let [change] = &tried["changes"].as_array().unwrap()[..] else {
        panic!("{tried}")
    };
    assert_eq!(
        (
            &change["product"],
            &change["before"],
            &change["gained"][0]["entry"]
        ),
        (&json!(1), &json!("OUTCOME_CLEAR"), &json!("II/9000"))
    );

    world
        .cli(&["reference", "import", &annex, "--confirm"])
        .ok();
    let imported = check(&[]);
    assert_eq!(imported["changes"], tried["changes"]);
    assert_eq!(
        imported["compared_with"],
        "the lists of the batch 2026-01-01"
    );
    let out = world.path("checked.csv");
    let page = world
        .cli(&["check", "--all", "--out", out.to_str().unwrap()])
        .ok();
    assert!(
        page.contains("1 products change") && page.contains("II/1666"),
        "{page}"
    );
    assert!(
        std::fs::read_to_string(out)
            .unwrap()
            .contains("eu clear -> prohibited")
    );
}
