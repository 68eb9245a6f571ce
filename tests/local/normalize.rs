//! The normalizer's RPCs, its reload, and `seongbun normalize`.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::TryStreamExt;
use seongbun_lake::{Change, Remove};
use seongbun_proto::normalizer::v1::*;
use seongbun_reference::{KOREAN_ALLERGENS, built_in};
use seongbun_tables::{TYPO_MAP, Typo};
use seongbun_tests::processes::{Process, free_address};
use seongbun_tests::world::ended;
use seongbun_tests::{Value, World, json};
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

fn label(text: &str) -> NormalizeRequest {
    NormalizeRequest {
        text: text.into(),
        ..Default::default()
    }
}

fn names(reply: &NormalizeResponse) -> Vec<&str> {
    reply
        .ingredients
        .iter()
        .map(|found| found.name.as_str())
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_explains_itself_with_offsets_in_code_points() {
    let world = World::default();
    let text = "😀 정제수, 1,2-헥산디올(30,000ppm), 벤질살리실래이트, 판테노루루";
    let host = world.host();
    let reply = host
        .normalizer()
        .unwrap()
        .normalize(label(text))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        names(&reply),
        ["정제수", "1,2-헥산다이올", "벤질살리실레이트"]
    );
    let [_, former, corrected] = reply.ingredients.as_slice() else {
        unreachable!()
    };
    assert_eq!(
        (
            former.r#match(),
            former.position,
            former.start,
            former.end,
            former.text.as_str()
        ),
        (Match::FormerName, 2, 7, 15, "1,2-헥산디올")
    );
    assert_eq!(
        former.concentration,
        Some(Concentration {
            value: 30_000.0,
            unit: "ppm".into(),
            ..Default::default()
        })
    );
    let facts = corrected.facts.as_ref().unwrap();
    assert_eq!(
        (
            corrected.r#match(),
            facts.inci_name.as_str(),
            facts.allergen(),
            facts.eu_annex()
        ),
        (
            Match::Corrected,
            "BENZYL SALICYLATE",
            Listed::Yes,
            Listed::Yes
        )
    );
    assert_eq!(reply.unknown[0].text, "판테노루루");
    assert!(reply.reference.unwrap().built_in_list && !reply.complete);

    for query in ["7732-18-5", "aqua", "정제수"] {
        assert_eq!(
            host.normalizer()
                .unwrap()
                .look_up(LookUpRequest {
                    query: query.into()
                })
                .await
                .unwrap()
                .get_ref()
                .entries[0]
                .name,
            "정제수"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn all_25_allergens_are_flagged_with_nothing_imported() {
    let list = built_in::lists()
        .into_iter()
        .find(|list| list.id == KOREAN_ALLERGENS)
        .unwrap();
    let text = list
        .entries
        .iter()
        .map(|entry| entry.names[0].as_str())
        .collect::<Vec<_>>()
        .join(", ")
        + ", 정제수";
    let world = World::default();
    let host = world.host();
    let request = NormalizeBatchRequest {
        labels: vec![label(&text)],
        summaries_only: true,
        ..Default::default()
    };
    let reply = host
        .normalizer()
        .unwrap()
        .normalize_batch(request)
        .await
        .unwrap()
        .into_inner();
    let summary = &reply.summaries[0];
    assert_eq!(reply.names[summary.ingredients[25] as usize], "정제수");
    assert_eq!(
        (summary.allergens.len(), summary.ingredients.len()),
        (25, 26)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_and_its_summary_give_the_same_doubts_and_allergens() {
    let world = World::default();
    let host = world.host();
    let text =
        "😀 정제수, 멘톨(<0.1%), 향료(시트랄 포함)\n※ 쿠마린에 민감하면 주의하세요\n탤크 무첨가";
    let mut normalizer = host.normalizer().unwrap();
    let reply = normalizer
        .normalize(label(text))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(names(&reply), ["정제수", "멘톨", "향료", "시트랄"]);
    assert_eq!(
        reply
            .ingredients
            .iter()
            .map(|item| item.declared)
            .collect::<Vec<_>>(),
        [false, false, false, true]
    );
    assert_eq!(
        reply.ingredients[1].concentration.as_ref().unwrap().bound(),
        Bound::Below
    );
    let mentions: Vec<_> = reply
        .mentions
        .iter()
        .map(|item| (item.name.as_str(), item.start, item.reason()))
        .collect();
    assert_eq!(
        mentions,
        [
            ("쿠마린", 31, Reason::Footnote),
            ("탤크", 47, Reason::FreeFrom)
        ]
    );
    let doubt = Doubt {
        cause: Cause::MentionedOutside.into(),
        text: "쿠마린".into(),
        start: 31,
        end: 34,
    };
    assert_eq!((reply.complete, &reply.doubts), (false, &vec![doubt]));
    let allergens: Vec<_> = reply
        .allergens
        .iter()
        .map(|item| (item.name.as_str(), item.presence(), item.lists.join(" ")))
        .collect();
    let expected = [
        ("멘톨", Presence::MainFormula, "eu-allergens".to_owned()),
        (
            "시트랄",
            Presence::MainFormula,
            "eu-allergens kr-allergens".to_owned(),
        ),
        (
            "쿠마린",
            Presence::Mentioned,
            "eu-allergens kr-allergens".to_owned(),
        ),
    ];
    assert_eq!(allergens, expected);

    let labels = vec![
        label(text),
        label("정제수, 글리세린"),
        label(&"가".repeat(90_000)),
    ];
    let request = NormalizeBatchRequest {
        labels,
        summaries_only: true,
        ..Default::default()
    };
    let batch = normalizer
        .normalize_batch(request)
        .await
        .unwrap()
        .into_inner();
    let summary = &batch.summaries[0];
    assert_eq!(
        (&summary.doubts, &summary.label_allergens),
        (&reply.doubts, &reply.allergens)
    );
    assert_eq!(
        summary
            .allergens
            .iter()
            .map(|&place| &batch.names[place as usize])
            .collect::<Vec<_>>(),
        ["시트랄"]
    );
    assert_eq!(
        batch
            .summaries
            .iter()
            .map(|summary| summary.complete)
            .collect::<Vec<_>>(),
        [false, true, false]
    );
}

#[test]
fn the_table_and_the_sheet_show_allergens_and_doubts() {
    let world = World::default();
    let table = world
        .cli(&["normalize", "정제수, 리모넨, 글리세린 등"])
        .ok();
    assert!(
        table.contains("리모넨 (main formula: eu-allergens, kr-allergens)"),
        "{table}"
    );
    assert!(
        table.contains("NOT COMPLETE") && table.contains("cut off: 등"),
        "{table}"
    );
    let sheet = world.write("in.csv", "전성분\n\"정제수, 멘톨, 모르는말\"\n");
    let printed = world.cli(&["normalize", "--file", &sheet]).ok();
    assert!(
        printed.contains(",complete,doubts,label_allergens"),
        "{printed}"
    );
    assert!(
        printed.contains(",false,unknown piece: 모르는말,멘톨 (main formula: eu-allergens)"),
        "{printed}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_that_is_too_long_fails_only_itself() {
    let world = World::default();
    let labels = ["정제수", &"가".repeat(90_000), "Glycerin"].map(label);
    let host = world.host();
    let mut normalizer = host.normalizer().unwrap();
    assert_eq!(
        normalizer
            .normalize(labels[1].clone())
            .await
            .unwrap_err()
            .code(),
        Code::OutOfRange
    );
    let batch = normalizer
        .normalize_batch(NormalizeBatchRequest {
            labels: labels.to_vec(),
            ..Default::default()
        })
        .await
        .unwrap()
        .into_inner()
        .results;
    let stream: Vec<_> = normalizer
        .normalize_stream(futures::stream::iter(labels))
        .await
        .unwrap()
        .into_inner()
        .try_collect()
        .await
        .unwrap();
    assert_eq!(batch, stream);
    assert_eq!(
        (names(&batch[0]), names(&batch[2])),
        (vec!["정제수"], vec!["글리세린"])
    );
    assert!(batch[1].error.contains("262144"));
}

#[test]
fn each_line_gets_its_answer_and_a_sheet_its_columns() {
    let world = World::default();
    let input = "\u{feff}{\"ingredients\": \"정제수\"}\r\nnot json\n\n{\"Name\": \"세럼\", \"Ingredients\": \"[크림] 정제수, 스쿠알란 [세럼] 정제수, 판테놀\"}";
    let printed = ended(
        world.command("seongbun").args(["normalize", "--jsonl"]),
        input,
    )
    .ok();
    let answers: Vec<Value> = printed
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (
            answers.len(),
            &answers[0]["ingredients"][0]["name"],
            &answers[3]["ingredients"][1]["name"]
        ),
        (4, &json!("정제수"), &json!("판테놀"))
    );
    assert!(
        answers[1]["error"]
            .as_str()
            .unwrap()
            .starts_with("line 2: ")
            && answers[1]["ingredients"] == json!([])
    );

    let sheet = world.write(
        "in.csv",
        "메모,전성분\n=1+1,\"정제수, 벤질살리실래이트, 모르는말\"\n",
    );
    world
        .cli(&["normalize", "--file", &sheet, "--out", "out.xlsx"])
        .ok();
    let table = seongbun_sheet::read(
        "out.xlsx",
        &std::fs::read(world.path("out.xlsx")).unwrap(),
        "",
        |_| true,
    )
    .unwrap()
    .remove(0);
    assert_eq!(
        table.rows[0].cells[..7],
        [
            "=1+1",
            "정제수, 벤질살리실래이트, 모르는말",
            "정제수 | 벤질살리실레이트",
            "AQUA | BENZYL SALICYLATE | ??모르는말??",
            "벤질살리실레이트",
            "벤질살리실래이트 -> 벤질살리실레이트",
            "모르는말"
        ]
    );
    assert!(
        world
            .cli(&["normalize", "--file", &sheet])
            .ok()
            .contains("\n'=1+1,")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn reloads_under_load_fail_no_request_mix_no_versions_and_survive_a_broken_table() {
    let world = World::default().with("reload_seconds", 0.02);
    let grpc = free_address();
    let http = free_address();
    let _server = Process::serving(&mut world.command("seongbun-normalizer"), &grpc, &http);
    let world = world.with("normalizer", grpc);
    let host = world.host();
    let lake = world.lake();
    // As another tool would: straight into the table.
    let define = async |name: &str, match_type: &str| {
        let rule = |raw: &str, fix: &str| Typo {
            raw: raw.into(),
            fix: fix.into(),
            match_type: match_type.into(),
            ..Typo::default()
        };
        let files = lake
            .ensure(&TYPO_MAP)
            .await
            .unwrap()
            .write_rows(vec![rule("첫째말", name), rule("둘째말", name)])
            .await
            .unwrap();
        lake.unfenced("it stands for another tool")
            .commit(vec![Change::rows(&TYPO_MAP, Remove::All, files)])
            .await
            .unwrap();
    };
    let ask = async || {
        host.normalizer()
            .unwrap()
            .normalize(label("첫째말, 정제수, 둘째말"))
            .await
            .unwrap()
            .into_inner()
    };
    let until = async |holds: &dyn Fn(&NormalizeResponse) -> bool| while !holds(&ask().await) {};

    let done = tokio_util::sync::CancellationToken::new();
    let mut answers = BTreeMap::new();
    let load = async {
        while !done.is_cancelled() {
            for reply in futures::future::join_all((0..8).map(|_| ask())).await {
                let answer = names(&reply).join(" ");
                // One name for both words leaves two ingredients, and a mix of two versions three.
                assert!(reply.ingredients.len() < 3, "{answer}");
                assert_eq!(
                    *answers
                        .entry(reply.reference.unwrap().version)
                        .or_insert(answer.clone()),
                    answer
                );
            }
        }
    };
    tokio::join!(load, async {
        for name in ["판테놀", "스쿠알란", "알란토인", "베타인"] {
            define(name, "simple").await;
            until(&|reply| names(reply)[0] == name).await;
        }
        done.cancel();
    });
    assert!(answers.len() >= 3, "{answers:?}");

    let pinned = host
        .reference()
        .unwrap()
        .pin(PinRequest::default())
        .await
        .unwrap()
        .into_inner()
        .reference
        .unwrap()
        .version;
    define("판테놀", "no such type").await;
    let mut health = HealthClient::new(host.channel("normalizer").unwrap());
    while health
        .check(HealthCheckRequest {
            service: "seongbun.reference".into(),
        })
        .await
        .unwrap()
        .get_ref()
        .status()
        != ServingStatus::NotServing
    {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(names(&ask().await)[0], "베타인");
    assert!(
        reqwest::get(format!("http://{http}/metrics"))
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
            .contains("seongbun_reference_broken 1")
    );

    // A replica that never saw the pinned version loads it from staging.
    define("판테놀", "simple").await;
    let replica = seongbun_cli::host::Host::new(&seongbun_runtime::Env::new({
        let mut settings = seongbun_runtime::Settings::clone(&lake.env().settings);
        settings.network.peers.clear();
        settings
    }))
    .unwrap();
    let reply = replica
        .normalizer()
        .unwrap()
        .normalize(NormalizeRequest {
            reference_version: pinned,
            ..label("첫째말")
        })
        .await
        .unwrap();
    assert_eq!(names(reply.get_ref()), ["베타인"]);
}
