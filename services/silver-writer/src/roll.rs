//! Counts the distinct ids and lineages of a batch's products, a shard of them at a time.

use foldhash::HashSet;
use seongbun_lake::{Local, Row};
use seongbun_runtime::{Result, count};
use seongbun_spread::{Key, Outlet, Shards, Shuffle};

use crate::notes::Enrolled;
use crate::spool::each_batch;

const KEYS_PER_SHARD: u64 = 1 << 17;
const KEY_BYTES: usize = size_of::<u128>();
const KEYS_PER_BLOCK: usize = 256;

pub struct Distinct {
    pub ids: u32,
    pub lineages: u32,
}

/// `roll` has rows of [`Enrolled`]. It blocks.
pub fn distinct_in(roll: &[Local], products: u32) -> Result<Distinct> {
    let shards = Shards::for_rows(products.into(), KEYS_PER_SHARD);
    let mut ids = Counter::new(shards)?;
    let mut lineages = Counter::new(shards)?;
    each_batch(roll, |rows| {
        let rows = Enrolled::from_batch(&rows)?;
        for product in rows.iter().filter(|product| !product.is_gone) {
            ids.add(&product.product_id)?;
            lineages.add(&product.lineage_id)?;
        }
        Ok(())
    })?;
    Ok(Distinct {
        ids: ids.distinct()?,
        lineages: lineages.distinct()?,
    })
}

struct Counter {
    shards: Shards,
    shuffle: Shuffle,
    /// For each shard, the keys that are not yet in the shuffle.
    blocks: Vec<Vec<u8>>,
}

impl Counter {
    fn new(shards: Shards) -> Result<Self> {
        Ok(Self {
            shards,
            shuffle: Shuffle::new()?,
            blocks: vec![Vec::new(); shards.count() as usize],
        })
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let key = Key::of(&[text]);
        let shard = self.shards.of(key);
        let block = &mut self.blocks[shard as usize];
        block.extend(key.0.to_le_bytes());
        if block.len() == KEYS_PER_BLOCK * KEY_BYTES {
            self.shuffle.put(shard, block)?;
            block.clear();
        }
        Ok(())
    }

    fn distinct(self) -> Result<u32> {
        let mut distinct = 0;
        for (last, shard) in self.blocks.into_iter().zip(0..) {
            let mut keys = HashSet::<[u8; KEY_BYTES]>::default();
            for block in self.shuffle.take(shard).chain([Ok(last)]) {
                keys.extend(block?.as_chunks::<KEY_BYTES>().0);
            }
            distinct += count(keys.len());
        }
        Ok(distinct)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_counts_once_in_whichever_block_it_is() {
        let mut counter = Counter::new(Shards::exactly(4)).unwrap();
        for number in (0..3000).chain(2990..3010).chain([0]) {
            counter.add(&number.to_string()).unwrap();
        }
        assert_eq!(counter.distinct().unwrap(), 3010);
    }
}
