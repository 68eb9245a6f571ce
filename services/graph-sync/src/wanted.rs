//! The graph that Silver and the INCI mapping call for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use itertools::Itertools;
use seongbun_duck::Duck;
use seongbun_lake::{Lake, Row, Scan, row};
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{Profile, ResolveRequest};
use seongbun_runtime::{Channel, Context, MAX_REPLY_BYTES, Result, blocking, digest, retried};
use seongbun_tables::{Concentration, INCI_BY_NAME, INCI_MAPPING, Names, Text};
use serde::Deserialize;

use crate::nodes::{Edge, IngredientNode, Node, Properties};
use crate::source::Source;

const NAMES_PER_CALL: usize = 5000;

row! {
    struct Product {
        product_id: String,
        product_name: Text,
        product_brand: Text,
        category: Text,
        goods_no: Text,
        lineage_id: Text,
        rating: Option<f32>,
        lowest_price: Option<f64>,
        lowest_price_currency: Text,
        label_complete: Option<bool>,
        has_variants: Option<bool>,
        product_ingredients: Names,
        ingredient_concentrations: Option<Vec<Concentration>>,
    }
}

#[derive(Deserialize)]
struct Inci {
    kor_name: String,
    inci_name: Arc<str>,
    /// With semicolons between them.
    cosing_functions: Text,
    #[serde(skip)]
    products: u32,
}

/// Silver's nodes, a few hundred products at a time.
pub struct Wanted {
    rows: BoxStream<'static, Result<RecordBatch>>,
    /// By Korean name.
    inci: HashMap<String, Inci>,
    /// Without it, ingredients' families and allergen flags are not known.
    normalizer: Option<Channel>,
}

impl Wanted {
    pub async fn open(lake: &Lake, source: &Source, normalizer: Option<Channel>) -> Result<Self> {
        Ok(Self {
            inci: inci_names(lake, source).await?,
            rows: source.products().open().await?.stream(Product::schema()),
            normalizer,
        })
    }

    pub async fn next_products(&mut self) -> Result<Option<Vec<Node>>> {
        let Some(batch) = self.rows.try_next().await? else {
            return Ok(None);
        };
        let rows = Product::from_batch(&batch)?.into_iter();
        Ok(Some(rows.map(|row| self.node(row)).collect()))
    }

    /// Those of all products so far.
    ///
    /// Several Korean names can share an INCI name. Its node shows the one that most products have,
    /// and is in every family and list that one of them is in.
    pub async fn ingredients(self) -> Result<Vec<IngredientNode>> {
        let mut used: Vec<Inci> = self
            .inci
            .into_values()
            .filter(|entry| entry.products > 0)
            .collect();
        used.sort_by_cached_key(|entry| {
            (
                entry.inci_name.clone(),
                Reverse(entry.products),
                entry.kor_name.clone(),
            )
        });
        let profiles = match &self.normalizer {
            Some(normalizer) => profiles(normalizer, &used)
                .await
                .context("the normalizer")?,
            None => HashMap::new(),
        };
        let nodes = used.chunk_by(|one, other| one.inci_name == other.inci_name);
        Ok(nodes
            .map(|entries| ingredient(entries, &profiles))
            .collect())
    }

    fn node(&mut self, row: Product) -> Node {
        let amounts = row.ingredient_concentrations.unwrap_or_default();
        let mut edges: BTreeMap<Arc<str>, Edge> = BTreeMap::new();
        let mut unlinked = Vec::new();
        for (name, position) in row.product_ingredients.into_iter().flatten().zip(1..) {
            let Some(entry) = self.inci.get_mut(&name) else {
                unlinked.push(name);
                continue;
            };
            entry.products += 1;
            let amount = amounts
                .iter()
                .find(|amount| amount.ingredient.as_ref() == Some(&name));
            let edge = edges
                .entry(entry.inci_name.clone())
                .or_insert_with(|| Edge {
                    ingredient_id: entry.inci_name.clone(),
                    position: Some(position),
                    kor_name: Some(name.clone()),
                    kor_names: None,
                    concentration: amount.and_then(|amount| amount.value),
                    concentration_unit: amount.and_then(|amount| amount.unit.clone()),
                });
            edge.kor_names.get_or_insert_default().push(name);
        }
        let properties = Properties {
            product_name: row.product_name,
            brand: row.product_brand,
            category: row.category,
            goods_no: row.goods_no,
            lineage_id: row.lineage_id,
            // Through text, so that 4.7 does not become 4.699999809.
            rating: row
                .rating
                .filter(|rating| rating.is_finite())
                .and_then(|rating| rating.to_string().parse().ok()),
            lowest_price: row.lowest_price,
            currency: row.lowest_price_currency,
            label_complete: row.label_complete,
            has_variants: row.has_variants,
            unlinked_ingredients: Some(unlinked),
        };
        Node {
            product_id: row.product_id,
            properties,
            edges: edges.into_values().collect(),
        }
    }
}

