//! Sends rows to the shards of their keys.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use seongbun_runtime::Result;

use crate::block::{self, Origin, Outlet, Side};
use crate::shards::{Key, Shards};

/// A block has a fixed cost, so rows are gathered until each shard has about this many.
const ROWS_PER_BLOCK: u32 = 128;
const MOST_GATHERED_BYTES: usize = 64 << 20;

/// Its methods block.
pub struct Router {
    outlet: Arc<dyn Outlet>,
    shards: Shards,
    side: Side,
    origin: Origin,
    gathered: Gathered,
}

#[derive(Default)]
struct Gathered {
    batches: Vec<RecordBatch>,
    /// One for each row.
    keys: Vec<Key>,
    bytes: usize,
}

impl Router {
    /// `map` is the number of the task, where there are several for one side.
    pub fn new(outlet: Arc<dyn Outlet>, shards: Shards, side: Side, map: u32) -> Self {
        Self {
            outlet,
            shards,
            side,
            origin: Origin { map, turn: 0 },
            gathered: Gathered::default(),
        }
    }

    /// `keys` has one for each row.
    pub fn add(&mut self, rows: RecordBatch, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        self.gathered.keys.extend(keys);
        self.gathered.bytes += rows.get_array_memory_size();
        self.gathered.batches.push(rows);
        let enough_rows = ROWS_PER_BLOCK as usize * self.shards.count() as usize;
        if self.gathered.keys.len() >= enough_rows || self.gathered.bytes >= MOST_GATHERED_BYTES {
            self.send()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.send()
    }

    fn send(&mut self) -> Result<()> {
        let Gathered { batches, keys, .. } = std::mem::take(&mut self.gathered);
        let Some(first) = batches.first() else {
            return Ok(());
        };
        let rows = concat_batches(first.schema_ref(), &batches)?;
        drop(batches);

        let mut by_shard = vec![Vec::new(); self.shards.count() as usize];
        for (key, place) in keys.into_iter().zip(0..) {
            by_shard[self.shards.of(key) as usize].push(place);
        }
        for (places, shard) in by_shard.into_iter().zip(0..) {
            if !places.is_empty() {
                let own = take_record_batch(&rows, &UInt32Array::from(places))?;
                let block = block::encode(self.origin, self.side, &own)?;
                self.outlet.put(shard, &block)?;
            }
        }
        self.origin.turn += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, AsArray};
    use arrow::datatypes::UInt32Type;
    use proptest::prelude::*;

    use super::*;
    use crate::{Shard, Shuffle};

    fn key_of(value: u32) -> Key {
        Key::of(&[&(value % 50).to_string()])
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(24) })]

        #[test]
        fn a_shard_has_the_rows_of_its_keys_in_their_order_however_the_blocks_arrive(rows in 0..1500u32, step in 1..400usize, count in 1..6u32) {
            let shards = Shards::exactly(count);
            let shuffle = Arc::new(Shuffle::new().unwrap());
            let values = Vec::from_iter(0..rows);
            let (early, late) = values.split_at(values.len() / 3);
            for (map, values) in [(1, late), (0, early)] {
                let mut router = Router::new(shuffle.clone(), shards, Side::Base, map);
                for values in values.chunks(step) {
                    let column: ArrayRef = Arc::new(UInt32Array::from(values.to_vec()));
                    router.add(RecordBatch::try_from_iter([("value", column)]).unwrap(), values.iter().copied().map(key_of)).unwrap();
                }
                router.finish().unwrap();
            }
            for number in 0..count {
                let shard = Shard::of(shuffle.take(number).collect::<Vec<_>>().into_iter().rev()).unwrap();
                let found = shard.base.iter().flat_map(|rows| rows.column(0).as_primitive::<UInt32Type>().values().to_vec());
                let own = (0..rows).filter(|value| shards.of(key_of(*value)) == number);
                prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(own));
                prop_assert!(shard.batch.is_empty());
            }
        }
    }
}
