//! `seongbun translate`.

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    Mark, TranslateBatchRequest, TranslateRequest, TranslatedFormula, Translation, Word,
};
use seongbun_runtime::Result;

use super::args::Translate;
use crate::app::App;
use crate::output::{self, Page};
use crate::{label, label_sheet};

const COLUMNS: [&str; 6] = [
    "translation",
    "ready_to_print",
    "marked",
    "corrections",
    "doubts",
    "other_formulas",
];

pub async fn run(app: &App, Translate { labels, to }: Translate) -> Result<()> {
    let mut markets = app.host.markets()?;
    let to = to.unwrap_or_default();
    let Some(path) = &labels.file else {
        let request = TranslateRequest {
            text: labels.text.unwrap_or_default(),
            title: labels.title.unwrap_or_default(),
            brand: labels.brand.unwrap_or_default(),
            id: String::new(),
            to,
        };
        return app
            .out
            .show(markets.translate(request).await?.get_ref(), describe);
    };
    let mut unready = 0;
    let answer = async |labels| {
        let request = TranslateBatchRequest {
            labels,
            to: to.clone(),
        };
        let results = markets.translate_batch(request).await?.into_inner().results;
        unready += results
            .iter()
            .filter(|translation| !translation.whole)
            .count();
        Ok(results.iter().map(cells).collect())
    };
    let rows = label_sheet::extend(path, labels.sheet, &COLUMNS.map(String::from), answer).await?;
    if unready > 0 {
        output::warn(format_args!(
            "{unready} labels are not ready to print: see their \"marked\" and \"doubts\""
        ));
    }
    label_sheet::write(&rows, labels.out.as_deref())
}

fn describe(page: &mut Page, translation: &Translation) {
    if !translation.text.is_empty() {
        page.line(&translation.text);
    }
    page.list(
        "Other formulas",
        translation.other_formulas.iter().map(other_formula),
    );
    page.list(
        "NOT READY TO PRINT: choose a name for each of these",
        words(translation).filter_map(mark),
    );
    page.list("Read as typos", words(translation).filter_map(correction));
    label::doubts(page, &translation.doubts);
}

fn cells(translation: &Translation) -> Vec<String> {
    let doubts = translation.doubts.iter().map(label::doubt);
    let error = Some(translation.error.clone()).filter(|error| !error.is_empty());
    vec![
        translation.text.clone(),
        translation.whole.to_string(),
        words(translation).filter_map(mark).join("\n"),
        words(translation).filter_map(correction).join(" | "),
        doubts.chain(error).join(" | "),
        translation
            .other_formulas
            .iter()
            .map(other_formula)
            .join("\n"),
    ]
}

fn words(translation: &Translation) -> impl Iterator<Item = &Word> {
    let others = translation
        .other_formulas
        .iter()
        .flat_map(|formula| &formula.words);
    translation.words.iter().chain(others)
}

fn other_formula(formula: &TranslatedFormula) -> String {
    let header = formula
        .headers
        .first()
        .cloned()
        .unwrap_or_else(|| formula.role().word());
    format!("{header}: {}", formula.text)
}

fn mark(word: &Word) -> Option<String> {
    let candidates = word.candidates.join(" | ");
    let cause = match word.mark() {
        Mark::Unspecified => return None,
        Mark::Unknown => "not recognised".to_owned(),
        Mark::NoCounterpart => "no counterpart".to_owned(),
        Mark::Several => format!("one of {candidates}"),
        Mark::Unconfirmed => format!("CosIng does not have {candidates}"),
    };
    Some(format!("{}: {cause}", word.text))
}

fn correction(word: &Word) -> Option<String> {
    word.corrected
        .then(|| format!("{} -> {}", word.text, word.name))
}
