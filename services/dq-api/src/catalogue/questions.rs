//! Gathers what each question needs from the lake and the normalizer, and has it answered.

use std::sync::Arc;

use seongbun_lake::Lake;
use seongbun_proto::dq_api::v1::{
    CompareRequest, Comparison, FindRequest, FindSimilarRequest, Found, GetIngredientRequest,
    GetProductRequest, IngredientReport, ListReformulationsRequest, ListRisingRequest, ProductPage,
    Reformulations, Rising, Similar,
};
use seongbun_proto::normalizer::v1::{
    Entry, LookUpRequest, Meaning, NormalizeRequest, ResolveResponse,
};
use seongbun_runtime::{BatchDate, Channel, Error, Kind, Result, blocking};
use seongbun_tables::{HISTORY, dates};

use super::cache::{Cache, View};
use super::similar::{Subject, similar};
use super::terms::meanings;
use super::{compare, find, ingredient, product, reformulations, rising};
use crate::drill::Drill;
use crate::limits::{MOST_ROWS, limit, required, short};
use crate::names::client;

const DEFAULT_NEIGHBOURS: u32 = 10;
const MOST_NEIGHBOURS: u32 = 2000;
const DEFAULT_PRODUCTS: u32 = 20;

#[derive(Clone)]
pub struct Catalogue {
    lake: Lake,
    drill: Arc<Drill>,
    normalizer: Result<Channel>,
    cache: Arc<Cache>,
}

impl Catalogue {
    pub fn new(lake: &Lake, drill: Arc<Drill>, normalizer: Result<Channel>) -> Self {
        Self {
            lake: lake.clone(),
            drill,
            normalizer,
            cache: Arc::default(),
        }
    }

    pub(super) async fn found(&self, request: FindRequest) -> Result<Found> {
        let with = self.meanings("with", &request.with).await?;
        let without = self.meanings("without", &request.without).await?;
        let view = self.view_for(&request.batch_date, &without).await?;
        blocking(move || find::find(&view, &request, &with.meanings, &without.meanings)).await
    }

    pub(super) async fn similar(&self, request: FindSimilarRequest) -> Result<Similar> {
        let limit = limit(request.limit, DEFAULT_NEIGHBOURS, MOST_NEIGHBOURS)?;
        if request.product.trim().is_empty() == request.label.trim().is_empty() {
            return Err(Error::field("product", "give either it or a label"));
        }
        let mut reading = None;
        if !request.label.trim().is_empty() {
            let label = NormalizeRequest {
                text: request.label,
                omit_facts: true,
                ..NormalizeRequest::default()
            };
            reading = Some(
                client(&self.normalizer.clone()?)
                    .normalize(label)
                    .await?
                    .into_inner(),
            );
        }
        let view = self.view(&request.batch_date).await?;
        blocking(move || {
            let key = short("product", &request.product)?;
            let subject = match &reading {
                Some(reading) => Subject::Label(reading),
                None => Subject::Product(view.edition.entry("product", key)?, key),
            };
            let category = view
                .edition
                .category(short("category", &request.category)?)?;
            similar(&view, subject, category, limit)
        })
        .await
    }

    pub async fn product(&self, request: GetProductRequest) -> Result<ProductPage> {
        let view = self.view(&request.batch_date).await?;
        blocking(move || product::page(&view, &request.product)).await
    }

    pub(super) async fn comparison(&self, request: CompareRequest) -> Result<Comparison> {
        let view = self.view(&request.batch_date).await?;
        blocking(move || compare::compare(&view, &request)).await
    }

    pub(super) async fn ingredient(
        &self,
        request: GetIngredientRequest,
    ) -> Result<IngredientReport> {
        let limit = limit(request.limit, DEFAULT_PRODUCTS, MOST_ROWS)?;
        let name = required("name", &request.name)?.to_owned();
        let answer = self.meanings("name", &[name]).await?;
        let view = self.view_for(&request.batch_date, &answer).await?;
        let Ok([meaning]) = <[Meaning; 1]>::try_from(answer.meanings) else {
            return Err(Error::field("name", "give one name"));
        };
        let (entries, shares) = futures::try_join!(
            self.facts(&meaning),
            self.drill.shares(&meaning, view.edition.date)
        )?;
        let usage = blocking(move || Ok(ingredient::usage(&view, &meaning, limit))).await?;
        Ok(IngredientReport {
            entries,
            shares,
            ..usage
        })
    }

    pub(super) async fn rising(&self, request: ListRisingRequest) -> Result<Rising> {
        let after = self.view(&request.batch_date).await?;
        let to = after.edition.date;
        let from = match BatchDate::parse_unless_empty("from", &request.from)? {
            Some(from) if from >= to => {
                return Err(Error::field("from", format!("it must be before {to}")));
            }
            Some(from) => from,
            None => self.batch_before(to).await?,
        };
        let before = self.view(&from.to_string()).await?;
        blocking(move || rising::rising(&before, &after, &request)).await
    }

    pub(super) async fn reformulations(
        &self,
        request: ListReformulationsRequest,
    ) -> Result<Reformulations> {
        let date = self.drill.date(&request.batch_date).await?;
        reformulations::list(&self.lake, &self.normalizer.clone()?, date, &request).await
    }

    async fn meanings(&self, field: &'static str, texts: &[String]) -> Result<ResolveResponse> {
        meanings(&self.normalizer.clone()?, field, texts).await
    }

    async fn view(&self, date: &str) -> Result<View> {
        self.view_for(date, &self.meanings("", &[]).await?).await
    }

    /// With the reference data that gave `answer`.
    async fn view_for(&self, date: &str, answer: &ResolveResponse) -> Result<View> {
        let date = self.drill.date(date).await?;
        self.cache
            .view(&self.lake, &self.normalizer.clone()?, date, answer)
            .await
    }

    async fn batch_before(&self, date: BatchDate) -> Result<BatchDate> {
        let before = dates::last_batch_before(&self.lake.require(&HISTORY).await?, date).await?;
        let (before, _) =
            before.ok_or_else(|| Kind::NotFound.error(format!("no batch is older than {date}")))?;
        Ok(before)
    }

    async fn facts(&self, meaning: &Meaning) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for profile in &meaning.ingredients {
            let request = LookUpRequest {
                query: profile.name.clone(),
            };
            let found = client(&self.normalizer.clone()?)
                .look_up(request)
                .await?
                .into_inner()
                .entries;
            entries.extend(found.into_iter().find(|entry| entry.name == profile.name));
        }
        Ok(entries)
    }
}
