//! Rows on their way to a shard.

use arrow::array::RecordBatch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use bytes::{Buf, BufMut};
use seongbun_runtime::Result;
use serde::{Deserialize, Serialize};

/// Takes blocks, which mean nothing to it, to their shards.
pub trait Outlet: Send + Sync {
    fn put(&self, shard: u32, block: &[u8]) -> Result<()>;
}

/// Whose rows a block has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Batch,
    Base,
}

/// Where a block came from. A shard has its rows in this order, however they arrived.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub map: u32,
    pub turn: u32,
}

/// Its origin, its side, and an Arrow IPC stream.
pub(crate) fn encode(origin: Origin, side: Side, rows: &RecordBatch) -> Result<Vec<u8>> {
    let mut block = Vec::with_capacity(rows.get_array_memory_size());
    block.put_u32(origin.map);
    block.put_u32(origin.turn);
    block.put_u8(side as u8);
    let mut writer = StreamWriter::try_new(block, rows.schema_ref())?;
    writer.write(rows)?;
    Ok(writer.into_inner()?)
}

/// All rows whose keys lie in one range.
#[derive(Default)]
pub struct Shard {
    pub batch: Vec<RecordBatch>,
    pub base: Vec<RecordBatch>,
}

impl Shard {
    pub fn of(blocks: impl IntoIterator<Item = Result<Vec<u8>>>) -> Result<Self> {
        let mut decoded = Vec::new();
        for block in blocks {
            let block = block?;
            let mut rest = block.as_slice();
            let origin = Origin {
                map: rest.try_get_u32()?,
                turn: rest.try_get_u32()?,
            };
            let is_of_base = rest.try_get_u8()? == Side::Base as u8;
            for rows in StreamReader::try_new(rest, None)? {
                decoded.push((origin, is_of_base, rows?));
            }
        }
        decoded.sort_by_key(|(origin, ..)| *origin);

        let mut shard = Self::default();
        for (_, is_of_base, rows) in decoded {
            if is_of_base {
                shard.base.push(rows);
            } else {
                shard.batch.push(rows);
            }
        }
        Ok(shard)
    }
}
