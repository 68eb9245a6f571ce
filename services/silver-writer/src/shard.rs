//! Turns one shard's listings into rows.
//!
//! They go in chunks that have every listing of each of their products. So a chunk's duplicates are
//! known as soon as its labels are read, and it is written at once.

use std::sync::{Arc, Mutex};

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use foldhash::{HashMap, HashSet};
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::{Lake, Row};
use seongbun_runtime::{Result, blocking, cores};
use seongbun_spread::{Shard, Shards, locked};
use serde::{Deserialize, Serialize};
use tracing::Instrument;

use crate::dedupe::{BaseProduct, BaseProducts};
use crate::matching::Judge;
use crate::notes::Enrolled;
use crate::output::Output;
use crate::request::Job;
use crate::reuse::{Keeper, Readings, Shelf};
use crate::route::{BATCH_ROWS, keys_of};

/// What every shard of a batch is told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub job: Job,
    pub shards: Shards,
    /// An earlier batch has left products or lineages.
    pub has_past: bool,
    /// Readings that were made with the job's reference version.
    pub earlier_readings: Option<Shelf>,
    /// Where its own go, if they are kept.
    pub readings: Option<Shelf>,
}

pub struct Refinery<'a> {
    pub lake: &'a Lake,
    pub plan: &'a Plan,
    pub judge: Arc<Judge>,
    pub output: Arc<Output>,
}

/// What the chunks of a shard share.
struct Shared {
    judge: Arc<Judge>,
    output: Arc<Output>,
    base: BaseProducts,
    earlier_readings: Readings,
    readings: Mutex<Keeper>,
}

impl Refinery<'_> {
    pub async fn refine(
        &self,
        number: u32,
        shard: impl Future<Output = Result<Shard>>,
    ) -> Result<()> {
        let arranged = async {
            let shard = shard.await?;
            blocking(move || Ok((chunks_of(shard.batch)?, by_id(&shard.base)?))).await
        };
        let ((chunks, base), earlier_readings) =
            futures::try_join!(arranged, self.earlier_readings(number))?;
        let shared = Arc::new(Shared {
            judge: self.judge.clone(),
            output: self.output.clone(),
            base,
            earlier_readings,
            readings: Mutex::default(),
        });

        let refine = |chunk| tokio::spawn(shared.clone().refine(chunk).in_current_span());
        let ids: Vec<String> = stream::iter(chunks)
            .map(refine)
            .buffer_unordered(cores())
            .map(|refined| refined?)
            .try_concat()
            .await?;

        let readings = blocking(move || {
            shared.note_the_gone(&ids)?;
            Ok(locked(&shared.readings).finish())
        })
        .await?;
        match &self.plan.readings {
            Some(shelf) => shelf.write(self.lake, number, readings).await,
            None => Ok(()),
        }
    }

    async fn earlier_readings(&self, number: u32) -> Result<Readings> {
        match &self.plan.earlier_readings {
            Some(shelf) => shelf.read(self.lake, number, self.plan.shards).await,
            None => Ok(Readings::default()),
        }
    }
}

impl Shared {
    /// Gives the ids of the chunk's products.
    async fn refine(self: Arc<Self>, chunk: RecordBatch) -> Result<Vec<String>> {
        let judge = self.judge.clone();
        let (judged, readings) = judge.apply_labels(chunk, &self.earlier_readings).await?;
        blocking(move || {
            locked(&self.readings).add(&readings)?;
            self.output.add(&judged, &self.base)
        })
        .await
    }

    fn note_the_gone(&self, live: &[String]) -> Result<()> {
        let live: HashSet<&String> = live.iter().collect();
        let gone = self
            .base
            .values()
            .filter(|old| !live.contains(&old.product_id));
        let enrol = |old: &BaseProduct| Enrolled {
            product_id: old.product_id.clone(),
            lineage_id: old.lineage().to_owned(),
            is_gone: true,
        };
        let gone: Vec<Enrolled> = gone.map(enrol).collect();
        self.output.notes.roll.add(&Enrolled::to_batch(&gone)?)
    }
}

fn by_id(base: &[RecordBatch]) -> Result<BaseProducts> {
    let mut products = BaseProducts::default();
    for rows in base {
        for product in BaseProduct::from_batch(rows)? {
            products.insert(product.product_id.clone(), product);
        }
    }
    Ok(products)
}

/// Products come in the order of their first listings, which keeps a category together.
fn chunks_of(batches: Vec<RecordBatch>) -> Result<Vec<RecordBatch>> {
    let Some(first) = batches.first() else {
        return Ok(Vec::new());
    };
    let listings = concat_batches(first.schema_ref(), &batches)?;
    drop(batches);

    let mut chunks: Vec<Vec<u32>> = vec![Vec::new()];
    let mut chunk_of_key = HashMap::default();
    for (key, place) in keys_of(&listings)?.into_iter().zip(0..) {
        if chunks.last().is_some_and(|open| open.len() >= BATCH_ROWS) {
            chunks.push(Vec::new());
        }
        let open = chunks.len() - 1;
        let chunk = key.map_or(open, |key| *chunk_of_key.entry(key).or_insert(open));
        chunks[chunk].push(place);
    }
    let take = |places| Ok(take_record_batch(&listings, &UInt32Array::from(places))?);
    let filled = chunks.into_iter().filter(|places| !places.is_empty());
    filled.map(take).collect()
}
