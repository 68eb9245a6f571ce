//! `seongbun import`: a shop's file goes into Bronze.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use seongbun_proto::ingest_gate::v1::{
    ImportProductsRequest, ImportProductsResponse, ImportedProduct, ImportedTable,
};
use seongbun_runtime::{Result, some_of, thousands};

use crate::app::App;
use crate::files;
use crate::output::{self, Page};
use crate::values::Sheet;

const COLUMNS_SHOWN: usize = 30;
const LABEL_CHARS_SHOWN: usize = 80;

#[derive(Args)]
pub struct Import {
    /// It needs columns for the brand, the name and the ingredients
    file: PathBuf,
    /// A shop's newest import stands for all of its products [default: the file's name]
    #[arg(long)]
    shop: Option<String>,
    /// Each worksheet is named after the shop that sells its products
    #[arg(long)]
    shop_per_sheet: bool,
    /// The brand of the products that have none
    #[arg(long)]
    brand: Option<String>,
    /// Show what would be taken and left, with the first products, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sheet: Sheet,
}

pub async fn run(app: &App, options: Import) -> Result<()> {
    let request = ImportProductsRequest {
        file: Some(files::read(
            &options.file,
            options.sheet.encoding.as_deref(),
        )?),
        shop: options.shop.unwrap_or_default(),
        columns: options.sheet.map.into_iter().collect(),
        brand: options.brand.unwrap_or_default(),
        sheets: options.sheet.sheets,
        shop_per_sheet: options.shop_per_sheet,
        dry_run: options.dry_run,
    };
    let response = app
        .host
        .gate()?
        .import_products(request)
        .await?
        .into_inner();
    for warning in &response.warnings {
        output::warn(warning);
    }
    app.out.show(&response, |page, response| {
        for table in &response.tables {
            describe_table(page, table);
        }
        page.shortened_list("Left out", &response.left);
        if options.dry_run {
            page.heading("The first products");
            let header = ["where", "brand", "name", "price", "ingredients"];
            page.table(&header, response.first_products.iter().map(product_row));
        }
        page.heading(conclusion(response, options.dry_run));
    })
}

fn describe_table(page: &mut Page, table: &ImportedTable) {
    let title = match (table.sheet.as_str(), table.header_line) {
        ("", 0) => "The file".to_owned(),
        ("", line) => format!("The table at line {line}"),
        (sheet, line) => format!("The table at row {line} of the sheet {sheet}"),
    };
    page.heading(format_args!(
        "{title}: {} products in {} rows",
        thousands(table.products),
        thousands(table.rows)
    ));
    let taken = table.columns.iter();
    let taken = taken.map(|(field, header)| [field.clone(), header.clone()]);
    let left = (!table.columns_left.is_empty()).then(|| {
        [
            "not read".to_owned(),
            some_of(&table.columns_left, COLUMNS_SHOWN),
        ]
    });
    page.table(&["field", "column"], taken.chain(left));
}

fn product_row(product: &ImportedProduct) -> [String; 5] {
    let field = |name: &str| product.fields.get(name).cloned().unwrap_or_default();
    let label = field("ingredients").split_whitespace().join(" ");
    [
        product.place.clone(),
        field("brand"),
        field("name"),
        field("price"),
        console::truncate_str(&label, LABEL_CHARS_SHOWN, "…").into_owned(),
    ]
}

fn conclusion(response: &ImportProductsResponse, dry_run: bool) -> String {
    let ImportProductsResponse { shop, run_id, .. } = response;
    let products = thousands(response.rows);
    if response.unchanged {
        format!(
            "The run {run_id} of {shop} already has these {products} products, so nothing was written."
        )
    } else if dry_run {
        format!("Dry run: this would import {products} products for {shop}. Nothing was written.")
    } else {
        format!(
            "Imported {products} products as the run {run_id} of {shop}. `seongbun run` takes them into Silver."
        )
    }
}
