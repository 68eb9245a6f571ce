//! Translations, checks and avoid lists, on the built-in lists.

use std::sync::LazyLock;

use proptest::prelude::*;
use seongbun_answers::{AvoidList, CheckOptions, Language, Responder};
use seongbun_proto::normalizer::v1::*;
use seongbun_reference::built_in;
use seongbun_reference::files::UserFile;

static BUILT_IN: LazyLock<Responder> = LazyLock::new(|| Responder::from_files(&[]).unwrap());

fn label(text: &str) -> LabelText {
    LabelText {
        text: text.into(),
        ..Default::default()
    }
}

fn translated(text: &str) -> Translation {
    BUILT_IN.translate(&label(text), None).unwrap()
}

fn checked_by(responder: &Responder, text: &str, market: &str, product_type: &str) -> MarketCheck {
    let options = CheckOptions::new(responder, &[market.into()], product_type).unwrap();
    responder
        .check(&label(text), &options)
        .unwrap()
        .markets
        .remove(0)
}

fn checked(text: &str, market: &str) -> MarketCheck {
    checked_by(&BUILT_IN, text, market, "")
}

fn with_file(name: &str, content: &str) -> Responder {
    Responder::from_files(&[UserFile {
        name,
        content: content.as_bytes(),
        encoding: "",
    }])
    .unwrap()
}

#[test]
fn a_label_keeps_its_order_its_nanomaterials_and_its_colourants() {
    for (from, to) in [
        (
            "정제수, 글리세린(5%), 향료, 리날룰",
            "AQUA, GLYCERIN, PARFUM, LINALOOL",
        ),
        (
            "마이카, 적색산화철, 황색4호, 카본블랙",
            "MICA, CI 77491, CI 19140, CI 77266",
        ),
        (
            "알로에베라잎추출물, 해수",
            "ALOE BARBADENSIS LEAF EXTRACT, MARIS AQUA",
        ),
        (
            "정제수, 티타늄디옥사이드",
            "AQUA, TITANIUM DIOXIDE (CI 77891)",
        ),
        (
            "정제수, 징크옥사이드(나노), 글리세린",
            "AQUA, ZINC OXIDE (nano), GLYCERIN",
        ),
        (
            "정제수, 징크옥사이드(10%, 나노), 글리세린",
            "AQUA, ZINC OXIDE (nano), GLYCERIN",
        ),
        (
            "정제수, 실리카, 글리세린, 실리카(나노)",
            "AQUA, SILICA, GLYCERIN, SILICA (nano)",
        ),
        (
            "정제수, 아이소노닐아이소노나노에이트",
            "AQUA, ISONONYL ISONONANOATE",
        ),
        (
            "Aqua, Zinc Oxide (nano), Glycerin",
            "정제수, 징크옥사이드(나노), 글리세린",
        ),
        (
            "Aqua, Titanium Dioxide [nano], Glycerin",
            "정제수, 티타늄디옥사이드(나노), 글리세린",
        ),
        (
            "Aqua, Nano Zinc Oxide, Glycerin",
            "정제수, 징크옥사이드(나노), 글리세린",
        ),
        (
            "Aqua, Zinc Oxide (non-nano), Glycerin",
            "정제수, 징크옥사이드, 글리세린",
        ),
        (
            "Talc, Mica. May contain: CI 77491, CI 77492",
            "탤크, 마이카, [+/- 적색산화철, 황색산화철]",
        ),
    ] {
        let translation = translated(from);
        assert_eq!(
            (translation.text.as_str(), translation.whole),
            (to, true),
            "{from}"
        );
    }
}

#[test]
fn what_has_no_counterpart_or_several_is_marked_in_its_place() {
    for (from, mark, shown) in [
        (
            "정제수, 가공소금, 글리세린",
            Mark::NoCounterpart,
            "AQUA, ??가공소금??, GLYCERIN",
        ),
        (
            "정제수 나노 징크옥사이드 글리세린 판테놀",
            Mark::Unknown,
            "AQUA, ??나노??, ZINC OXIDE (nano), GLYCERIN, PANTHENOL",
        ),
        (
            "정제수, 뭔지모를재료, 글리세린",
            Mark::Unknown,
            "AQUA, ??뭔지모를재료??, GLYCERIN",
        ),
        (
            "Aqua, Iron Oxides, Glycerin",
            Mark::Several,
            "정제수, ??적색산화철 | 황색산화철 | 흑색산화철??, 글리세린",
        ),
    ] {
        let translation = translated(from);
        assert_eq!(
            (translation.words[1].mark(), translation.text.as_str()),
            (mark, shown)
        );
        assert!(!translation.whole && translation.words[1].translation.is_empty());
    }
    assert!(!translated("정제수, 글리세린, 판테놀 등").whole);
}

