//! What the change logs say has happened since the graph's checkpoint.

use std::collections::BTreeSet;

use seongbun_lake::record::{Derived, Published, batch_tag};
use seongbun_lake::tables::{CHANGE_LOG, Names, Text};
use seongbun_lake::{Filter, Lake, row};
use seongbun_runtime::Result;

use crate::neo4j::Counts;
use crate::wanted::Source;

/// A change to these alone does not touch the graph.
const NOT_IN_GRAPH: [&str; 3] = ["rating", "review_count", "review_stats"];

#[derive(Default)]
pub struct Pending {
    pub touched: BTreeSet<String>,
    /// Also those whose edges stay, since an ingredient has no INCI name or only moved.
    pub reformulated: BTreeSet<String>,
    pub counts: Counts,
}

row! {
    struct Logged {
        product_id: String,
        change_type: Text,
        changed_fields: Names,
    }
}

/// `None` unless our own logs lead from that snapshot of Silver to its head, with no hole.
pub async fn since(lake: &Lake, source: &Source, from: i64) -> Result<Option<Pending>> {
    let (Some(dates), Some(log)) = (chain(source, from), lake.load(&CHANGE_LOG).await?) else {
        return Ok(None);
    };
    let mut pending = Pending::default();
    for date in dates.into_iter().rev() {
        pending = log
            .scan()
            .only(Filter::on(date))
            .fold(pending, Pending::add)
            .await?;
    }
    Ok(Some(pending))
}

/// The dates of the batches, newest first.
fn chain(source: &Source, from: i64) -> Option<Vec<seongbun_runtime::BatchDate>> {
    let mart = source.mart.as_ref()?;
    let mut snapshot = source.position.silver;
    let mut dates = Vec::new();
    while snapshot != from {
        let batch = source.current.note_of::<Published>(snapshot)?;
        mart.note_of::<Derived>(mart.tagged(&batch_tag(batch.date))?)
            .filter(|gold| gold.silver == snapshot)?;
        dates.push(batch.date);
        snapshot = batch.base?;
    }
    Some(dates)
}

impl Pending {
    fn add(&mut self, row: Logged) {
        match row.change_type.as_deref() {
            Some("NEW") => self.counts.new_count += 1,
            Some("REMOVED") => self.counts.removed_count += 1,
            _ => self.counts.changed_count += 1,
        }
        if row
            .changed_fields
            .iter()
            .flatten()
            .any(|field| field == "product_ingredients")
        {
            self.reformulated.insert(row.product_id.clone());
        }
        if row.changed_fields.is_none_or(|fields| {
            fields
                .iter()
                .any(|field| !NOT_IN_GRAPH.contains(&field.as_str()))
        }) {
            self.touched.insert(row.product_id);
        }
    }
}
