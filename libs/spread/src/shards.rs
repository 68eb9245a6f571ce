//! Which shard a key belongs to.

use std::ops::Range;

use seongbun_runtime::Settings;
use serde::{Deserialize, Serialize};

/// A task has fixed costs, such as a process, a matcher and a file for each partition.
const SHARDS_PER_TASK: u64 = 8;

/// At most, in this process.
pub fn rows_per_shard(settings: &Settings) -> u64 {
    settings.shard_rows.get().into()
}

/// At most, on an executor.
pub fn rows_per_task(settings: &Settings) -> u64 {
    rows_per_shard(settings) * SHARDS_PER_TASK
}

/// A hash that is the same in every process and release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub u128);

impl Key {
    pub fn of(parts: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(part.as_bytes());
            hasher.update(&(part.len() as u64).to_le_bytes());
        }
        let hash = hasher.finalize();
        let start = hash.as_bytes().first_chunk();
        Self(start.map_or(0, |bytes| u128::from_le_bytes(*bytes)))
    }
}

/// Equal ranges of keys. Their number is a power of two, so that it seldom changes from one batch
/// to the next, and a shard of one batch then lies within one of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shards(u32);

impl Shards {
    /// Enough of them that each has at most about `rows_each` rows.
    pub fn for_rows(rows: u64, rows_each: u64) -> Self {
        let needed = u32::try_from(rows.div_ceil(rows_each)).unwrap_or(u32::MAX);
        Self::exactly(needed.checked_next_power_of_two().unwrap_or(needed))
    }

    pub fn exactly(count: u32) -> Self {
        Self(count.max(1))
    }

    pub fn count(self) -> u32 {
        self.0
    }

    pub fn of(self, key: Key) -> u32 {
        let place = key.0 >> u64::BITS;
        ((place * u128::from(self.0)) >> u64::BITS) as u32
    }

    /// Those of `others` that may have keys of one of these.
    pub fn overlapping(self, shard: u32, others: Self) -> Range<u32> {
        let [own, theirs, shard] = [self.0, others.0, shard].map(u64::from);
        let first = shard * theirs / own;
        let end = ((shard + 1) * theirs).div_ceil(own);
        first as u32..end as u32
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_key_depends_on_where_its_parts_end() {
        assert_ne!(Key::of(&["ab", "c"]), Key::of(&["a", "bc"]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_key_is_found_again_under_another_number_of_shards(key: u128, today in 1..70u32, before in 1..70u32) {
            let [today, before] = [today, before].map(Shards::exactly);
            let shard = today.of(Key(key));
            prop_assert!(shard < today.count());
            let earlier = today.overlapping(shard, before);
            prop_assert!(earlier.contains(&before.of(Key(key))) && earlier.end <= before.count());
        }
    }
}
