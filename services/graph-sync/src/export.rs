//! Silver as the CSV files that `neo4j-admin database import` loads.

use std::collections::HashSet;

use seongbun_lake::Lake;
use seongbun_proto::graph_sync::v1::ExportResponse;
use seongbun_runtime::{Channel, Result, Stamp};
use seongbun_tables::{Names, Text};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::nodes::{IngredientNode, Node};
use crate::source::Source;
use crate::wanted::Wanted;

pub const FOLDER: &str = "gold/neo4j/oliveyoung";

const INGREDIENTS_HEADER: &str = "ingredient_id:ID(Ingredient),inci_name,kor_name,\
    functions:string[],families:string[],allergen:boolean,allergen_lists:string[]";
const EDGES_HEADER: &str = ":START_ID(Product),:END_ID(Ingredient),\
    position:long,kor_name,kor_names:string[],concentration:double,concentration_unit";
const PRODUCTS_HEADER: &str = "product_id:ID(Product),product_name,brand,category,goods_no,\
    lineage_id,rating:double,lowest_price:double,currency,label_complete:boolean,\
    has_variants:boolean,unlinked_ingredients:string[]";

/// One folder of the export. Its rows wait on disk.
struct Part {
    folder: &'static str,
    header: &'static str,
    file: csv::Writer<NamedTempFile>,
    rows: u32,
}

pub async fn export(lake: &Lake, normalizer: Option<Channel>) -> Result<ExportResponse> {
    let source = Source::require(lake).await?;
    let parts = parts(Wanted::open(lake, &source, normalizer).await?).await?;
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
    for part in parts {
        let folder = format!("{FOLDER}/{}/oliveyoung_neo4j_{stamp}", part.folder);
        let rows = part.file.into_inner()?;
        lake.store()
            .upload(&format!("{root}/{folder}/part-00000.csv"), rows.path())
            .await?;
        lake.store()
            .put(
                &format!("{root}/{folder}/header.csv"),
                format!("{}\n", part.header),
            )
            .await?;
        response.rows.insert(folder, part.rows);
    }
    Ok(response)
}

/// Products go last, so that their newest folder always has its edges and ingredients.
async fn parts(mut wanted: Wanted) -> Result<[Part; 3]> {
    let mut ingredients = Part::new("nodes/Ingredient", INGREDIENTS_HEADER)?;
    let mut edges = Part::new("rels/CONTAINS", EDGES_HEADER)?;
    let mut products = Part::new("nodes/Product", PRODUCTS_HEADER)?;
    // Another tool's Silver may repeat an id.
    let mut seen = HashSet::new();
    while let Some(nodes) = wanted.next_products().await? {
        for node in nodes {
            if seen.insert(node.product_id.clone()) {
                add_edges(&mut edges, &node)?;
                add_product(&mut products, node)?;
            }
        }
    }
    for node in wanted.ingredients().await? {
        add_ingredient(&mut ingredients, node)?;
    }
    Ok([ingredients, edges, products])
}

fn add_product(part: &mut Part, node: Node) -> Result<()> {
    let own = node.properties;
    part.add((
        node.product_id,
        own.product_name,
        own.brand,
        own.category,
        own.goods_no,
        own.lineage_id,
        own.rating,
        own.lowest_price,
        own.currency,
        own.label_complete,
        own.has_variants,
        array(&own.unlinked_ingredients),
    ))
}

fn add_edges(part: &mut Part, node: &Node) -> Result<()> {
    for edge in &node.edges {
        part.add((
            &node.product_id,
            &edge.ingredient_id,
            edge.position,
            &edge.kor_name,
            array(&edge.kor_names),
            edge.concentration,
            &edge.concentration_unit,
        ))?;
    }
    Ok(())
}

fn add_ingredient(part: &mut Part, node: IngredientNode) -> Result<()> {
    part.add((
        node.ingredient_id,
        node.inci_name,
        node.kor_name,
        array(&node.functions),
        array(&node.families),
        node.allergen,
        array(&node.allergen_lists),
    ))
}

/// With the importer's own delimiter. It has no way to escape one, and none to write an empty list.
fn array(items: &Names) -> Text {
    let items = items.as_ref()?.iter().map(|item| item.replace(';', ","));
    Some(Vec::from_iter(items).join(";"))
}

impl Part {
    fn new(folder: &'static str, header: &'static str) -> Result<Self> {
        let file = csv::Writer::from_writer(NamedTempFile::with_prefix("seongbun-")?);
        Ok(Self {
            folder,
            header,
            file,
            rows: 0,
        })
    }

    fn add(&mut self, row: impl Serialize) -> Result<()> {
        self.rows += 1;
        Ok(self.file.serialize(row)?)
    }
}
