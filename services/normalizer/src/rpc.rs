//! The two gRPC services.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, File, MaintainRequest, MaintainResponse,
};
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerService;
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceService;
use seongbun_proto::normalizer::v1::{
    CreateTablesRequest, CreateTablesResponse, ExportRequest, ExportResponse,
    GetListingRulesRequest, GetListingRulesResponse, GetListsRequest, GetListsResponse,
    ImportRequest, ImportResponse, LookUpRequest, LookUpResponse, NameRule, NormalizeBatchRequest,
    NormalizeBatchResponse, NormalizeRequest, NormalizeResponse, PinRequest, PinResponse,
    PlanRequest, PlanResponse, ResolveRequest, ResolveResponse, SuggestRequest, SuggestResponse,
    SyncRequest, SyncResponse,
};
use seongbun_runtime::{Epoch, Error, Kind, Result, Rpc, blocking};
use seongbun_tables as tables;
use seongbun_tables::maintenance::Maintenance;
use tonic::{Request, Response, Status, Streaming};

use crate::cache::{ReferenceCache, STAGING};
use crate::content::Sources;
use crate::summary::{Detail, Summarizer};
use crate::{import, keepers, meaning, sync, to_proto};

const MAX_BATCH_LABELS: usize = 10_000;
/// Each may need suggestions, which cost far more than matching.
const MAX_TYPED_NAMES: usize = 1000;
const DEFAULT_SUGGESTIONS: usize = 50;
const MAX_QUERY_BYTES: usize = 8192;
/// A stream's labels go to a worker thread this many at a time, if they have arrived.
const STREAM_CHUNK: usize = 64;

pub struct Service {
    pub cache: Arc<ReferenceCache>,
}

#[tonic::async_trait]
impl NormalizerService for Service {
    type NormalizeStreamStream = BoxStream<'static, Result<NormalizeResponse, Status>>;

    async fn normalize(&self, request: Request<NormalizeRequest>) -> Rpc<NormalizeResponse> {
        let request = request.into_inner();
        let responder = self.cache.responder(&request.reference_version).await?;
        Ok(responder.normalize(request).await?.into())
    }

    async fn normalize_batch(
        &self,
        request: Request<NormalizeBatchRequest>,
    ) -> Rpc<NormalizeBatchResponse> {
        let NormalizeBatchRequest {
            labels,
            reference_version,
            summaries_only,
            every_formula,
        } = request.into_inner();
        if labels.len() > MAX_BATCH_LABELS {
            return Err(Kind::TooLarge
                .error(format!(
                    "send at most {MAX_BATCH_LABELS} labels, or use the stream"
                ))
                .into());
        }
        let responder = self.cache.responder(&reference_version).await?;
        let answer = move || {
            let mut response = NormalizeBatchResponse {
                reference: Some(responder.reference.clone()),
                ..Default::default()
            };
            if summaries_only {
                let detail = if every_formula {
                    Detail::EveryFormula
                } else {
                    Detail::MainFormula
                };
                let mut summarizer = Summarizer::new(&responder, detail);
                response.summaries = labels
                    .iter()
                    .map(|label| summarizer.summarize(label))
                    .collect();
                response.names = summarizer.names();
                if every_formula {
                    response.profiles = summarizer.profiles();
                }
            } else {
                response.results = labels.iter().map(|label| responder.answer(label)).collect()
            }
            Ok(response)
        };
        Ok(blocking(answer).await?.into())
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
        if query.trim().is_empty() || query.len() > MAX_QUERY_BYTES {
            return Err(Error::field(
                "query",
                format!("give a name or a CAS number of up to {MAX_QUERY_BYTES} bytes"),
            )
            .into());
        }
        let responder = self.cache.responder("").await?;
        Ok(blocking(move || Ok(responder.look_up(&query)))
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
        if names.len() > most || names.iter().any(|name| name.len() > MAX_QUERY_BYTES) {
            let limits =
                format!("send at most {most} names, of up to {MAX_QUERY_BYTES} bytes each");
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
                brand_aliases: to_proto::brand_aliases(&version.content.dictionaries),
            })
        };
        Ok(blocking(answer).await?.into())
    }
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
            Ok(responder) => responder.answer(&label),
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

