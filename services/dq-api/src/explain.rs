//! Answers that gather from the lake and from other services:
//! the batches, a batch's report and a listing's trace.

use std::collections::{BTreeMap, BTreeSet};

use seongbun_proto::coordinator::v1::coordinator_service_client::CoordinatorServiceClient;
use seongbun_proto::coordinator::v1::{GetStatusRequest, GetStatusResponse};
use seongbun_proto::dq_api::v1::{
    BatchMetrics, BatchReport, Batches, ExplainRequest, Explanation, GetBatchRequest,
    ListBatchesRequest, ListChangesRequest, ListProductsRequest, ListRejectionsRequest, Trace,
};
use seongbun_proto::ingest_gate::v1::ingest_gate_service_client::IngestGateServiceClient;
use seongbun_proto::ingest_gate::v1::{Decision, GetDecisionRequest};
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{NormalizeRequest, NormalizeResponse};
use seongbun_runtime::{BatchDate, Kind, MAX_REPLY_BYTES, Result, count};
use unicode_normalization::UnicodeNormalization;

use crate::limits::{page_size, required};
use crate::service::Service;

const ATTEMPTS: u32 = 20;
const TRACES: Option<u32> = Some(10);

/// The value, or a note that says why there is none.
fn noted<T: Default>(notes: &mut Vec<String>, what: &str, result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        let note = format!("{what}: {error}");
        if !notes.contains(&note) {
            notes.push(note);
        }
        T::default()
    })
}

impl Service {
    pub async fn report(&self, request: GetBatchRequest) -> Result<BatchReport> {
        let date = self.drill.date(&request.batch_date).await?;
        let mut notes = Vec::new();
        let batch_date = date.to_string();
        let stages = self
            .cache
            .snapshot()
            .await?
            .batches()
            .get(&batch_date)
            .cloned()
            .unwrap_or_default();
        let (status, decision) =
            futures::join!(self.status(batch_date.clone()), self.decision(date));
        let status = noted(&mut notes, "attempts", status);
        let decision = noted(&mut notes, "verdicts", decision);
        let standing = status.batches.into_iter().next();
        if stages.is_empty()
            && status.attempts.is_empty()
            && decision.is_none()
            && standing.is_none()
        {
            return Err(Kind::NotFound.error(format!("nothing is known of {date}")));
        }
        // A published batch keeps its own verdicts, whatever a later attempt found.
        let mut attempts = status
            .attempts
            .iter()
            .filter(|attempt| attempt.kind == "batch");
        let gate = decision.or_else(|| attempts.find_map(|attempt| attempt.gate.clone()));
        Ok(BatchReport {
            batch_date,
            stages,
            gate,
            attempts: status.attempts,
            notes,
            standing,
        })
    }

    pub async fn batches(&self, request: ListBatchesRequest) -> Result<Batches> {
        let limit = page_size(request.limit)? as usize;
        let mut notes = Vec::new();
        let (snapshot, status) = futures::join!(self.cache.snapshot(), self.status(String::new()));
        let snapshot = snapshot?;
        let standings = noted(&mut notes, "states", status).batches.into_iter();
        let standings: BTreeMap<_, _> = standings
            .map(|batch| (batch.batch_date.clone(), batch))
            .collect();
        let dates: BTreeSet<&String> = snapshot.batches().keys().chain(standings.keys()).collect();
        let item = |date: &&String| BatchMetrics {
            batch_date: date.to_string(),
            stages: snapshot.batches().get(*date).cloned().unwrap_or_default(),
            standing: standings.get(*date).cloned(),
        };
        let page = dates.iter().rev().skip(request.offset as usize).take(limit);
        Ok(Batches {
            total: count(dates.len()),
            items: page.map(item).collect(),
            notes,
        })
    }

    async fn status(&self, batch_date: String) -> Result<GetStatusResponse> {
        let mut client = CoordinatorServiceClient::new(self.peers.coordinator.clone()?)
            .max_decoding_message_size(MAX_REPLY_BYTES);
        let request = GetStatusRequest {
            attempts: ATTEMPTS,
            batch_date,
        };
        Ok(client.get_status(request).await?.into_inner())
    }

