//! Loads a feed's file: receive it, check it, ask the guard, and commit its rows with their log.

mod check;
mod receive;
mod rows;

use std::sync::Arc;

use seongbun_feed::is_whole;
use seongbun_lake::{Change, Fenced, Filter, Lake, Remove};
use seongbun_proto::ingest_gate::v1::{FeedFile, Load};
use seongbun_runtime::{Context, Kind, Result, blocking, count};
use seongbun_tables::{INGEST_LOG, Ingested};

use self::check::Content;
use self::receive::Received;
pub use self::receive::receive;
use crate::guard;

pub async fn load(lake: &Lake, file: Received) -> Result<FeedFile> {
    let file = Arc::new(file);
    let checked = file.clone();
    let content = blocking(move || check::check(&checked))
        .await
        .context(&file.name)?;
    // The guard is asked again under the lease.
    // Asking before it lets a Skip or a refusal write nothing.
    let load = match verdict(lake, &file, &content).await? {
        Load::Skipped => Load::Skipped,
        _ => {
            lake.with_table_lease(&file.feed.raw_table(), |fenced| {
                commit(fenced, &file, &content)
            })
            .await?
        }
    };
    let batch_id = file.period.to_string();
    let date = file.period.date.to_string();
    Ok(FeedFile {
        batch_id,
        date,
        rows: count(content.rows),
        load: load.into(),
        warnings: Vec::from_iter(too_early(lake, &file)),
    })
}

fn too_early(lake: &Lake, file: &Received) -> Option<String> {
    let start = file.period.instants(file.feed.time_zone).start;
    let days = (start - lake.env().clock.now()).num_days();
    (days > 0).then(|| {
        format!(
            "{}: its period starts in {days} days. Check the date in its name",
            file.name
        )
    })
}

async fn verdict(lake: &Lake, file: &Received, content: &Content) -> Result<Load> {
    let log = file.feed.logged(lake).await?;
    let batch = file.period;
    let Some(logged) = log.get(&batch) else {
        return Ok(Load::Loaded);
    };
    match guard::difference(logged, content.rows, &content.hash) {
        None if is_whole(lake.load(&file.feed.raw_table()).await?.as_ref(), batch, logged).await? => Ok(Load::Skipped),
        None => Ok(Load::Loaded),
        Some(_) if file.accept_changed_input => Ok(Load::Replaced),
        Some(how) => Err(Kind::Refused.error(format!(
            "{}: the batch {batch} is loaded, and {how}. Nothing was changed. To replace it, pass --accept-changed-input",
            file.name
        ))),
    }
}

/// Both commits replace the batch, so a repeat after a crash between them doubles nothing.
async fn commit(fenced: Fenced, file: &Arc<Received>, content: &Content) -> Result<Load> {
    let lake = fenced.lake();
    let load = verdict(lake, file, content).await?;
    if load == Load::Skipped {
        return Ok(load);
    }
    let def = &file.feed.raw_table();
    let batch = file.period.to_string();
    let row = Ingested {
        table_name: def.name.clone(),
        batch_id: batch.clone(),
        ingest_start_time: lake.env().clock.now().into(),
        expected_record_count: content.rows,
        ingest_status: guard::SUCCESS.into(),
        content_hash: content.hash.clone(),
        ..Ingested::default()
    };
    let raw = lake.require(def).await?;
    let written = file.clone();
    let hash = content.hash.clone();
    raw.check_types()?;
    let rows = blocking(move || rows::write(&written, &raw, &hash)).await?;
    let logged = lake
        .ensure(&INGEST_LOG)
        .await?
        .write_rows(vec![row])
        .await?;
    let earlier = Filter::default()
        .equal("table_name", &def.name)
        .equal("batch_id", &batch);
    let changes = vec![
        Change::rows(
            def,
            Remove::Where(Filter::on(file.period.date).equal("batch_id", &batch)),
            rows,
        ),
        Change::rows(&INGEST_LOG, Remove::Where(earlier), logged).outside_the_fence(),
    ];
    fenced.commit(changes).await?;
    lake.tidy(&INGEST_LOG).await;
    Ok(load)
}
