//! `find`, `similar`, `compare`, `ingredient`, `rising` and `changes`.

mod args;
mod pages;

use seongbun_dq_api::Sheet;
use seongbun_proto::dq_api::v1::{
    CompareRequest, FindRequest, FindSimilarRequest, GetIngredientRequest,
    ListReformulationsRequest, ListRisingRequest,
};
use seongbun_runtime::{Context, Kind, Result};
use seongbun_sheet::Format;
use serde::Serialize;

pub use self::args::Question;
use self::args::{Answer, Find, Similar};
pub use self::pages::{changes as describe_changes, found as describe_found};
use crate::app::App;
use crate::avoid;
use crate::output::{self, Page};

/// A file gets every row, unless a limit is given.
const ROWS_IN_A_FILE: u32 = 100_000;
/// An argument with this many commas is a pasted label, and no product's name.
const COMMAS_OF_A_LABEL: usize = 2;

pub async fn run(app: &App, question: Question) -> Result<()> {
    let mut catalogue = app.host.catalogue()?;
    match question {
        Question::Find(find) => {
            let found = catalogue.find(find_request(&find)?).await?.into_inner();
            give(app, &find.answer, &found, pages::found)?;
            if find.answer.is_sheet() && found.doubtful.is_empty() && found.doubtful_total > 0 {
                output::warn(pages::doubtful_note(&found));
            }
            Ok(())
        }
        Question::Similar(similar) => {
            let found = catalogue.find_similar(similar_request(&similar)).await?;
            give(app, &similar.answer, found.get_ref(), pages::similar)
        }
        Question::Compare { a, b, answer } => {
            let request = CompareRequest {
                batch_date: answer.date(),
                a,
                b,
            };
            give(
                app,
                &answer,
                catalogue.compare(request).await?.get_ref(),
                pages::comparison,
            )
        }
        Question::Ingredient {
            name,
            limit,
            answer,
        } => {
            let request = GetIngredientRequest {
                batch_date: answer.date(),
                name: name.join(" "),
                limit,
            };
            give(
                app,
                &answer,
                catalogue.get_ingredient(request).await?.get_ref(),
                pages::ingredient,
            )
        }
        Question::Rising {
            from,
            to,
            category,
            families,
            limit,
            answer,
        } => {
            let request = ListRisingRequest {
                from: from.unwrap_or_default(),
                batch_date: to.unwrap_or_else(|| answer.date()),
                category: category.unwrap_or_default(),
                families,
                limit: answer.rows(limit),
            };
            give(
                app,
                &answer,
                catalogue.list_rising(request).await?.get_ref(),
                pages::rising,
            )
        }
        Question::Changes {
            reread,
            limit,
            answer,
        } => {
            let request = ListReformulationsRequest {
                batch_date: answer.date(),
                reread,
                limit: answer.rows(limit),
                offset: 0,
            };
            give(
                app,
                &answer,
                catalogue.list_reformulations(request).await?.get_ref(),
                pages::changes,
            )
        }
    }
}

fn find_request(find: &Find) -> Result<FindRequest> {
    let mut without = find.without.clone();
    for list in &find.avoid {
        without.extend(avoid::names(list, find.encoding.as_deref())?);
    }
    let currency = [find.min_price, find.max_price]
        .into_iter()
        .flatten()
        .find_map(|price| price.currency);
    Ok(FindRequest {
        batch_date: find.answer.date(),
        words: find.words.join(" "),
        brand: find.brand.clone().unwrap_or_default(),
        category: find.category.clone().unwrap_or_default(),
        shop: find.shop.clone().unwrap_or_default(),
        min_price: find.min_price.map(|price| price.amount),
        max_price: find.max_price.map(|price| price.amount),
        currency: find
            .currency
            .as_deref()
            .or(currency)
            .unwrap_or_default()
            .to_owned(),
        with: find.with.clone(),
        without,
        doubtful: find.doubtful,
        sort: find.sort.clone(),
        limit: find.answer.rows(find.limit),
        offset: find.offset,
    })
}

fn similar_request(similar: &Similar) -> FindSimilarRequest {
    let mut request = FindSimilarRequest {
        batch_date: similar.answer.date(),
        product: similar.product.join(" "),
        label: similar.label.clone().unwrap_or_default(),
        category: similar.category.clone().unwrap_or_default(),
        limit: similar.limit,
    };
    if request.product.matches(',').count() >= COMMAS_OF_A_LABEL {
        request.label = std::mem::take(&mut request.product);
    }
    request
}

impl Answer {
    fn date(&self) -> String {
        self.batch_date.clone().unwrap_or_default()
    }

    fn is_sheet(&self) -> bool {
        self.csv || self.out.is_some()
    }

    fn rows(&self, limit: Option<u32>) -> Option<u32> {
        limit.or(self.is_sheet().then_some(ROWS_IN_A_FILE))
    }
}

fn give<T: Serialize + Sheet>(
    app: &App,
    answer: &Answer,
    reply: &T,
    describe: fn(&mut Page, &T),
) -> Result<()> {
    if answer.csv {
        return output::print(Format::Csv.write(reply.sheet())?);
    }
    let Some(path) = &answer.out else {
        return app.out.show(reply, describe);
    };
    let format = Format::named(&path.to_string_lossy());
    let format = format.ok_or_else(|| Kind::Invalid.error("--out must end in .csv or .xlsx"))?;
    let sheet = reply.sheet();
    let rows = sheet.len() - 1;
    std::fs::write(path, format.write(sheet)?).context(path.display())?;
    app.out.show(reply, |page, _| {
        page.line(format_args!("Wrote {rows} rows to {}.", path.display()))
    })
}
