//! `libs/label` on one core, against a bare Aho-Corasick scan, and the command's time to a first
//! answer.

use std::hint::black_box;
use std::time::{Duration, Instant};

use aho_corasick::{AhoCorasick, MatchKind};
use criterion::Criterion;
use seongbun_label::{Dictionary, Entry, Label, Matcher};
use seongbun_runtime::{Result, median, thousands};
use seongbun_tables::{INGREDIENTS, Ingredient};
use serde_json::Value;
use tempfile::TempDir;

use crate::input::{Input, floor};
use crate::process::{Cost, Home};
use crate::report;

pub fn label(listing: &Value) -> Label<'_> {
    let [text, title, brand] =
        ["ingredients", "name", "brand"].map(|field| listing[field].as_str().unwrap_or_default());
    Label { text, title, brand }
}

pub async fn dictionary(home: &Home) -> Result<Dictionary> {
    let entry = |row: Ingredient| Entry {
        name: row.std_name_ko.unwrap_or_default(),
        english_name: row.std_name_en.unwrap_or_default(),
        inci_name: row.canonical_inci_name.unwrap_or_default(),
        former_names: [row.old_name_ko, row.old_name_en]
            .iter()
            .flatten()
            .flat_map(|cell| cell.split(['|', '^']))
            .map(str::to_owned)
            .collect(),
    };
    Ok(Dictionary {
        entries: home
            .lake()?
            .rows(&INGREDIENTS)
            .await?
            .into_iter()
            .map(entry)
            .collect(),
        ..Dictionary::default()
    })
}

/// The median seconds of a pass, from criterion's samples.
pub fn measure(name: &str, pass: impl Fn()) -> f64 {
    let mut samples = Vec::new();
    let criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500));
    let mut criterion = criterion
        .measurement_time(Duration::from_secs(2))
        .without_plots();
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|passes| {
            let started = Instant::now();
            for _ in 0..passes {
                pass();
            }
            samples.push(started.elapsed().as_secs_f64() / passes as f64);
            started.elapsed()
        });
    });
    median(samples)
}

pub fn read_all(matcher: &Matcher, input: &Input) -> f64 {
    measure("libs/label", || {
        for listing in &input.listings {
            drop(black_box(matcher.read(label(listing))));
        }
    })
}

pub async fn alone(input: &Input) -> Result<()> {
    let home = input.home(None)?;
    let bucket = TempDir::new()?;
    let dictionary = dictionary(&home).await?;
    let names = dictionary.entries.iter().flat_map(|entry| {
        [&entry.name, &entry.english_name]
            .into_iter()
            .chain(&entry.former_names)
    });
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    let plain = || {
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&names)
    };
    let timed = |_| {
        let started = Instant::now();
        plain().map(|_| started.elapsed().as_secs_f64())
    };
    let build = median((0..input.runs).map(timed).collect::<Result<_, _>>()?);
    let automaton = plain()?;
    let scan = |listing| black_box(automaton.find_iter(label(listing).text).count());
    let matcher = Matcher::new(&dictionary)?;
    let bare = || _ = input.listings.iter().map(scan).sum::<usize>();
    // They take turns, since a shared machine's speed changes by the minute.
    let (bare, whole) = (0..input.runs)
        .map(|_| (measure("a bare scan", bare), read_all(&matcher, input)))
        .unzip();
    let bare = median(bare);
    let whole = median(whole);
    let rate = |seconds| thousands(input.listings.len() as f64 / seconds);
    report(
        "libs/label, one core",
        format!(
            "{} labels a second: {:.1} times a bare scan, which does {}",
            rate(whole),
            whole / bare,
            rate(bare)
        ),
    );

    input.crawl(bucket.path(), "20260727", 2).await?;
    let answer = |_| {
        home.run(&[
            "normalize",
            "정제수, 글리세린, 부틸렌글리콜, 나이아신아마이두",
        ])
    };
    let cost = Cost::of(&(0..input.runs).map(answer).collect::<Result<Vec<_>>>()?);
    let floor = median(
        (0..input.runs)
            .map(|_| floor(bucket.path(), "20260727"))
            .collect::<Result<_>>()?,
    );
    report(
        "seongbun normalize TEXT, with a typo",
        format!(
            "{:.3} s: a plain build is {build:.3} s, and a floor {floor:.3} s",
            cost.seconds
        ),
    );
    Ok(())
}
