//! Lays a formula out as a label: with notes, headings and other formulas around it.

use rand::prelude::*;
use seongbun_reference::Ingredient;

use crate::pantry::Pantry;
use crate::printer::Printer;

pub struct Listing<'a> {
    pub title: String,
    pub text: String,
    /// The standard names of the main formula, as far as the label gives them.
    pub printed: Vec<&'a str>,
    /// False where the label says that there is more.
    pub is_whole: bool,
}

pub fn generate<'a>(pantry: &'a Pantry, random: &mut StdRng) -> Listing<'a> {
    let formula = pantry.formula(random);
    let mut draft = Draft {
        pantry,
        printer: Printer::new(pantry, random),
        formula,
        text: String::new(),
    };
    draft.print_list();
    let mut title = "가람 수분 크림 50ml".to_owned();
    let mut is_whole = true;
    match draft.printer.random.random_range(0..100) {
        0..4 => {
            draft.cut_short();
            is_whole = false;
        }
        4..16 if draft.printer.is_korean => title = draft.bundle(),
        _ => draft.add_notes(),
    }
    let printed = draft
        .formula
        .iter()
        .map(|ingredient| ingredient.name.as_str())
        .collect();
    Listing {
        title,
        text: draft.text,
        printed,
        is_whole,
    }
}

struct Draft<'a, 'r> {
    pantry: &'a Pantry,
    printer: Printer<'r>,
    formula: Vec<&'a Ingredient>,
    text: String,
}