#[tonic::async_trait]
impl ReferenceService for Service {
    async fn import(&self, request: Request<ImportRequest>) -> Rpc<ImportResponse> {
        let cache = self.cache.clone();
        let work = async move {
            let imported = import::import(&cache.lake, request.into_inner().files).await?;
            cache.changed.notify_one();
            Ok(imported)
        };
        self.cache.lake.env().detached(work).await
    }

    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        let cache = self.cache.clone();
        let work = async move {
            let synced = sync::sync(&cache.lake, request.into_inner()).await?;
            cache.changed.notify_one();
            Ok(synced)
        };
        self.cache.lake.env().detached(work).await
    }

    async fn export(&self, _: Request<ExportRequest>) -> Rpc<ExportResponse> {
        let dictionaries = Sources::load(&self.cache.lake)
            .await?
            .dictionaries()
            .await?;
        let files = dictionaries.to_files().map_err(Error::from)?;
        let files = files.into_iter().map(|(name, text)| File {
            name: name.into(),
            content: text.into(),
            ..File::default()
        });
        Ok(ExportResponse {
            files: files.collect(),
        }
        .into())
    }

    async fn plan(&self, request: Request<PlanRequest>) -> Rpc<PlanResponse> {
        Ok(keepers::plan(&self.cache, &request.into_inner().files)
            .await?
            .into())
    }

    async fn suggest(&self, request: Request<SuggestRequest>) -> Rpc<SuggestResponse> {
        let limit = match request.into_inner().limit {
            0 => DEFAULT_SUGGESTIONS,
            limit => limit as usize,
        };
        Ok(keepers::suggest(&self.cache, limit).await?.into())
    }

    async fn pin(&self, request: Request<PinRequest>) -> Rpc<PinResponse> {
        let PinRequest { probe, seed } = request.into_inner();
        if seed && !probe {
            import::seed(&self.cache.lake).await?;
        }
        let version = if probe {
            self.cache.newest().await?
        } else {
            self.cache.pin().await?
        };
        Ok(PinResponse {
            reference: Some(version.reference.clone()),
        }
        .into())
    }

    async fn get_listing_rules(
        &self,
        request: Request<GetListingRulesRequest>,
    ) -> Rpc<GetListingRulesResponse> {
        let version = self
            .cache
            .version(&request.into_inner().reference_version)
            .await?;
        let rules = version.content.dictionaries.name_rules();
        let garbage = version.content.dictionaries.garbage.clone();
        let name_rules = rules
            .into_iter()
            .map(|rule| NameRule {
                raw: rule.raw,
                fix: rule.fix,
                is_regex: rule.is_regex,
            })
            .collect();
        Ok(GetListingRulesResponse {
            name_rules,
            garbage_exact: garbage.exact,
            garbage_contains: garbage.contains,
            brand_aliases: to_proto::brand_aliases(&version.content.dictionaries),
        }
        .into())
    }

    async fn create_tables(&self, _: Request<CreateTablesRequest>) -> Rpc<CreateTablesResponse> {
        for def in sync::dictionary_tables() {
            self.cache.lake.ensure(def).await?;
        }
        Ok(CreateTablesResponse {}.into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.cache
            .lake
            .fenced(epoch)
            .claim(&sync::dictionary_tables())
            .await?;
        Ok(ClaimResponse {}.into())
    }

    /// The two ingredient lists may be another pipeline's, so they are left alone.
    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.cache.lake, request.into_inner());
        maintenance.tables(&sync::dictionary_tables()).await?;
        maintenance
            .tables(&[
                &tables::COSING,
                &tables::ANNEXES,
                &tables::ALLERGENS,
                &tables::LISTS,
            ])
            .await?;
        maintenance.staging(STAGING).await?;
        Ok(maintenance.into_response().into())
    }
}
