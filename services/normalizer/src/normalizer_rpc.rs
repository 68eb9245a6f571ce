//! `NormalizerService`.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_answers::{
    AvoidList, Detail, MAX_NAME_BYTES, MAX_TYPED_NAMES, Responder, Summarizer, meaning,
};
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerService;
use seongbun_proto::normalizer::v1::{
    GetListsRequest, GetListsResponse, LookUpRequest, LookUpResponse, NormalizeBatchRequest,
    NormalizeBatchResponse, NormalizeRequest, NormalizeResponse, ResolveRequest, ResolveResponse,
};
use seongbun_runtime::{Kind, Result, Rpc, blocking};
use tonic::{Request, Response, Status, Streaming};

use crate::cache::ReferenceCache;
use crate::service::{MAX_BATCH_LABELS, Service, check_batch_size, refused};

/// A stream's labels go to a worker thread this many at a time, if they have arrived.
const STREAM_CHUNK: usize = 64;
/// A label up to this size, with up to this many unknown pieces, is answered on an async thread.
const QUICK_BYTES: usize = 4096;
const QUICK_SUGGESTIONS: usize = 1;

#[tonic::async_trait]
impl NormalizerService for Service {
    type NormalizeStreamStream = BoxStream<'static, Result<NormalizeResponse, Status>>;

    async fn normalize(&self, request: Request<NormalizeRequest>) -> Rpc<NormalizeResponse> {
        let request = request.into_inner();
        let responder = self.cache.responder(&request.reference_version).await?;
        Ok(answer_one(responder, request).await?.into())
    }

    async fn normalize_batch(
        &self,
        request: Request<NormalizeBatchRequest>,
    ) -> Rpc<NormalizeBatchResponse> {
        let batch = request.into_inner();
        check_batch_size(batch.labels.len())?;
        let responder = self.cache.responder(&batch.reference_version).await?;
        Ok(blocking(move || answer_batch(&responder, batch))
            .await?
            .into())
    }

    async fn normalize_stream(
        &self,
        request: Request<Streaming<NormalizeRequest>>,
    ) -> Rpc<Self::NormalizeStreamStream> {
        let cache = self.cache.clone();
        let chunks = request
            .into_inner()
            .ready_chunks(STREAM_CHUNK)
            .map(move |chunk| answer_chunk(cache.clone(), chunk));
        Ok(Response::new(
            chunks
                .buffered(2)
                .map_ok(stream::iter)
                .try_flatten()
                .boxed(),
        ))
    }

    async fn look_up(&self, request: Request<LookUpRequest>) -> Rpc<LookUpResponse> {
        let query = request.into_inner().query;
        let responder = self.cache.responder("").await?;
        Ok(blocking(move || responder.look_up(&query).map_err(refused))
            .await?
            .into())
    }

    async fn get_lists(&self, _: Request<GetListsRequest>) -> Rpc<GetListsResponse> {
        Ok(self.cache.responder("").await?.lists().into())
    }

    async fn resolve(&self, request: Request<ResolveRequest>) -> Rpc<ResolveResponse> {
        let ResolveRequest { names, stored } = request.into_inner();
        let most = if stored {
            MAX_BATCH_LABELS
        } else {
            MAX_TYPED_NAMES
        };
        if names.len() > most || names.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            let limits = format!("send at most {most} names, of up to {MAX_NAME_BYTES} bytes each");
            return Err(Kind::TooLarge.error(limits).into());
        }
        let version = self.cache.version("").await?;
        let responder = version.responder().await?;
        let answer = move || {
            let lists = responder.lists().lists;
            let resolve = |name| {
                if stored {
                    meaning::of_stored(&responder, name)
                } else {
                    meaning::of_typed(&responder, &lists, name)
                }
            };
            Ok(ResolveResponse {
                meanings: names.into_iter().map(resolve).collect(),
                reference: Some(responder.reference.clone()),
                brand_aliases: version.content.brand_aliases(),
            })
        };
        Ok(blocking(answer).await?.into())
    }
}

/// What takes too little time to hold up other requests, as nearly all does, stays on the caller's
/// thread.
async fn answer_one(
    responder: Arc<Responder>,
    request: NormalizeRequest,
) -> Result<NormalizeResponse> {
    let bytes = request.text.len() + request.title.len() + request.brand.len();
    let nothing = AvoidList::default();
    if !responder.compiled.is_warm() || bytes > QUICK_BYTES || !request.avoid.is_empty() {
        return blocking(move || responder.normalize(&request, &nothing).map_err(refused)).await;
    }
    let read = responder.read_label(&request, &nothing).map_err(refused)?;
    let unknown: usize = read
        .reading
        .formulas
        .iter()
        .map(|formula| formula.unknown.len())
        .sum();
    if unknown > QUICK_SUGGESTIONS {
        return blocking(move || Ok(responder.reply(&request, read))).await;
    }
    Ok(responder.reply(&request, read))
}

fn answer_batch(
    responder: &Responder,
    batch: NormalizeBatchRequest,
) -> Result<NormalizeBatchResponse> {
    let avoid = AvoidList::new(responder, &batch.avoid).map_err(refused)?;
    let mut response = NormalizeBatchResponse {
        reference: Some(responder.reference.clone()),
        ..Default::default()
    };
    if !batch.summaries_only {
        for mut label in batch.labels {
            label.omit_facts |= batch.omit_facts;
            response.results.push(responder.answer(&label, &avoid));
        }
        return Ok(response);
    }
    let detail = if batch.every_formula {
        Detail::EveryFormula
    } else {
        Detail::MainFormula
    };
    let mut summarizer = Summarizer::new(responder, detail);
    let labels = batch.labels.iter();
    response.summaries = labels
        .map(|label| summarizer.summarize(label, &avoid))
        .collect();
    response.names = summarizer.names();
    if batch.every_formula {
        response.profiles = summarizer.profiles();
    }
    Ok(response)
}

type Answers = Vec<Result<NormalizeResponse, Status>>;

/// Takes the chunk's versions one at a time, so that only one is held for it, and loaded once.
async fn answer_chunk(
    cache: Arc<ReferenceCache>,
    chunk: Vec<Result<NormalizeRequest, Status>>,
) -> Result<Answers, Status> {
    let mut answers = Vec::new();
    let mut by_version: BTreeMap<String, Vec<(usize, NormalizeRequest)>> = BTreeMap::new();
    for (place, request) in chunk.into_iter().enumerate() {
        match request {
            Ok(label) => by_version
                .entry(label.reference_version.clone())
                .or_default()
                .push((place, label)),
            Err(status) => answers.push((place, Err(status))),
        }
    }
    for (version, labels) in by_version {
        let responder = cache.responder(&version).await;
        let answer = move |label: NormalizeRequest| match &responder {
            Ok(responder) => responder.answer(&label, &AvoidList::default()),
            Err(error) => NormalizeResponse {
                id: label.id,
                error: error.message.clone(),
                ..NormalizeResponse::default()
            },
        };
        let answer_all = move || {
            Ok(Vec::from_iter(
                labels
                    .into_iter()
                    .map(|(place, label)| (place, Ok(answer(label)))),
            ))
        };
        answers.extend(blocking(answer_all).await?);
    }
    answers.sort_by_key(|(place, _)| *place);
    Ok(answers.into_iter().map(|(_, answer)| answer).collect())
}
