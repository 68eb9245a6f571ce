//! The two gRPC services.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::tables;
use seongbun_proto::common::v1::{MaintainRequest, MaintainResponse};
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerService;
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceService;
use seongbun_proto::normalizer::v1::*;
use seongbun_runtime::{Error, Kind, Result, Rpc, blocking};
use tonic::{Request, Response, Status, Streaming};

use crate::content::Sources;
use crate::library::{Library, STAGING};
use crate::{import, keepers, sync};

const MAX_BATCH_LABELS: usize = 10_000;
const MAX_QUERY_BYTES: usize = 8192;
/// A stream's labels go to a worker thread this many at a time, if they have arrived.
const STREAM_CHUNK: usize = 64;

pub struct Service(pub Arc<Library>);

#[tonic::async_trait]
impl NormalizerService for Service {
    type NormalizeStreamStream = BoxStream<'static, Result<NormalizeResponse, Status>>;

    async fn normalize(&self, request: Request<NormalizeRequest>) -> Rpc<NormalizeResponse> {
        let request = request.into_inner();
        let engine = self.0.engine(&request.reference_version).await?;
        Ok(engine.normalize(request).await?.into())
    }

    async fn normalize_batch(
        &self,
        request: Request<NormalizeBatchRequest>,
    ) -> Rpc<NormalizeBatchResponse> {
        let NormalizeBatchRequest {
            labels,
            reference_version,
            summaries_only,
        } = request.into_inner();
        if labels.len() > MAX_BATCH_LABELS {
            return Err(Kind::TooLarge
                .error(format!(
                    "send at most {MAX_BATCH_LABELS} labels, or use the stream"
                ))
                .into());
        }
        let engine = self.0.engine(&reference_version).await?;
        let answer = move || {
            let mut response = NormalizeBatchResponse {
                reference: Some(engine.reference.clone()),
                ..Default::default()
            };
            match summaries_only {
                true => (response.summaries, response.names) = engine.summarize(&labels),
                false => {
                    response.results = labels.iter().map(|label| engine.answer(label)).collect()
                }
            }
            Ok(response)
        };
        Ok(blocking(answer).await?.into())
    }

    async fn normalize_stream(
        &self,
        request: Request<Streaming<NormalizeRequest>>,
    ) -> Rpc<Self::NormalizeStreamStream> {
        let library = self.0.clone();
        let chunks = request
            .into_inner()
            .ready_chunks(STREAM_CHUNK)
            .map(move |chunk| answer_chunk(library.clone(), chunk));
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
        let engine = self.0.engine("").await?;
        Ok(blocking(move || Ok(engine.look_up(&query))).await?.into())
    }

    async fn get_lists(&self, _: Request<GetListsRequest>) -> Rpc<GetListsResponse> {
        Ok(self.0.engine("").await?.lists().into())
    }
}

type Answers = Vec<Result<NormalizeResponse, Status>>;

async fn answer_chunk(
    library: Arc<Library>,
    chunk: Vec<Result<NormalizeRequest, Status>>,
) -> Result<Answers, Status> {
    let mut engines = Vec::new();
    for request in &chunk {
        engines.push(
            library
                .engine(
                    request
                        .as_ref()
                        .map_or("", |request| &request.reference_version),
                )
                .await,
        );
    }
    let answer = |(request, engine): (
        Result<NormalizeRequest, Status>,
        Result<Arc<crate::engine::Engine>>,
    )| {
        request.map(|request| match engine {
            Ok(engine) => engine.answer(&request),
            Err(error) => NormalizeResponse {
                id: request.id,
                error: error.message,
                ..NormalizeResponse::default()
            },
        })
    };
    Ok(blocking(move || Ok(chunk.into_iter().zip(engines).map(answer).collect())).await?)
}

#[tonic::async_trait]
impl ReferenceService for Service {
    async fn import(&self, request: Request<ImportRequest>) -> Rpc<ImportResponse> {
        let library = self.0.clone();
        let work = async move {
            import::import(&library.lake, request.into_inner().files)
                .await
                .inspect(|_| library.changed.notify_one())
        };
        self.0.lake.env().detached(work).await
    }

    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        let library = self.0.clone();
        let work = async move {
            sync::sync(&library.lake, request.into_inner())
                .await
                .inspect(|_| library.changed.notify_one())
        };
        self.0.lake.env().detached(work).await
    }

    async fn export(&self, _: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(ExportResponse {
            files: Sources::load(&self.0.lake)
                .await?
                .dictionaries()
                .await?
                .to_files()?,
        }
        .into())
    }

    async fn plan(&self, request: Request<PlanRequest>) -> Rpc<PlanResponse> {
        Ok(keepers::plan(&self.0, &request.into_inner().files)
            .await?
            .into())
    }

    async fn suggest(&self, request: Request<SuggestRequest>) -> Rpc<SuggestResponse> {
        let limit = Some(request.into_inner().limit as usize)
            .filter(|limit| *limit > 0)
            .unwrap_or(50);
        Ok(keepers::suggest(&self.0, limit).await?.into())
    }

    async fn pin(&self, request: Request<PinRequest>) -> Rpc<PinResponse> {
        let PinRequest { probe, seed } = request.into_inner();
        if seed && !probe {
            import::seed(&self.0.lake).await?;
        }
        let version = if probe {
            self.0.newest().await?
        } else {
            self.0.pin().await?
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
            .0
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
        }
        .into())
    }

    async fn create_tables(&self, _: Request<CreateTablesRequest>) -> Rpc<CreateTablesResponse> {
        for def in [&tables::TYPO_MAP, &tables::GARBAGE, &tables::CUSTOM] {
            self.0.lake.ensure(def).await?;
        }
        Ok(CreateTablesResponse {}.into())
    }

    /// The two ingredient lists may be another pipeline's, so they are left alone.
    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let ours = [
            &tables::TYPO_MAP,
            &tables::GARBAGE,
            &tables::CUSTOM,
            &tables::COSING,
            &tables::ANNEXES,
            &tables::ALLERGENS,
            &tables::LISTS,
        ];
        Ok(self
            .0
            .lake
            .maintain(&ours, &[STAGING], request.into_inner())
            .await?
            .into())
    }
}
