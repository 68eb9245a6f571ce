use std::sync::LazyLock;

use seongbun_label::{Label, MatchKind, Reading};
use seongbun_reference::*;

static BUILT_IN: LazyLock<CompiledReference> =
    LazyLock::new(|| CompiledReference::new(Sources::default()).unwrap());

fn facts(name: &str) -> Facts {
    BUILT_IN.facts(*BUILT_IN.look_up(name).first().expect(name))
}

fn is_on(list: &str, name: &str) -> bool {
    facts(name)
        .lists
        .iter()
        .any(|listed| listed.list.id == list)
}

fn annex_entries(name: &str) -> Vec<String> {
    facts(name)
        .annex_matches
        .iter()
        .map(|found| format!("{}/{}", found.entry.annex, found.entry.number))
        .collect()
}

fn read(reference: &CompiledReference, text: &str) -> Reading {
    reference
        .read(Label {
            text,
            ..Label::default()
        })
        .unwrap()
}

#[test]
fn every_built_in_list_is_sound() {
    for list in built_in::lists() {
        list.check().expect(&list.id);
        assert!(!list.title_ko.is_empty(), "{}", list.id);
        let is_ours = matches!(list.kind, ListKind::Family | ListKind::UvFilters);
        assert_eq!(
            list.source.contains("model-labelled"),
            is_ours,
            "{}",
            list.id
        );
    }
}

#[test]
fn every_allergen_of_korea_and_the_eu_is_found_on_a_label() {
    for (id, entries) in [("kr-allergens", 25), ("eu-allergens", 81)] {
        let list = built_in::lists()
            .into_iter()
            .find(|list| list.id == id)
            .unwrap();
        assert_eq!(list.entries.len(), entries);
        for entry in &list.entries {
            let is_found = |name: &String| {
                let allergens =
                    BUILT_IN.allergens(&read(&BUILT_IN, &format!("Water, {name}, Glycerin")));
                let lists = allergens
                    .iter()
                    .flat_map(|allergen| BUILT_IN.allergen_lists(allergen.entry));
                lists.into_iter().any(|listed| listed.list.id == id)
            };
            assert!(entry.names.iter().any(is_found), "{entry:?}");
        }
    }
}

#[test]
fn a_label_gives_each_allergen_once_with_its_surest_place() {
    let text = "[본품] 정제수, 글리세린, 리모넨, 멘톨\n[증정] 정제수, 베타인, 리모넨, 시트랄\n※ 쿠마린에 민감하면 주의하세요\n유제놀 무첨가";
    let reading = read(&BUILT_IN, text);
    let allergens: Vec<_> = BUILT_IN
        .allergens(&reading)
        .iter()
        .map(|found| (BUILT_IN.name(found.entry), found.presence))
        .collect();
    let expected = [
        ("리모넨", Presence::MainFormula),
        ("멘톨", Presence::MainFormula),
        ("시트랄", Presence::OtherFormula),
        ("쿠마린", Presence::Mentioned),
    ];
    assert_eq!(allergens, expected);
    assert!(!reading.is_complete());
}

#[test]
fn only_an_allergen_or_a_filter_outside_the_formula_raises_a_doubt() {
    let is_complete = |name| {
        read(
            &BUILT_IN,
            &format!("Water, Glycerin, Urea. Works well after {name} products."),
        )
        .is_complete()
    };
    assert_eq!(
        ["Retinol", "Linalool", "Octocrylene", "Zinc Oxide"].map(is_complete),
        [true, false, false, false]
    );
}

#[test]
fn an_allergen_in_an_unknown_piece_or_with_a_typo_in_a_note_is_still_given() {
    for text in [
        "정제수, 글리세린, 모름리모넨복합물",
        "정제수, 글리세린 ※ 이 제품에는 리모낸이 함유되어 있습니다",
    ] {
        let allergens = BUILT_IN.allergens(&read(&BUILT_IN, text));
        assert_eq!(
            allergens
                .iter()
                .map(|found| BUILT_IN.name(found.entry))
                .collect::<Vec<_>>(),
            ["리모넨"],
            "{text}"
        );
    }
}

#[test]
fn a_name_that_only_cosing_has_is_itself_and_a_real_word_is_never_corrected() {
    let reading = read(
        &BUILT_IN,
        "Water, Formaldehyde, Ethyl 2-Octenoate, Yarrow Extract, Plantain Extract",
    );
    let formula = reading.main_formula().unwrap();
    let names: Vec<_> = formula
        .ingredients
        .iter()
        .map(|item| BUILT_IN.name(item.entry))
        .collect();
    assert_eq!(
        names,
        [
            "정제수",
            "FORMALDEHYDE",
            "ETHYL 2-OCTENOATE",
            "서양톱풀추출물"
        ]
    );
    assert!(
        formula
            .ingredients
            .iter()
            .all(|item| item.kind != MatchKind::Corrected)
    );
    assert_eq!(formula.unknown.len(), 1);
}

