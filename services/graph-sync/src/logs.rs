//! What the change logs say has happened since the graph's checkpoint.

use std::collections::BTreeSet;

use seongbun_lake::{Filter, Lake, row};
use seongbun_runtime::{BatchDate, Result};
use seongbun_tables::record::{Derived, Published, batch_tag};
use seongbun_tables::{CHANGE_LOG, Text};

use crate::neo4j::Counts;
use crate::source::Source;
use crate::wanted;

#[derive(Default)]
pub struct Pending {
    /// The products whose nodes differ since then.
    pub touched: BTreeSet<String>,
    /// Also those whose edges stay, since an ingredient has no INCI name or only moved.
    pub reformulated: BTreeSet<String>,
    pub counts: Counts,
}

row! {
    struct Logged {
        product_id: String,
        change_type: Text,
        ingredients_cause: Text,
        renamed_from: Text,
    }
}

/// `None` unless our own logs lead from that snapshot of Silver to its head, with no hole.
pub async fn since(lake: &Lake, source: &Source, from: i64) -> Result<Option<Pending>> {
    let Some(dates) = batches_since(source, from)? else {
        return Ok(None);
    };
    let Some(log) = lake.load(&CHANGE_LOG).await? else {
        return Ok(None);
    };
    if !source.current.has_snapshot(from) {
        return Ok(None);
    }
    let before = source.current.scan_at(Some(from));
    let mut pending = Pending {
        touched: wanted::differing(before, source.products()).await?,
        ..Pending::default()
    };
    for date in dates.into_iter().rev() {
        pending = log
            .scan()
            .only(Filter::on(date))
            .fold(pending, Pending::add)
            .await?;
    }
    Ok(Some(pending))
}

/// The dates of the batches from Silver's head back to that snapshot, if each has its change log.
fn batches_since(source: &Source, from: i64) -> Result<Option<Vec<BatchDate>>> {
    let Some(mart) = &source.mart else {
        return Ok(None);
    };
    let mut snapshot = source.position.silver;
    let mut dates = Vec::new();
    while snapshot != from {
        let Some(batch) = source.current.record_of::<Published>(snapshot)? else {
            return Ok(None);
        };
        let gold = mart.record_at::<Derived>(&batch_tag(batch.date))?;
        let has_log = gold.is_some_and(|gold| gold.silver == snapshot);
        match batch.base {
            Some(base) if has_log => snapshot = base,
            _ => return Ok(None),
        }
        dates.push(batch.date);
    }
    Ok(Some(dates))
}

impl Pending {
    fn add(&mut self, row: Logged) {
        match row.change_type.as_deref() {
            Some("NEW") => self.counts.new_count += 1,
            Some("REMOVED") => self.counts.removed_count += 1,
            _ => self.counts.changed_count += 1,
        }
        // A sync that was cut short may have left the node under either id.
        if row.ingredients_cause.is_some() {
            self.reformulated.insert(row.product_id);
            self.reformulated.extend(row.renamed_from);
        }
    }
}
