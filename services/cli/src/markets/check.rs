//! `seongbun check`, on one label or a sheet.

use std::path::Path;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    CheckBatchRequest, CheckRequest, Finding, LabelCheck, MarketCheck, Outcome,
};
use seongbun_runtime::Result;

use super::args::Check;
use super::{catalogue, findings};
use crate::app::App;
use crate::output::{Page, Tone};
use crate::values::Sheet;
use crate::{label, label_sheet};

pub async fn run(app: &App, options: Check) -> Result<()> {
    if options.all {
        return catalogue::run(app, options).await;
    }
    let labels = options.labels;
    let request = CheckRequest {
        text: labels.text.unwrap_or_default(),
        title: labels.title.unwrap_or_default(),
        brand: labels.brand.unwrap_or_default(),
        id: String::new(),
        markets: options.market,
        product_type: options.product_type.unwrap_or_default(),
    };
    if let Some(path) = &labels.file {
        let rows = sheet(app, path, labels.sheet, request).await?;
        return label_sheet::write(&rows, labels.out.as_deref());
    }
    app.out.show(
        app.host.markets()?.check(request).await?.get_ref(),
        describe,
    )
}

/// `request` has the markets and the type of product, and no label.
async fn sheet(
    app: &App,
    path: &Path,
    options: Sheet,
    request: CheckRequest,
) -> Result<Vec<Vec<String>>> {
    let mut client = app.host.markets()?;
    // Its answer names the markets as the service spells them.
    let blank = client.check(request.clone()).await?.into_inner();
    let mut columns = ["complete", "doubts"].map(String::from).to_vec();
    columns.extend(findings::columns(
        blank.markets.iter().map(|check| &check.market),
    ));
    let answer = async |labels| {
        let batch = CheckBatchRequest {
            labels,
            markets: request.markets.clone(),
            product_type: request.product_type.clone(),
        };
        Ok(client
            .check_batch(batch)
            .await?
            .get_ref()
            .results
            .iter()
            .map(cells)
            .collect())
    };
    label_sheet::extend(path, options, &columns, answer).await
}

fn cells(check: &LabelCheck) -> Vec<String> {
    let error = Some(check.error.clone()).filter(|error| !error.is_empty());
    let doubts = check
        .doubts
        .iter()
        .map(label::doubt)
        .chain(error)
        .join(" | ");
    let markets = check.markets.iter().flat_map(findings::cells);
    [check.complete.to_string(), doubts]
        .into_iter()
        .chain(markets)
        .collect()
}

fn describe(page: &mut Page, check: &LabelCheck) {
    for market in &check.markets {
        describe_market(page, market);
    }
    label::doubts(page, &check.doubts);
    page.list(
        "Notes",
        check
            .markets
            .iter()
            .flat_map(|market| &market.notes)
            .unique(),
    );
    page.list(
        "Lists",
        check.markets.iter().flat_map(|market| &market.sources),
    );
    page.heading("This is a search of those lists, and no statement of compliance.");
}

fn describe_market(page: &mut Page, check: &MarketCheck) {
    let outcome = match check.outcome() {
        Outcome::Prohibited => "PROHIBITED ingredients",
        Outcome::OverLimit => "OVER A LIMIT",
        Outcome::Review => "to be reviewed",
        Outcome::Restricted => "restricted ingredients",
        Outcome::Clear => "nothing found",
        Outcome::NotSure | Outcome::Unspecified => "NOT SURE, since the label was not wholly read",
    };
    page.heading(format_args!("{}: {outcome}", check.market.to_uppercase()));
    let row = |finding: &Finding| {
        let tone = match finding.outcome() {
            Outcome::Prohibited | Outcome::OverLimit => Tone::Alarm,
            Outcome::Review => Tone::Notice,
            _ => Tone::Plain,
        };
        let cells = [
            findings::ingredient(finding),
            finding.outcome().word(),
            finding.reason.clone(),
            findings::entry(finding),
            finding.date.clone(),
        ];
        (tone, cells)
    };
    if !check.findings.is_empty() {
        page.toned_table(
            &["ingredient", "status", "why", "entry", "list of"],
            check.findings.iter().map(row),
        );
    }
    if !check.allergens.is_empty() {
        let allergens = check.allergens.iter().map(findings::allergen);
        page.line(format_args!(
            "  Allergens to declare: {}",
            allergens.unique().format(", ")
        ));
    }
}