#[test]
fn a_name_for_several_has_them_as_alternatives() {
    let reading = read(&BUILT_IN, "Mica, Iron Oxides, CI 45410");
    let alternatives: Vec<_> = reading.formulas[0]
        .ingredients
        .iter()
        .map(|item| item.alternatives.len())
        .collect();
    assert_eq!(alternatives, [0, 3, 1]);
    assert!(reading.is_complete());
}

#[test]
fn annex_flags_follow_whole_names_references_and_numbers() {
    assert_eq!(facts("우레아").annex_status, AnnexStatus::NotListed);
    assert_eq!(annex_entries("Formaldehyde"), ["II/1577"]);
    for banned in ["HICC", "로즈케톤-3", "적색106호", "부틸페닐메틸프로피오날"] {
        assert_eq!(facts(banned).annex_status, AnnexStatus::Listed, "{banned}");
    }
    assert!(annex_entries("HICC").contains(&"II/1380".to_owned()));
    assert_eq!(
        facts("로즈케톤-3").annex_matches[0].joined_by,
        JoinedBy::CosingReference
    );
    assert!(annex_entries("적색202호").contains(&"IV/27".to_owned()));
    assert_eq!(facts("가공소금").annex_status, AnnexStatus::CannotTell);
}

#[test]
fn annex_iv_has_its_product_types_and_limits_in_their_own_columns() {
    let shifted = AnnexEntry {
        annex: "IV".into(),
        limit: "Rinse-off products".into(),
        conditions: "3%\nNot in eye products".into(),
        ..AnnexEntry::default()
    };
    let AnnexEntry {
        product_types,
        limit,
        conditions,
        ..
    } = shifted.with_columns_in_place();
    assert_eq!(
        [product_types, limit, conditions],
        ["Rinse-off products", "3%", "Not in eye products"]
    );
    assert!(
        built_in::annexes()
            .iter()
            .all(|entry| !entry.limit.contains("products"))
    );
}

#[test]
fn koreas_lists_ban_no_ordinary_grade_outright() {
    for ordinary in ["리모넨", "탤크", "페트롤라툼", "글리세린", "에탄올"] {
        let lists = facts(ordinary).lists;
        let mut bans = lists
            .iter()
            .filter(|listed| listed.list.id == "kr-prohibited");
        assert!(bans.all(|listed| listed.entry().conditional), "{ordinary}");
    }
    let lists = facts("페녹시에탄올").lists;
    assert!(
        lists.iter().any(
            |listed| listed.list.id == "kr-restricted" && listed.entry().limit.starts_with('1')
        )
    );
    assert!(is_on("kr-restricted", "Methylisothiazolinone"));
}

