//! `seongbun check --all`.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    CatalogueCheck, CheckCatalogueRequest, ListChange, MarketCheck, Outcome, ProductCheck,
};
use seongbun_runtime::{Result, count, thousands};

use super::args::Check;
use super::findings;
use crate::app::App;
use crate::output::Page;
use crate::{files, label_sheet};

/// How much of a long list a person is shown. The sheet and JSON have all.
const SHOWN: usize = 30;
const OUTCOMES: [Outcome; 6] = [
    Outcome::Prohibited,
    Outcome::OverLimit,
    Outcome::Review,
    Outcome::NotSure,
    Outcome::Restricted,
    Outcome::Clear,
];

pub async fn run(app: &App, options: Check) -> Result<()> {
    let paths = options.with.iter().map(|path| files::sheets(path));
    let paths: Vec<_> = paths.flatten_ok().try_collect()?;
    let request = CheckCatalogueRequest {
        markets: options.market,
        files: files::read_all(&paths, options.labels.sheet.encoding.as_deref())?,
    };
    let report = app
        .host
        .markets()?
        .check_catalogue(request)
        .await?
        .into_inner();
    if let Some(target) = &options.labels.out {
        label_sheet::write(&sheet(&report), Some(target))?;
    }
    app.out.show(&report, describe)
}

fn markets(report: &CatalogueCheck) -> impl Iterator<Item = &String> {
    let first = report.products.iter().take(1);
    first
        .flat_map(|product| &product.markets)
        .map(|check| &check.market)
}

fn checks(report: &CatalogueCheck) -> impl Iterator<Item = (&ProductCheck, &MarketCheck)> {
    report
        .products
        .iter()
        .flat_map(|product| product.markets.iter().map(move |check| (product, check)))
}

fn title(product: &ProductCheck) -> String {
    let about = [&product.brand, &product.goods_no];
    format!(
        "{} ({})",
        product.name,
        about.iter().filter(|text| !text.is_empty()).join(", ")
    )
}

fn describe(page: &mut Page, report: &CatalogueCheck) {
    page.heading(format_args!(
        "{} products of the batch {}",
        thousands(count(report.products.len())),
        report.batch_date
    ));
    let totals = checks(report).counts_by(|(_, check)| (&check.market, check.outcome()));
    let row = |market: &String| {
        let total =
            |outcome| thousands(count(totals.get(&(market, outcome)).copied().unwrap_or(0)));
        [market.clone()]
            .into_iter()
            .chain(OUTCOMES.map(total))
            .collect_vec()
    };
    let words = OUTCOMES.map(Outcome::word);
    let header = ["market"]
        .into_iter()
        .chain(words.iter().map(String::as_str));
    page.table(&header.collect_vec(), markets(report).map(row));

    if markets(report).any(|market| market == "cn") {
        page.line("For cn, clear means only that the inventory has every ingredient.");
    }

    let mut grave: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (product, check) in checks(report) {
        for finding in check
            .findings
            .iter()
            .filter(|finding| finding.outcome() <= Outcome::OverLimit)
        {
            let key = (finding.outcome(), &check.market, findings::line(finding));
            grave.entry(key).or_default().push(title(product));
        }
    }
    for ((_, market, finding), products) in grave {
        some(page, &format!("{market}: {finding}"), products);
    }

    if !report.compared_with.is_empty() {
        let changed = thousands(count(
            report
                .changes
                .iter()
                .dedup_by(|one, next| one.product == next.product)
                .count(),
        ));
        page.heading(format_args!(
            "Against {}, {changed} products change",
            report.compared_with
        ));
        let changes = report
            .changes
            .iter()
            .sorted_by_key(|change| (change.before == change.after, change.after));
        let line = |change: &ListChange| {
            let product = report.products.get(change.product as usize).map(title);
            format!("{}: {}", product.unwrap_or_default(), change_text(change))
        };
        some(page, "The gravest first", changes.map(line).collect());
    }
    page.heading("--out FILE.xlsx has what to review. This is a search of lists, and no statement of compliance.");
}

fn some(page: &mut Page, heading: &str, mut lines: Vec<String>) {
    if lines.len() > SHOWN {
        let more = lines.split_off(SHOWN).len();
        lines.push(format!("and {more} more"));
    }
    page.list(heading, lines);
}

fn change_text(change: &ListChange) -> String {
    let outcome = format!(
        "{} {} -> {}",
        change.market,
        change.before().word(),
        change.after().word()
    );
    let gained = change
        .gained
        .iter()
        .map(|finding| format!("now {}", findings::line(finding)));
    let lost = change
        .lost
        .iter()
        .map(|finding| format!("no longer {}", findings::line(finding)));
    let declared = change
        .allergens_gained
        .iter()
        .map(|name| format!("now declare {name}"));
    let undeclared = change
        .allergens_lost
        .iter()
        .map(|name| format!("no longer declare {name}"));
    [outcome]
        .into_iter()
        .chain(gained)
        .chain(lost)
        .chain(declared)
        .chain(undeclared)
        .join("; ")
}

fn sheet(report: &CatalogueCheck) -> Vec<Vec<String>> {
    let mut header = ["product_id", "product_brand", "product_name", "goods_no"]
        .map(String::from)
        .to_vec();
    header.extend(findings::columns(markets(report)));
    header.push("changes".to_owned());
    let changes = report
        .changes
        .iter()
        .into_group_map_by(|change| change.product);
    let row = |(product, place): (&ProductCheck, u32)| {
        let about = [
            &product.product_id,
            &product.brand,
            &product.name,
            &product.goods_no,
        ];
        let changes = changes
            .get(&place)
            .into_iter()
            .flatten()
            .map(|change| change_text(change))
            .join("\n");
        let markets = product.markets.iter().flat_map(findings::cells);
        about
            .into_iter()
            .cloned()
            .chain(markets)
            .chain([changes])
            .collect()
    };
    [header]
        .into_iter()
        .chain(report.products.iter().zip(0..).map(row))
        .collect()
}
