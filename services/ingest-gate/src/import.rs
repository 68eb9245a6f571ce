//! Turns a shop's spreadsheet into a Bronze run of one file, which appears whole or not at all.

use std::collections::BTreeMap;

use seongbun_lake::{Lake, Micros};
use seongbun_product::composed;
use seongbun_proto::common::v1::File;
use seongbun_proto::ingest_gate::v1::{ImportProductsRequest, ImportProductsResponse};
use seongbun_runtime::{Context, Error, Kind, Result, Stamp, blocking, count, some_of};
use seongbun_sheet::{Columns, Row};
use serde::Serializer;

use crate::keys::{IMPORTS, PartKey, key_of};
use crate::offer_cells::{OfferHeaders, UnclearCells};
use crate::part::MAX_PART_BYTES;

const NEEDED: [&str; 3] = ["brand", "name", "ingredients"];
const LINES_SHOWN: usize = 5;
const NO_CATEGORY: &str = "기타";

type Records = Vec<BTreeMap<String, String>>;

pub async fn import(lake: &Lake, request: ImportProductsRequest) -> Result<ImportProductsResponse> {
    let file = request
        .file
        .ok_or_else(|| Error::field("file", "send one"))?;
    let stem = file
        .name
        .rsplit_once('.')
        .map_or(file.name.as_str(), |(stem, _)| stem);
    let shop = shop_name(if request.shop.is_empty() {
        stem
    } else {
        &request.shop
    })?;
    let Products {
        mut records,
        columns,
        unclear,
    } = blocking(move || read(&file, request.columns).or_kind(Kind::Invalid, &file.name)).await?;

    let store = lake.store();
    let bucket = &lake.env().settings.bucket;
    let folder = format!("{IMPORTS}/{shop}");
    let runs = store.list(&format!("{bucket}/{folder}")).await?;
    let last = runs
        .iter()
        .filter_map(|file| PartKey::parse(&format!("{folder}/{}", file.key)))
        .next_back();
    let mut response = ImportProductsResponse {
        rows: count(records.len()),
        shop,
        columns,
        warnings: warnings(&unclear),
        ..Default::default()
    };
    let mut fill = |field: &str, value: &str| {
        for record in records.iter_mut() {
            record.entry(field.into()).or_insert(value.into());
        }
    };
    fill("url", &format!("import:{}", response.shop));
    fill("main_category", NO_CATEGORY);
    fill("sub_category", NO_CATEGORY);

    if let Some(PartKey { run, name, .. }) = &last
        && let Some(stamp) = Stamp::parse(run)
        && store
            .get(&format!("{bucket}/{}", key_of(&folder, run, name)))
            .await?
            == part(&records, stamp)?
    {
        return Ok(ImportProductsResponse {
            run_id: run.clone(),
            unchanged: true,
            ..response
        });
    }
    let stamp = Stamp::after(
        last.and_then(|last| Stamp::parse(&last.run)),
        lake.env().clock.now(),
    );
    response.run_id = stamp.to_string();
    store
        .put(
            &format!(
                "{bucket}/{}",
                key_of(&folder, &response.run_id, "part_0000.json")
            ),
            part(&records, stamp)?,
        )
        .await?;
    Ok(response)
}

/// A row that has no time of its own was crawled when it was imported.
fn part(records: &Records, imported: Stamp) -> Result<Vec<u8>> {
    let time = Micros::from(imported.time()).to_string();
    let mut json = Vec::new();
    let dated = records.iter().map(|record| {
        let fields = record
            .iter()
            .map(|(field, value)| (field.as_str(), value.as_str()));
        BTreeMap::from_iter([("crawled_at", time.as_str())].into_iter().chain(fields))
    });
    serde_json::Serializer::new(&mut json).collect_seq(dated)?;
    if json.len() as u64 > MAX_PART_BYTES {
        return Err(Kind::TooLarge.error(format!(
            "the products take over {} MiB: split them among several shops",
            MAX_PART_BYTES >> 20
        )));
    }
    Ok(json)
}

/// What a file has.
struct Products {
    records: Records,
    /// The header that each field came from.
    columns: BTreeMap<String, String>,
    unclear: UnclearCells,
}

fn read(file: &File, mapped: BTreeMap<String, String>) -> Result<Products> {
    let columns = Columns::of_products(mapped, &NEEDED)?;
    let mut products = Products {
        records: Vec::new(),
        columns: BTreeMap::new(),
        unclear: UnclearCells::default(),
    };
    for table in columns.read(&file.name, &file.content, &file.encoding)? {
        let places = columns.places(&table.header);
        let cells_of = |row: &Row| -> BTreeMap<String, String> {
            let cells = places
                .iter()
                .map(|(field, place)| (field.clone(), row.get(Some(*place)).to_owned()));
            cells.filter(|(_, cell)| !cell.is_empty()).collect()
        };
        let headers = cells_of(&table.header);
        let offer_headers = OfferHeaders::new(&headers);
        products.columns.extend(headers);
        for row in &table.rows {
            if let Some(cause) = table.misfit(row) {
                return Err(Kind::Invalid.error(format!("line {}: {cause}", row.line)));
            }
            let mut record = cells_of(row);
            offer_headers.complete(&mut record, row.line, &mut products.unclear);
            products.records.push(record);
        }
    }
    if products.records.is_empty() {
        return Err(Kind::Invalid.error("it has a header and no products"));
    }
    Ok(products)
}

fn warnings(unclear: &UnclearCells) -> Vec<String> {
    let kinds = [("prices", &unclear.prices), ("sizes", &unclear.sizes)];
    let warning = |(what, lines): (&str, &Vec<String>)| {
        format!(
            "these {what} are unclear, and count as not known: {}",
            some_of(lines, LINES_SHOWN)
        )
    };
    kinds
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(warning)
        .collect()
}

/// Lower case, with dashes for whatever is not a letter or a digit.
fn shop_name(text: &str) -> Result<String> {
    let text = composed(text).to_lowercase();
    let name = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if name.is_empty() || name.len() > 120 {
        return Err(Error::field("shop", "give a name of 1 to 40 letters"));
    }
    Ok(name)
}