#[test]
fn an_outright_ban_stands_apart_from_one_that_has_a_condition() {
    let lilial = checked("정제수, 부틸페닐메틸프로피오날", "eu");
    let finding = &lilial.findings[0];
    assert_eq!(
        (lilial.outcome(), finding.entry.as_str()),
        (Outcome::Prohibited, "II/1666")
    );
    assert!(finding.source.contains("1223/2009") && finding.date.len() == "2026-01-01".len());
    assert_eq!(
        checked("정제수, 부틸페닐메틸프로피오날", "kr").outcome(),
        Outcome::Restricted
    );

    for (text, market, outcome) in [
        ("정제수, 페트롤라툼", "eu", Outcome::Review),
        ("정제수, 사이클로메티콘", "eu", Outcome::Review),
        ("정제수, 징크피리치온", "eu", Outcome::Prohibited),
        ("Aqua, Isopropylparaben", "eu", Outcome::Prohibited),
        ("정제수, 페트롤레움다이스틸레이트", "kr", Outcome::Review),
        (
            "Aqua, Hydroxyisohexyl 3-Cyclohexene Carboxaldehyde",
            "kr",
            Outcome::Prohibited,
        ),
        ("정제수, 월계수잎/줄기수", "kr", Outcome::Review),
        ("정제수, 헥사클로로펜", "kr", Outcome::Prohibited),
        ("정제수, 하이드로퀴논(2%)", "kr", Outcome::Prohibited),
        ("정제수, 헥사클로로펜", "eu", Outcome::Review),
        ("정제수, 금", "eu", Outcome::Review),
        ("정제수, 금(나노)", "eu", Outcome::Prohibited),
        ("Aqua, Hexachlorophene", "kr", Outcome::Prohibited),
        ("정제수, 글리세린", "kr", Outcome::Clear),
        ("정제수, 글리세린", "eu", Outcome::Clear),
        (
            "[토너] 정제수, 글리세린, 판테놀 [크림] 정제수, 스쿠알란, 부틸페닐메틸프로피오날",
            "eu",
            Outcome::Prohibited,
        ),
    ] {
        assert_eq!(
            checked(text, market).outcome(),
            outcome,
            "{text} in {market}"
        );
    }
}

#[test]
fn a_stated_amount_is_held_against_the_limit() {
    for (ingredient, product_type, amount) in [
        ("페녹시에탄올(2%)", "", Amount::Over),
        ("페녹시에탄올(20,000ppm)", "", Amount::Over),
        ("페녹시에탄올(1%)", "", Amount::Within),
        ("페녹시에탄올", "", Amount::Unspecified),
        ("피록톤올아민(0.8%)", "", Amount::Depends),
        ("피록톤올아민(0.8%)", "rinse-off", Amount::Within),
        ("피록톤올아민(0.8%)", "Leave on", Amount::Over),
        ("메틸아이소티아졸리논", "leave-on", Amount::Over),
        ("벤질알코올(2%)", "", Amount::Depends),
    ] {
        for market in ["kr", "eu"] {
            let check = checked_by(
                &BUILT_IN,
                &format!("정제수, {ingredient}"),
                market,
                product_type,
            );
            assert_eq!(
                check.findings[0].amount(),
                amount,
                "{ingredient} {product_type} {market}"
            );
            assert_eq!(
                check.outcome() == Outcome::OverLimit,
                amount == Amount::Over
            );
        }
    }
}

#[test]
fn each_market_has_its_own_allergens() {
    let declared = |market| {
        let allergens = checked("정제수, 향료, 리날룰, 멘톨", market).allergens;
        Vec::from_iter(
            allergens
                .into_iter()
                .map(|allergen| allergen.declare_as.to_lowercase()),
        )
    };
    assert_eq!(declared("kr"), ["리날룰"]);
    assert_eq!(declared("eu"), ["linalool", "menthol"]);
    assert!(checked("정제수, 향료", "eu").notes[0].contains("fragrance"));
}

#[test]
fn a_label_that_was_not_wholly_read_is_never_clear() {
    for text in [
        "",
        "상세페이지 참조",
        "정제수, 뭔지모를재료",
        "정제수, 글리세린, 판테놀 등",
    ] {
        assert_eq!(checked(text, "eu").outcome(), Outcome::NotSure, "{text}");
    }
}

