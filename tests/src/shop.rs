//! A small shop with a listing of each kind, for the questions and for the manual's queries.

use serde_json::{Value, json};

use crate::listing;

pub const PLAIN: &str = "정제수, 글리세린, 판테놀(2%), 스쿠알란, 카보머";
pub const SCENTED: &str = "정제수, 글리세린, 판테놀(5,000ppm), 스쿠알란, 카보머, 향료, 리날룰";

pub fn titled(number: u32, title: &str, label: &str, price: &str) -> Value {
    let mut listing = listing(number, label);
    listing["name"] = json!(title);
    listing["price"] = json!(price);
    listing
}

pub fn listings() -> Vec<Value> {
    let kit =
        "[1단계] 정제수, 글리세린, 락틱애씨드, 리날룰\n[2단계] 정제수, 부틸렌글라이콜, 알란토인";
    let with_gift =
        "[본품] 정제수, 스쿠알란, 레티놀, 토코페롤\n[증정] 정제수, 베타인, 잔탄검, 리날룰";
    vec![
        titled(1, "순한 크림 50ml", PLAIN, "10,000"),
        titled(2, "[1+1] 순한 크림 50ml", PLAIN, "16,000"),
        titled(3, "쌍둥이 크림 100ml", PLAIN, "30,000"),
        titled(4, "쌍둥이 크림 100ml (장미향)", SCENTED, "28,000"),
        titled(5, "투스텝 마스크 30ml", kit, "5,000"),
        titled(6, "밤 크림 50ml (+토너 20ml 증정)", with_gift, "40,000"),
        titled(
            7,
            "비밀 크림 50ml",
            "정제수, 글리세린, 모르는말, 카보머",
            "품절",
        ),
        titled(
            8,
            "홍삼 시카 크림 50g",
            "정제수, 홍삼추출물(10%), 인삼추출물, 마데카소사이드, 판테놀",
            "20,000",
        ),
        titled(
            9,
            "고르는 크림 50ml 2종 택1",
            "정제수, 글리세린, 시어버터",
            "9,000",
        ),
        titled(10, "향기 크림 50ml", SCENTED, "12,000"),
    ]
}

/// Its first product has a new name and two more ingredients, and the last has a new price.
pub fn later_listings() -> Vec<Value> {
    let mut later = listings();
    later[0] = titled(1, "더 순한 보습 크림 50ml", SCENTED, "11,000");
    later[9]["price"] = json!("9,900");
    later.remove(1);
    later
}
