//! A batch's listings with their verdicts: judged here, or by Spark's executors through the RPC.

use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use seongbun_lake::schema::conform;
use seongbun_lake::{Filter, Lake, Row};
use seongbun_proto::silver_writer::v1::{JudgeRequest, JudgeResponse};
use seongbun_runtime::{BatchDate, Channel, Context, Kind, Result, blocking, cores};
use seongbun_tables::{JUDGED, StagedListing};
use tracing::Instrument;

use crate::matching::Judge;
use crate::request::{Input, Job, Publication};

const BATCH_ROWS: usize = 512;

const FILES_FETCHED_AHEAD: usize = 4;

/// Batches with the columns of [`JUDGED`].
pub type Judged = BoxStream<'static, Result<RecordBatch>>;

pub async fn stream(
    lake: &Lake,
    normalizer: &Channel,
    publication: &Publication,
) -> Result<Judged> {
    match &publication.input {
        Input::Staged(files) => {
            judge_staged(lake, normalizer, &publication.job, files.clone()).await
        }
        Input::Judged(snapshot) => read_judged(lake, &publication.job, *snapshot).await,
    }
}

/// Judges a batch of listings on each core, and keeps their order.
async fn judge_staged(
    lake: &Lake,
    normalizer: &Channel,
    job: &Job,
    files: Vec<String>,
) -> Result<Judged> {
    let judge = Judge::new(lake, normalizer, job.clone()).await?;
    let lake = lake.clone();
    let listings = stream::iter(files)
        .map(move |name| tokio::spawn(read_staged(lake.clone(), name)))
        .buffered(FILES_FETCHED_AHEAD)
        .map(|opened| opened?)
        .try_flatten();
    let judging = listings.map_ok(move |listings| {
        let task = tokio::spawn(judge.clone().judge(listings).in_current_span());
        async { task.await? }
    });
    Ok(judging.try_buffered(cores() + 1).boxed())
}

async fn read_staged(lake: Lake, name: String) -> Result<BoxStream<'static, Result<RecordBatch>>> {
    let local = lake.store().local(&lake.staged(&name)?).await?;
    let open = move || {
        let file = ParquetRecordBatchReaderBuilder::try_new(File::open(&local.path)?)?;
        Ok(file.with_batch_size(BATCH_ROWS).build()?)
    };
    let reader = blocking(open).await.context(name)?;
    let read_next = |mut reader: ParquetRecordBatchReader| {
        blocking(move || {
            let batch = reader.next().transpose()?;
            Ok(batch.map(|batch| (batch, reader)))
        })
    };
    Ok(stream::try_unfold(reader, read_next).boxed())
}

/// Rows of another job are left out, and the audit then finds that rows are missing.
async fn read_judged(lake: &Lake, job: &Job, snapshot: i64) -> Result<Judged> {
    let scan = lake.require(&JUDGED).await?.scan_at(Some(snapshot));
    let files = scan
        .only(Filter::default().equal("batch_job", &job.name))
        .open()
        .await?;
    Ok(files.stream(JUDGED.schema()))
}

/// The RPC that Spark's executors call for each of their batches. It writes nothing.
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
        writer.write(&conform(&judge.clone().judge(listings).await?, &schema)?)?;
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
