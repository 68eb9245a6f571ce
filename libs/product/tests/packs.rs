//! Sizes and quantities, on invented titles of each kind.

use proptest::prelude::*;
use seongbun_product::{Pack, Price};

fn read(title: &str, size_cell: &str) -> String {
    let pack = Pack::read(title, size_cell);
    let size = pack
        .size
        .map(|size| format!("{} {}", size.value, size.unit.as_str()));
    let quantity = pack.quantity.map(|quantity| quantity.to_string());
    [size, quantity]
        .map(|part| part.unwrap_or("?".into()))
        .join(" x ")
}

#[test]
fn more_of_the_same_product_counts_and_gifts_do_not() {
    for (title, expected) in [
        ("수분 크림 50ml", "50 ml x 1"),
        ("[더블 보습] 더블 이펙트 크림 50ML", "50 ml x 1"),
        ("수분 크림 ５０㎖ 기획", "50 ml x 1"),
        ("바디 로션 1,000ml", "1000 ml x 1"),
        ("바디 로션 1.5L", "1500 ml x 1"),
        ("선크림 50ml SPF50+/PA++++", "50 ml x 1"),
        ("레티놀 + 비타민 세럼 30g", "30 g x 1"),
        ("수분 마스크 10매", "10 sheet x 1"),
        ("Night Cream 1.7 oz / 50 mL", "50 ml x 1"),
        ("Night Oil 1 fl. oz", "1 fl oz x 1"),
        ("[1+1] 수분 크림 50ml", "50 ml x 2"),
        ("수분 크림 50ml 1+1 기획", "50 ml x 2"),
        ("수분 크림 50ml 2+1", "50 ml x 3"),
        ("수분 크림 50ml 더블 기획", "50 ml x 2"),
        ("수분 크림 50ml 더블", "50 ml x 2"),
        ("수분 크림 50ml 2입기획", "50 ml x 2"),
        ("수분 크림 50ml x 2ea", "50 ml x 2"),
        ("수분 크림 50ml*3", "50 ml x 3"),
        ("Night Cream 2 x 50ml", "50 ml x 2"),
        ("수분 크림 50+50ml", "50 ml x 2"),
        ("수분 크림 50+50+10ml", "50 ml x 2.2"),
        ("수분 크림 더블기획 (50mlX2입)", "50 ml x 2"),
        ("수분 크림 50ml 더블 기획 (50ml+50ml)", "50 ml x 2"),
        ("수분 크림 50ml(+50ml) 더블기획", "50 ml x 2"),
        (
            "수분 크림 50ml 리필 기획 (+수분 크림 리필 50ml+패드 2매)",
            "50 ml x 2",
        ),
        ("수분 토너 200ml+100ml", "200 ml x 1.5"),
        ("수분 토너 200ml 2입 (+50ml*2 +파우치)", "200 ml x 2.5"),
        ("수분 토너 200ml 기획 (+크림 20ml)", "200 ml x 1"),
        ("수분 토너 200ml (크림 20ml 증정)", "200 ml x 1"),
        ("수분 토너 200ml + 크림 20ml 증정", "200 ml x 1"),
        ("수분 토너 200ml (+마스크 2개)", "200 ml x 1"),
    ] {
        assert_eq!(read(title, ""), expected, "{title}");
    }
}

#[test]
fn what_is_unclear_is_not_guessed() {
    for (title, expected) in [
        ("수분 크림", "? x ?"),
        ("수분 크림 기획 (+토너 30ml)", "? x ?"),
        ("수분 크림 기획 + 30ml", "? x ?"),
        ("수분 크림 50ml (+촉촉 크림 10ml)", "50 ml x ?"),
        ("10 layer 크림", "? x ?"),
        ("수분 토너 (75ml/250ml)", "? x ?"),
        ("수분 패드 150ml 70매", "? x ?"),
        ("수분 크림 50ml 단품/기획", "50 ml x ?"),
        ("수분 크림 50ml (단품/더블)", "50 ml x ?"),
        ("수분 크림 50ml 3종 택1", "50 ml x ?"),
        ("수분 크림 50ml 리필 기획", "50 ml x ?"),
        ("수분 크림 50ml 증량 기획", "50 ml x ?"),
        ("수분 크림 50ml 기획 (+크림 10ml)", "50 ml x ?"),
        ("수분 크림 50ml (+미니어처)", "50 ml x ?"),
        ("수분 토너 200ml+로션 150ml", "200 ml x ?"),
        ("토너+로션 150ml", "150 ml x ?"),
        ("[1+1] 수분 크림 50ml 3입", "50 ml x ?"),
    ] {
        assert_eq!(read(title, ""), expected, "{title}");
    }
}

#[test]
fn a_size_column_adds_to_the_title_and_must_agree_with_it() {
    assert_eq!(read("수분 크림 1+1", "50 mL"), "50 ml x 2");
    assert_eq!(read("수분 크림 50ml", "50ml x 2"), "50 ml x 2");
    assert_eq!(read("수분 크림 50ml 더블", "100ml"), "50 ml x 2");
    assert_eq!(read("수분 크림 50ml", "80ml"), "? x ?");
    assert_eq!(read("수분 크림", "50"), "? x ?");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_title_sells_at_least_its_size(title in r"(50|1|0|\.|,|ml|g|oz|매|입|\+|x|/|\(|\)|\[|\]| |더블|리필|증정|크림|İ){0,14}") {
        let pack = Pack::read(&title, "");
        prop_assert!(pack.quantity.is_none_or(|quantity| quantity >= 1.0 && quantity.is_finite()));
        prop_assert!(Price::read(&title, None).is_none_or(|price| price.amount > 0.0));
    }
}
