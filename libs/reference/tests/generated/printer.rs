//! Prints a row of names, each as some maker, shop or scanner would.

use rand::prelude::*;
use seongbun_label::fold_name;
use seongbun_reference::Ingredient;

use crate::pantry::Pantry;

const OLDER_SPELLINGS: [(&str, &str); 9] = [
    ("에틸", "에칠"),
    ("메틸", "메칠"),
    ("다이", "디"),
    ("트라이", "트리"),
    ("글라이콜", "글리콜"),
    ("이디티에이", "EDTA"),
    ("팔미틱애씨드", "팔미트산"),
    ("스테아릭애씨드", "스테아린산"),
    ("리모넨", "d-리모넨"),
];

pub struct Printer<'a> {
    pub random: &'a mut StdRng,
    pub is_korean: bool,
    pantry: &'a Pantry,
    separator: &'static str,
    is_upper_case: bool,
}

impl<'a> Printer<'a> {
    pub fn new(pantry: &'a Pantry, random: &'a mut StdRng) -> Self {
        let is_korean = random.random_bool(0.6);
        let unusual: &[&str] = if is_korean {
            &[",", " ", "\n", "@", " | ", "/", ",<br>", ",\\n", " , "]
        } else {
            &[",", ",  ", "; ", " • ", "\n", ",<br />", ",\\n", ",&nbsp;"]
        };
        let separator = if random.random_bool(0.7) {
            ", "
        } else {
            unusual.choose(random).unwrap()
        };
        Self {
            is_upper_case: random.random_bool(0.1),
            pantry,
            random,
            is_korean,
            separator,
        }
    }

    pub fn has_commas(&self) -> bool {
        self.separator.contains(',')
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.random.random_bool(chance)
    }

    /// One of the forms in this label's language.
    pub fn pick(&mut self, korean: &[&'static str], english: &[&'static str]) -> &'static str {
        if self.is_korean { korean } else { english }
            .choose(self.random)
            .unwrap()
    }

    pub fn plain(&self, ingredient: &Ingredient) -> String {
        if self.is_korean {
            &ingredient.name
        } else {
            &ingredient.english_name
        }
        .clone()
    }

    pub fn plain_row(&self, row: &[&Ingredient]) -> String {
        row.iter()
            .map(|ingredient| self.plain(ingredient))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn join(&self, pieces: &[String]) -> String {
        pieces.join(self.separator)
    }

    pub fn pieces(&mut self, row: &[&Ingredient]) -> Vec<String> {
        let mut pieces: Vec<String> = Vec::new();
        let mut is_joined = true;
        for ingredient in row {
            let may_join = !is_joined && self.has_commas() && self.chance(0.015);
            // Nothing could tell 알란토인 and 판테놀 without a comma from 알란토인판테놀.
            let is_no_name = |last: &&mut String| {
                !self
                    .pantry
                    .names
                    .contains(&fold_name(&format!("{last}{}", self.plain(ingredient))))
            };
            match pieces.last_mut().filter(|_| may_join).filter(is_no_name) {
                Some(last) => {
                    let joint = self.pick(
                        &["/", " 및 ", " 또는 ", " ", ""],
                        &["/", " / ", " and ", " (and) ", " or ", " &amp; "],
                    );
                    *last = format!("{last}{joint}{}", self.plain(ingredient));
                    is_joined = true;
                }
                None => {
                    let name = self.name(ingredient);
                    is_joined = name != self.plain(ingredient);
                    pieces.push(name);
                }
            }
        }
        if self.is_upper_case {
            pieces = pieces
                .iter()
                .map(|piece| piece.to_uppercase().replace("&AMP;", "&amp;"))
                .collect();
        }
        pieces
    }

    fn name(&mut self, ingredient: &Ingredient) -> String {
        let name = self.plain(ingredient);
        match ingredient.name.as_str() {
            "정제수" if self.separator != "/" => {
                return self
                    .pick(
                        &["정제수"],
                        &[
                            "Water",
                            "Aqua",
                            "Aqua/Water/Eau",
                            "Water (Aqua)",
                            "Aqua / Water",
                        ],
                    )
                    .into();
            }
            "향료" => {
                return self
                    .pick(
                        &["향료"],
                        &[
                            "Fragrance",
                            "Parfum",
                            "Parfum (Fragrance)",
                            "Fragrance/Parfum",
                            "Aroma",
                        ],
                    )
                    .into();
            }
            _ => {}
        }
        match self.random.random_range(0..400) {
            0..12 => self.with_amount(&name),
            12..18 => format!("{name}{}", self.pick(&["*", "※"], &["*", "**", "†"])),
            18..28 if self.is_korean => older_spelling(&name),
            18..28 if !ingredient.inci_name.is_empty() && name.contains('(') => {
                ingredient.inci_name.clone()
            }
            28..30 if self.has_commas() => self.broken(&name),
            30 if self.has_commas() => self.misprinted(&name),
            31 if self.has_commas() => format!("{} {name}", self.pick(&["유기농"], &["Organic"])),
            _ => name,
        }
    }

    fn with_amount(&mut self, name: &str) -> String {
        let form = self.pick(
            &[
                "_(1,000ppm)",
                "_(5%)",
                "_ (0.5 %)",
                "_(2% 이하)",
                "_(500IU/g)",
                "_(<0.1%)",
                "_(30 ppb)",
            ],
            &["_ (2%)", "_ 10%", "10% _", "_ (<0.1%)", "_ (up to 1%)"],
        );
        form.replace('_', name)
    }

    /// With a space or a line break inside a word.
    fn broken(&mut self, name: &str) -> String {
        let mut letters: Vec<char> = name.chars().collect();
        let at = self.random.random_range(0..letters.len());
        if at > 0
            && letters[at - 1..=at]
                .iter()
                .all(|letter| letter.is_alphabetic())
        {
            letters.insert(at, *[' ', '\n'].choose(self.random).unwrap());
        }
        String::from_iter(letters)
    }

    /// With a scanner's or a typist's slip.
    fn misprinted(&mut self, name: &str) -> String {
        let slips = [
            ("레이트", "래이트"),
            ("글라이", "글라아"),
            ("하이드", "하이2드"),
            ("애씨드", "에씨드"),
            ("추출물", "추츨물"),
        ];
        let latin_slips = [
            ("ol", "o1"),
            ("lo", "l0"),
            ("00", "OO"),
            ("yl", "yll"),
            ("ate", "atte"),
            ("ph", "hp"),
        ];
        let possible: Vec<_> = slips
            .iter()
            .chain(&latin_slips)
            .filter(|(right, _)| name.contains(right))
            .collect();
        possible.choose(self.random).map_or_else(
            || name.to_owned(),
            |(right, wrong)| name.replacen(right, wrong, 1),
        )
    }
}

fn older_spelling(name: &str) -> String {
    OLDER_SPELLINGS
        .iter()
        .fold(name.to_owned(), |name, (newer, older)| {
            name.replace(newer, older)
        })
}