    /// The decision that a published batch was admitted on.
    async fn decision(&self, date: BatchDate) -> Result<Option<Decision>> {
        let Some(published) = self.drill.published(date).await? else {
            return Ok(None);
        };
        let mut client = IngestGateServiceClient::new(self.peers.ingest_gate.clone()?)
            .max_decoding_message_size(MAX_REPLY_BYTES);
        let mut decision = client
            .get_decision(GetDecisionRequest {
                decision_id: published.decision,
            })
            .await?
            .into_inner();
        for category in &mut decision.categories {
            category.parts.clear();
        }
        Ok(Some(decision))
    }

    pub async fn read_label(&self, request: NormalizeRequest) -> Result<NormalizeResponse> {
        let mut client = NormalizerServiceClient::new(self.peers.normalizer.clone()?)
            .max_decoding_message_size(MAX_REPLY_BYTES);
        Ok(client.normalize(request).await?.into_inner())
    }

    pub async fn trace(&self, request: ExplainRequest) -> Result<Explanation> {
        let search = required("search", &request.search)?.to_owned();
        let date = self.drill.date(&request.batch_date).await?;
        let mut notes = Vec::new();
        let batch_date = date.to_string();
        let changes = |search: &str, change_type: &str| {
            let batch_date = batch_date.clone();
            let search = search.into();
            let change_type = change_type.into();
            self.drill.changes(ListChangesRequest {
                batch_date,
                search,
                change_type,
                limit: TRACES,
                ..Default::default()
            })
        };
        let kept = ListProductsRequest {
            batch_date: batch_date.clone(),
            search: search.clone(),
            limit: TRACES,
            ..Default::default()
        };
        let rejected = ListRejectionsRequest {
            batch_date: batch_date.clone(),
            search: search.clone(),
            limit: TRACES,
            ..Default::default()
        };
        let (kept, removed, published) = futures::try_join!(
            self.drill.products(kept),
            changes(&search, "REMOVED"),
            self.drill.published(date)
        )?;
        let rejected = noted(
            &mut notes,
            "rejections",
            self.drill.rejections(rejected, false).await,
        );
        let decision = noted(&mut notes, "verdicts", self.decision(date).await).unwrap_or_default();
        let reference_version = published
            .map(|published| published.reference)
            .unwrap_or_default();

        let mut traces: Vec<_> = kept
            .items
            .into_iter()
            .map(|product| Trace {
                product: Some(product),
                ..Trace::default()
            })
            .collect();
        traces.extend(rejected.items.into_iter().map(|row| Trace {
            rejection: Some(row),
            ..Trace::default()
        }));
        for trace in &mut traces {
            let (key, text, title, brand) = match (&trace.product, &trace.rejection) {
                (Some(row), _) => (
                    &row.source_key,
                    &row.product_ingredients_raw,
                    &row.product_name_raw,
                    &row.product_brand,
                ),
                (_, Some(row)) => (
                    &row.source_key,
                    &row.product_ingredients_raw,
                    &row.product_name_raw,
                    &row.product_brand,
                ),
                _ => continue,
            };
            let key: String = key.nfc().collect();
            trace.gate = decision
                .categories
                .iter()
                .find(|category| key.starts_with(&format!("{}/", category.folder)))
                .cloned();
            let text = text.clone();
            let title = title.clone();
            let brand = brand.clone();
            let label = NormalizeRequest {
                text,
                title,
                brand,
                reference_version: reference_version.clone(),
                ..NormalizeRequest::default()
            };
            trace.matches = noted(
                &mut notes,
                "matches",
                self.read_label(label).await.map(Some),
            );
            if let Some(product) = &trace.product {
                trace.change = changes(&product.product_id, "").await?.items.pop();
            }
        }
        traces.extend(removed.items.into_iter().map(|change| Trace {
            change: Some(change),
            ..Trace::default()
        }));
        let is_listed = kept.total + rejected.total > 0;
        let last_seen = if is_listed {
            Vec::new()
        } else {
            self.drill.last_seen(search, date).await?
        };
        Ok(Explanation {
            last_seen,
            batch_date,
            traces,
            total: kept.total + rejected.total + removed.total,
            notes,
        })
    }
}
