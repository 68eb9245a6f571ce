//! A batch's listings with their verdicts, as a stream: judged here, or by Spark's executors through the RPC.

use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use seongbun_lake::schema::conform;
use seongbun_lake::tables::{JUDGED, StagedListing};
use seongbun_lake::{Filter, Lake, Row};
use seongbun_proto::silver_writer::v1::{JudgeRequest, JudgeResponse, PublishRequest};
use seongbun_runtime::{BatchDate, Channel, Context, Kind, Result, blocking, cores};

use crate::matching::Judge;

const BATCH_ROWS: usize = 512;

pub type Judged = BoxStream<'static, Result<RecordBatch>>;

pub async fn stream(
    lake: &Lake,
    normalizer: &Channel,
    request: &PublishRequest,
    date: BatchDate,
) -> Result<Judged> {
    if request.judged_snapshot != 0 {
        return from_table(lake, request).await;
    }
    let judge = Judge::new(
        lake,
        normalizer,
        &request.reference_version,
        &request.batch_job,
        date,
    )
    .await?;
    let judging = listings(lake.clone(), request.staged.clone()).map_ok(move |listings| {
        let task = tokio::spawn(tracing::Instrument::in_current_span(
            judge.clone().judge(listings),
        ));
        async { task.await? }
    });
    Ok(judging.try_buffered(cores() + 1).boxed())
}

fn listings(lake: Lake, staged: Vec<String>) -> BoxStream<'static, Result<RecordBatch>> {
    let files = stream::iter(staged).then(move |name| {
        let lake = lake.clone();
        async move {
            let local = lake.store().local(&lake.staged(&name)?).await?;
            let open = move || {
                Ok(
                    ParquetRecordBatchReaderBuilder::try_new(File::open(&local.path)?)?
                        .with_batch_size(BATCH_ROWS)
                        .build()?,
                )
            };
            let next = |mut reader: ParquetRecordBatchReader| {
                blocking(move || Ok(reader.next().transpose()?.map(|batch| (batch, reader))))
            };
            Result::<_>::Ok(stream::try_unfold(
                blocking(open).await.context(name)?,
                next,
            ))
        }
    });
    files.try_flatten().boxed()
}

/// Rows of another job are left out, and the audit then finds that rows are missing.
async fn from_table(lake: &Lake, request: &PublishRequest) -> Result<Judged> {
    let scan = lake
        .require(&JUDGED)
        .await?
        .scan_at(Some(request.judged_snapshot));
    let files = scan
        .only(Filter::default().equal("batch_job", &request.batch_job))
        .open()
        .await?;
    Ok(files.stream(JUDGED.schema()))
}

/// The RPC that another engine calls for each of its batches. It writes nothing.
pub async fn answer(
    lake: &Lake,
    normalizer: &Channel,
    request: JudgeRequest,
) -> Result<JudgeResponse> {
    let date = BatchDate::parse("batch_date", &request.batch_date)?;
    let judge = Judge::new(
        lake,
        normalizer,
        &request.reference_version,
        &request.batch_job,
        date,
    )
    .await?;
    let read = move || {
        let batches = StreamReader::try_new(request.listings.as_slice(), None)?;
        let batches = batches
            .map(|batch| conform(&batch?, &StagedListing::schema()))
            .collect::<Result<Vec<_>>>()?;
        let slices = |batch: &RecordBatch| {
            (0..batch.num_rows())
                .step_by(BATCH_ROWS)
                .map(|first| batch.slice(first, BATCH_ROWS.min(batch.num_rows() - first)))
                .collect::<Vec<_>>()
        };
        Ok(batches.iter().flat_map(slices).collect::<Vec<_>>())
    };
    let mut writer = StreamWriter::try_new(Vec::new(), &JUDGED.schema())?;
    for listings in blocking(read).await.or_kind(Kind::Invalid, "listings")? {
        writer.write(&Arc::clone(&judge).judge(listings).await?)?;
    }
    Ok(JudgeResponse {
        judged: writer.into_inner()?,
    })
}
