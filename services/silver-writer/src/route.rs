//! Sends each listing, and each product of the base, to the shard of its product.
//!
//! Two listings are one product by their brands and names alone, so this needs no label.

use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use seongbun_lake::schema::conform;
use seongbun_lake::{Files, Lake, Row, row};
use seongbun_runtime::{Context, Result, blocking, cores};
use seongbun_spread::{Key, Router};
use seongbun_tables::Text;

use crate::dedupe::BaseProduct;
use crate::matching::Judge;

pub const BATCH_ROWS: usize = 512;

const FILES_FETCHED_AHEAD: usize = 12;

/// Batches that have been through [`Judge::apply_rules`].
pub type Listings = BoxStream<'static, Result<RecordBatch>>;

row! {
    struct Keyed {
        brand_key: String,
        name_key: String,
        product_ingredients_raw: Text,
        error_type: Text,
        awaits_label: bool,
    }
}

row! {
    struct InBase {
        product_id: String,
        goods_no: Text,
        lineage_id: Text,
        product_brand: Text,
        product_name: Text,
    }
}

/// For each listing, the key that it shares with its duplicates and with every listing that has its
/// label, title and brand. `None` for a rejected one that has no label, which needs no other.
pub fn keys_of(listings: &RecordBatch) -> Result<Vec<Option<Key>>> {
    let key = |row: Keyed| {
        if row.error_type.is_none() {
            return Some(product_key(&row.brand_key, &row.name_key));
        }
        // With its label, since a broken crawl may have no name on any listing.
        let label = row.product_ingredients_raw.filter(|_| row.awaits_label)?;
        Some(Key::of(&[&row.brand_key, &row.name_key, &label]))
    };
    Ok(Keyed::from_batch(listings)?.into_iter().map(key).collect())
}

fn product_key(brand_key: &str, name_key: &str) -> Key {
    Key::of(&[brand_key, name_key])
}

/// Applies the rules to a batch of staged listings on each core, and keeps their order.
pub fn by_rules(lake: &Lake, judge: &Arc<Judge>, staged: Vec<String>) -> Listings {
    let lake = lake.clone();
    let judge = judge.clone();
    let listings = stream::iter(staged)
        .map(move |name| tokio::spawn(read_staged(lake.clone(), name)))
        .buffered(FILES_FETCHED_AHEAD)
        .map(|opened| opened?)
        .try_flatten();
    let ruling = listings.map_ok(move |listings| {
        let judge = judge.clone();
        blocking(move || judge.apply_rules(&listings))
    });
    ruling.try_buffered(cores() + 1).boxed()
}

async fn read_staged(lake: Lake, name: String) -> Result<BoxStream<'static, Result<RecordBatch>>> {
    let local = lake.store().local(&lake.staged(&name)?).await?;
    let open = move || {
        let file = ParquetRecordBatchReaderBuilder::try_new(File::open(&local.path)?)?;
        Ok(file.with_batch_size(BATCH_ROWS).build()?)
    };
    let reader = blocking(open).await.context(name)?;
    let read_next = |mut reader: ParquetRecordBatchReader| {
        blocking(move || {
            let batch = reader.next().transpose()?;
            Ok(batch.map(|batch| (batch, reader)))
        })
    };
    Ok(stream::try_unfold(reader, read_next).boxed())
}

pub async fn listings(mut listings: Listings, mut router: Router) -> Result<()> {
    let mut routed = 0_u64;
    while let Some(rows) = listings.try_next().await? {
        let numbers = routed..;
        routed += rows.num_rows() as u64;
        router = blocking(move || {
            let anywhere = |number: u64| Key::of(&[&number.to_string()]);
            let keys = keys_of(&rows)?.into_iter().zip(numbers);
            let keys = keys.map(|(key, number)| key.unwrap_or_else(|| anywhere(number)));
            router.add(rows, keys)?;
            Ok(router)
        })
        .await?;
    }
    blocking(move || router.finish()).await
}

/// An id is made of a brand and a name, so a product that stays meets its row of the base.
pub async fn base(products: Files, judge: Arc<Judge>, mut router: Router) -> Result<()> {
    blocking(move || {
        let key_of = |row: InBase| {
            let [brand, name] =
                [row.product_brand, row.product_name].map(Option::unwrap_or_default);
            let key = judge.brands().key(&brand, &name);
            product_key(&key.brand, &key.name)
        };
        products.each_batch(&InBase::schema(), |rows| {
            let keys = InBase::from_batch(&rows)?.into_iter().map(key_of);
            router.add(conform(&rows, &BaseProduct::schema())?, keys)
        })?;
        router.finish()
    })
    .await
}
