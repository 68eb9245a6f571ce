use serde_json::json;

use super::*;
use crate::page::Page;

fn source(kind: &str, options: &[(&str, &str)]) -> Source {
    let options = options
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    Source {
        kind: kind.into(),
        options,
        ..registered().next().unwrap()
    }
}

fn ranks(source: &Source, page: &str) -> Vec<String> {
    parse(source, page)
        .unwrap()
        .keywords
        .iter()
        .map(|found| format!("{} {}", found.rank, found.keyword))
        .collect()
}

#[test]
fn daum_takes_the_slot_and_the_rank_that_people_see() {
    let entry = |keyword: &str, shown: u32, rank: u32| json!({ "keyword": keyword, "displayRank": shown, "rank": rank, "status": "NEW", "tiara": { "uiType": "REALTIME_TREND_TOP" } });
    let data = json!({ "updatedAt": "2026-12-01T09:00:00", "keywords": [entry("레티놀 {세럼}\"", 1, 2), entry("날씨", 2, 5)] });
    let slots = json!([
        { "uiType": "NEWS", "contents": { "data": { "keywords": [entry("다른 것", 1, 1)] } } },
        { "contents": { "data": data }, "uiType": "REALTIME_TREND_TOP" },
    ]);
    for script in [
        format!("window.a = {{\"slots\": {slots}}};"),
        format!("if (a) {{ start({{ at: new Date(), slots: {slots:#} }}) }}"),
    ] {
        let page = format!(
            "<style>a {{ color: red }}</style><p>REALTIME_TREND_TOP</p><script>{script}</script>"
        );
        assert_eq!(
            ranks(&source("daum", &[]), &page),
            ["1 레티놀 {세럼}\"", "2 날씨"]
        );
        assert_eq!(
            parse(&source("daum", &[]), &page).unwrap().updated_at,
            "2026-12-01T09:00:00"
        );
    }
    assert!(
        parse(&source("daum", &[]), &"{\"a\":".repeat(100_000))
            .unwrap_err()
            .message
            .contains("no REALTIME_TREND_TOP slot")
    );
}

#[test]
fn html_json_and_feeds_are_set_up_in_their_rows_alone() {
    let page = "<ol><li><b>3위</b><a> 병풀 &amp;\n 크림</a><li><b>7</b><a>눈</a><li><b>7</b><a>눈</a></ol>";
    assert_eq!(
        ranks(
            &source("html", &[("items", "li"), ("keyword", "a"), ("rank", "b")]),
            page
        ),
        ["3 병풀 & 크림", "7 눈"]
    );
    assert_eq!(
        ranks(&source("html", &[("items", "li a")]), page),
        ["1 병풀 & 크림", "2 눈"]
    );
    let page = r#"{"top": [{"word": "가", "n": "4"}, {"word": "나", "n": 9}]}"#;
    assert_eq!(
        ranks(
            &source(
                "json",
                &[("items", "$.top"), ("keyword", "word"), ("rank", "n")]
            ),
            page
        ),
        ["4 가", "9 나"]
    );
    assert_eq!(
        ranks(&source("json", &[("items", "$.top[*].word")]), page),
        ["1 가", "2 나"]
    );
    let rss = r#"<?xml version="1.0" encoding="euc-kr"?><rss version="2.0" xmlns:ht="urn:ht"><channel><title>인기</title>
        <item><title>가</title><ht:news_item><ht:news_item_title>기사</ht:news_item_title></ht:news_item></item>
        <item><title><![CDATA[나]]></title></item></channel></rss>"#;
    let atom = r#"<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>가</title></entry><entry><title>나</title></entry></feed>"#;
    for page in [rss, atom] {
        assert_eq!(ranks(&source("feed", &[]), page), ["1 가", "2 나"]);
    }
}

#[test]
fn a_bad_row_or_page_is_refused_with_its_cause() {
    for (source, page, cause) in [
        (source("naver", &[]), String::new(), "expected one of daum"),
        (source("html", &[]), String::new(), "needs items"),
        (
            source("html", &[("items", "li >")]),
            String::new(),
            "not a CSS selector",
        ),
        (
            source("html", &[("items", "li")]),
            "<p>nothing</p>".into(),
            "no keywords",
        ),
        (
            source("html", &[("items", "li")]),
            "<div>".repeat(500_000),
            "nests its tags",
        ),
        (
            source("json", &[("items", "$")]),
            "[".repeat(500_000),
            "recursion limit",
        ),
        (
            source("feed", &[]),
            "<html></html>".into(),
            "neither RSS nor Atom",
        ),
    ] {
        let error = parse(&source, &page).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_page_is_read_in_the_charset_that_it_declares() {
    let text = |content_type: &str, head: &str| {
        Page {
            content: [head.as_bytes(), b"\xb0\xa1"].concat(),
            content_type: content_type.into(),
        }
        .text()
        .unwrap()
    };
    assert!(text("text/html; charset=EUC-KR", "<meta charset=utf-8>").ends_with('가'));
    assert!(
        text(
            "text/html",
            "<meta http-equiv=Content-Type content='text/html; charset=ks_c_5601-1987'>"
        )
        .ends_with('가')
    );
    assert!(text("", "<?xml version='1.0' encoding='euc-kr'?>").ends_with('가'));
    assert!(
        parse(
            &source("html", &[("items", "li")]),
            &text("text/html", "<li>")
        )
        .unwrap_err()
        .message
        .contains("charset")
    );
}
