//! The ingredients that formulas are drawn from.

use std::collections::HashSet;

use itertools::Itertools;
use rand::prelude::*;
use seongbun_label::{fold_name, fold_variants};
use seongbun_reference::{CompiledReference, Ingredient, KOREAN_ALLERGENS, built_in};

const COMMON: &str = "글리세린 부틸렌글라이콜 프로판다이올 1,2-헥산다이올 나이아신아마이드 판테놀 베타인 알란토인 카보머 트로메타민 \
    잔탄검 스쿠알란 시어버터 세테아릴알코올 토코페롤 아데노신 다이소듐이디티에이 에틸헥실글리세린 다이메티콘 페녹시에탄올 소듐하이알루로네이트 \
    병풀추출물 녹차추출물 카프릴릭/카프릭트라이글리세라이드 폴리솔베이트60 시트릭애씨드 소듐시트레이트 스테아릭애씨드 팔미틱애씨드 알지닌 \
    하이드로제네이티드레시틴 세라마이드엔피 마데카소사이드 카프릴릴글라이콜 글리세릴스테아레이트 피이지-100스테아레이트 실리카 카올린 \
    트레할로오스 우레아 메틸파라벤 클로페네신 소듐벤조에이트 호호바씨오일 해바라기씨오일 비즈왁스 사이클로펜타실록세인 솔비탄올리베이트";

pub struct Pantry {
    pub water: Ingredient,
    pub fragrance: Ingredient,
    pub common: Vec<Ingredient>,
    /// Every other one that has an English name of its own.
    pub rare: Vec<Ingredient>,
    pub allergens: Vec<Ingredient>,
    /// With their Colour Index numbers.
    pub colourants: Vec<(Ingredient, &'static str)>,
    /// With their United States drug names.
    pub filters: Vec<(Ingredient, &'static str)>,
    pub shunned: Vec<Ingredient>,
    /// Every name, folded.
    pub names: HashSet<String>,
}

impl Pantry {
    pub fn new(reference: &CompiledReference) -> Self {
        let all = built_in::ingredients();
        let named = |name: &str| all[reference.look_up(name).first().expect(name).index()].clone();
        let with = |pairs: &[(&str, &'static str)]| {
            pairs
                .iter()
                .map(|&(name, other)| (named(name), other))
                .collect()
        };
        let is_allergen = |row: &&Ingredient| {
            let lists = reference.allergen_lists(reference.look_up(&row.name)[0]);
            lists
                .iter()
                .any(|listed| listed.list.id == KOREAN_ALLERGENS)
        };
        let is_only_name = |row: &Ingredient, name: &str| match reference.look_up(name)[..] {
            [only] => reference.name(only) == row.name,
            _ => false,
        };
        // MFDS has a few ingredients twice, in an older and a newer spelling.
        let spellings = all.iter().map(|row| fold_variants(&row.name)).counts();
        let has_own_names = |row: &&Ingredient| {
            spellings[&fold_variants(&row.name)] == 1
                && is_only_name(row, &row.name)
                && is_only_name(row, &row.english_name)
        };
        let mut pantry = Self {
            water: named("정제수"),
            fragrance: named("향료"),
            common: COMMON.split(' ').map(named).collect(),
            rare: Vec::new(),
            names: all
                .iter()
                .flat_map(|row| [&row.name, &row.english_name])
                .map(|name| fold_name(name))
                .collect(),
            allergens: all
                .iter()
                .filter(has_own_names)
                .filter(is_allergen)
                .cloned()
                .collect(),
            colourants: with(&[
                ("마이카", "CI 77019"),
                ("카민", "CI 75470"),
                ("적색산화철", "CI 77491"),
                ("황색산화철", "CI 77492"),
                ("흑색산화철", "CI 77499"),
                ("울트라마린", "CI 77007"),
                ("황색4호", "CI 19140"),
                ("적색202호", "CI 15850:1"),
            ]),
            filters: with(&[
                ("부틸메톡시디벤조일메탄", "Avobenzone"),
                ("호모살레이트", "Homosalate"),
                ("옥토크릴렌", "Octocrylene"),
                ("에칠헥실살리실레이트", "Octisalate"),
                ("징크옥사이드", "Zinc Oxide"),
            ]),
            shunned: [
                "탤크",
                "비에이치티",
                "미네랄오일",
                "페트롤라툼",
                "부틸파라벤",
            ]
            .map(named)
            .into(),
        };
        let special = [&pantry.common, &pantry.allergens, &pantry.shunned]
            .into_iter()
            .flatten();
        let special = special.chain(
            pantry
                .colourants
                .iter()
                .chain(&pantry.filters)
                .map(|(row, _)| row),
        );
        let special: Vec<&str> = special
            .map(|row| row.name.as_str())
            .chain(["정제수", "향료"])
            .collect();
        let rare = all
            .iter()
            .filter(has_own_names)
            .filter(|row| !special.contains(&row.name.as_str()));
        pantry.rare = rare.cloned().collect();
        pantry
    }

    /// Water, and then common ingredients with a few rare ones among them.
    pub fn formula(&self, random: &mut StdRng) -> Vec<&Ingredient> {
        let common = random.random_range(6..24);
        let rare = random.random_range(0..5);
        let mut formula: Vec<_> = self.common.choose_multiple(random, common).collect();
        formula.extend(self.rare.choose_multiple(random, rare));
        formula.shuffle(random);
        formula.insert(0, &self.water);
        formula
    }
}
