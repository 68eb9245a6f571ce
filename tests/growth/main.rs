//! Eight times as much of the same input may take about eight times the allocations, and no more.

use std::alloc::System;
use std::hint::black_box;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use seongbun_label::Label;
use seongbun_product::{Garbage, Listing, Pack, Rules};
use seongbun_reference::{CompiledReference, Sources};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TIMES: usize = 8;
/// Work that is quadratic takes 64 times as much. A vector that doubles can take 16 times.
const MOST_TIMES: usize = 20;
const SLACK: usize = 4096;

const LABEL: &[&str] = &[
    "정제수",
    "글리세린",
    "리날룰",
    "글리새린",
    "모르는말",
    "Water",
    "Citral",
    "추출물",
    ", ",
    ",",
    " ",
    "\n",
    "/",
    "(",
    ")",
    "[",
    "]",
    ":",
    "*",
    "1%",
    "무첨가",
    "포함",
    "향료",
    "<br>",
    "may contain",
    "free of ",
    "[토너] 정제수, 글리세린, 판테놀\n",
    "[수분 크림] 정제수, 스쿠알란, 리날룰\n",
];
const TITLE: &[&str] = &[
    "[",
    "]",
    "(",
    ")",
    "+",
    "1",
    "종",
    "ml",
    " ",
    "더블",
    "기획",
    "토너",
    "수분 크림",
    "증정",
];
const SHEET: &[&str] = &["a", ",", ";", "\"", "\n", "\r\n", " ", "brand", "가,나\n"];
const JSON: &[&str] = &[
    "{}\n",
    "{\"brand\": \"a\"}\n",
    "{\"brand\": [1, [2]]}\n",
    " ",
];

fn allocated(work: impl FnOnce()) -> [usize; 2] {
    let region = Region::new(ALLOCATOR);
    work();
    let change = region.change();
    [
        change.allocations + change.reallocations,
        change.bytes_allocated,
    ]
}

/// Gives `work` a few fragments, repeated to about `bytes` and to eight times that.
fn grows_linearly(fragments: &'static [&'static str], bytes: usize, work: impl Fn(&str)) {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let units = prop::collection::vec(prop::sample::select(fragments), 1..5);
    let result = TestRunner::new(config).run(&units, |unit| {
        let unit = unit.concat();
        let small = unit.repeat(bytes.div_ceil(unit.len()));
        let large = small.repeat(TIMES);
        // What is built on first use does not count.
        work(&small);
        let for_small = allocated(|| work(&small));
        let for_large = allocated(|| work(&large));
        for (small, large) in for_small.into_iter().zip(for_large) {
            prop_assert!(
                large <= small * MOST_TIMES + SLACK,
                "{small} became {large}"
            );
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn titles_labels_and_sheets_of_repeated_fragments_take_linear_work() {
    let reference = CompiledReference::new(Sources::default()).unwrap();
    let read = |text: &str, title: &str| {
        drop(black_box(reference.read(Label {
            text,
            title,
            brand: "",
        })))
    };
    let two_formulas = LABEL[LABEL.len() - 2..].concat();
    grows_linearly(LABEL, 4000, |text| read(text, "수분 크림 토너"));
    grows_linearly(&LABEL[LABEL.len() - 2..], 16_000, |text| {
        read(text, "수분 크림")
    });
    grows_linearly(TITLE, 1000, |title| read(&two_formulas, title));

    let rules = Rules::new(&[], Garbage::default()).unwrap();
    grows_linearly(TITLE, 1000, |name| {
        let listing = Listing {
            brand: "가람",
            name,
            main_category: "스킨케어",
            sub_category: "크림",
            label: "정제수",
            url: "-",
            has_crawled_at: true,
        };
        black_box(rules.judge(&listing));
        black_box(Pack::read(name, ""));
    });

    let is_header = |row: &seongbun_sheet::Row| row.find(&["brand"]).is_some();
    for (name, header, fragments) in [("a.csv", "brand,name\n", SHEET), ("a.jsonl", "", JSON)] {
        grows_linearly(fragments, 500, |rows| {
            let content = format!("{header}{rows}");
            drop(black_box(seongbun_sheet::read(
                name,
                content.as_bytes(),
                "",
                is_header,
            )));
        });
    }
}