impl<'a> Draft<'a, '_> {
    fn print_list(&mut self) {
        let mut pieces = self.printer.pieces(&self.formula);
        if self.printer.chance(0.3) {
            let allergens = self.some(&self.pantry.allergens);
            self.formula.push(&self.pantry.fragrance);
            self.formula.extend(&allergens);
            let fragrance = self.printer.pieces(&[&self.pantry.fragrance]).remove(0);
            if self.printer.chance(0.6) {
                pieces.push(fragrance);
                pieces.extend(self.printer.pieces(&allergens));
            } else {
                let form = self.printer.pick(
                    &["(_ 포함)", "(_ 함유)", "(_)", " (알레르기 유발성분: _)"],
                    &[" (_)", " (contains _)", " [_]"],
                );
                pieces.push(fragrance + &form.replace('_', &self.printer.plain_row(&allergens)));
            }
        }
        let half = pieces.len() / 2;
        self.text = match self.printer.random.random_range(0..40) {
            0 | 1 => format!("['{}']", pieces.join("', '")),
            2..5 if self.printer.has_commas() => {
                let between = self.printer.pick(
                    &[
                        "\n[Ceramide 0.5%]\n",
                        ", 비고2: ",
                        "\n보습 복합체: ",
                        ", [more] ",
                        "\n(수분층)\n",
                    ],
                    &[
                        ". Scent blend: ",
                        ", [more] ",
                        "\nHydrating complex: ",
                        ". Also contains: ",
                    ],
                );
                format!(
                    "{}{between}{}",
                    self.printer.join(&pieces[..half]),
                    self.printer.join(&pieces[half..])
                )
            }
            _ => self.printer.join(&pieces),
        };
    }

    fn add_notes(&mut self) {
        if self.printer.chance(0.1) {
            self.add_colourants();
        }
        if !self.formula.contains(&&self.pantry.fragrance) && self.printer.chance(0.15) {
            self.declare_allergens();
        }
        if self.printer.chance(0.1) {
            self.declare_actives();
        } else if self.printer.chance(0.15) {
            let intro = self.printer.pick(
                &["전성분: ", "■ 전성분\n", "[전성분] ", "<p>"],
                &["Ingredients: ", "INGREDIENTS\n", "Full list: "],
            );
            self.text.insert_str(0, intro);
        }
        if self.printer.chance(0.12) {
            self.deny();
        }
        if self.printer.chance(0.15) {
            self.text += self.printer.pick(
                &[
                    "\n※ 자연유래 성분입니다",
                    " [ILN39639]",
                    "\n* 제품의 성분은 변경될 수 있습니다.",
                    "\n*유기농 원료",
                ],
                &[
                    ". *Certified organic",
                    ". Please refer to the product packaging for the latest list.",
                    " <ILN39639>",
                    ".",
                ],
            );
        }
    }

    fn add_colourants(&mut self) {
        let colourants = self.some(&self.pantry.colourants);
        let form = self
            .printer
            .pick(&["N", "N(C)"], &["N", "C", "N (C)", "C/N"]);
        let print = |(ingredient, number): &&(Ingredient, &str)| {
            let letters = form.chars().map(|letter| match letter {
                'N' => self.printer.plain(ingredient),
                'C' => (*number).to_owned(),
                _ => letter.to_string(),
            });
            letters.collect::<String>()
        };
        let row = colourants.iter().map(print).collect::<Vec<_>>().join(", ");
        let form = self.printer.pick(
            &[" [+/- _]", ", (+/-) _", "\n함유될 수 있는 성분: _"],
            &[
                ". May contain: _",
                " [+/- _]",
                ", +/- [_]",
                ", [+/- May contain: _]",
                " May Contain/Peut Contenir (+/-): _",
            ],
        );
        self.text += &form.replace('_', &row);
        self.formula
            .extend(colourants.iter().map(|(ingredient, _)| ingredient));
    }

    fn declare_allergens(&mut self) {
        let allergens = self.some(&self.pantry.allergens);
        let row = self.printer.plain_row(&allergens);
        if self.printer.chance(0.2) {
            let form = self.printer.pick(
                &["알레르기 유발성분: _\n", "※ _ 함유\n"],
                &["Allergens: _\n", "Contains _.\n"],
            );
            self.text.insert_str(0, &form.replace('_', &row));
            self.formula.splice(0..0, allergens);
            return;
        }
        let form = self.printer.pick(
            &[
                "\n* 착향제 구성성분 중 알레르기 유발성분: _",
                " *알레르기 유발성분: _",
                "\n※ 이 제품은 _을 함유하고 있습니다.",
                "\n(_ 함유)",
                "\n[알러지 유발 성분] _",
            ],
            &[
                ". Contains: _.",
                "\nAllergens: _",
                ". This product contains _.",
                "\n*Naturally occurring in essential oils: _",
            ],
        );
        self.text += &form.replace('_', &row);
        self.formula.extend(allergens);
    }

    fn declare_actives(&mut self) {
        let filters = self.some(&self.pantry.filters);
        let amount = self
            .printer
            .pick(&["", " 3%", "(5%)"], &["", " 3%", " (7.5%)"]);
        let print = |(ingredient, drug_name): &&(Ingredient, &str)| {
            if self.printer.is_korean {
                format!("{}{amount}", ingredient.name)
            } else {
                format!("{drug_name}{amount}")
            }
        };
        let row = filters.iter().map(print).collect::<Vec<_>>().join(", ");
        let form = self.printer.pick(
            &["유효성분: _\n기타성분: ", "[주성분] _ [기타성분] "],
            &[
                "Active ingredients: _. Inactive ingredients: ",
                "Active: _ Other: ",
                "-Green Tea: Soothes.\n-_: Shield the skin.\n\n",
            ],
        );
        self.text.insert_str(0, &form.replace('_', &row));
        self.formula
            .splice(0..0, filters.iter().map(|(ingredient, _)| ingredient));
    }

    fn deny(&mut self) {
        let shunned = self.some(&self.pantry.shunned);
        let row = self.printer.plain_row(&shunned);
        if self.printer.chance(0.3) {
            let form = self.printer.pick(
                &["_ 무첨가. ", "무첨가 성분: _\n", "색소 무첨가\n"],
                &["Free of _. ", "Formulated without: _\n\n", "Talc free. "],
            );
            return self.text.insert_str(0, &form.replace('_', &row));
        }
        let form = self.printer.pick(
            &[
                "\n_ 무첨가",
                "\n무첨가 성분: _",
                " (_ 불검출)",
                "\n※ _을 사용하지 않았습니다.",
            ],
            &[
                ". Free from _.",
                "\nFormulated without: _",
                ". Does not contain _.",
                "\nTalc-free",
                ". No _.",
            ],
        );
        self.text += &form.replace('_', &row);
    }

    fn cut_short(&mut self) {
        if self.printer.chance(0.3) {
            return self.text.insert_str(
                0,
                self.printer
                    .pick(&["주요 성분: ", "[핵심성분] "], &["Key ingredients: "]),
            );
        }
        self.text += self.printer.pick(
            &[
                " 등",
                "...",
                ", …",
                " 외 12종",
                " (이하 생략)",
                ", 이하 생략",
            ],
            &["...", ", etc.", " and more", ", …"],
        );
    }

    /// Puts another formula beside this one, and gives the title that tells them apart.
    fn bundle(&mut self) -> String {
        let layouts = [
            ("가람 수분 크림 기획", "[본품] ", "[증정] "),
            (
                "가람 수분 크림 50ml (+세럼 10ml)",
                "[수분 크림]\n",
                "[수분 세럼]\n",
            ),
            ("가람 시카 토너 200ml", "토너: ", "앰플: "),
            (
                "가람 데일리 유브이 젤 50g",
                "[가람 데일리 UV GEL]\n",
                "[가람 데일리 픽서]\n",
            ),
            ("가람 Repair Cream", "<리페어 크림> ", "<리페어 미스트> "),
            (
                "가람 올인원 120ml (단품/기획)",
                "가람 올인원 120ml\n",
                "가람 올인원 20ml\n",
            ),
            ("가람 리페어 토너 200ml", "", "앰플\n"),
        ];
        let (title, main, other) = layouts.choose(self.printer.random).unwrap();
        let second = self.pantry.formula(self.printer.random);
        let second = self.printer.pieces(&second);
        let mut formulas = [
            format!("{main}{}", self.text),
            format!("{other}{}", self.printer.join(&second)),
        ];
        if !main.is_empty() {
            formulas.shuffle(self.printer.random);
        }
        self.text = formulas.join("\n\n");
        (*title).to_owned()
    }

    fn some<T>(&mut self, all: &'a [T]) -> Vec<&'a T> {
        let count = self.printer.random.random_range(1..4);
        all.choose_multiple(self.printer.random, count).collect()
    }
}
