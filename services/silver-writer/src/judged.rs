//! For an engine that only has listings judged: the RPC that it calls, and the table that it fills.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::{StreamExt, TryStreamExt};
use seongbun_lake::schema::{beside, conform};
use seongbun_lake::{Filter, Lake, Row};
use seongbun_proto::silver_writer::v1::{JudgeRequest, JudgeResponse};
use seongbun_runtime::{BatchDate, Channel, Context, Kind, Result, blocking};
use seongbun_tables::{JUDGED, StagedListing};

use crate::matching::{Judge, Pending};
use crate::request::Job;
use crate::reuse::Readings;
use crate::route::{BATCH_ROWS, Listings};

/// Rows of another job are left out, and the audit then finds that rows are missing.
pub async fn listings(lake: &Lake, job: &Job, snapshot: i64) -> Result<Listings> {
    let scan = lake.require(&JUDGED).await?.scan_at(Some(snapshot));
    let files = scan
        .only(Filter::default().equal("batch_job", &job.name))
        .open()
        .await?;
    let with_nothing_pending = async |rows: RecordBatch| {
        let pending = vec![Pending::default(); rows.num_rows()];
        beside(&rows, &Pending::to_batch(&pending)?)
    };
    let judged = files.stream(JUDGED.schema());
    Ok(judged.and_then(with_nothing_pending).boxed())
}

/// It writes nothing.
pub async fn answer(
    lake: &Lake,
    normalizer: &Channel,
    request: JudgeRequest,
) -> Result<JudgeResponse> {
    let job = Job {
        name: request.batch_job,
        date: BatchDate::parse("batch_date", &request.batch_date)?,
        reference_version: request.reference_version,
    };
    let judge = Judge::new(lake, normalizer, job).await?;
    let batches = blocking(move || decode(&request.listings))
        .await
        .or_kind(Kind::Invalid, "listings")?;
    let schema = stored_order(lake).await?;
    let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
    for listings in batches {
        let rules = judge.clone();
        let ruled = blocking(move || rules.apply_rules(&listings)).await?;
        let (judged, _) = judge
            .clone()
            .apply_labels(ruled, &Readings::default())
            .await?;
        writer.write(&conform(&judged, &schema)?)?;
    }
    Ok(JudgeResponse {
        judged: writer.into_inner()?,
    })
}

/// Spark takes columns by their place, and a table that gained some has those at its end.
async fn stored_order(lake: &Lake) -> Result<SchemaRef> {
    let mut columns = JUDGED.columns().to_vec();
    if let Some(table) = lake.load(&JUDGED).await? {
        let stored = table.metadata().current_schema().as_struct().fields();
        columns.sort_by_key(|column| stored.iter().position(|field| field.name == *column.name()));
    }
    Ok(Arc::new(Schema::new(columns)))
}

/// Staged listings from an Arrow IPC stream, in batches of our own size.
fn decode(ipc: &[u8]) -> Result<Vec<RecordBatch>> {
    let mut batches = Vec::new();
    for sent in StreamReader::try_new(ipc, None)? {
        let listings = conform(&sent?, &StagedListing::schema())?;
        for first in (0..listings.num_rows()).step_by(BATCH_ROWS) {
            batches.push(listings.slice(first, BATCH_ROWS.min(listings.num_rows() - first)));
        }
    }
    Ok(batches)
}
