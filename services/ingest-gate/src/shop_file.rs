//! A shop's file as Bronze records, with an account of what was taken and what was left.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use seongbun_proto::common::v1::File;
use seongbun_proto::ingest_gate::v1::{
    ImportProductsRequest, ImportProductsResponse, ImportedProduct, ImportedTable,
};
use seongbun_runtime::{Kind, Result, count, some_of};
use seongbun_sheet::products::{
    self, BRAND, LABEL, NAME, Options, PRICE, Product, ProductTable, Purpose, SHOP,
};

use crate::keys::shop_name;
use crate::offer_cells::{OfferHeaders, UnclearCells};

const PLACES_SHOWN: usize = 5;
const PRODUCTS_SHOWN: usize = 5;
const MOST_WARNINGS: usize = 50;
const MOST_LEFT: usize = 1000;

pub type Record = BTreeMap<String, String>;

/// The response has all that does not depend on the lake.
pub fn read(
    file: &File,
    request: &ImportProductsRequest,
) -> Result<(Vec<Record>, ImportProductsResponse)> {
    let options = Options {
        purpose: Purpose::Products,
        mapped: request.columns.clone(),
        sheets: request.sheets.clone(),
        brand: request.brand.trim().to_owned(),
    };
    let read = products::read(&file.name, &file.content, &file.encoding, &options)?;
    if request.shop.is_empty() && !request.shop_per_sheet {
        refuse_two_prices(&read.tables)?;
    }

    let mut records = Vec::new();
    let mut unclear = UnclearCells::default();
    let mut response = ImportProductsResponse {
        left: read.left,
        ..ImportProductsResponse::default()
    };
    for table in &read.tables {
        let headers = table.columns.iter();
        let headers = headers.map(|(field, titles)| (field.to_string(), titles[0].clone()));
        let headers: BTreeMap<_, _> = headers.collect();
        let offer_headers = OfferHeaders::new(&headers);
        for product in &table.products {
            let place = table.place(product.line);
            let mut record = record_of(product, table, request.shop_per_sheet);
            offer_headers.complete(&mut record, &place, &mut unclear);
            if records.len() < PRODUCTS_SHOWN {
                let fields = record.clone();
                response
                    .first_products
                    .push(ImportedProduct { place, fields });
            }
            records.push(record);
        }
        response.columns.extend(headers);
        response.tables.push(account_of(table));
        response.left.extend_from_slice(&table.rows_left);
        response.warnings.extend_from_slice(&table.warnings);
    }
    if records.is_empty() {
        return Err(Kind::Invalid.error("it has a header and no products"));
    }
    shorten(&mut response.left, MOST_LEFT);
    shorten(&mut response.warnings, MOST_WARNINGS);
    response.warnings.extend(missing_fields(&read.tables));
    response.warnings.extend(unclear_cells(&unclear));
    response.rows = count(records.len());
    Ok((records, response))
}

fn record_of(product: &Product, table: &ProductTable, shop_per_sheet: bool) -> Record {
    let fields = product.fields.iter();
    let mut record: Record = fields
        .map(|(field, value)| (field.to_string(), value.clone()))
        .collect();
    let of_sheet = shop_per_sheet.then(|| table.sheet.clone());
    let shop = record.remove(SHOP).or(of_sheet);
    record.extend(shop.and_then(|shop| Some((SHOP.to_owned(), shop_name(&shop).ok()?))));
    record
}

fn account_of(table: &ProductTable) -> ImportedTable {
    let columns = table.columns.iter();
    ImportedTable {
        sheet: table.sheet.clone(),
        header_line: count(table.header.line),
        rows: count(table.rows.len()),
        products: count(table.products.len()),
        columns: columns
            .map(|(field, titles)| (field.to_string(), titles.join(", ")))
            .collect(),
        columns_left: table.columns_left.clone(),
    }
}

/// Sheets that price one product differently are shops, or months. As one shop's they would be wrong.
fn refuse_two_prices(tables: &[ProductTable]) -> Result<()> {
    let mut first_seen = HashMap::new();
    for table in tables {
        let priced = table.products.iter();
        for product in priced.filter(|product| !product.get(PRICE).is_empty()) {
            let key = [SHOP, BRAND, NAME].map(|field| product.get(field));
            let price = product.get(PRICE);
            let (sheet, earlier) = *first_seen.entry(key).or_insert((&table.sheet, price));
            if *sheet != table.sheet && earlier != price {
                return Err(Kind::Invalid.error(format!(
                    "{}: {} has another price in the sheet {sheet}. If each sheet is a shop's, pass \
                     --shop-per-sheet. Or choose sheets with --sheet, or give all to one shop with --shop",
                    table.place(product.line),
                    product.get(NAME)
                )));
            }
        }
    }
    Ok(())
}

fn missing_fields(tables: &[ProductTable]) -> Vec<String> {
    let advice = [(BRAND, ". --brand gives them one"), (NAME, ""), (LABEL, "")];
    let warning = |(field, advice): (&str, &str)| {
        let places = tables.iter().flat_map(|table| {
            let products = table.products.iter();
            let lacking = products.filter(move |product| product.get(field).is_empty());
            lacking.map(|product| table.place(product.line))
        });
        let places = places.collect_vec();
        (!places.is_empty()).then(|| {
            let places = some_of(&places, PLACES_SHOWN);
            format!("these have no {field}, so a batch will reject them: {places}{advice}")
        })
    };
    advice.into_iter().filter_map(warning).collect()
}

fn unclear_cells(unclear: &UnclearCells) -> Vec<String> {
    let kinds = [("prices", &unclear.prices), ("sizes", &unclear.sizes)];
    let warning = |(what, places): (&str, &Vec<String>)| {
        let places = some_of(places, PLACES_SHOWN);
        format!("these {what} are unclear, and count as not known: {places}")
    };
    let found = kinds.into_iter().filter(|(_, places)| !places.is_empty());
    found.map(warning).collect()
}

fn shorten(notes: &mut Vec<String>, most: usize) {
    if notes.len() > most {
        let more = notes.split_off(most).len();
        notes.push(format!("and {more} more"));
    }
}