#[test]
fn china_needs_its_inventory() {
    let refusal = CheckOptions::new(&BUILT_IN, &["kr,cn".into()], "")
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("import"));
    let inventory = "序号,中文名称,INCI名称/英文名称\n1,水,WATER\n2,牛油果树果脂,BUTYROSPERMUM PARKII (SHEA) BUTTER\n";
    let responder = with_file("iecic.csv", inventory);
    assert_eq!(
        checked_by(&responder, "정제수, 시어버터", "cn", "").outcome(),
        Outcome::Clear
    );
    let [finding] = &checked_by(&responder, "정제수, 판테놀", "cn", "").findings[..] else {
        panic!()
    };
    assert_eq!(
        (finding.name.as_str(), finding.ground()),
        ("판테놀", Ground::NotInInventory)
    );
}

#[test]
fn an_imported_annex_has_its_conditions_in_its_words() {
    let annex = "Annex II,Last update: 03/02/2027\n\
        Reference Number,Chemical name / INN,Identified INGREDIENTS or substances e.g.\n\
        1,Panthenol,PANTHENOL\n2,Squalane when it is rancid,SQUALANE\n";
    let check = checked_by(&with_file("annex.csv", annex), "스쿠알란, 판테놀", "eu", "");
    let found = check.findings.iter().map(|finding| {
        (
            finding.name.as_str(),
            finding.ground(),
            finding.date.as_str(),
        )
    });
    let expected = [
        ("판테놀", Ground::Outright, "2027-02-03"),
        ("스쿠알란", Ground::Conditional, "2027-02-03"),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn what_a_caller_avoids_is_found_by_any_name_and_a_typo_is_refused() {
    let avoided = |text: &str, avoid: &str| {
        let request = NormalizeRequest {
            text: text.into(),
            avoid: vec![avoid.into()],
            ..Default::default()
        };
        let reply = BUILT_IN.normalize(&request, &AvoidList::default())?;
        Ok::<_, seongbun_answers::Refusal>(Vec::from_iter(
            reply
                .avoided
                .into_iter()
                .map(|found| (found.name, found.certain)),
        ))
    };
    for (text, avoid, expected) in [
        (
            "정제수, 메틸파라벤, 판테놀",
            "파라벤, Panthenol",
            vec![("메틸파라벤", true), ("판테놀", true)],
        ),
        (
            "정제수, 1,2-헥산디올",
            "1,2-Hexanediol",
            vec![("1,2-헥산다이올", true)],
        ),
        ("Aqua, Iron Oxides", "CI 77491", vec![("적색산화철", false)]),
        ("정제수, 글리세린 * 판테놀 무첨가", "판테놀", vec![]),
    ] {
        let expected = expected
            .into_iter()
            .map(|(name, certain)| (name.to_owned(), certain));
        assert_eq!(
            avoided(text, avoid).unwrap(),
            Vec::from_iter(expected),
            "{text}"
        );
    }
    assert!(
        avoided("정제수", "파라밴드류")
            .unwrap_err()
            .to_string()
            .contains("파라밴드류")
    );
}

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    built_in::ingredients()
        .into_iter()
        .map(|row| row.name)
        .collect()
});

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn there_and_back_an_ingredient_is_itself_or_marked(place in any::<prop::sample::Index>()) {
        let there = translated(&format!("정제수, {}, 글리세린", place.get(&NAMES)));
        let back = BUILT_IN.translate(&label(&there.text), Some(Language::Korean)).unwrap();
        if there.whole && back.whole {
            let names = |translation: Translation| Vec::from_iter(translation.words.into_iter().map(|word| word.name));
            prop_assert_eq!(names(there), names(back));
        }
    }

    #[test]
    fn no_piece_is_left_out_and_no_doubtful_label_is_clear(
        text in r"(정제수|Zinc Oxide|금|나노|nano|\(|\)|, |, |\n|\[토너\]|모르는말|2%|/|\PC){0,24}",
    ) {
        let request = NormalizeRequest { text: text.clone(), ..Default::default() };
        let reading = BUILT_IN.answer(&request, &AvoidList::default());
        let starts = Vec::from_iter(translated(&text).words.iter().map(|word| word.start));
        let known = reading.ingredients.iter().map(|found| found.start);
        prop_assert!(known.chain(reading.unknown.iter().map(|piece| piece.start)).all(|start| starts.contains(&start)));
        prop_assert!(starts.is_sorted());
        prop_assert!(reading.complete || checked(&text, "eu").outcome() <= Outcome::NotSure);
    }
}