/// The products whose nodes differ between two scans of Silver. The change log leaves out some of
/// what nodes have, such as prices.
pub async fn differing(one: Scan, other: Scan) -> Result<BTreeSet<String>> {
    let add = |hashes: &mut HashMap<String, String>, row: Product| {
        let hash = digest(serde_json::to_vec(&row).unwrap_or_default());
        if hashes.remove(&row.product_id).as_ref() != Some(&hash) {
            hashes.insert(row.product_id, hash);
        }
    };
    let hashes = one.fold(HashMap::new(), add).await?;
    Ok(other.fold(hashes, add).await?.into_keys().collect())
}

fn ingredient(entries: &[Inci], profiles: &HashMap<String, Profile>) -> IngredientNode {
    let first = &entries[0];
    let known: Vec<&Profile> = entries
        .iter()
        .filter_map(|entry| profiles.get(&entry.kor_name))
        .collect();
    let all_of = |list: fn(&Profile) -> &Vec<String>| -> Names {
        let items = known.iter().flat_map(|profile| list(profile));
        (!known.is_empty()).then(|| items.sorted().dedup().cloned().collect())
    };
    let functions = first
        .cosing_functions
        .iter()
        .flat_map(|cell| cell.split(';'))
        .map(str::trim);
    IngredientNode {
        ingredient_id: first.inci_name.clone(),
        inci_name: Some(first.inci_name.clone()),
        kor_name: Some(first.kor_name.clone()),
        functions: Some(
            functions
                .filter(|function| !function.is_empty())
                .map(str::to_owned)
                .collect(),
        ),
        families: all_of(|profile| &profile.families),
        allergen: known.iter().map(|profile| profile.allergen).max(),
        allergen_lists: all_of(|profile| &profile.allergen_lists),
    }
}

/// By Korean name.
async fn profiles(normalizer: &Channel, entries: &[Inci]) -> Result<HashMap<String, Profile>> {
    let mut profiles = HashMap::new();
    for entries in entries.chunks(NAMES_PER_CALL) {
        let resolve = || async {
            let request = ResolveRequest {
                names: entries.iter().map(|entry| entry.kor_name.clone()).collect(),
                stored: true,
            };
            let mut client = NormalizerServiceClient::new(normalizer.clone())
                .max_decoding_message_size(MAX_REPLY_BYTES);
            Ok(client.resolve(request).await?.into_inner().meanings)
        };
        for mut meaning in retried(resolve).await? {
            profiles.extend(
                meaning
                    .ingredients
                    .pop()
                    .map(|profile| (meaning.text, profile)),
            );
        }
    }
    Ok(profiles)
}

async fn inci_names(lake: &Lake, source: &Source) -> Result<HashMap<String, Inci>> {
    let Some(mapping) = &source.mapping else {
        return Ok(HashMap::new());
    };
    let settings = lake.env().settings.clone();
    let files = mapping.scan().open().await?;
    blocking(move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("inci_mapping", &INCI_MAPPING, Some(&files))?;
        let rows: Vec<Inci> = duck.rows(&format!(
            "SELECT kor_name, inci_name, cosing_functions FROM ({INCI_BY_NAME}) WHERE inci_name IS NOT NULL"
        ))?;
        Ok(rows.into_iter().map(|row| (row.kor_name.clone(), row)).collect())
    })
    .await
}
