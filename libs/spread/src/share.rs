//! Cuts the rows of a table's snapshot into the shares of map tasks.

use std::collections::HashSet;

use seongbun_lake::{Files, Scan, Table};
use seongbun_runtime::Result;
use serde::{Deserialize, Serialize};

/// Whole data files of one snapshot.
#[derive(Serialize, Deserialize)]
pub struct Share {
    snapshot: Option<i64>,
    /// The keys of its parts.
    parts: HashSet<String>,
    /// With any that have been deleted.
    pub rows: u64,
}

impl Share {
    /// The scan's filter is not passed on.
    pub async fn all_of(scan: &Scan, rows_each: u64) -> Result<Vec<Self>> {
        let mut shares: Vec<Self> = Vec::new();
        for part in scan.parts().await? {
            let open = shares.pop_if(|last| last.rows < rows_each);
            let mut share = open.unwrap_or_else(|| Self {
                snapshot: scan.snapshot(),
                parts: HashSet::new(),
                rows: 0,
            });
            share.parts.insert(part.key());
            share.rows += part.file.record_count();
            shares.push(share);
        }
        Ok(shares)
    }

    pub async fn open(&self, table: &Table) -> Result<Files> {
        let scan = table.scan_at(self.snapshot);
        let mut parts = scan.parts().await?;
        parts.retain(|part| self.parts.contains(&part.key()));
        scan.open_parts(parts).await
    }
}
