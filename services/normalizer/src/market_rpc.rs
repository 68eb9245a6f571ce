//! `MarketService`.

use seongbun_answers::{CheckOptions, Language, Refusal, Responder};
use seongbun_proto::normalizer::v1::market_service_server::MarketService;
use seongbun_proto::normalizer::v1::{
    CatalogueCheck, CheckBatchRequest, CheckBatchResponse, CheckCatalogueRequest, CheckRequest,
    LabelCheck, LabelText, TranslateBatchRequest, TranslateBatchResponse, TranslateRequest,
    Translation,
};
use seongbun_runtime::{Rpc, blocking};
use tonic::Request;

use crate::catalogue;
use crate::service::{Service, check_batch_size, refused};

impl Service {
    async fn answer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Responder) -> Result<T, Refusal> + Send + 'static,
    ) -> Rpc<T> {
        let responder = self.cache.responder("").await?;
        Ok(blocking(move || work(&responder).map_err(refused))
            .await?
            .into())
    }
}

#[tonic::async_trait]
impl MarketService for Service {
    async fn translate(&self, request: Request<TranslateRequest>) -> Rpc<Translation> {
        let TranslateRequest {
            text,
            title,
            brand,
            id,
            to,
        } = request.into_inner();
        let label = LabelText {
            text,
            title,
            brand,
            id,
        };
        self.answer(move |responder| responder.translate(&label, Language::parse(&to)?))
            .await
    }

    async fn translate_batch(
        &self,
        request: Request<TranslateBatchRequest>,
    ) -> Rpc<TranslateBatchResponse> {
        let TranslateBatchRequest { labels, to } = request.into_inner();
        check_batch_size(labels.len())?;
        self.answer(move |responder| {
            let to = Language::parse(&to)?;
            let results = labels
                .iter()
                .map(|label| responder.translate_in_batch(label, to));
            Ok(TranslateBatchResponse {
                results: results.collect(),
            })
        })
        .await
    }

    async fn check(&self, request: Request<CheckRequest>) -> Rpc<LabelCheck> {
        let CheckRequest {
            text,
            title,
            brand,
            id,
            markets,
            product_type,
        } = request.into_inner();
        let label = LabelText {
            text,
            title,
            brand,
            id,
        };
        self.answer(move |responder| {
            let options = CheckOptions::new(responder, &markets, &product_type)?;
            responder.check(&label, &options)
        })
        .await
    }

    async fn check_batch(&self, request: Request<CheckBatchRequest>) -> Rpc<CheckBatchResponse> {
        let CheckBatchRequest {
            labels,
            markets,
            product_type,
        } = request.into_inner();
        check_batch_size(labels.len())?;
        self.answer(move |responder| {
            let options = CheckOptions::new(responder, &markets, &product_type)?;
            let results = labels
                .iter()
                .map(|label| responder.check_in_batch(label, &options));
            Ok(CheckBatchResponse {
                results: results.collect(),
            })
        })
        .await
    }

    async fn check_catalogue(
        &self,
        request: Request<CheckCatalogueRequest>,
    ) -> Rpc<CatalogueCheck> {
        let turn = self.catalogue_turn.clone().lock_owned().await;
        Ok(catalogue::check(&self.cache, request.into_inner(), turn)
            .await?
            .into())
    }
}
