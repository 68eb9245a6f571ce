use std::fmt::Write;
use std::sync::LazyLock;

use proptest::prelude::*;
use seongbun_label::*;
use unicode_normalization::UnicodeNormalization;

fn small_list() -> Dictionary {
    let mut list = csv::Reader::from_reader(&include_bytes!("ingredients.csv")[..]);
    let entry = |row: csv::StringRecord| Entry {
        name: row[0].into(),
        english_name: row[1].into(),
        inci_name: row[2].into(),
        former_names: row[4].split_terminator('|').map(String::from).collect(),
    };
    Dictionary {
        entries: list.records().map(|row| entry(row.unwrap())).collect(),
        ..Dictionary::default()
    }
}

static MATCHER: LazyLock<Matcher> = LazyLock::new(|| Matcher::new(&small_list()).unwrap());

fn read(matcher: &Matcher, text: &str) -> Reading {
    matcher
        .read(Label {
            text,
            ..Label::default()
        })
        .unwrap()
}

fn names<'a>(matcher: &'a Matcher, text: &str) -> Vec<&'a str> {
    read(matcher, text)
        .main_formula()
        .iter()
        .flat_map(|formula| &formula.ingredients)
        .map(|found| matcher.name(found.entry))
        .collect()
}

#[test]
fn each_kind_of_label() {
    let mut page = String::new();
    for line in include_str!("labels.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (title, text) = line.split_once(" => ").unwrap_or(("", line));
        let text = text.replace("\\n", "\n");
        let reading = MATCHER
            .read(Label {
                text: &text,
                title,
                brand: "",
            })
            .unwrap();
        writeln!(page, "{line}").unwrap();
        for (place, formula) in reading.formulas.iter().enumerate() {
            let known = formula.ingredients.iter().map(|found| {
                let kind = Some(found.kind)
                    .filter(|kind| *kind != MatchKind::Exact)
                    .map(|kind| format!(" <{kind:?}>"));
                let amount = found.concentration.map(|amount| {
                    format!(
                        " {}{}{}",
                        amount
                            .bound
                            .map_or(String::new(), |bound| format!("{bound:?} ")),
                        amount.value,
                        amount.unit
                    )
                });
                let may_contain = found.may_contain.then(|| " +/-".into());
                [
                    Some(MATCHER.name(found.entry).into()),
                    kind,
                    amount,
                    may_contain,
                    found.declared.then(|| " (declared)".into()),
                ]
                .into_iter()
                .flatten()
                .collect()
            });
            let pieces: Vec<String> = known
                .chain(
                    formula
                        .unknown
                        .iter()
                        .map(|piece| format!("?{}", &text[piece.span.clone()])),
                )
                .collect();
            writeln!(
                page,
                "    {}: {}",
                if reading.main == Some(place) {
                    "main"
                } else {
                    "other"
                },
                pieces.join(" | ")
            )
            .unwrap();
        }
        let asides: Vec<_> = reading
            .asides
            .iter()
            .map(|aside| format!("{:?} {:?}", aside.reason, &text[aside.span.clone()]))
            .collect();
        writeln!(page, "    {:?}; {}", reading.structure(), asides.join(", ")).unwrap();
        for doubt in &reading.doubts {
            writeln!(
                page,
                "    doubt: {:?} {:?}",
                doubt.kind,
                &text[doubt.span.clone().unwrap_or_default()]
            )
            .unwrap();
        }
    }
    insta::assert_snapshot!(page);
}

#[test]
fn an_override_beats_a_standard_name_and_an_addition_or_a_typo_rule_does_not() {
    let custom = |raw: &str, overrides| CustomName {
        raw: raw.into(),
        standard: "베타인".into(),
        overrides,
    };
    let typo_rules = vec![TypoRule {
        raw: "글리".into(),
        fix: "정제수".into(),
        whole_word: false,
    }];
    let matcher = Matcher::new(&Dictionary {
        custom: vec![custom("판테놀", true), custom("알란토인", false)],
        typo_rules,
        ..small_list()
    })
    .unwrap();
    assert_eq!(
        names(&matcher, "판테놀, 알란토인, 글리세린, 글리"),
        ["베타인", "알란토인", "글리세린", "정제수"]
    );
}

