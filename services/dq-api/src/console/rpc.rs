//! `ConsoleService`.

use std::sync::Arc;

use seongbun_proto::dq_api::v1::console_service_server::ConsoleService;
use seongbun_proto::dq_api::v1::{
    Dates, GetProductRequest, Hits, IngredientUses, LabelSheet, ListDatesRequest,
    ListIngredientsRequest, ListPricesRequest, Prices, ProductPage, ReadSheetRequest,
    SearchRequest,
};
use seongbun_runtime::{Rpc, blocking};
use tokio::sync::Mutex;
use tonic::Request;

use super::sheets;
use crate::catalogue::Catalogue;
use crate::drill::Drill;

#[derive(Clone)]
pub struct Console {
    drill: Arc<Drill>,
    catalogue: Catalogue,
    /// A workbook takes far more memory than its file, so one is read or written at a time.
    one_workbook: Arc<Mutex<()>>,
}

impl Console {
    pub fn new(drill: Arc<Drill>, catalogue: Catalogue) -> Self {
        Self {
            drill,
            catalogue,
            one_workbook: Arc::default(),
        }
    }

    pub(super) async fn on_a_workbook<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> seongbun_runtime::Result<T> + Send + 'static,
    ) -> seongbun_runtime::Result<T> {
        let turn = self.one_workbook.clone().lock_owned().await;
        blocking(move || {
            let _turn = turn;
            work()
        })
        .await
    }
}

#[tonic::async_trait]
impl ConsoleService for Console {
    async fn list_dates(&self, _: Request<ListDatesRequest>) -> Rpc<Dates> {
        Ok(self.drill.dates().await?.into())
    }

    async fn search(&self, request: Request<SearchRequest>) -> Rpc<Hits> {
        Ok(self.drill.search(request.into_inner()).await?.into())
    }

    async fn get_product(&self, request: Request<GetProductRequest>) -> Rpc<ProductPage> {
        Ok(self.catalogue.product(request.into_inner()).await?.into())
    }

    async fn list_prices(&self, request: Request<ListPricesRequest>) -> Rpc<Prices> {
        Ok(self.drill.prices(request.into_inner()).await?.into())
    }

    async fn list_ingredients(
        &self,
        request: Request<ListIngredientsRequest>,
    ) -> Rpc<IngredientUses> {
        Ok(self.drill.ingredients(request.into_inner()).await?.into())
    }

    async fn read_sheet(&self, request: Request<ReadSheetRequest>) -> Rpc<LabelSheet> {
        let read = move || sheets::read(request.into_inner());
        Ok(self.on_a_workbook(read).await?.into())
    }
}
