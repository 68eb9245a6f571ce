//! Finds the files of history that have a product, and leaves most of the others unread.
//!
//! A product has at most one row in a batch, and seldom leaves its category. So the files of its
//! newest category are read first, and other files only for the batches that those lack it in.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::{Files, Part, Scan, row};
use seongbun_runtime::{BatchDate, Result};
use seongbun_tables::Text;

const FILES_AT_ONCE: usize = 64;

row! {
    struct Identity {
        product_id: String,
        lineage_id: Text,
    }
}

/// A data file, and what the manifest settles for all of its rows.
#[derive(Clone)]
struct Candidate {
    part: Part,
    date: Option<BatchDate>,
    job: Option<String>,
    category: Option<String>,
}

/// A file that has a row that was looked for.
struct Hit {
    file: Candidate,
    rows: Files,
    lineage: String,
    /// Then the row is ours. Another tool may have written a product twice in a batch.
    is_audited: bool,
}

/// They have every row of the product's lineage, among others.
pub async fn of_product(history: &Scan, product_id: &str) -> Result<Files> {
    let describe = |part| Candidate::of(history, part);
    let candidates: Vec<Candidate> = history.parts().await?.into_iter().map(describe).collect();
    let newest = candidates.iter().filter_map(|file| file.date).max();
    let may_be_newest = |file: &Candidate| file.date.is_none() || file.date == newest;
    let newest_files = candidates
        .iter()
        .filter(|file| may_be_newest(file))
        .cloned();

    let id = product_id.to_owned();
    let has_id = move |row: &Identity| row.product_id == id;
    let found = hits(history, newest_files.collect(), has_id).await?;
    let [Hit { file, lineage, .. }] = found.as_slice() else {
        // The product is gone, or the manifests do not settle which of its rows is the newest.
        return history.open().await;
    };
    if file.date.is_none() {
        return history.open().await;
    }

    let lineage = lineage.clone();
    let has_lineage = move |row: &Identity| row.lineage() == lineage;
    let (likely, mut others): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|other| other.category == file.category);
    let mut all = hits(history, likely, has_lineage.clone()).await?;
    let audited = all.iter().filter(|hit| hit.is_audited);
    let settled: HashSet<_> = audited.filter_map(|hit| hit.file.batch()).collect();
    others.retain(|file| !file.batch().is_some_and(|batch| settled.contains(&batch)));
    all.extend(hits(history, others, has_lineage).await?);

    let mut files = history.open_parts(Vec::new()).await?;
    files.locals = all.into_iter().flat_map(|hit| hit.rows.locals).collect();
    Ok(files)
}

async fn hits(
    history: &Scan,
    files: Vec<Candidate>,
    is_wanted: impl Fn(&Identity) -> bool + Clone + Send + 'static,
) -> Result<Vec<Hit>> {
    let search = |file: Candidate| file.search(history, is_wanted.clone());
    let searches: Vec<_> = files.into_iter().map(search).collect();
    let found = stream::iter(searches).buffered(FILES_AT_ONCE);
    let found: Vec<Option<Hit>> = found.try_collect().await?;
    Ok(found.into_iter().flatten().collect())
}

impl Candidate {
    fn of(history: &Scan, part: Part) -> Self {
        Self {
            date: history.only_day_in(&part, "batch_date"),
            job: history.only_text_in(&part, "batch_job"),
            category: history.only_text_in(&part, "category"),
            part,
        }
    }

    fn batch(&self) -> Option<(BatchDate, String)> {
        self.date.zip(self.job.clone())
    }

    async fn search(
        self,
        history: &Scan,
        is_wanted: impl Fn(&Identity) -> bool + Send + 'static,
    ) -> Result<Option<Hit>> {
        let rows = history.open_parts(vec![self.part.clone()]).await?;
        let keep = move |found: &mut Option<Identity>, row| {
            if is_wanted(&row) {
                *found = Some(row);
            }
        };
        let found = rows.clone().fold(None, keep).await?;
        Ok(found.map(|row| Hit {
            file: self,
            rows,
            lineage: row.lineage().to_owned(),
            is_audited: row.lineage_id.is_some(),
        }))
    }
}

impl Identity {
    fn lineage(&self) -> &str {
        self.lineage_id.as_deref().unwrap_or(&self.product_id)
    }
}