#[test]
fn each_family_has_its_members_and_not_its_near_misses() {
    let families = [
        ("fragrance", "향료|리날룰|바닐린", "글리세린|페녹시에탄올"),
        (
            "essential-oils",
            "라벤더오일|티트리잎오일|오렌지껍질오일",
            "호호바씨오일|동백나무씨오일|해바라기씨오일",
        ),
        (
            "parabens",
            "메틸파라벤|Sodium Propylparaben",
            "소듐벤조에이트|파라핀",
        ),
        (
            "silicones",
            "다이메티콘|사이클로펜타실록세인|Dimethiconol",
            "실리카|마그네슘알루미늄실리케이트",
        ),
        (
            "sulfates",
            "소듐라우릴설페이트|소듐라우레스설페이트|Sodium Coco-Sulfate",
            "마그네슘설페이트|베헨트라이모늄메토설페이트",
        ),
        (
            "pegs",
            "피이지-100스테아레이트|폴리솔베이트60|Ceteareth-20",
            "프로필렌글라이콜|폴리에틸렌",
        ),
        (
            "drying-alcohols",
            "에탄올|변성알코올|아이소프로필알코올",
            "세틸알코올|세테아릴알코올|벤질알코올",
        ),
        (
            "formaldehyde-releasers",
            "디엠디엠하이단토인|이미다졸리디닐우레아|Formaldehyde",
            "우레아|알란토인",
        ),
        (
            "isothiazolinones",
            "Methylisothiazolinone|Methylchloroisothiazolinone",
            "페녹시에탄올",
        ),
        (
            "retinoids",
            "레티놀|레티닐팔미테이트|Hydroxypinacolone Retinoate",
            "바쿠치올|글리시레티닉애씨드|Phloretin",
        ),
        (
            "exfoliating-acids",
            "글라이콜릭애씨드|살리실릭애씨드|글루코노락톤",
            "하이알루로닉애씨드|스테아릭애씨드|BHA",
        ),
        (
            "vitamin-c",
            "아스코빅애씨드|아스코빌글루코사이드|Sodium Ascorbyl Phosphate",
            "Sorbic Acid|비타민나무오일",
        ),
        (
            "hyaluronic-acids",
            "소듐하이알루로네이트|하이드롤라이즈드하이알루로닉애씨드",
            "Glucuronic Acid",
        ),
        ("ceramides", "세라마이드엔피", "콜레스테롤|피토스핑고신"),
        (
            "cica",
            "병풀추출물|마데카소사이드",
            "Cichorium Intybus Root Extract|Silica",
        ),
        ("pdrn", "소듐디엔에이", "아데노신"),
        (
            "chemical-uv-filters",
            "Avobenzone|Octinoxate|옥토크릴렌",
            "부틸옥틸살리실레이트|징크옥사이드",
        ),
        (
            "mineral-uv-filters",
            "티타늄디옥사이드|징크옥사이드",
            "징크피씨에이|마이카",
        ),
        (
            "tree-nuts",
            "스위트아몬드오일|마카다미아씨오일",
            "코코넛야자오일|다이아몬드가루|버지니아풍년화추출물|Myristica Fragrans (Nutmeg) Extract",
        ),
        (
            "wheat",
            "하이드롤라이즈드밀단백질|Triticum Vulgare (Wheat) Germ Oil",
            "Polygonum Fagopyrum Seed Extract|비즈왁스",
        ),
        (
            "soy",
            "돌콩오일|Hydrolyzed Soy Protein",
            "글라이신|Arachis Hypogaea (Peanut) Oil",
        ),
        (
            "animal-derived",
            "비즈왁스|카민|달팽이점액여과물|스쿠알란",
            "Synthetic Beeswax|꿀풀추출물|청색2호|Silybum Marianum Extract",
        ),
    ];
    let mut faults = Vec::new();
    for (family, members, near_misses) in families {
        let known = |names: &'static str| {
            names
                .split('|')
                .inspect(|name| assert!(!BUILT_IN.look_up(name).is_empty(), "{name}"))
        };
        faults.extend(
            known(members)
                .filter(|name| !is_on(family, name))
                .map(|name| format!("{family} lacks {name}")),
        );
        faults.extend(
            known(near_misses)
                .filter(|name| is_on(family, name))
                .map(|name| format!("{family} has {name}")),
        );
    }
    assert_eq!(faults, [""; 0]);
    let animal = |name| {
        facts(name)
            .lists
            .iter()
            .find(|on| on.list.id == "animal-derived")
            .unwrap()
            .entry()
            .entry
            .clone()
    };
    assert_eq!(
        ["비즈왁스", "스쿠알란"].map(animal),
        ["certain", "possible"]
    );
}

#[test]
fn a_users_list_is_added_or_replaces_the_built_in_one_of_its_name() {
    let list = |id, kind: &str, entry: &str| {
        List::parse(
            id,
            &format!("kind = '{kind}'\ntitle = 'Ours'\nsource = 'us'\nentries = [{entry}]"),
        )
        .unwrap()
    };
    let lists = vec![
        list("ours", "allergens", "{ names = ['Betaine'] }"),
        list("parabens", "family", "{ matches = '^urea$' }"),
    ];
    let reference = CompiledReference::new(Sources {
        lists,
        ..Sources::default()
    })
    .unwrap();
    let ids = |name| {
        Vec::from_iter(
            reference
                .facts(reference.look_up(name)[0])
                .lists
                .iter()
                .map(|on| on.list.id.clone()),
        )
    };
    assert_eq!(ids("베타인"), ["ours"]);
    assert!(
        ids("우레아").contains(&"parabens".into())
            && !ids("메틸파라벤").contains(&"parabens".into())
    );
    assert!(!read(&reference, "정제수, 글리세린\n※ 베타인과 잘 어울립니다").is_complete());

    let broken = Sources {
        lists: vec![list("ours", "family", "{ matches = '(' }")],
        ..Sources::default()
    };
    assert!(
        CompiledReference::new(broken)
            .err()
            .unwrap()
            .to_string()
            .starts_with("the list ours: entry 1")
    );
}
