//! Silver as the CSV files that `neo4j-admin database import` loads.

use seongbun_lake::Lake;
use seongbun_proto::graph_sync::v1::ExportResponse;
use seongbun_runtime::{Result, Stamp, blocking};

use crate::wanted::{Source, Wanted};

pub const FOLDER: &str = "gold/neo4j/oliveyoung";

/// The folder, the header, the rows and their number.
type Part = (&'static str, &'static str, Vec<u8>, u32);

pub async fn export(lake: &Lake) -> Result<ExportResponse> {
    let source = Source::require(lake).await?;
    let wanted = source.wanted(lake).await?;
    let root = &lake.env().settings.exports;
    let earlier = lake
        .store()
        .list(&format!("{root}/{FOLDER}/nodes/Product"))
        .await?;
    let last = earlier
        .iter()
        .filter_map(|file| Stamp::of_job(file.key.split_once('/')?.0))
        .max();
    let stamp = Stamp::after(last, lake.env().clock.now());
    let mut response = ExportResponse::default();
    for (kind, header, rows, count) in blocking(move || parts(&wanted)).await? {
        let folder = format!("{FOLDER}/{kind}/oliveyoung_neo4j_{stamp}");
        lake.store()
            .put(&format!("{root}/{folder}/part-00000.csv"), rows)
            .await?;
        lake.store()
            .put(
                &format!("{root}/{folder}/header.csv"),
                format!("{header}\n"),
            )
            .await?;
        response.rows.insert(folder, count);
    }
    Ok(response)
}

/// Products go last, so that their newest folder always has its edges and ingredients.
fn parts(wanted: &Wanted) -> Result<[Part; 3]> {
    let products = || wanted.products.values();
    let ingredients = wanted
        .ingredients
        .iter()
        .map(|node| (&node.ingredient_id, &node.inci_name, &node.kor_name));
    let edges = products().flat_map(|node| {
        node.ingredients
            .iter()
            .map(|ingredient| (&node.product_id, ingredient))
    });
    let nodes = products().map(|node| {
        (
            &node.product_id,
            &node.product_name,
            &node.brand,
            &node.category,
            &node.goods_no,
        )
    });
    Ok([
        part(
            "nodes/Ingredient",
            "ingredient_id:ID(Ingredient),inci_name,kor_name",
            ingredients,
        )?,
        part(
            "rels/CONTAINS",
            ":START_ID(Product),:END_ID(Ingredient)",
            edges,
        )?,
        part(
            "nodes/Product",
            "product_id:ID(Product),product_name,brand,category,goods_no",
            nodes,
        )?,
    ])
}

fn part(
    folder: &'static str,
    header: &'static str,
    rows: impl Iterator<Item = impl serde::Serialize>,
) -> Result<Part> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut count = 0;
    for row in rows {
        writer.serialize(row)?;
        count += 1;
    }
    Ok((folder, header, writer.into_inner()?, count))
}
