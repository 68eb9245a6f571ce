//! Tells another process of data files that were written for it to commit.

use iceberg::spec::{DataFile, FormatVersion, read_data_files_from_avro, write_data_files_to_avro};
use seongbun_runtime::{Conflict, Context, Result};
use serde::{Deserialize, Serialize};

use crate::read::Table;

/// Data files of one table, as a manifest would have them.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    spec_id: i32,
    avro: Vec<u8>,
}

impl Table {
    pub fn hand_over(&self, files: Vec<DataFile>) -> Result<Handover> {
        let partition = self.metadata().default_partition_type();
        let mut avro = Vec::new();
        write_data_files_to_avro(&mut avro, files, partition, FormatVersion::V2)?;
        let spec_id = self.metadata().default_partition_spec_id();
        Ok(Handover { spec_id, avro })
    }

    pub fn take_over(&self, handover: &Handover) -> Result<Vec<DataFile>> {
        let metadata = self.metadata();
        if handover.spec_id != metadata.default_partition_spec_id() {
            let changed = format!("{} was partitioned anew meanwhile: run again", self.def);
            return Err(Conflict::TableChanged.error(changed));
        }
        read_data_files_from_avro(
            &mut handover.avro.as_slice(),
            metadata.current_schema(),
            handover.spec_id,
            metadata.default_partition_type(),
            FormatVersion::V2,
        )
        .context(&self.def)
    }
}
