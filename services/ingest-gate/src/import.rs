//! Turns a shop's spreadsheet into a Bronze run of one file, which appears whole or not at all.

use std::collections::BTreeMap;

use seongbun_lake::{Lake, Micros};
use seongbun_product::FALLBACK_CATEGORY;
use seongbun_proto::ingest_gate::v1::{ImportProductsRequest, ImportProductsResponse};
use seongbun_runtime::{Context, Error, Kind, Result, Stamp, blocking};
use serde::Serializer;

use crate::keys::{IMPORTS, PartKey, key_of, shop_name};
use crate::part::MAX_PART_BYTES;
use crate::shop_file::{self, Record};

pub async fn import(
    lake: &Lake,
    mut request: ImportProductsRequest,
) -> Result<ImportProductsResponse> {
    let file = request.file.take();
    let file = file.ok_or_else(|| Error::field("file", "send one"))?;
    let stem = file
        .name
        .rsplit_once('.')
        .map_or(file.name.as_str(), |(stem, _)| stem);
    let shop = shop_name(if request.shop.is_empty() {
        stem
    } else {
        &request.shop
    })?;
    let dry_run = request.dry_run;
    let read = move || shop_file::read(&file, &request).or_kind(Kind::Invalid, &file.name);
    let (mut records, mut response) = blocking(read).await?;

    let store = lake.store();
    let bucket = &lake.env().settings.bucket;
    let folder = format!("{IMPORTS}/{shop}");
    let runs = store.list(&format!("{bucket}/{folder}")).await?;
    let last = runs
        .iter()
        .filter_map(|file| PartKey::parse(&format!("{folder}/{}", file.key)))
        .next_back();
    response.shop = shop;
    let mut fill = |field: &str, value: &str| {
        for record in records.iter_mut() {
            record.entry(field.into()).or_insert(value.into());
        }
    };
    fill("url", &format!("import:{}", response.shop));
    fill("main_category", FALLBACK_CATEGORY);
    fill("sub_category", FALLBACK_CATEGORY);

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
    let content = part(&records, stamp)?;
    if !dry_run {
        response.run_id = stamp.to_string();
        let key = key_of(&folder, &response.run_id, "part_0000.json");
        store.put(&format!("{bucket}/{key}"), content).await?;
    }
    Ok(response)
}

/// A row that has no time of its own was crawled when it was imported.
fn part(records: &[Record], imported: Stamp) -> Result<Vec<u8>> {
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