#[test]
fn a_former_name_of_two_entries_is_neither_and_a_shared_english_name_is_the_plainest() {
    let entry = |name: &str| Entry {
        name: name.into(),
        english_name: "Rose Oil".into(),
        former_names: vec!["옛장미오일".into()],
        ..Entry::default()
    };
    let matcher = Matcher::new(&Dictionary {
        entries: vec![entry("다마스크장미오일"), entry("장미오일")],
        ..Dictionary::default()
    })
    .unwrap();
    let formula = read(&matcher, "Rose Oil, 옛장미오일").formulas.remove(0);
    assert_eq!(
        (
            matcher.name(formula.ingredients[0].entry),
            formula.ingredients[0].alternatives.len()
        ),
        ("장미오일", 1)
    );
    assert_eq!(formula.unknown[0].candidates.len(), 2);
}

#[test]
fn the_limit_is_256_kib_and_labels_up_to_it_are_read() {
    assert!(
        MATCHER
            .read(Label {
                text: &"a".repeat(MAX_LABEL_BYTES + 1),
                ..Label::default()
            })
            .is_err()
    );
    for unit in [
        "정제수글리세린",
        "가",
        "(",
        "a and ",
        "정제수 ",
        "[가] 정제수, ",
        "1,",
        "*",
        "무첨가 ",
        "no a, ",
        "(리모넨 (",
        "a: ",
        "Water/",
        "리모넨 함유. ",
        "<br>",
        "모름 정제수, ",
        "-a\n",
    ] {
        let text = unit.repeat(MAX_LABEL_BYTES / unit.len());
        accounts_for_every_letter(&text, &read(&MATCHER, &text));
    }
}

fn accounts_for_every_letter(text: &str, reading: &Reading) {
    let formulas = reading.formulas.iter();
    let known = formulas
        .clone()
        .flat_map(|formula| &formula.ingredients)
        .map(|found| &found.span);
    let spans = known
        .chain(
            formulas
                .flat_map(|formula| &formula.unknown)
                .map(|piece| &piece.span),
        )
        .chain(reading.asides.iter().map(|aside| &aside.span));
    let mut covered = vec![0; text.len()];
    for span in spans {
        assert!(
            text.get(span.clone()).is_some(),
            "{span:?} is not a part of {text:?}"
        );
        for times in covered[span.clone()].iter_mut() {
            *times += 1;
        }
    }
    // Unicode calls ㆍ a letter, and labels print it as a dot between names.
    for (at, letter) in text.char_indices().filter(|(_, letter)| {
        (letter.is_alphabetic() && *letter != 'ㆍ') || letter.is_ascii_digit()
    }) {
        assert_eq!(covered[at], 1, "{letter:?} at {at} of {text:?}");
    }
}

/// Names, words and marks of real labels, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let words = "정제수|글리세린|판테놀|1,2-헥산다이올|리날률|시어버터|Aqua|Glycerin|Zinc Oxide|Fragrance|CI 77891|크림|본품|전성분|무첨가|등|함유|알레르기|리모넨|향료|free|without|contains|Active|<br>|&amp;|...|<|Iron Oxides|Jojoba|Oil|및|\
                 Ingredients|may contain|and|organic|the|모름|5%|1,000ppm|ILN39639|1)|, |, |, | | |\n|\n\n|(|)|[|]|:|*|※|/|-|.| & |+/-";
    prop::collection::vec(
        prop::sample::select(words.split('|').collect::<Vec<_>>()),
        0..40,
    )
    .prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(4000) })]

    #[test]
    fn any_text_is_read_with_every_letter_accounted_for(text in prop_oneof![jumble(), any::<String>(), (jumble(), "\\PC{0,3}", jumble()).prop_map(|(a, b, c)| a + &b + &c)], title in jumble()) {
        accounts_for_every_letter(&text, &MATCHER.read(Label { text: &text, title: &title, brand: "가람" }).unwrap());
    }

    #[test]
    fn decomposed_full_width_and_crlf_text_reads_the_same(text in jumble()) {
        let text = text.replace("<br>", "").replace("&amp;", "");
        let wide = |letter: char| if letter.is_ascii_graphic() { char::from_u32(letter as u32 + 0xfee0).unwrap() } else { letter };
        let gist = |text: &str| {
            let reading = read(&MATCHER, text);
            let known = |formula: &Formula| formula.ingredients.iter().map(|found| (found.entry, found.kind, found.concentration)).collect::<Vec<_>>();
            (reading.main, reading.formulas.iter().map(|formula| (known(formula), formula.unknown.len())).collect::<Vec<_>>())
        };
        for other in [text.nfd().collect(), text.chars().map(wide).collect(), text.replace('\n', "\r\n")] {
            prop_assert_eq!(gist(&other), gist(&text));
        }
    }
}
